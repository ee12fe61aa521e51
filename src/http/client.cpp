#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <thread>
#include <vector>

#include <holdfast/http/client.hpp>
#include <holdfast/policy/call.hpp>

#include "core/mutex.hpp"
#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "http/transfer_loop.hpp"

namespace holdfast::http {
namespace {

/// A request that runs in the background.
struct Started {
    Started(const ClientOptions& options, Request its_request, TransferLoop::Done its_done)
        : request(std::move(its_request)), done(std::move(its_done)), transfer(options, request) {}

    const Request request;
    TransferLoop::Done done;
    Transfer transfer;
};

class Background {
public:
    explicit Background(std::uint32_t max_idle) : loop_(max_idle) {}

    /// False if `most` are under way.
    [[nodiscard]] bool try_add(const std::shared_ptr<Started>& started, std::uint32_t most) {
        const Lock lock(mutex_);
        if (under_way_ >= most) {
            return false;
        }
        ++under_way_;
        arrivals_.push_back(started);
        loop_.wake();
        return true;
    }

private:
    void take_arrivals() {
        std::vector<std::shared_ptr<Started>> arrived;
        {
            const Lock lock(mutex_);
            arrived.swap(arrivals_);
        }
        for (const auto& started : arrived) {
            loop_.add(started->transfer, [this, started](Result<Response> result) {
                --under_way_;
                started->done(std::move(result));
            });
        }
    }

    void serve(const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [this] { loop_.wake(); });
        while (!stop.stop_requested()) {
            loop_.wait();
            take_arrivals();
            loop_.advance();
        }
        take_arrivals();
        loop_.cancel_all();
    }

    TransferLoop loop_;
    Mutex mutex_;
    std::vector<std::shared_ptr<Started>> arrivals_ HOLDFAST_GUARDED_BY(mutex_);
    std::atomic<std::uint32_t> under_way_ = 0;
    std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace

Result<> ClientOptions::validate() const {
    HOLDFAST_TRY(validate_range("the connect timeout", connect_timeout, Duration{1}, std::chrono::hours{24}));
    HOLDFAST_TRY(validate_timeout("the stall timeout", stall_timeout));
    HOLDFAST_TRY(validate_timeout("the total timeout", total_timeout));
    HOLDFAST_TRY(validate_range("the buffer's size", buffer_bytes, 16 << 10, 2 << 20));
    HOLDFAST_TRY(validate_range("the number of idle connections", max_idle, 1, 100'000));
    return validate_range("the number of started requests", max_started, 1, 100'000);
}

Request within(const policy::Attempt& attempt, Request request) {
    request.deadline = request.deadline.within(attempt.deadline());
    // The client keeps the deadline itself, so the attempt's own token, with its timer, is not needed.
    request.stop = attempt.call().stop;
    const std::string_view id = attempt.call().correlation_id;
    if (!id.empty() && !find_header(request.headers, correlation_header)) {
        request.headers.push_back({std::string(correlation_header), header_text(id)});
    }
    return request;
}

struct Client::State {
    explicit State(ClientOptions its_options) : options(std::move(its_options)) {}

    /// A blocking caller borrows a whole loop, so that no other thread is involved in its request.
    std::unique_ptr<TransferLoop> borrow() {
        constexpr std::uint32_t hosts_per_loop = 4;
        const Lock lock(mutex);
        if (idle.empty()) {
            return std::make_unique<TransferLoop>(hosts_per_loop);
        }
        auto loop = std::move(idle.back());
        idle.pop_back();
        return loop;
    }

    void give_back(std::unique_ptr<TransferLoop> loop) {
        const Lock lock(mutex);
        if (idle.size() < options.max_idle) {
            idle.push_back(std::move(loop));
        }
    }

    Background& started_background() {
        const Lock lock(mutex);
        return background ? *background : background.emplace(options.max_idle);
    }

    const ClientOptions options;
    Mutex mutex;
    std::vector<std::unique_ptr<TransferLoop>> idle HOLDFAST_GUARDED_BY(mutex);
    std::optional<Background> background HOLDFAST_GUARDED_BY(mutex);
};

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

Result<Client> Client::create(ClientOptions options) {
    HOLDFAST_TRY(options.validate());
    // Otherwise a mistyped name would show only as a permanent error of every request.
    if (!options.ca_file.empty() && ::access(options.ca_file.c_str(), R_OK) != 0) {
        return fail(Error::invalid_input(system_error("cannot read the certificates", errno).message)
                        .within(printable(options.ca_file, 1000)));
    }
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK) {
        return fail(Error::permanent(curl_easy_strerror(started)).within("cannot start libcurl"));
    }
    return Client(std::make_unique<State>(std::move(options)));
}

Result<Response> Client::send(const Request& request) const {
    Transfer transfer(state_->options, request);
    HOLDFAST_TRY(transfer.prepare());
    std::optional<Result<Response>> result;
    auto loop = state_->borrow();
    loop->add(transfer, [&](Result<Response> ended) { result.emplace(std::move(ended)); });
    for (loop->advance(); !result; loop->advance()) {
        loop->wait();
    }
    state_->give_back(std::move(loop));
    return *std::move(result);
}

void Client::start(Request request, std::function<void(Result<Response>)> done) const {
    const auto started = std::make_shared<Started>(state_->options, std::move(request), std::move(done));
    if (const auto prepared = started->transfer.prepare(); !prepared) {
        started->done(fail(prepared.error()));
    } else if (!state_->started_background().try_add(started, state_->options.max_started)) {
        started->done(
            fail({ErrorKind::refused, "too many HTTP requests are under way", ErrorCode::overloaded}));
    }
}

}  // namespace holdfast::http
