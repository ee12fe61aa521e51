#include "http/fixture.hpp"
#include "http/tls_server.hpp"

namespace holdfast::testing {
namespace {

TEST(HttpTls, TrustsOnlyAKnownCertificateForTheRightName) {
    const TlsServer server;
    const Client trusting = direct_client({.ca_file = server.certificate()});
    EXPECT_EQ(trusting.send({.url = server.url()}).value().status, 200);
    EXPECT_EQ(kind_of(trusting.send({.url = server.url("localhost")})), "permanent");
    const auto unknown = direct_client().send({.url = server.url()});
    EXPECT_EQ(kind_of(unknown), "permanent");
    // The system's certificates were read, and do not vouch for it.
    EXPECT_TRUE(fails_with(unknown, ErrorCode::other, "certificate problem"));
    const TlsServer other;
    EXPECT_EQ(direct_client({.ca_file = other.certificate()}).send({.url = other.url()}).value().status, 200);
    EXPECT_EQ(kind_of(trusting.send({.url = other.url()})), "permanent");
}

TEST(HttpTls, RefusesAMissingCertificateFileBeforeAnyRequest) {
    const TempFolder folder;
    EXPECT_TRUE(is_invalid(Client::create({.ca_file = folder / "none.pem"}), "none.pem: cannot read"));
}

}  // namespace
}  // namespace holdfast::testing
