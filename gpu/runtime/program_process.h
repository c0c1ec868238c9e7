#pragma once

#include "gpu/platform/child_process.h"
#include "gpu/trace/program_run.h"

#include <chrono>

namespace blockscope::runtime {

/// A running program and the socket to it. While waiting on that, it feeds the program's input and collects
/// its output. Any call may throw `Cancelled`.
class ProgramProcess {
public:
    using Clock = std::chrono::steady_clock;

    /// It adds the socket to `streams`.
    ProgramProcess(const Command& command, ChildStreams streams, Clock::time_point deadline,
                   std::stop_token stop);

    /// These two return false if the program ends or runs out of time first.
    [[nodiscard]] bool receive(std::span<std::byte> bytes);
    bool send(std::span<const std::byte> bytes);

    /// Waits for the end, or the time limit, and puts which it was into `run`.
    void awaitEnd(ProgramRun& run);
    /// Kills what is left, and returns the standard output. The rest goes into `run`.
    [[nodiscard]] std::string takeOutput(ProgramRun& run);

private:
    /// Serves the pipes, and waits up to `limit` for them or the socket.
    ChildProcess::Activity exchange(std::chrono::milliseconds limit, Awaited::Event socketEvent);
    /// Waits a short while for the socket, and serves the pipes. False if nothing more can come.
    bool waitUntilReady(Awaited::Event socketEvent);

    std::stop_token m_stop;
    Clock::time_point m_deadline;
    Descriptor m_socket;
    bool m_wasOutputCut = false;
    std::optional<ChildProcess> m_child;
};

} // namespace blockscope::runtime
