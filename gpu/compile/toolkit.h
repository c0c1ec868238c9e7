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

/// The environment variables by which the toolkit, the host compiler and their libraries are found.
[[nodiscard]] std::vector<std::string> toolchainVariables();
/// The folders of headers and libraries that they list.
[[nodiscard]] std::vector<std::filesystem::path> toolchainSearchFolders();
/// Where the toolkit and the host compiler are installed, such as /usr/local/cuda.
[[nodiscard]] std::vector<std::filesystem::path> toolchainPrefixes();

} // namespace blockscope
