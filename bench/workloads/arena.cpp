#include "bench/workloads/arena.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>

#include "bench/support/report.hpp"
#include "core/file.hpp"
#include "store/redis/connection.hpp"
#include "support/certificate.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench {

Arena::Arena(Player player, Link link) : url_(folder_ / "jobs.db") {
    std::vector<std::string> settings{"--slowlog-log-slower-than", "2000", "--slowlog-max-len", "10000"};
    if (link == Link::tls) {
        const std::string port = std::to_string(testing::free_port());
        const std::string certificate = testing::make_certificate(folder_);
        settings.insert(settings.end(), {"--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file",
                                         folder_ / "key.pem", "--tls-auth-clients", "no"});
        redis_.emplace(settings);
        url_ = fmt::format("rediss://localhost:{}?ca_file={}", port, certificate);
    } else if (player != Player::embedded) {
        settings.insert(settings.end(),
                        {"--appendonly", link == Link::synced ? "yes" : "no", "--appendfsync", "always"});
        url_ = redis_.emplace(settings).url();
        if (link == Link::distant) {
            const int port = line_.emplace(redis_->port(), std::chrono::milliseconds{2}).port();
            url_ = fmt::format("redis://127.0.0.1:{}", port);
        }
    }
    side_ = player == Player::bullmq ? bullmq_side(url_) : holdfast_side(url_);
}

Score Arena::play(const Task& task, int processes) const {
    const auto redis_seconds = [&] {
        return redis_ ? std::chrono::duration<double>(testing::process_cpu_time(redis_->pid())).count() : 0;
    };
    const double before = redis_seconds();
    const Run result = processes > 0 ? run_together(task, processes) : run(side_, task);
    Score score{.seconds = result.seconds,
                .redis_seconds = redis_seconds() - before,
                .mebibytes = result.peak_mebibytes};
    score.bare_commit_seconds = bare_commit();
    if (redis_) {
        const auto slow = redis_->call({"SLOWLOG", "GET", "-1"});
        for (std::size_t index = 0; index < slow.size(); ++index) {
            score.longest_call_ms =
                std::max(score.longest_call_ms, static_cast<double>(slow[index][2].number()) / 1000);
        }
        redis_->call({"SLOWLOG", "RESET"});
    }
    return score;
}

double Arena::bare_commit() const {
    const auto typical = [](const auto& commit) {
        std::vector<double> times(101);
        std::ranges::generate(times, [&] { return seconds_for(commit); });
        return median(times);
    };
    if (redis_) {
        constexpr std::chrono::seconds patience{10};
        const auto port = static_cast<std::uint16_t>(line_ ? line_->port() : redis_->port());
        detail::redis::Connection connection({.host = "127.0.0.1", .port = port}, {}, patience, {});
        return typical([&] {
            connection.send(detail::redis::Words{"SET", "bare", "1"}.command(), patience, {});
            std::ignore = connection.receive(patience, {});
        });
    }
    const std::string page(4096, 'x');
    const FileDescriptor file(::open((folder_ / "bare").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    return typical([&] {
        if (::pwrite(file.get(), page.data(), page.size(), 0) < 0 || ::fdatasync(file.get()) != 0) {
            throw std::runtime_error("cannot write and sync a file");
        }
    });
}

Run Arena::run_together(const Task& task, int processes) const {
    std::vector<std::unique_ptr<testing::Process>> workers(static_cast<std::size_t>(processes));
    for (auto& worker : workers) {
        worker = start(side_, task);
        const std::string status = fmt::format("/proc/{}/status", worker->pid());
        if (!testing::eventually(
                [&] { return testing::read_file(status).find("(stopped)") != std::string::npos; })) {
            throw std::runtime_error("a worker did not start: " + worker->err());
        }
    }
    const Queue queue = Client::open(url_).value().queue("q0");
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes{5};
    return {.seconds = seconds_for([&] {
                for (const auto& worker : workers) {
                    worker->signal(SIGCONT);
                }
                while (std::cmp_less(queue.status().value().count(JobState::completed), task.count)) {
                    if (std::chrono::steady_clock::now() > give_up) {
                        throw std::runtime_error("the workers did not finish");
                    }
                    std::this_thread::sleep_for(std::chrono::milliseconds{10});
                }
            })};
}

}  // namespace holdfast::bench
