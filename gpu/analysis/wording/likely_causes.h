#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

// Advice for mistakes that the facts of a run point to. Each is empty unless they do.

/// An access out of bounds whose buffer was sized in elements, or whose index overflowed.
[[nodiscard]] std::string likelyCauseOfBadAccess(const Trace& trace, EventIndex access);
/// A copy that does not fit, since its buffer was sized in elements.
[[nodiscard]] std::string likelyCauseOfBadTransfer(const Trace& trace, const Transfer& transfer);
/// A read of the padding between the rows that `fill` wrote.
[[nodiscard]] std::string likelyCauseOfUnfilledRead(const Trace& trace, const Event& read,
                                                    const Transfer& fill);
/// A race between two operations that a replaced `cudaEventRecord` should have ordered.
[[nodiscard]] std::string likelyCauseOfStreamRace(const Trace& trace, const StreamPlace& first,
                                                  const StreamPlace& second);
/// Trouble in the shared memory of a CUB type that is declared for another shape of block.
[[nodiscard]] std::string likelyCauseInCubType(const Trace& trace, const Finding& finding);
/// A trap in a grid sync, in a launch that is not cooperative.
[[nodiscard]] std::string likelyCauseOfTrap(const Trace& trace, EventIndex trap);

} // namespace blockscope
