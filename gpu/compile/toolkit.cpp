#include "gpu/compile/toolkit.h"

#include "gpu/compile/disk_cache.h"
#include "gpu/compile/program_build.h"
#include "gpu/platform/child_process.h"
#include "gpu/support/error.h"

#include <cstdlib>
#include <sstream>

#include <unistd.h>

namespace blockscope {
namespace {

/// Empty unless `path` is a file that may be run.
std::filesystem::path runnable(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || access(path.c_str(), X_OK) != 0)
        return {};
    return std::filesystem::absolute(path, ignored);
}

std::vector<std::filesystem::path> nvccCandidates() {
    // The override is the only candidate, so that a wrong path is noticed.
    if (const char* path = std::getenv("BLOCKSCOPE_NVCC"); path != nullptr && *path != '\0')
        return {runnable(path)};
    std::vector<std::filesystem::path> candidates;
    for (const std::filesystem::path& folder : toolkitFolders())
        candidates.push_back(folder.empty() ? findInPath("nvcc") : runnable(folder / "bin/nvcc"));
    return candidates;
}

std::string askNvccVersion(const std::filesystem::path& nvcc) {
    constexpr std::string_view kLead = "release ";
    const CommandResult result = runToEnd({{nvcc, "--version"}, {}, {}});
    const std::size_t lead = result.output.find(kLead);
    if (!result.succeeded || lead == std::string::npos)
        throw Error(nvcc, "does not tell its version", "Reinstall the CUDA Toolkit.");
    const std::size_t begin = lead + kLead.size();
    return result.output.substr(begin, result.output.find_first_not_of("0123456789.", begin) - begin);
}

NvccStatus findNvcc() {
    for (std::filesystem::path path : nvccCandidates()) {
        if (path.empty())
            continue;
        // nvcc looks for the rest of the toolkit beside the name that it was started by.
        std::error_code ignored;
        if (auto real = std::filesystem::canonical(path, ignored); real.filename() == "nvcc")
            path = std::move(real);
        try {
            const std::array key{path.string(), stampOf(path)};
            return {path, cachedText(hashOf(key) + ".nvcc", [&] { return askNvccVersion(path); })};
        } catch (const Error&) {
            continue;
        }
    }
    return {};
}

} // namespace

std::vector<std::filesystem::path> toolkitFolders() {
    std::vector<std::filesystem::path> folders;
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
        if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
            folders.emplace_back(folder);
    folders.insert(folders.end(), {"", "/usr/local/cuda"});
#ifdef BLOCKSCOPE_CUDA_ROOT
    folders.emplace_back(BLOCKSCOPE_CUDA_ROOT);
#endif
    return folders;
}

std::filesystem::path findInPath(const std::string& name) {
    const char* variable = std::getenv("PATH");
    std::istringstream folders(variable == nullptr ? "" : variable);
    for (std::string folder; std::getline(folders, folder, ':');)
        if (auto path = runnable(std::filesystem::path(folder) / name); !path.empty())
            return path;
    return {};
}

const NvccStatus& nvccStatus() {
    static const NvccStatus status = findNvcc();
    return status;
}

} // namespace blockscope
