#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace blockscope {

/// One of the user's files, as it is on disk.
struct UserFile {
    /// Absolute, as the compiler spells it.
    std::string path;
    std::string bytes;

    bool operator==(const UserFile&) const = default;
};

/// The files that a build's result depends on.
struct BuildInputs {
    /// The files given, then their headers. They are compared by contents.
    std::vector<UserFile> userFiles;
    /// Other headers and libraries, and the places where a new file would be found before one that was used.
    /// They are compared by size and time.
    std::set<std::string> watchedPaths;
};

struct CachedProgram {
    std::filesystem::path executable;
    std::vector<UserFile> userFiles;
};

/// Executables by the key of what was asked for, each valid while its inputs stay as they were. Any number
/// of processes may share the folder.
class ProgramCache {
public:
    static constexpr std::uintmax_t kLimitBytes = 256 << 20;

    explicit ProgramCache(std::filesystem::path folder, std::uintmax_t limitBytes = kLimitBytes);

    [[nodiscard]] std::optional<CachedProgram> find(const std::string& key) const;
    /// Copies `executable` in, and says where it is. Empty if the folder cannot be written, or run from.
    [[nodiscard]] std::optional<std::filesystem::path>
    store(const std::string& key, const BuildInputs& inputs, const std::filesystem::path& executable) const;

private:
    /// Removes what was used longest ago, until the rest fits the limit.
    void trim() const;

    std::filesystem::path m_folder;
    std::uintmax_t m_limitBytes;
};

} // namespace blockscope
