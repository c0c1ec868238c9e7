#pragma once

#include "gpu/trace/event.h"

#include <optional>

namespace blockscope {

/// A cut through a run: all events before `time` have happened, and of those at `time`, the ones before
/// `end` in the log. In the simulator that is a prefix of the true order. On a GPU, times prove no order, and
/// nothing at all tells the events of one time apart.
struct Moment {
    std::uint64_t time = 0;
    EventIndex end = 0;
    /// The event to tell of, where that is not the one before `end`: one of a tie, or one lane of a request.
    EventIndex told = kNoEvent;

    /// Nothing has happened yet.
    [[nodiscard]] static Moment start() { return {}; }
    /// Everything up to and including `when` has happened.
    [[nodiscard]] static Moment at(std::uint64_t when) { return {when, kNoEvent}; }
    [[nodiscard]] static Moment after(EventIndex index, const Event& event) {
        return {event.time, index + 1};
    }

    [[nodiscard]] bool includes(EventIndex index, const Event& event) const {
        return event.time < time || (event.time == time && index < end);
    }
    /// The event that has just happened, if this moment names one.
    [[nodiscard]] std::optional<EventIndex> latestEvent() const {
        if (told != kNoEvent)
            return told;
        return end == 0 || end == kNoEvent ? std::nullopt : std::optional(end - 1);
    }

    auto operator<=>(const Moment&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

} // namespace blockscope
