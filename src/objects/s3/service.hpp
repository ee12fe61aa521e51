#pragma once

#include "core/mutex.hpp"
#include "objects/cloud/service.hpp"

namespace holdfast::objects {

/// One bucket of S3 or a compatible server. It finds the bucket's region from the first refusal.
class S3Service final : public Service {
public:
    S3Service(Clients clients, CloudRoot root, AwsAuthorizer authorizer, const Clock& clock)
        : Service(std::move(clients), std::move(root), clock),
          authorizer_(std::move(authorizer)),
          region_(authorizer_.region()) {}

    /// Empty for AWS itself.
    [[nodiscard]] const std::string& endpoint() const { return authorizer_.endpoint(); }
    [[nodiscard]] Result<std::string> presign(const std::string& key, Duration validity) const;

private:
    std::string bucket_url() const override;
    Result<std::string> address(const Call& call, http::Request& request) const override;
    bool adapt(const http::Request& sent, const std::string& region, const Reply& reply) override;
    std::optional<Fault> fault_of_code(const Reply& reply) const override;

    [[nodiscard]] std::string region() const;

    const AwsAuthorizer authorizer_;
    mutable Mutex mutex_;
    std::string region_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::objects
