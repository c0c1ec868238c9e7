#pragma once

#include "gpu/platform/cleanup_on_exit.h"

#include <filesystem>
#include <string_view>

namespace blockscope {

/// A new folder among the system's temporary files, removed with its contents when this is destroyed,
/// or when this process is killed.
class ScratchFolder {
public:
    /// Throws `Error`.
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// Makes the folders in `name` as needed. Throws `Error`.
    void write(const std::filesystem::path& name, std::string_view contents) const;

private:
    CleanupOnExit m_cleanup;
    std::filesystem::path m_path;
};

/// An empty temporary folder that only this user can enter, with the lowest number that no process is using.
/// So the next process gets the same path. Destroying this removes it, and restores the working directory.
class NumberedFolder {
public:
    /// `path` is empty if no folder could be made.
    explicit NumberedFolder(const std::string& prefix);
    NumberedFolder(const NumberedFolder&) = delete;
    NumberedFolder& operator=(const NumberedFolder&) = delete;
    ~NumberedFolder();

    [[nodiscard]] const std::string& path() const { return m_path; }

private:
    std::string m_path;
    /// Holds the lock that says the folder is in use.
    Descriptor m_lock;
    Descriptor m_formerFolder;
};

} // namespace blockscope
