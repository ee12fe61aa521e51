#include "http/digest.hpp"

#include <gtest/gtest.h>

#include "core/ascii.hpp"

namespace holdfast::testing {
namespace {

TEST(Digests, AreThePublishedOnes) {
    using Kind = http::Digest::Kind;
    EXPECT_EQ(hex(http::Digest(Kind::md5).add("a").add("").add("bc").finish()),
              "900150983cd24fb0d6963f7d28e17f72");
    EXPECT_EQ(hex(http::sha256("abc")), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    EXPECT_EQ(hex(http::Digest(Kind::sha512).add("abc").finish()).substr(0, 16), "ddaf35a193617aba");
}

TEST(Digests, AnEmptyKeyIsNotTheOneBeforeIt) {
    EXPECT_EQ(hex(http::hmac_sha256("Jefe", "what do ya want for nothing?")),
              "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    EXPECT_EQ(hex(http::hmac_sha256({}, {})),
              "b613679a0814d9ec772f95d778c35fc5ff1697c493715653c6c712144292c5ad");
}

}  // namespace
}  // namespace holdfast::testing
