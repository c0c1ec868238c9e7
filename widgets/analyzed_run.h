#pragma once

#include "gpu/analysis/analysis.h"

#include <memory>

namespace blockscope {

/// Whether a trace has just been made, or was read from a file.
enum class Origin : std::uint8_t { Live, File };

/// A finished trace and what it proves. It never changes, so worker threads may share it.
struct AnalyzedRun {
    Trace trace;
    Analysis analysis;
    Origin origin = Origin::Live;

    /// Null for a copy of a shared buffer that its block never touched.
    [[nodiscard]] const CellMap* cellsOf(const BufferCopy& copy) const;
    /// The final contents. Of a shared buffer, only cells with `CellFacts::valueKnown` mean anything.
    [[nodiscard]] std::span<const std::byte> valuesOf(const BufferCopy& copy) const;
    /// False where the final value is garbage or cannot be proved.
    [[nodiscard]] bool knowsValue(const Buffer& buffer, const CellFacts& facts) const;
    /// The copies of `buffer` that the analysis has, by launch and block.
    [[nodiscard]] std::vector<BufferCopy> copiesOf(BufferId buffer) const;
    /// The copy that an access aimed at; empty if it is no access, or near no buffer.
    [[nodiscard]] std::optional<BufferCopy> copyOf(EventIndex event) const;

    /// Calls `visit(index, event, launch index)` for each access that touched `copy`, in log order.
    /// Throws `Cancelled`.
    template <typename Visitor>
    void forEachAccess(const BufferCopy& copy, const std::stop_token& stop, Visitor visit) const;
};

using RunPointer = std::shared_ptr<const AnalyzedRun>;

/// Throws `Cancelled`.
[[nodiscard]] RunPointer analyzeRun(Trace trace, Origin origin, const std::stop_token& stop = {});

/// Throws `Cancelled` if a stop was requested.
void throwIfStopped(const std::stop_token& stop);

template <typename Visitor>
void AnalyzedRun::forEachAccess(const BufferCopy& copy, const std::stop_token& stop, Visitor visit) const {
    const bool shared = trace.buffer(copy.buffer).space == MemorySpace::Shared;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        if (shared && number != copy.launch)
            continue;
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            if (index % 65536 == 0)
                throwIfStopped(stop);
            const Event& event = trace.events[index];
            if (event.buffer == copy.buffer && event.touchesMemory() &&
                (!shared || launch.blockOf(event.thread) == copy.block))
                visit(index, event, number);
        }
    }
}

} // namespace blockscope
