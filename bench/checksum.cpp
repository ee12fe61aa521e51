// How fast one core sums bytes, and signs requests.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>
#include <holdfast/objects/credentials.hpp>

#include "bench/support/report.hpp"
#include "objects/crc64_kernels.hpp"

namespace holdfast::bench {
namespace {

/// The median of five passes over 256 MiB, in pieces that are each all of `bytes`.
template <class Sum>
double gigabytes_per_second(std::string_view bytes, const Sum& sum) {
    constexpr std::size_t total = std::size_t{256} << 20;
    std::vector<double> rates(5);
    // Each sum starts from the last, so none can be left out.
    volatile std::uint64_t last = 0;
    std::ranges::generate(rates, [&] {
        return total / 1e9 / seconds_for([&] {
                   for (std::size_t done = 0; done < total; done += bytes.size()) {
                       last = sum(last, bytes);
                   }
               });
    });
    return median(rates);
}

template <class Authorizer>
double microseconds_to_sign() {
    constexpr int count = 50'000;
    const auto authorizer = Authorizer::create({.environment = {{{"AWS_ACCESS_KEY_ID", "id"},
                                                                 {"AWS_SECRET_ACCESS_KEY", "secret"},
                                                                 {"AWS_EC2_METADATA_DISABLED", "true"},
                                                                 {"AZURE_STORAGE_ACCOUNT", "account"},
                                                                 {"AZURE_STORAGE_KEY", "a2V5"}}}})
                                .value();
    http::Request request{.method = "PUT",
                          .url = "http://127.0.0.1/bucket/2026/a%20b.bin?partNumber=7&uploadId=abcdefgh",
                          .headers = {{"Content-Type", "application/octet-stream"}, {"If-None-Match", "*"}}};
    return 1e6 / count * seconds_for([&] {
               for (int done = 0; done < count; ++done) {
                   check(authorizer.authorize(request));
               }
           });
}

void measure_checksums(Report& report) {
    std::string text(std::size_t{256} << 20, '\0');
    std::ranges::generate(text, [next = 1U]() mutable { return static_cast<char>((next *= 69'069) >> 24); });
    const std::string_view bytes = text;
    const auto chosen = [](std::uint64_t before, std::string_view piece) {
        return objects::crc64(piece, before);
    };
    report.at_least("CRC-64/NVME, 16 KiB at a time", gigabytes_per_second(bytes.substr(0, 16 << 10), chosen),
                    10, "GB/s");
    report.at_least("CRC-64/NVME, 8 MiB at a time", gigabytes_per_second(bytes.substr(0, 8 << 20), chosen),
                    10, "GB/s");
    report.at_least("CRC-64/NVME, 256 MiB from memory", gigabytes_per_second(bytes, chosen), 10, "GB/s");
    for (const objects::CrcKernel& kernel : objects::crc_kernels()) {
        Report::note(fmt::format("The {} kernel, 128 KiB at a time", kernel.name),
                     gigabytes_per_second(bytes.substr(0, 128 << 10), kernel.advance), "GB/s");
    }
    Report::note("Signing a request to S3", microseconds_to_sign<objects::AwsAuthorizer>(), "us");
    Report::note("Signing a request to Azure", microseconds_to_sign<objects::AzureAuthorizer>(), "us");
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    return holdfast::bench::measure("Checksums and signatures, on one core",
                                    holdfast::bench::measure_checksums);
}
