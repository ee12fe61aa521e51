#include "core/text.hpp"
#include "http/fixture.hpp"
#include "support/process.hpp"

namespace holdfast::testing {
namespace {

TEST(HttpTls, TrustsOnlyAKnownCertificateForTheRightName) {
    const TempFolder folder;
    ASSERT_EQ(run_process({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                           "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key", "-out",
                           folder / "cert"})
                  .status,
              0);
    const Process server({"openssl", "s_server", "-www", "-accept", "127.0.0.1:0", "-key", folder / "key",
                          "-cert", folder / "cert"});
    ASSERT_TRUE(eventually([&] { return server.out().find("ACCEPT 127.0.0.1:") != std::string::npos; }));
    const std::string out = server.out();
    const std::string port(trim(std::string_view(out).substr(out.rfind(':'))));

    const Client trusting = direct_client({.ca_file = folder / "cert"});
    EXPECT_EQ(trusting.send({.url = "https://127.0.0.1" + port}).value().status, 200);
    EXPECT_EQ(kind_of(trusting.send({.url = "https://localhost" + port})), "permanent");
    EXPECT_EQ(kind_of(direct_client().send({.url = "https://127.0.0.1" + port})), "permanent");
}

}  // namespace
}  // namespace holdfast::testing
