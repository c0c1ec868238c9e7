#pragma once

#include "gpu/trace/trace_validation.h"

namespace blockscope {

/// manifest.json: all of `trace` but its events and its buffers' contents.
[[nodiscard]] std::string writeManifest(const Trace& trace);

/// Checks the version and each field's type, but not how the fields fit together. Throws `Error`.
[[nodiscard]] Trace readManifest(std::string_view text, const std::string& origin);

/// The same fields for a flat trace. What reading throws is an `Error` with a cause only.
[[nodiscard]] Bytes writeBinaryManifest(const Trace& trace);
[[nodiscard]] Trace readBinaryManifest(std::span<const std::byte> bytes);

/// Throws an `Error` with a cause only, which names `where`, unless `runs` are a set of `buffer`'s bytes.
[[nodiscard]] IndexSet bytesOfBuffer(std::span<const IndexSet::Run> runs, const Buffer& buffer,
                                     const std::string& where);

} // namespace blockscope
