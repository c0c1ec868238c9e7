#pragma once

#include "gpu/platform/descriptor.h"

#include <chrono>
#include <filesystem>

// What the system knows of a file, beyond std::filesystem.

namespace blockscope {

/// All 0 for a file that is missing.
struct FileStatus {
    std::uint64_t inode = 0;
    std::int64_t sizeBytes = 0;
    /// Since 1970: when its contents were written.
    std::chrono::nanoseconds modified{};

    bool operator==(const FileStatus&) const = default;
};

[[nodiscard]] FileStatus statusOf(const std::filesystem::path& path);
/// When a regular file was last written or put in its place, which no program can set; else 1970.
[[nodiscard]] std::chrono::system_clock::time_point changeTimeOf(const std::filesystem::path& file);

/// Both follow links, and are false for what cannot be reached.
[[nodiscard]] bool isRegularFile(const std::filesystem::path& path);
[[nodiscard]] bool isFolder(const std::filesystem::path& path);

/// Both are false for what is no regular file.
[[nodiscard]] bool mayRead(const std::filesystem::path& file);
[[nodiscard]] bool mayRun(const std::filesystem::path& file);

/// The absolute path of the program that a shell would run for `name`, which is a path or is sought in PATH.
/// Empty if there is none.
[[nodiscard]] std::filesystem::path findInPath(const std::string& name);

/// Notices whether any process uses a file from now on.
class FileWatch {
public:
    explicit FileWatch(std::filesystem::path file, bool noticesOpening = true);

    [[nodiscard]] bool wasOpened() const { return awaitOne({m_events.number()}, {}); }
    /// Also true for one that was made.
    [[nodiscard]] bool wasWritten() const { return statusOf(m_file) != m_status; }

private:
    std::filesystem::path m_file;
    FileStatus m_status;
    Descriptor m_events;
};

} // namespace blockscope
