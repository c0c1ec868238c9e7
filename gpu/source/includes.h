#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace blockscope {

/// Every name between quotes or angle brackets after `#include` or in `__has_include`.
[[nodiscard]] std::vector<std::string> includedNames(std::string_view text);

/// Finds a program's headers without a compiler. It follows every branch of #if, and takes a name from every
/// folder that has it, so it may find too many.
struct IncludeSearch {
    /// Those of -I.
    std::vector<std::filesystem::path> folders;
    /// The sources to start from, and then the headers, with repeats.
    std::vector<std::filesystem::path> files;
    /// Where a header that is nowhere would be found.
    std::vector<std::filesystem::path> missing;
    /// If set, a header that it refuses is not read, and goes into `refused`.
    std::function<bool(const std::filesystem::path&)> mayInclude;
    std::vector<std::filesystem::path> refused;

    /// Seeks the header that a file in `home` includes as `name`.
    void addHeader(const std::filesystem::path& name, const std::filesystem::path& home);
    /// Reads up to `mostFiles`, and seeks the headers that `namesIn` finds in the text of each. A file that
    /// cannot be read includes nothing.
    void follow(std::size_t mostFiles,
                const std::function<std::vector<std::string>(std::string_view)>& namesIn);
};

} // namespace blockscope
