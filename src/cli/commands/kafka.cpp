#include <holdfast/kafka/dead_letters.hpp>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct KafkaArguments {
    kafka::DeadLetters letters;
    bool json = false;
};

/// Bytes that are not UTF-8 go under "`key`_base64".
JsonLine& add_bytes(JsonLine& line, const std::string& key, const kafka::Bytes& bytes) {
    return !bytes || is_utf8(*bytes) ? line.text(key, bytes) : line.text(key + "_base64", to_base64(*bytes));
}

std::string letter_json(const kafka::DeadLetter& letter) {
    const kafka::Record& record = letter.record;
    std::vector<std::string> headers;
    for (const kafka::Header& header : record.headers) {
        JsonLine entry;
        headers.push_back(add_bytes(add_bytes(entry, "name", header.name), "value", header.value).str());
    }
    JsonLine line;
    line.text("topic", record.topic)
        .json("partition", std::to_string(record.position.partition))
        .json("offset", std::to_string(record.position.offset))
        .number("attempts", record.attempt)
        .time("failed_at", letter.failed_at)
        .text("kind", to_utf8(letter.kind))
        .text("error", to_utf8(letter.error));
    return add_bytes(add_bytes(line, "key", record.key), "value", record.value)
        .list("headers", headers)
        .str();
}

ExitStatus list_letters(const KafkaArguments& arguments) {
    Table table({"PARTITION", "OFFSET", "KEY", "ATTEMPTS", "FAILED", "ERROR"});
    HOLDFAST_TRY(arguments.letters.list([&](const kafka::DeadLetter& letter) {
        const kafka::Record& record = letter.record;
        return arguments.json
                   ? print_line(letter_json(letter))
                   : table.add({std::to_string(record.position.partition),
                                std::to_string(record.position.offset), record.key.value_or(""),
                                std::to_string(record.attempt), local_time(letter.failed_at), letter.error});
    }));
    return (arguments.json ? Result<>() : table.finish()).map([] { return 0; });
}

ExitStatus report_letters(std::string_view done, const Result<std::uint64_t>& taken, bool json) {
    return print_count(done, HOLDFAST_TRY(taken), json, "dead letter").map([] { return 0; });
}

ExitStatus replay_letters(const KafkaArguments& arguments) {
    return report_letters("replayed", arguments.letters.replay(), arguments.json);
}

ExitStatus discard_letters(const KafkaArguments& arguments) {
    return report_letters("discarded", arguments.letters.discard(), arguments.json);
}

void describe_letters(const Command& command, ExitStatus (*action)(const KafkaArguments&)) {
    auto arguments = std::make_shared<KafkaArguments>();
    kafka::DeadLetters& letters = arguments->letters;
    command.argument("TOPIC", "The topic that the records first came from", into(letters.topic))
        .argument("GROUP", "The consumer group in which they failed", into(letters.group))
        .option("--kafka", "BROKERS", "HOST:PORT, or several with commas between",
                into(letters.cluster.brokers))
        .option("--kafka-config", "FILE", "A properties file, such as for TLS and SASL",
                into(letters.cluster.properties, kafka::read_properties))
        .option("--timeout", "DURATION", "How long to wait for each answer (30s)",
                into(letters.cluster.timeout))
        .option("--limit", "N", "Take at most so many (all)", into(letters.limit))
        .flag("--json", "Print JSON", arguments->json)
        .runs(arguments, action);
}

}  // namespace

void describe_kafka(const Program& program) {
    const Command command =
        program.root.subcommand("kafka", "List, replay or discard a consumer's dead letters");
    describe_letters(command.subcommand("dead-letters", "List those that are neither replayed nor discarded"),
                     list_letters);
    describe_letters(command.subcommand("replay", "Give them to their group again"), replay_letters);
    describe_letters(command.subcommand("discard", "Pass over them"), discard_letters);
}

}  // namespace holdfast::cli
