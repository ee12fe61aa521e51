#include "support/backend.hpp"

#include <stdexcept>

#include "support/temp_folder.hpp"

namespace holdfast::testing {
namespace {

class SqliteBackend final : public Backend {
public:
    [[nodiscard]] std::string url() const override { return folder_ / "store.db"; }
    [[nodiscard]] bool sees_dead_sessions() const override { return true; }

private:
    TempFolder folder_;
};

}  // namespace

std::vector<std::string> backend_names() {
    return {"sqlite"};
}

std::unique_ptr<Backend> make_backend(const std::string& name) {
    if (name == "sqlite") {
        return std::make_unique<SqliteBackend>();
    }
    throw std::invalid_argument("no backend is named " + name);
}

}  // namespace holdfast::testing
