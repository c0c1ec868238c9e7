#include "gpu/runtime/program_process.h"

#include "gpu/runtime/client/wire.h"
#include "gpu/support/error.h"

#include <cerrno>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace blockscope::runtime {
namespace {

constexpr std::size_t kMostOutputMegabytes = 16;

} // namespace

void ProgramProcess::Output::read() {
    pipe.readInto(text);
    if (text.size() > kMostOutputMegabytes << 20) {
        text.resize(kMostOutputMegabytes << 20);
        wasCut = true;
    }
}

ProgramProcess::ProgramProcess(const Command& command, const Descriptor& hostMemoryFile, ProgramInput& input,
                               Clock::time_point deadline, std::stop_token stop)
    : m_input(input), m_stop(std::move(stop)), m_deadline(deadline) {
    std::array sockets{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data());
    m_socket = Descriptor(sockets[0]);
    const Descriptor theirSocket(sockets[1]);
    Pipe output = Pipe::open();
    Pipe errorOutput = Pipe::open();
    m_output.pipe = std::move(output.reading);
    m_errorOutput.pipe = std::move(errorOutput.reading);
    m_child.emplace(command, std::map<int, int>{{STDIN_FILENO, m_input.childEnd()},
                                                {STDOUT_FILENO, output.writing.number()},
                                                {STDERR_FILENO, errorOutput.writing.number()},
                                                {wire::kSocket, theirSocket.number()},
                                                {wire::kHostMemoryFile, hostMemoryFile.number()}});
}

bool ProgramProcess::waitUntilReady(short socketEvents) {
    if (m_stop.stop_requested())
        throw Cancelled();
    if (Clock::now() > m_deadline)
        return false;
    std::array<pollfd, 4> watched{{{m_socket.number(), socketEvents, 0},
                                   {m_output.pipe.number(), POLLIN, 0},
                                   {m_errorOutput.pipe.number(), POLLIN, 0},
                                   m_input.awaited()}};
    // The socket closes just before the program ends.
    poll(watched.data(), watched.size(), m_socket.isOpen() ? 20 : 1);
    if (watched[1].revents != 0)
        m_output.read();
    if (watched[2].revents != 0)
        m_errorOutput.read();
    if (watched[3].revents != 0)
        m_input.feed();
    return watched[0].revents != 0 || !m_child->end();
}

bool ProgramProcess::receive(std::span<std::byte> bytes) {
    while (!bytes.empty() && m_socket.isOpen() && waitUntilReady(POLLIN)) {
        const ssize_t count = recv(m_socket.number(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (count > 0)
            bytes = bytes.subspan(count);
        else if (count == 0 || (errno != EAGAIN && errno != EINTR))
            m_socket.close();
    }
    return bytes.empty();
}

bool ProgramProcess::send(std::span<const std::byte> bytes) {
    while (!bytes.empty() && m_socket.isOpen()) {
        const ssize_t count =
            ::send(m_socket.number(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0)
            bytes = bytes.subspan(count);
        else if (errno != EAGAIN && errno != EINTR)
            m_socket.close();
        else if (!waitUntilReady(POLLOUT))
            break;
    }
    return bytes.empty();
}

void ProgramProcess::awaitEnd(ProgramRun& run) {
    if (Clock::now() < m_deadline)
        m_socket.close();
    while (waitUntilReady(0)) {
    }
    const auto end = m_child->end();
    run.end = !end ? ProgramEnd::TimedOut : end->wasSignalled ? ProgramEnd::Crashed : ProgramEnd::Exited;
    run.status = end ? end->status : 0;
}

std::string ProgramProcess::takeOutput(ProgramRun& run) {
    m_child->kill();
    for (Output* output : {&m_output, &m_errorOutput})
        for (pollfd ready{output->pipe.number(), POLLIN, 0};
             output->pipe.isOpen() && !output->wasCut && poll(&ready, 1, 0) > 0;)
            output->read();
    if (m_output.wasCut || m_errorOutput.wasCut)
        run.remarks.push_back("Only the first " + std::to_string(kMostOutputMegabytes) +
                              " MB of the program's output were kept.");
    run.errorOutput = std::move(m_errorOutput.text);
    return std::move(m_output.text);
}

} // namespace blockscope::runtime
