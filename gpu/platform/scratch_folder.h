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

} // namespace blockscope
