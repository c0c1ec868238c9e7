#pragma once

#include "gpu/platform/cleanup_on_exit.h"

#include <filesystem>
#include <map>
#include <optional>

namespace blockscope {

/// What a file, link or folder was.
struct FileCopy {
    /// It has the same mode and time. A folder's copy is an empty folder. Empty if nothing was there.
    std::filesystem::path path;
    /// Of the original. Only that file may be overwritten, since another could have further names.
    std::uint64_t inode = 0;
};

/// By the original's path, which has no link before its last part.
using FileCopies = std::map<std::filesystem::path, FileCopy>;

/// Makes each path what its copy is. A folder that still holds something stays. Throws `Error` for the first
/// that cannot be written, once it has done the rest.
void restoreFiles(const FileCopies& copies);

/// Copies of files as they were at some moment. If this process is killed, they are put back.
class SavedFiles {
public:
    /// The copies go into a new folder whose path starts with `prefix`.
    explicit SavedFiles(std::string prefix) : m_prefix(std::move(prefix)) {}
    SavedFiles(const SavedFiles&) = delete;
    SavedFiles& operator=(const SavedFiles&) = delete;
    ~SavedFiles();

    /// Does nothing for a path that is saved already, or is a device or a pipe. Throws `Error`.
    void save(const std::filesystem::path& path);
    /// For what was made just now.
    void saveAsAbsent(const std::filesystem::path& path);
    [[nodiscard]] const FileCopies& copies() const { return m_copies; }
    /// As `restoreFiles`, for some of the copies. If it fails they all outlive this, and the error says
    /// where.
    void restore(const FileCopies& some);
    /// From now on nothing is put back if this process is killed.
    void abandon() { m_cleanup.reset(); }

private:
    void makeFolder();
    /// The lists are for the shell that acts if this process is killed.
    void addToList(const char* list, std::initializer_list<std::filesystem::path> words) const;

    std::string m_prefix;
    std::filesystem::path m_folder;
    FileCopies m_copies;
    /// By device and inode. A file with several names may have been changed through another by now.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::filesystem::path> m_linkedCopies;
    std::optional<CleanupOnExit> m_cleanup;
    bool m_keepsFolder = false;
};

} // namespace blockscope
