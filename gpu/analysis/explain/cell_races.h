#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/explain/provenance.h"

#include <functional>

// The races on chosen cells, by the rules of `analyze`. All of these throw `Cancelled`.

namespace blockscope {

/// A write that races with one of the accesses asked about.
struct RacingWrite {
    /// Index among those accesses.
    std::size_t access = 0;
    EventIndex write = kNoEvent;
    Severity severity = Severity::Error;
    /// The thread of that access had written the cell itself before.
    bool followsOwnWrite = false;
};

/// Calls `visit` with each write that races with one of `accesses` on its cell. All are of one launch.
void forEachRacingWrite(const Trace& trace, std::span<const CellEvent> accesses, const std::stop_token& stop,
                        const std::function<void(const RacingWrite&)>& visit);

/// The races between the threads of one launch on one cell, grouped by source lines, with no words yet.
[[nodiscard]] std::vector<Finding> racesInLaunch(const Trace& trace, std::uint32_t launch,
                                                 const BufferCopy& copy, std::size_t cell,
                                                 const std::stop_token& stop);

/// The races between a program's launches and transfers on one cell, in words.
[[nodiscard]] std::vector<Finding> racesBetweenOperations(const Trace& trace, BufferId buffer,
                                                          std::size_t cell, const std::stop_token& stop);

} // namespace blockscope
