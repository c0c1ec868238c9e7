#include "gpu/runtime/program_process.h"

#include "gpu/runtime/client/wire.h"
#include "gpu/support/error.h"

namespace blockscope::runtime {
namespace {

constexpr std::size_t kMostOutputMegabytes = 16;

} // namespace

ProgramProcess::ProgramProcess(const Command& command, ChildStreams streams, Clock::time_point deadline,
                               std::stop_token stop)
    : m_stop(std::move(stop)), m_deadline(deadline) {
    Pipe sockets = Pipe::openBothWays();
    m_socket = std::move(sockets.reading);
    streams.others[wire::kSocket] = sockets.writing.number();
    m_child.emplace(command, streams);
}

ChildProcess::Activity ProgramProcess::exchange(std::chrono::milliseconds limit, Awaited::Event socketEvent) {
    const ChildProcess::Activity ready = m_child->exchange(limit, {m_socket.number(), socketEvent});
    for (std::string* text : {&m_child->output(), &m_child->errorOutput()})
        if (text->size() > kMostOutputMegabytes << 20) {
            text->resize(kMostOutputMegabytes << 20);
            m_wasOutputCut = true;
        }
    return ready;
}

bool ProgramProcess::waitUntilReady(Awaited::Event socketEvent) {
    if (m_stop.stop_requested())
        throw Cancelled();
    if (Clock::now() > m_deadline)
        return false;
    // The socket closes just before the program ends.
    return exchange(std::chrono::milliseconds(m_socket.isOpen() ? 20 : 1), socketEvent).other ||
           !m_child->end();
}

bool ProgramProcess::receive(std::span<std::byte> bytes) {
    while (!bytes.empty() && m_socket.isOpen() && waitUntilReady(Awaited::Event::Readable))
        m_socket.receiveInto(bytes);
    return bytes.empty();
}

bool ProgramProcess::send(std::span<const std::byte> bytes) {
    while (!bytes.empty() && m_socket.isOpen()) {
        m_socket.sendFrom(bytes);
        if (!bytes.empty() && !waitUntilReady(Awaited::Event::Writable))
            break;
    }
    return bytes.empty();
}

void ProgramProcess::awaitEnd(ProgramRun& run) {
    if (Clock::now() < m_deadline)
        m_socket.close();
    while (waitUntilReady(Awaited::Event::HangUp)) {
    }
    const auto end = m_child->end();
    run.end = !end ? ProgramEnd::TimedOut : end->wasSignalled ? ProgramEnd::Crashed : ProgramEnd::Exited;
    run.status = end ? end->status : 0;
}

std::string ProgramProcess::takeOutput(ProgramRun& run) {
    m_child->kill();
    m_child->closeInput();
    // A process that has left the program's group could write for ever.
    constexpr int kMostLastReads = 256;
    for (int reads = 0; reads < kMostLastReads; ++reads)
        if (const auto ready = exchange({}, Awaited::Event::HangUp); !ready.output && !ready.errorOutput)
            break;
    if (m_wasOutputCut)
        run.remarks.push_back("Only the first " + std::to_string(kMostOutputMegabytes) +
                              " MB of the program's output were kept.");
    run.errorOutput = std::move(m_child->errorOutput());
    return std::move(m_child->output());
}

} // namespace blockscope::runtime
