#pragma once

#include "gpu/run/run_files.h"
#include "gpu/serve/file_bundle.h"

namespace blockscope {

/// `files` and the input of `request`, for a server; empty if there are none. Throws `Error`.
[[nodiscard]] std::optional<FileBundle> packFiles(const RunRequest& request, const RunFiles& files);

} // namespace blockscope
