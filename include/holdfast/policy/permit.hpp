#pragma once

#include <memory>

namespace holdfast::policy::detail {

/// A permit's link to its policy: a pointer that a move empties, and that gives the permit back at its end.
template <class State, void (*give_back)(State&)>
struct GiveBack {
    void operator()(State* state) const { give_back(*state); }
};

template <class State, void (*give_back)(State&)>
using Held = std::unique_ptr<State, GiveBack<State, give_back>>;

}  // namespace holdfast::policy::detail
