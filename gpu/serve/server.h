#pragma once

#include <optional>
#include <string>

namespace blockscope {

/// Stands for `serve --idle` in the environment, which a server of any release can be given.
constexpr auto kIdleVariable = "BLOCKSCOPE_IDLE_SECONDS";
/// With an idle limit, the exit status of a server that wants a new process in its place.
constexpr int kRenewalStatus = 75;

/// Speaks the protocol on standard input and output until the input ends and every run has its reply.
/// Anything else that the process prints goes to standard error from then on. If the GPU is lost, or the
/// client has gone, it ends the process.
///
/// With `idleSeconds` the client is far away and cannot kill it, so it sees to its own end: after that long
/// with nothing to do, at once when the input ends, and when a cancelled run does not stop.
///
/// With a `journalFolder`, the reruns of a program start from the same files; see `FileJournal`.
///
/// With `sendsFlatTraces` the client is a window of the same build; see "gpu/trace/flat_trace.h".
void serve(std::optional<double> idleSeconds = std::nullopt, const std::string& journalFolder = {},
           bool sendsFlatTraces = false);

} // namespace blockscope
