#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <span>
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

/// 16 hex digits that are the same on every machine and in every version, since stored PTX holds them. It
/// guards against accidents, not against forgery.
[[nodiscard]] std::string hashOf(std::span<const std::string> parts);

/// A file's size and time as one word, for files that are only ever replaced by an installer.
[[nodiscard]] std::string stampOf(const std::filesystem::path& path);

/// $XDG_CACHE_HOME/blockscope, or ~/.cache/blockscope; empty if there is no home.
[[nodiscard]] std::filesystem::path cacheFolder();

/// What compilers have made: texts by name, and executables by the key of what was asked for, each valid
/// while its inputs stay as they were. Any number of processes may share the folder.
class DiskCache {
public:
    static constexpr std::uintmax_t kLimitBytes = 256 << 20;

    explicit DiskCache(std::filesystem::path folder, std::uintmax_t limitBytes = kLimitBytes);
    /// The one in `cacheFolder`.
    [[nodiscard]] static DiskCache ofUser();
    /// That of a process whose XDG_CACHE_HOME is `cacheHome`.
    [[nodiscard]] static DiskCache ofUserIn(const std::filesystem::path& cacheHome);

    /// Empty if the entry is missing or damaged.
    [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
    /// The text stored as `name`. If it is missing or damaged, `make` gives it and it is stored. A cache that
    /// cannot be written only costs time.
    [[nodiscard]] std::string text(const std::string& name, const std::function<std::string()>& make) const;

    [[nodiscard]] std::optional<CachedProgram> find(const std::string& key) const;
    /// Copies `executable` in, and says where it is. Empty if the folder cannot be written, or run from.
    [[nodiscard]] std::optional<std::filesystem::path>
    store(const std::string& key, const BuildInputs& inputs, const std::filesystem::path& executable) const;

    /// Stores a test entry, and says why that failed or why a program could not be run from here; else empty.
    [[nodiscard]] std::string problem() const;

private:
    void write(const std::string& name, const std::string& text) const;
    /// Removes what was used longest ago, until the rest fits the limit.
    void trim() const;

    std::filesystem::path m_folder;
    std::uintmax_t m_limitBytes;
};

} // namespace blockscope
