#pragma once

#include "gpu/platform/cleanup_on_exit.h"
#include "gpu/platform/descriptor.h"
#include "gpu/platform/spawn.h"

#include <optional>
#include <stop_token>

namespace blockscope {

struct ProcessEnd {
    bool wasSignalled = false;
    /// The exit status, or the signal.
    int status = 0;
};

/// A running command. It is killed when this is destroyed, and so is all of a process group of its own. Nor
/// does it outlive this process, however that ends.
class ChildProcess {
public:
    /// See `spawn`.
    ChildProcess(const Command& command, const std::map<int, int>& descriptors);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() { kill(); }

    /// Empty while it runs.
    [[nodiscard]] std::optional<ProcessEnd> end() const;
    /// Asks it to end, and does not wait.
    void terminate() const;
    void kill();

private:
    CleanupOnExit m_cleanup;
    int m_id = 0;
};

struct CommandResult {
    bool succeeded = false;
    /// Standard output and standard error together.
    std::string output;
};

/// Runs a command with no input, and waits for it. Throws `Cancelled`, or `Error` if it cannot be started.
[[nodiscard]] CommandResult runToEnd(const Command& command, const std::stop_token& stop = {});

} // namespace blockscope
