#pragma once

#include "gpu/trace/trace_validation.h"

namespace blockscope {

/// manifest.json: all of `trace` but its events and its buffers' contents.
[[nodiscard]] std::string writeManifest(const Trace& trace);

/// Checks the version and each field's type, but not how the fields fit together. Throws `Error`.
[[nodiscard]] Trace readManifest(std::string_view text, const std::string& origin);

} // namespace blockscope
