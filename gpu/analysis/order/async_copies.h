#pragma once

#include "gpu/trace/site.h"

#include <deque>
#include <unordered_map>

namespace blockscope {

/// Finds the events that complete each asynchronous copy of a launch. Feed it the events in log order.
class AsyncCopies {
public:
    struct Completion {
        /// Its thread's first wait that covers it.
        EventIndex wait = kNoEvent;
        /// Its thread's first `AsyncRole::Arrive` after it. It is done for whoever then waits for that
        /// barrier.
        EventIndex arrival = kNoEvent;
    };

    void note(EventIndex index, const Event& event, const Site& site);
    /// As far as the events so far show.
    [[nodiscard]] Completion completionOf(EventIndex copy) const;

private:
    struct Thread {
        /// The copies that no wait has covered, oldest first, each with the number of its group.
        std::deque<std::pair<EventIndex, std::uint32_t>> pending;
        std::uint32_t commits = 0;
    };

    std::unordered_map<ThreadId, Thread> m_threads;
    std::unordered_map<EventIndex, Completion> m_completions;
};

} // namespace blockscope
