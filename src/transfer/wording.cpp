// The names and the JSON of what transfers report.

#include <array>

#include <fmt/core.h>

#include <holdfast/transfer/copy.hpp>
#include <holdfast/transfer/status.hpp>

#include "jobs/json_line.hpp"

namespace holdfast::transfer {
namespace {

template <class Enumeration>
std::string_view word_for(Enumeration value, std::initializer_list<std::string_view> words) {
    return std::data(words)[static_cast<std::size_t>(value)];
}

}  // namespace

std::string_view to_string(Outcome outcome) {
    return word_for(outcome, {"copied", "unchanged", "left_out", "failed"});
}

std::string_view to_string(SourceProof proof) {
    return word_for(proof, {"version", "md5", "crc64"});
}

std::string_view to_string(Start start) {
    return word_for(start, {"started", "resumed", "joined", "retrying"});
}

std::string_view to_string(TransferState state) {
    return word_for(state, {"running", "interrupted", "failed"});
}

std::string to_json(const ObjectReport& report) {
    detail::JsonLine line;
    line.json("key", detail::bytes_to_json(report.key))
        .text("outcome", to_string(report.outcome))
        .number("size", report.size);
    if (report.evidence) {
        line.text("crc64", fmt::format("{:016x}", report.evidence->crc64))
            .text("proof", to_string(report.evidence->destination))
            .text("source_proof", to_string(report.evidence->source));
    }
    return (report.reason.empty() ? line : line.text("reason", report.reason)).str();
}

std::string to_json(const TransferStatus& status) {
    std::vector<std::string> in_flight;
    for (const ObjectInFlight& object : status.in_flight) {
        std::string map;
        for (const ChunkState state : object.chunks) {
            map += static_cast<char>(state);
        }
        in_flight.push_back(detail::JsonLine()
                                .text("key", object.key)
                                .number("size", object.size)
                                .number("chunk_bytes", object.chunk_bytes)
                                .text("chunks", map)
                                .str());
    }
    const Totals& totals = status.totals;
    detail::JsonLine line;
    line.text("id", status.id).text("state", to_string(status.state)).text("source", status.source);
    line.text("destination", status.destination)
        .time("started", status.started)
        .texts("queues", status.queues);
    line.number("copied", totals.copied).number("skipped", totals.skipped).number("failed", totals.failed);
    line.number("pending", totals.pending).number("bytes_copied", totals.bytes_copied);
    line.number("bytes_found", totals.bytes_found).number("bytes_done", totals.bytes_done);
    return line.flag("listed", totals.listed).list("in_flight", in_flight).str();
}

}  // namespace holdfast::transfer
