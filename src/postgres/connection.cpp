#include "postgres/connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <vector>

#include <libpq-fe.h>

#include <holdfast/core/log.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "postgres/errors.hpp"

namespace holdfast::postgres {
namespace {

constexpr std::size_t max_prepared = 256;

int poll_time(const Deadline& deadline) {
    return static_cast<int>(std::min<Duration>(deadline.left(), std::chrono::hours{1}).count());
}

std::string_view error_field(const PGresult* result, int field) {
    const char* text = PQresultErrorField(result, field);
    return text == nullptr ? "" : text;
}

}  // namespace

Result<std::unique_ptr<Connection>> Connection::open(const std::string& url, Duration timeout) {
    const std::string seconds = std::to_string(std::chrono::ceil<std::chrono::seconds>(timeout).count());
    // The URL overrides what comes before it.
    const auto names = std::to_array<const char*>({"fallback_application_name", "connect_timeout",
                                                   "keepalives_idle", "keepalives_interval",
                                                   "keepalives_count", "dbname", "client_encoding", nullptr});
    const auto values = std::to_array<const char*>(
        {"holdfast", seconds.c_str(), "30", "5", "3", url.c_str(), "UTF8", nullptr});
    auto connection = std::make_unique<Connection>(PQconnectdbParams(names.data(), values.data(), 1), true);
    if (PQstatus(connection->handle_) != CONNECTION_OK) {
        return fail(error_of_connect(PQerrorMessage(connection->handle_)));
    }
    PQsetnonblocking(connection->handle_, 1);
    PQsetNoticeProcessor(
        connection->handle_, [](void* /*context*/, const char* text) { log(LogLevel::debug, trim(text)); },
        nullptr);
    return connection;
}

Connection::~Connection() {
    if (owned_) {
        PQfinish(handle_);
    }
}

Connection::Status Connection::status() const {
    switch (abandoned_ ? PQTRANS_UNKNOWN : PQtransactionStatus(handle_)) {
        case PQTRANS_IDLE:
            return Status::idle;
        case PQTRANS_INTRANS:
            return Status::in_transaction;
        case PQTRANS_INERROR:
            return Status::aborted;
        default:
            return Status::broken;
    }
}

bool Connection::has_hung_up() {
    pollfd socket{.fd = PQsocket(handle_), .events = POLLRDHUP, .revents = 0};
    if (socket.fd < 0 || ::poll(&socket, 1, 0) > 0) {
        abandon();
    }
    return abandoned_;
}

void Connection::abandon() {
    abandoned_ = true;
    ::shutdown(PQsocket(handle_), SHUT_RDWR);
    // Lets libpq find the end, so that the owner of a borrowed connection sees CONNECTION_BAD.
    for (int reads = 0; reads < 1000 && PQconsumeInput(handle_) == 1; ++reads) {
    }
}

Error Connection::lost() const {
    const std::string_view why = PQerrorMessage(handle_);
    return Error::transient("the connection to PostgreSQL was lost: " +
                            printable(why.substr(0, why.find('\n'))));
}

Result<bool> Connection::enqueue(const Statement& statement) {
    std::vector<const char*> values;
    std::vector<int> lengths;
    std::vector<int> formats;
    for (const Value& value : statement.parameters) {
        values.push_back(value.text() ? value.text()->c_str() : nullptr);
        lengths.push_back(value.text() ? static_cast<int>(value.text()->size()) : 0);
        formats.push_back(value.is_binary() ? 1 : 0);
    }
    const int count = static_cast<int>(values.size());
    const char* sql = statement.sql.c_str();

    auto known = prepared_.find(statement.sql);
    const bool prepares = known == prepared_.end() && owned_ && prepared_.size() < max_prepared;
    if (prepares) {
        known = prepared_.emplace(statement.sql, "holdfast_" + std::to_string(++names_used_)).first;
        if (PQsendPrepare(handle_, known->second.c_str(), sql, 0, nullptr) != 1) {
            return fail(lost());
        }
    }
    const int sent = known == prepared_.end()
                         ? PQsendQueryParams(handle_, sql, count, nullptr, values.data(), lengths.data(),
                                             formats.data(), 0)
                         : PQsendQueryPrepared(handle_, known->second.c_str(), count, values.data(),
                                               lengths.data(), formats.data(), 0);
    return sent == 1 ? Result<bool>(prepares) : fail(lost());
}

Result<pg_result*> Connection::next_result(const Deadline& deadline) {
    while (PQisBusy(handle_) == 1) {
        const int unsent = PQflush(handle_);
        if (unsent < 0 || PQsocket(handle_) < 0) {
            return fail(lost());
        }
        // Flushing also reads, perhaps all that will come.
        if (PQisBusy(handle_) == 0) {
            break;
        }
        pollfd socket{.fd = PQsocket(handle_),
                      .events = static_cast<short>(unsent == 1 ? POLLIN | POLLOUT : POLLIN),
                      .revents = 0};
        if (deadline.expired()) {
            return fail(Error::timed_out("PostgreSQL did not answer in time"));
        }
        if (::poll(&socket, 1, poll_time(deadline)) > 0 && PQconsumeInput(handle_) != 1) {
            return fail(lost());
        }
    }
    return PQgetResult(handle_);
}

Result<bool> Connection::collect(Flight& flight, bool is_last, const Deadline& deadline) {
    bool succeeded = false;
    while (pg_result* result = HOLDFAST_TRY(next_result(deadline))) {
        Rows rows(result);
        const ExecStatusType status = PQresultStatus(result);
        succeeded = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_EMPTY_QUERY;
        if (succeeded) {
            flight.rows = std::move(rows);
            flight.in_doubt = !is_last;
        } else if (status == PGRES_FATAL_ERROR) {
            const std::string_view sqlstate = error_field(result, PG_DIAG_SQLSTATE);
            if (sqlstate.empty()) {
                return fail(lost());
            }
            const bool ends_session = error_field(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR";
            flight = {.rows = fail(error_of_sqlstate(sqlstate, error_field(result, PG_DIAG_MESSAGE_PRIMARY))),
                      .sqlstate = std::string(sqlstate),
                      .in_doubt = is_last && ends_session};
            if (ends_session) {
                return fail(flight.rows.error());
            }
        } else if (status != PGRES_PIPELINE_ABORTED) {
            return fail(Error::permanent("COPY to or from the client is not supported"));
        }
    }
    return succeeded;
}

Result<> Connection::fly(Flight& flight, std::span<const Statement> statements, const Deadline& deadline) {
    if (PQenterPipelineMode(handle_) != 1) {
        return fail(lost());
    }
    std::vector<bool> prepares;
    for (const Statement& statement : statements) {
        prepares.push_back(HOLDFAST_TRY(enqueue(statement)));
    }
    if (PQpipelineSync(handle_) != 1) {
        return fail(lost());
    }
    for (std::size_t index = 0; index < statements.size(); ++index) {
        flight.earlier_rows = flight.rows.value_or(Rows());
        if (prepares[index] && !HOLDFAST_TRY(collect(flight, false, deadline))) {
            prepared_.erase(statements[index].sql);
        }
        HOLDFAST_TRY(collect(flight, index + 1 == statements.size(), deadline));
    }
    const Rows sync(HOLDFAST_TRY(next_result(deadline)));
    return PQexitPipelineMode(handle_) == 1 ? Result<>() : fail(lost());
}

template <class Exchange>
Flight Connection::without_blocking(Exchange exchange) {
    if (status() == Status::broken) {
        return {.rows = fail(Error::transient("the connection to PostgreSQL was lost"))};
    }
    const int mode = PQisnonblocking(handle_);
    PQsetnonblocking(handle_, 1);
    Flight flight{.in_doubt = true};
    if (Result<> ended = exchange(flight); !ended) {
        abandon();
        // An outcome that the server has already told stands.
        if (flight.in_doubt) {
            flight.rows = fail(std::move(ended).error());
        }
    }
    PQsetnonblocking(handle_, mode);
    return flight;
}

Flight Connection::send(std::span<const Statement> statements, const Deadline& deadline) {
    return without_blocking([&](Flight& flight) { return fly(flight, statements, deadline); });
}

Flight Connection::send_script(const std::string& sql, const Deadline& deadline) {
    return without_blocking([&](Flight& flight) -> Result<> {
        if (PQsendQuery(handle_, sql.c_str()) != 1) {
            return fail(lost());
        }
        HOLDFAST_TRY(collect(flight, false, deadline));
        flight.in_doubt = false;
        return {};
    });
}

Result<bool> Connection::await_notification(const Deadline& deadline, int wake) {
    std::array<pollfd, 2> files{{{.fd = PQsocket(handle_), .events = POLLIN, .revents = 0},
                                 {.fd = wake, .events = POLLIN, .revents = 0}}};
    const auto drain = [&] {
        bool notified = false;
        while (PGnotify* notification = PQnotifies(handle_)) {
            PQfreemem(notification);
            notified = true;
        }
        return notified;
    };
    bool notified = drain();
    do {
        if (::poll(files.data(), files.size(), notified ? 0 : poll_time(deadline)) > 0 &&
            PQconsumeInput(handle_) != 1) {
            return fail(lost());
        }
        notified = drain() || notified;
    } while (!notified && !deadline.expired() && files[1].revents == 0);
    return notified;
}

}  // namespace holdfast::postgres
