#pragma once

#include "core/random.hpp"
#include "core/text.hpp"
#include "objects/fixture.hpp"

namespace holdfast::testing {

/// Gives each test an empty root of its own, on a server that all tests in the process share.
class StoreTest : public ::testing::Test {
protected:
    template <class Server>
    void use_server(const char* name) {
        if (!Server::available()) {
            ASSERT_NE(environment_variable("CI"), "true") << name << " is missing";
            GTEST_SKIP() << name << " is not installed, so this test cannot run";
        }
        static Server shared;
        static const bool made = (shared.make_bucket("bucket"), true);
        server = made ? &shared : nullptr;
        store = open();
    }

    /// As another process would.
    [[nodiscard]] std::shared_ptr<ObjectStore> open() const {
        return server != nullptr ? server->open("bucket/" + prefix).store
                                 : open_location(folder / prefix).value().store;
    }

    /// The path of a key, for `ObjectServer::request`.
    [[nodiscard]] std::string path_of(const std::string& key) const { return "/bucket/" + prefix + key; }

    TempFolder folder;
    std::string prefix = random_id() + "/";
    ObjectServer* server = nullptr;
    std::shared_ptr<ObjectStore> store;
};

class EveryStore : public StoreTest, public ::testing::WithParamInterface<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "S3") {
            use_server<MinioServer>("MinIO");
        } else if (GetParam() == "Azure") {
            use_server<AzuriteServer>("Azurite");
        } else {
            store = open();
        }
    }

    void remove(const std::string& key) const {
        if (server != nullptr) {
            ASSERT_TRUE(server->request("DELETE", path_of(key)).ok());
        } else {
            std::filesystem::remove(folder / (prefix + key));
        }
    }
};

}  // namespace holdfast::testing
