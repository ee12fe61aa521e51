#include "scene.hpp"
#include "support/program.hpp"

namespace holdfast::kafka {
namespace {

using testing::is_invalid;

TEST(KafkaProperties, ReadAsPeopleSaveThem) {
    const Properties expected{
        {"security.protocol", "SASL_SSL"}, {"sasl.username", "me"}, {"sasl.password", "a=b #\"c"}};
    for (const char* text : {
             "security.protocol=SASL_SSL\nsasl.username=me\nsasl.password=a=b #\"c",
             "\xef\xbb\xbf# mine\r\n\r\n security.protocol = SASL_SSL \r\n! old\r\nsasl.username: me\r\n"
             "sasl.password\t=a=b #\"c\r\n\r\n",
             "security.protocol=\"SASL_SSL\"\rsasl.username='me'\rsasl.password=a=b #\"c\r",
             "security.protocol=SASL_SSL\nkey.serializer=x\nsasl.jaas.config=a.PlainLoginModule required \\\n"
             "    username='me' \\\r\n    password=\"a=b #\\\"c\";\n",
         }) {
        EXPECT_EQ(parse_properties(text).value(), expected) << text;
    }
    EXPECT_EQ(parse_properties("a=1\n\nhunter2").error().message,
              "line 3: expected name=value, with the name in lower case");
    EXPECT_TRUE(is_invalid(parse_properties(std::string("a\0=\0", 4)), "UTF-8"));
    EXPECT_TRUE(
        is_invalid(parse_properties("sasl.jaas.config=Krb5 required useKeyTab=true;"), "no username"));
}

TEST(KafkaSettings, RefuseWhatCannotWorkOrWouldLoseMessages) {
    const KafkaCluster kafka;
    const auto open = [&](const std::string& name, const std::string& value) {
        return Producer::open({.brokers = kafka.brokers(), .properties = {{name, value}}});
    };
    EXPECT_TRUE(succeeds(open("acks", "-1")));
    EXPECT_TRUE(is_invalid(open("request.required.acks", "1"), "acks must be all"));
    EXPECT_TRUE(is_invalid(open("no.such", "1"), "no.such"));
    EXPECT_TRUE(is_invalid(Producer::open({}), "no Kafka broker"));
    const Cluster committing{.brokers = kafka.brokers(), .properties = {{"enable.auto.commit", "true"}}};
    EXPECT_TRUE(
        is_invalid(consume(committing, {.group = "g", .topics = {"t"}}, succeed, {}), "must be false"));
    EXPECT_TRUE(
        is_invalid(consume(kafka.cluster(), {.group = "a b", .topics = {"t"}}, succeed, {}), "t.a b.dlt"));
    EXPECT_TRUE(is_invalid(consume(kafka.cluster(), {.group = "g"}, succeed, {}), "needs"));
}

TEST(KafkaSettings, PassTlsAndSaslOnAndHideSecrets) {
    const KafkaCluster kafka;
    const testing::Program program;
    const auto complaint = [&](const std::string& properties) {
        program.folder.write("client.properties",
                             "bootstrap.servers=" + kafka.brokers() + "\r\n" + properties);
        const auto end = program.run(
            {"kafka", "replay", "t", "g", "--kafka-config", "client.properties", "--timeout", "500ms"});
        EXPECT_NE(end.status, 0);
        EXPECT_THAT(end.out + end.err, ::testing::Not(HasSubstr("hunter2")));
        return end.err;
    };
    EXPECT_THAT(complaint("security.protocol=ssl\nssl.ca.location=absent.pem"), HasSubstr("ssl.ca.location"));
    // The mock speaks no SASL. Here librdkafka's own messages quote a secret, as it is also the client's
    // name.
    EXPECT_THAT(complaint("security.protocol=sasl_plaintext\nsasl.mechanism=PLAIN\nsasl.username=me\n"
                          "sasl.password=hunter2\ndebug=all\nclient.id=hunter2"),
                HasSubstr("SASL"));
    EXPECT_THAT(complaint("sasl.password=hunter2\nlinger.ms=hunter2\nsecurity.protocol=hunter2"),
                HasSubstr("Kafka properties"));
    EXPECT_EQ(
        Secrets({{"sasl.password", "ab"}, {"ssl.key.password", "abc"}, {"client.id", "x"}}).hide("x abc ab"),
        "x [hidden] [hidden]");
}

}  // namespace
}  // namespace holdfast::kafka
