#pragma once

#include <string>
#include <vector>

namespace blockscope {

/// Where `blockscope-cli serve` is to run. It holds commands, so only the user may supply one: never a
/// lesson, a scenario or a trace.
struct RemoteAddress {
    /// As ssh takes it: "me@gpu1", or an alias from the user's configuration.
    std::string host;
    /// A prefix such as "ssh login srun --gres=gpu:1". With a host, the shell there reads it.
    std::string runner;
    /// The path of blockscope-cli there; searched for if empty.
    std::string program;

    [[nodiscard]] bool isSet() const { return !host.empty() || !runner.empty(); }

    bool operator==(const RemoteAddress&) const = default;
};

struct RemoteOptions {
    RemoteAddress address;
    /// Files and folders that go along with every program, beyond those that it names.
    std::vector<std::string> extraPaths;
    /// The GPU is given back after this long with no run.
    double idleSeconds = 30;
    /// How long a server may take to answer, unless it may be behind a queue.
    double patienceSeconds = 90;
    /// If set, a program's reruns start from the same files, as do those of `serve --journal` with this
    /// folder.
    std::string journalFolder;
};

} // namespace blockscope
