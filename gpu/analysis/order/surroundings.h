#pragma once

#include "gpu/trace/trace.h"

#include <algorithm>

namespace blockscope {

/// What is around one access: the rest of its thread, and what whole-block barriers put before and after it.
struct Surroundings {
    Surroundings(const Trace& trace, const Launch& launch, const Event& access);

    /// Nearest first.
    std::vector<const Event*> before;
    std::vector<const Event*> after;
};

/// The first of `events` that passes `test`, or null.
template <typename Test>
[[nodiscard]] const Event* firstOf(const std::vector<const Event*>& events, Test test) {
    const auto found = std::ranges::find_if(events, [&](const Event* event) { return test(*event); });
    return found == events.end() ? nullptr : *found;
}

} // namespace blockscope
