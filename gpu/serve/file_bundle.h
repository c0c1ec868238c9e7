#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace blockscope {

/// In each direction.
constexpr std::uint64_t kMostBundleBytes = 128 << 20;
constexpr std::size_t kMostBundleFiles = 5000;

/// The client's files that a run needs on a server that cannot see them. Every path is the client's own,
/// absolute, and free of "." and "..".
struct FileBundle {
    /// Where the request's relative paths start.
    std::string here;
    /// By path, in base64.
    std::map<std::string, std::string> contents;
    /// Those that must exist even if they hold none of the files.
    std::vector<std::string> folders;
    /// A program's standard input in base64, since it need not be text.
    std::optional<std::string> input;
    /// The folders that were sent whole, so that an argument which names one means the copy.
    std::vector<std::string> trees;

    bool operator==(const FileBundle&) const = default;
};

} // namespace blockscope
