#pragma once

#include "gpu/platform/child_process.h"
#include "gpu/serve/remote/remote_options.h"

namespace blockscope {

/// What the start script writes to standard error if it finds no program.
constexpr std::string_view kNoRemoteProgram = "blockscope-cli was not found";
/// On standard output, between a login's own words and the report of `doctor`.
constexpr std::string_view kDoctorFollows = "blockscope-cli doctor says:\n";

/// Whether ssh may ask for a password, or about a host's key, on this process's terminal.
enum class Prompts : std::uint8_t { OnTerminal, NotOnTerminal };

/// How to reach a server.
///
/// A prefix may hand what follows it to no shell, to one, or to several, and no quoting suits all. So the one
/// word `sh` follows it, and the script that finds and starts the server goes to its standard input.
struct RemoteStart {
    Command command;
    /// Empty if the user's command starts the server itself.
    std::string script;
    /// For people: the host without the user's name, or else the runner's first word.
    std::string name;
    /// ssh's destination; empty if ssh is not the first step.
    std::string destination;
    /// A runner may wait for its turn for any time.
    bool mayQueue = false;
};

/// With `asksDoctor` the server's doctor reports before its hello. Throws `Error` for a bad address.
[[nodiscard]] RemoteStart remoteStartOf(const RemoteOptions& options, Prompts prompts,
                                        bool asksDoctor = false);

} // namespace blockscope
