// Adds a job and runs it. Its store is the file jobs.db, in the current folder.

#include <iostream>

#include <holdfast/holdfast.hpp>

int main() try {
    const auto client = holdfast::Client::open("jobs.db").value();
    const holdfast::Queue mail = client.queue("mail");
    const auto id =
        mail.add({.name = "welcome", .data = R"({"to":"a@example.com"})", .opts = {.attempts = 3}}).value();

    const auto send = [](holdfast::Job& job) -> holdfast::JobResult {
        std::cout << "sending " << job.name() << " " << job.data() << '\n';
        return R"({"sent":true})";
    };
    holdfast::Worker worker(mail, send, {.concurrency = 100});
    const auto summary = worker.run_until_empty(holdfast::shutdown_on_signals()).value();

    std::cout << mail.wait_for_result(id, std::chrono::seconds{1}).value() << '\n';
    return summary.failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
