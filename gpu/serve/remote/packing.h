#pragma once

#include "gpu/run/run_request.h"
#include "gpu/serve/file_bundle.h"

namespace blockscope {

constexpr std::uint64_t kMostBundleBytes = 128 << 20;

/// What `request` needs of this machine; empty if nothing. That is a scenario's folder, a device model, or a
/// program's sources, headers and input, with the files that its arguments and string literals name.
/// `extraPaths` are further files and whole folders for a program. Throws `Error`.
[[nodiscard]] std::optional<FileBundle> packFiles(const RunRequest& request,
                                                  std::span<const std::string> extraPaths = {});

/// True if a program's own sources name a way to read standard input. Throws `Error`.
[[nodiscard]] bool mayReadStandardInput(const RunRequest& request);

} // namespace blockscope
