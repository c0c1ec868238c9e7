#pragma once

#include "gpu/platform/file_status.h"
#include "gpu/run/run_files.h"

namespace blockscope {

/// The files that an output must not replace.
class RunInputs {
public:
    /// Adds all that `request` reads, or may read. A request that cannot be run adds only what it names.
    void add(const RunRequest& request, std::span<const std::string> sent = {});
    void add(std::filesystem::path file) { m_files.push_back(std::move(file)); }
    /// Call it before a program runs, which may use a file whose name it computes. `output` then counts as
    /// one of them once it is read or written. In a folder, each file does that is written.
    void watch(const std::filesystem::path& output);

    /// Throws `Error` if `output` is one of them, by any spelling or link. `writer` is the option or command
    /// that would write it.
    void requireUntouchedBy(const std::string& writer, const std::filesystem::path& output) const;

private:
    RunFiles::Paths m_files;
    std::map<std::filesystem::path, FileWatch> m_watches;
};

} // namespace blockscope
