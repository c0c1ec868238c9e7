#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace blockscope {

/// Where a CUDA Toolkit may lie. One that the user named comes first. The empty entry stands for the
/// system's own search: the loader's for a library, PATH for a program.
[[nodiscard]] std::vector<std::filesystem::path> toolkitFolders();

/// The absolute path of the first program of that name in PATH; empty if there is none.
[[nodiscard]] std::filesystem::path findInPath(const std::string& name);

} // namespace blockscope
