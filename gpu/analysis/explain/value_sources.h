#pragma once

#include "gpu/analysis/explain/kernel_flows.h"
#include "gpu/analysis/explain/provenance.h"

#include <unordered_map>

namespace blockscope {

/// Finds the reads that went into a write, by walking back along its thread's accesses. For one thread at a
/// time.
class ValueSources {
public:
    /// Throws `Cancelled`.
    ValueSources(const Trace& trace, const std::stop_token& stop);

    [[nodiscard]] ValueSource sourceOf(CellEvent write);

private:
    struct Read {
        EventIndex event = kNoEvent;
        /// Of the element, within the access.
        std::size_t offsetBytes = 0;
        std::size_t sizeBytes = 0;
        std::uint8_t ways = 0;
        bool isCertain = false;
    };
    struct Flow {
        std::vector<Read> reads;
        bool mayBeFresh = false;
        bool isPartial = false;
    };
    /// A state just before an access.
    using Cursor = std::pair<EventIndex, FlowWalker::State>;

    [[nodiscard]] Flow flowInto(FlowWalker& walker, EventIndex write, std::size_t element);
    /// Moves `at` back over one access or more, and gives the first stretch that tells something.
    const FlowWalker::Stretch& advance(FlowWalker& walker, Cursor& at);
    [[nodiscard]] std::optional<ValueSource> asCopy(const Flow& flow, CellEvent write,
                                                    std::size_t elementBytes) const;
    [[nodiscard]] ValueSource asComputation(const Flow& flow, std::size_t elementBytes) const;
    [[nodiscard]] CellEvent cellAt(EventIndex access, std::size_t offsetBytes) const;

    const Trace& m_trace;
    KernelFlows m_kernels;
    /// By access: its thread's one before it.
    std::vector<EventIndex> m_previous;
    /// From some cursors to the last one before there is anything to tell. A thread that reads a value once
    /// and writes it a million times would else cost a million long walks.
    std::unordered_map<std::uint64_t, Cursor> m_shortcuts;
};

} // namespace blockscope
