#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/explain/provenance.h"

namespace blockscope {

/// A cell, and which of its values is to be explained.
struct CellQuestion {
    BufferCopy copy;
    std::size_t cell = 0;
    /// The read that got the value or the write that left it, if that is proved.
    EventIndex access = kNoEvent;
    bool isRead = false;
    /// The accesses to the cell that are of interest, in log order.
    std::vector<EventIndex> history;
    /// What went into the value then counts for more than a race on the cell that did not change it.
    bool isWrong = false;
    /// Where several cases would do, one of this finding is taken.
    std::optional<std::size_t> favorite;
};

/// A race or an uninitialized read, on the cell that was asked about or on one that its value came from.
struct CellCase {
    BufferCopy copy;
    std::size_t cell = 0;
    /// Its example and its words are of this case.
    Finding finding;
    /// The message without who and where, to stand beside the accesses.
    std::string brief;
    /// The one among `Analysis::findings` that this is a case of.
    std::optional<std::size_t> group;
    /// The accesses that carried the value from the case to the question's, which comes first. Reads and
    /// writes take turns. Empty if the case is not known to have a part in the value.
    std::vector<CellEvent> flow;
    /// False if some step of `flow` holds only on some of the paths that its thread may have taken.
    bool isFlowProved = true;
};

/// True if `finding` is a race or an uninitialized read whose example is on that cell.
[[nodiscard]] bool isExampleOn(const Trace& trace, const Finding& finding, const BufferCopy& copy,
                               std::size_t cell);

/// The case that best explains the value. Each is proved; which is best is a guess, by whether its two sides
/// were out of step. `analysis` has `Depth::Pictures`. Throws `Cancelled`.
[[nodiscard]] std::optional<CellCase> findCellCase(const Trace& trace, const Analysis& analysis,
                                                   const Provenance& provenance, const CellQuestion& question,
                                                   const std::stop_token& stop = {});

} // namespace blockscope
