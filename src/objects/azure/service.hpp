#pragma once

#include "objects/cloud/service.hpp"

namespace holdfast::objects {

/// One container of Azure Blob Storage.
class AzureService final : public Service {
public:
    AzureService(Clients clients, CloudRoot root, AzureAuthorizer authorizer, const Clock& clock)
        : Service(std::move(clients), std::move(root), clock), authorizer_(std::move(authorizer)) {}

    std::string bucket_url() const override { return authorizer_.endpoint() + "/" + root().bucket; }
    [[nodiscard]] Result<std::string> presign(const std::string& key, Duration validity) const {
        return authorizer_.presign(url_of({.key = key}), validity);
    }

private:
    Result<std::string> address(const Call& call, http::Request& request) const override;
    bool adapt(const http::Request& sent, const std::string& region, const Reply& reply) override;
    std::optional<Fault> fault_of_code(const Reply& reply) const override;

    const AzureAuthorizer authorizer_;
};

}  // namespace holdfast::objects
