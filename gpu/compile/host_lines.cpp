#include "gpu/compile/host_lines.h"

#include "gpu/support/error.h"

#include <algorithm>
#include <sstream>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace blockscope {
namespace {

constexpr int kAddr2lineLimitMs = 20'000;
/// An answer has no end mark, so each question is followed by one about address 0, with this answer.
constexpr std::string_view kAnswerAboutZero = "0x0000000000000000\n??\n??:0\n";

} // namespace

HostLines::HostLines(const BuiltProgram& program) : m_program(program) {}

std::vector<SourcePosition> HostLines::positionsOf(std::span<const std::uint64_t> returnAddresses) {
    std::vector<SourcePosition> positions;
    // A stub is called by the host's function of the kernel's name, which has the kernel's line.
    bool calleeIsStub = false;
    for (const std::uint64_t address : returnAddresses)
        for (const Frame& frame : framesAt(address)) {
            if (frame.position && !frame.isLaunchStub && !calleeIsStub)
                positions.push_back(*frame.position);
            calleeIsStub = frame.isLaunchStub;
        }
    return positions;
}

const std::vector<HostLines::Frame>& HostLines::framesAt(std::uint64_t returnAddress) {
    const auto [entry, isNew] = m_frames.try_emplace(returnAddress);
    if (isNew && returnAddress > 1) {
        // The return address may belong to the next line; the byte before it is part of the call.
        const std::vector<std::string> lines = ask(returnAddress - 1);
        for (std::size_t i = 0; i + 1 < lines.size(); i += 2)
            entry->second.push_back(frameOf(lines[i], lines[i + 1]));
    }
    return entry->second;
}

HostLines::Frame HostLines::frameOf(const std::string& function, const std::string& place) const {
    Frame frame{function.find("__device_stub_") != std::string::npos, {}};
    // "path:12", or "path:12 (discriminator 3)".
    const std::size_t colon = place.rfind(':');
    if (colon == std::string::npos)
        return frame;
    const auto line = static_cast<std::uint32_t>(std::strtoul(place.c_str() + colon + 1, nullptr, 10));
    if (const auto source = m_program.findSource(place.substr(0, colon)); source && line != 0)
        frame.position = SourcePosition{m_program.sources[*source].name, line, 0};
    return frame;
}

std::vector<std::string> HostLines::ask(std::uint64_t address) {
    if (!std::exchange(m_wasStarted, true))
        start();
    std::ostringstream question;
    question.imbue(std::locale::classic());
    question << std::hex << address << "\n0\n";
    if (send(m_socket.number(), question.view().data(), question.view().size(), MSG_NOSIGNAL) < 0)
        m_socket.close();
    std::string answer;
    while (m_socket.isOpen() && !answer.ends_with(kAnswerAboutZero)) {
        pollfd ready{m_socket.number(), POLLIN, 0};
        if (const int count = poll(&ready, 1, kAddr2lineLimitMs); count > 0)
            m_socket.readInto(answer);
        else if (count == 0 || errno != EINTR)
            m_socket.close();
    }
    if (!answer.ends_with(kAnswerAboutZero))
        return {};
    std::istringstream stream(answer.substr(0, answer.size() - kAnswerAboutZero.size()));
    std::vector<std::string> lines;
    std::string line;
    std::getline(stream, line); // The address again.
    while (std::getline(stream, line))
        lines.push_back(line);
    return lines;
}

void HostLines::start() {
    // A socket rather than pipes: writing to one whose reader has died need not raise SIGPIPE.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return;
    m_socket = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    try {
        const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
        m_addr2line.emplace(Command{{"addr2line", "-a", "-f", "-i", "-e", m_program.executable}, {}, {}},
                            std::map<int, int>{{STDIN_FILENO, theirs.number()},
                                               {STDOUT_FILENO, theirs.number()},
                                               {STDERR_FILENO, nowhere.number()}});
    } catch (const Error&) {
        m_socket.close();
    }
}

} // namespace blockscope
