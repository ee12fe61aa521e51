#pragma once

#include <map>
#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast::kafka {

/// librdkafka's settings by name, such as "security.protocol" and "sasl.password".
using Properties = std::map<std::string, std::string>;

/// How to reach a Kafka cluster.
struct Cluster {
    /// "host:port", or several with commas between. If empty, the property "bootstrap.servers".
    std::string brokers{};
    /// Passed on to librdkafka. One that would weaken a guarantee, such as "acks=1", is refused. Passwords
    /// and keys never appear in a log or an error.
    Properties properties{};
    /// How long a message or a question may wait for the cluster's answer.
    Duration timeout = std::chrono::seconds{30};
};

/// Reads the text of a properties file, as written for librdkafka, kcat or a Java client.
[[nodiscard]] Result<Properties> parse_properties(std::string_view text);
/// Reads such a file, of up to 1 MiB.
[[nodiscard]] Result<Properties> read_properties(const std::string& path);

}  // namespace holdfast::kafka
