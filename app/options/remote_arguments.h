#pragma once

#include "gpu/serve/remote/remote_options.h"

namespace CLI {
class App;
}

namespace blockscope {

/// Adds --host, --runner and what goes with them to `command`; parsing then fills `options`, which must
/// outlive it. They are no part of a `RunRequest`, so no file that holds one can name a command.
void addRemoteOptions(CLI::App& command, RemoteOptions& options);

/// After parsing. Throws `Error` for a bad address, or for options that need a server and have none.
void requireSoundRemote(const RemoteOptions& options);

} // namespace blockscope
