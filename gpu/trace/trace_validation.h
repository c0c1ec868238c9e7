#pragma once

#include "gpu/support/error.h"
#include "gpu/trace/trace.h"

namespace blockscope {

[[nodiscard]] Error damagedTrace(const std::string& origin, const std::string& problem);

/// True if the transfer moves some bytes, in rows that do not overlap, and all lie in a buffer of that size.
[[nodiscard]] bool fitsIn(const Transfer& transfer, std::uint64_t sizeBytes);

/// Throws `damagedTrace` unless every index in `trace` is in range and every size agrees with the others.
/// `Event::sm` and source lines are only labels: a GPU may number its SMs with gaps.
void validateTrace(const Trace& trace, const std::string& origin);

/// The same for a program's trace that is only to be reported on, whose buffers may have no contents.
void validateTraceForReport(const Trace& trace, const std::string& origin);

/// Throws `Error` unless `detail` fits `trace`, which is sound.
void validateDetail(const Trace& trace, const Detail& detail);

} // namespace blockscope
