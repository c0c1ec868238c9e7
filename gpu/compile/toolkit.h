#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Finds the parts of the CUDA Toolkit: first where the user says, then by the system's own search, and then
// in the usual folders.

namespace blockscope {

struct NvccStatus {
    /// Empty if there is none.
    std::filesystem::path path;
    /// Such as "13.0".
    std::string version;
};

/// Looks for nvcc, once a process. Never throws.
[[nodiscard]] const NvccStatus& nvccStatus();

/// The names and paths under which to try to load NVRTC, in order.
[[nodiscard]] std::vector<std::string> nvrtcCandidates();

/// The folder of the headers that belong to a library of the toolkit; empty if there is none.
[[nodiscard]] std::string findToolkitHeaders(const std::filesystem::path& library);

using CudaVersion = std::pair<int, int>;

/// "12.8" gives {12, 8}, and an empty text {0, 0}.
[[nodiscard]] CudaVersion cudaVersionOf(const std::string& text);

} // namespace blockscope
