#pragma once

#include "gpu/sim/execution.h"
#include <utility>

namespace blockscope::sim {

/// Logs the lanes of one instruction that skips no access, as `Execution::log` would. What they share is
/// worked out once.
class RequestLog {
public:
    /// Of an access in a summarized launch, `wanted` are the lanes that the summarizer asked for.
    RequestLog(Execution& execution, Warp& warp, SiteId site, EventKind kind, BufferId buffer = kNoBuffer,
               LaneMask wanted = kAllLanes)
        : m_execution(execution), m_warp(warp), m_like{.time = execution.step,
                                                       .site = site,
                                                       .buffer = buffer,
                                                       .sm = warp.block->sm,
                                                       .kind = kind},
          m_firstThread(execution.firstThreadOf(warp)),
          m_wanted(isIgnored(execution, warp, kind) ? 0 : wanted),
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
        if ((m_wanted >> lane & 1) == 0) {
            ++m_execution.activity;
            return;
        }
        if (m_isDirect) {
            ++m_execution.activity;
            m_execution.result.events.push_back(m_like);
            return complete(m_execution.result.events.back());
        }
        Event event = m_like;
        complete(event);
        m_execution.log(m_warp, lane, event);
    }

private:
    static bool isIgnored(const Execution& execution, const Warp& warp, EventKind kind) {
        if (execution.request.mode >= LaunchMode::Checked)
            return kind < EventKind::Trap;
        return execution.summarizer && !warp.logsAny && kind >= EventKind::Fence &&
               kind <= EventKind::ThreadEnd;
    }

    Execution& m_execution;
    Warp& m_warp;
    Event m_like;
    std::uint32_t m_firstThread;
    LaneMask m_wanted;
    /// Every event is wanted, and the log has room for all.
    bool m_isDirect;
    std::uint8_t m_flags = kStartsRequest;
};

} // namespace blockscope::sim
