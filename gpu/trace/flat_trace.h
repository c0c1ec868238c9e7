#pragma once

#include "gpu/trace/trace.h"

// A trace as it passes from a server to a window of the same build on the same machine: its fields and arrays
// one after another, with no JSON, zip or checksum, and with equal contents of a buffer only once.

namespace blockscope {

[[nodiscard]] Bytes flatTraceOf(const Trace& trace);

[[nodiscard]] bool isFlatTrace(std::span<const std::byte> bytes);

/// `bytes` start where an allocation does. It does not check how the parts fit together. What it throws is an
/// `Error` with a cause only.
[[nodiscard]] Trace readFlatTrace(std::span<const std::byte> bytes);

} // namespace blockscope
