#pragma once

#include "gpu/platform/spawn.h"

#include <atomic>
#include <thread>

namespace blockscope {

class FileView;

/// Starts a process that sees the files through a `FileView`, as does all that it starts, however that is
/// linked. A thread traces them with ptrace, and rewrites the paths of their system calls. When the first
/// process ends, the others are killed. Destroying this waits for that.
class PathTracer {
public:
    /// As `spawn`, for a command that has a path and a process group of its own. Nothing else may use `view`
    /// while this lives. Throws `Error`.
    PathTracer(const Command& command, const std::map<int, int>& descriptors, FileView& view);

    [[nodiscard]] int id() const { return m_id; }
    /// Empty while the first process runs. Nothing else may wait for it.
    [[nodiscard]] std::optional<ProcessEnd> end() const;

private:
    static constexpr int kRunning = -1;

    int m_id = 0;
    std::atomic<int> m_status = kRunning;
    std::jthread m_thread;
};

} // namespace blockscope
