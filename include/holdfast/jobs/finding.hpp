#pragma once

#include <string>

namespace holdfast {

/// The answer to one check of a deployment.
struct Finding {
    enum class Verdict {
        ok,
        /// The store will not say.
        unknown,
        /// It works, with a weaker guarantee.
        warning,
        fault,
    };

    std::string check{};
    Verdict verdict = Verdict::ok;
    std::string detail{};
    std::string remedy{};
};

}  // namespace holdfast
