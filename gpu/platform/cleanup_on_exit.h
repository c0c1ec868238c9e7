#pragma once

#include "gpu/platform/descriptor.h"

#include <string>

namespace blockscope {

/// Cleans up where no destructor can: after Ctrl+C, a crash or SIGKILL. A shell waits on a pipe that only
/// this process holds, and acts when the system closes it.
class CleanupOnExit {
public:
    /// `script` finds what `name` was given in `$subject`. Make this before its subject, so that hardly a
    /// moment is uncovered. Throws `Error`.
    explicit CleanupOnExit(const std::string& script);
    CleanupOnExit(const CleanupOnExit&) = delete;
    CleanupOnExit& operator=(const CleanupOnExit&) = delete;
    /// The script does not run.
    ~CleanupOnExit();

    /// One line. Until it is given, the script does not run.
    void name(const std::string& subject) const;

private:
    /// The reading end is kept, so that writing never raises SIGPIPE.
    Pipe m_pipe = Pipe::open();
    int m_shell = 0;
};

} // namespace blockscope
