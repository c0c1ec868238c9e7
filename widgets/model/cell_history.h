#pragma once

#include "gpu/analysis/explain/moment.h"
#include "widgets/model/analyzed_run.h"

namespace blockscope {

/// A thread's access, or the host's copy or memset.
struct CellAccess {
    bool byHost = false;
    /// Into the whole run's events, or its transfers.
    std::uint32_t index = 0;

    auto operator<=>(const CellAccess&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

/// The accesses to one cell, in log order. They cover the whole run, even where `run` is only a part of it.
struct CellHistory {
    RunPointer run;
    /// Of the whole run.
    BufferCopy copy;
    std::size_t cell = 0;
    std::vector<CellAccess> accesses;
    /// How many of them come before the first launch of `run`, and before the end of its last.
    std::size_t beforeStart = 0;
    std::size_t beforeEnd = 0;
    /// The writes among those in between, by time.
    std::vector<CellAccess> writes;

    /// The launches of the whole run of which the log may lack accesses to the cell, and the summarized ones
    /// of which it has all.
    std::vector<std::uint32_t> sparseLaunches;
    std::vector<std::uint32_t> fetchedLaunches;

    /// The host's write, if that was the last one before the end of `run` in a complete log; else null.
    [[nodiscard]] const Transfer* lastWriteIfHosts() const;
    /// Its index in `run`; empty for the host, and for a launch that is not visible.
    [[nodiscard]] std::optional<EventIndex> visibleEvent(CellAccess access) const;
    /// `moment` is of `run`.
    [[nodiscard]] bool hasHappened(CellAccess access, const Moment& moment) const;
};

/// `copy` is of the whole run. Throws `Cancelled`.
[[nodiscard]] CellHistory findCellHistory(const RunPointer& run, const BufferCopy& copy, std::size_t cell,
                                          const std::stop_token& stop = {});

} // namespace blockscope
