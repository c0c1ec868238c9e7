#pragma once

#include "gpu/compile/disk_cache.h"
#include "gpu/compile/nvcc_flags.h"

namespace blockscope {

struct IncludedFile {
    std::string path;
    /// The compiler found it among the system's headers.
    bool isSystem = false;

    bool operator==(const IncludedFile&) const = default;
};

/// Reads a path as compilers quote it, from just after its opening quote, and drops it from `rest`.
[[nodiscard]] std::string takeQuotedPath(std::string_view& rest);

/// The files that the preprocessor entered, by the line markers of its output, in order and with repeats.
[[nodiscard]] std::vector<IncludedFile> includedFilesOf(std::string_view preprocessed);

/// What a build depends on besides the contents of `userFiles`: `otherHeaders`, its libraries, and every
/// place in the user's folders where a file would be, or would have been, found.
[[nodiscard]] std::set<std::string> pathsToWatch(std::span<const UserFile> userFiles,
                                                 const std::set<std::string>& otherHeaders,
                                                 const NvccFlags& flags);

} // namespace blockscope
