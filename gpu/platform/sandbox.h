#pragma once

#include "gpu/platform/spawn.h"

#include <mutex>
#include <thread>

// Confines a process with bubblewrap: it has no network, sees no other process, and of the files only the
// system's software and what it is given.

namespace blockscope {

/// In a sandbox, TMPDIR. It has room of its own, so that a program which fills the rest spares its checker.
constexpr auto kSandboxTemporaries = "/.tmp";

struct SandboxPlan {
    /// Files and folders to be read at their own paths, besides the system's. Missing ones are left out.
    std::vector<std::filesystem::path> visible;
    /// Folders that stay empty even where they lie within a visible one.
    std::vector<std::filesystem::path> hidden;
    /// A folder that stands for the root. `SandboxGuard` copies its contents there, to be written freely.
    std::filesystem::path inputs;
    /// Of all that is written. It lies in memory, and ends with the sandbox.
    std::uint64_t diskBytes = 0;
    bool hasGpu = false;
    /// The variables that are passed on from this process. No other is.
    std::vector<std::string> inheritedVariables;
    std::map<std::string, std::string> environment;
};

/// The folders of software below a prefix such as /usr/local, without those that may hold documents.
[[nodiscard]] std::vector<std::filesystem::path> softwareFoldersIn(const std::filesystem::path& prefix);

/// The command that runs `words` confined, as the sandbox's first process. The program is made visible.
[[nodiscard]] Command confinedCommand(const std::vector<std::string>& words, const SandboxPlan& plan);

/// Why no sandbox can be made here; empty if one can.
[[nodiscard]] std::string sandboxProblem();

/// For the first process of a sandbox. It copies the inputs in, puts this process beyond the reach of those
/// that it starts, and kills them all whenever they exceed a limit together.
class SandboxGuard {
public:
    /// If this process alone exceeds `memoryBytes`, it says so on standard error and ends. Throws `Error`.
    explicit SandboxGuard(std::uint64_t memoryBytes);

    /// The first limit that was exceeded, such as "used over 4 GiB of memory"; empty if none was.
    [[nodiscard]] std::string excess() const;

private:
    [[nodiscard]] std::string findExcess() const;
    void watch(const std::stop_token& stop);

    std::uint64_t m_memoryBytes;
    /// Processes and threads together.
    std::uint64_t m_mostTasks;
    mutable std::mutex m_mutex;
    std::string m_excess;
    std::jthread m_watcher;
};

} // namespace blockscope
