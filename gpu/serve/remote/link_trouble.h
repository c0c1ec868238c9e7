#pragma once

#include "gpu/serve/remote/remote_link.h"
#include "gpu/support/error.h"

// What to tell the user when a server cannot be used.

namespace blockscope {

/// The server is at fault, or the link to it, and not what was to run. The simulator here could do instead.
class LinkError : public Error {
public:
    using Error::Error;
};

/// The command ended before the server's hello.
[[nodiscard]] LinkError unreachedServer(const RemoteStart& start, const RemoteAddress& address,
                                        const LinkRemains& remains);
/// It neither ended nor said hello.
[[nodiscard]] LinkError silentServer(const RemoteStart& start, const LinkRemains& remains, double seconds);
/// It ended after the hello.
[[nodiscard]] LinkError lostServer(const RemoteStart& start, const LinkRemains& remains);
/// `refusal` is the decoder's.
[[nodiscard]] LinkError unreadableServer(const RemoteStart& start, const Error& refusal);

/// Throws `LinkError` unless this program can work with that server.
void requireFittingServer(const RemoteStart& start, const protocol::Hello& hello);
/// Throws `LinkError` if the server lacks the GPU or the nvcc that `request` needs.
void requireServerCanRun(const RemoteStart& start, const protocol::Hello& hello, const RunRequest& request);
/// Throws `failure` as a `LinkError` if the server is the cause, and else as an `Error`.
[[noreturn]] void throwServerFailure(const RemoteStart& start, const protocol::Hello& hello,
                                     const protocol::Failed& failure);

/// The line in which a scheduler says that the job waits; empty if there is none.
[[nodiscard]] std::string queueNoticeIn(std::string_view errors);

} // namespace blockscope
