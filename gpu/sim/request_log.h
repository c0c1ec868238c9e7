#pragma once

#include "gpu/sim/execution.h"
#include <utility>

namespace blockscope::sim {

/// Logs the lanes of one instruction that skips no access, as `Execution::log` would. What they share is
/// worked out once.
class RequestLog {
public:
    RequestLog(Execution& execution, Warp& warp, SiteId site, EventKind kind, BufferId buffer = kNoBuffer)
        : m_execution(execution), m_warp(warp), m_like{.time = execution.step,
                                                       .site = site,
                                                       .buffer = buffer,
                                                       .sm = warp.block->sm,
                                                       .kind = kind},
          m_firstThread(warp.firstThread),
          m_isDirect(execution.request.mode == LaunchMode::Logged &&
                     execution.result.events.size() + kWarpSize <=
                         std::min<std::uint64_t>(execution.result.events.capacity(),
                                                 execution.request.options.maxEvents)) {}

    [[gnu::always_inline, gnu::flatten]] void add(unsigned lane, std::uint64_t value,
                                                  std::uint64_t value2 = 0, std::int64_t offsetBytes = 0) {
        const auto complete = [&](Event& event) {
            event.value = value;
            event.value2 = value2;
            event.thread = ThreadId{m_firstThread + lane};
            event.offsetBytes = offsetBytes;
            event.flags = std::exchange(m_flags, 0);
        };
        if (m_isDirect) {
            m_execution.result.events.push_back(m_like);
            return complete(m_execution.result.events.back());
        }
        Event event = m_like;
        complete(event);
        m_execution.log(m_warp, lane, event);
    }

private:
    Execution& m_execution;
    Warp& m_warp;
    Event m_like;
    std::uint32_t m_firstThread;
    /// Every event is wanted, and the log has room for all.
    bool m_isDirect;
    std::uint8_t m_flags = kStartsRequest;
};

} // namespace blockscope::sim
