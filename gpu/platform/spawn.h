#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace blockscope {

enum class ProcessGroup : std::uint8_t {
    Own,
    /// It may read this process's terminal, and Ctrl+C reaches it. What it starts is not killed with it.
    Ours,
    /// Its own, in a new session: it finds no terminal, where it would else be stopped for reading one.
    WithoutTerminal,
};

struct ProcessEnd {
    bool wasSignalled = false;
    /// The exit status, or the signal.
    int status = 0;

    [[nodiscard]] bool succeeded() const { return !wasSignalled && status == 0; }
};

struct Command {
    /// The first is the program: a path, or a name that is looked up in PATH. No shell reads them.
    std::vector<std::string> words;
    /// This process's working directory if empty.
    std::filesystem::path folder;
    /// Set on top of this process's environment.
    std::map<std::string, std::string> environment;
    /// What the program finds in `argv[0]`; the first word if empty.
    std::string ownName;
    ProcessGroup group = ProcessGroup::Own;
};

/// The words that a shell would make of `line`. Empty if its quotes are open, or if it is more than a
/// command.
[[nodiscard]] std::optional<std::vector<std::string>> shellWordsOf(const std::string& line);

/// Starts a process and returns its id, which the caller must wait for. `descriptors` gives, for each
/// descriptor of the child, ours that it is to be. Throws `Error`. Other layers use `ChildProcess`.
[[nodiscard]] int spawn(const Command& command, const std::map<int, int>& descriptors);

/// The same for a command with a path and its own group. The calling thread is its tracer, and finds it
/// stopped at its start, under `pathCallFilter`.
[[nodiscard]] int spawnTraced(const Command& command, const std::map<int, int>& descriptors);

} // namespace blockscope
