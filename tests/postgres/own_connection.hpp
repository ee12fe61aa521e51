#pragma once

#include <memory>

#include <libpq-fe.h>

#include <holdfast/postgres/transaction.hpp>

namespace holdfast::testing {

/// A connection that the user has made with libpq.
class OwnConnection {
public:
    explicit OwnConnection(const std::string& url) : handle_(PQconnectdb(url.c_str()), PQfinish) {}

    [[nodiscard]] PGconn* get() const { return handle_.get(); }

    /// The first value that `sql` gives, or else its command tag.
    std::string run(const std::string& sql) const {
        const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(get(), sql.c_str()), PQclear);
        return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : PQcmdStatus(result.get());
    }

    [[nodiscard]] postgres::Transaction begin(Deadline deadline = {}) const {
        run("begin");
        return postgres::Transaction::borrow(get(), deadline).value();
    }

private:
    std::unique_ptr<PGconn, decltype(&PQfinish)> handle_;
};

}  // namespace holdfast::testing
