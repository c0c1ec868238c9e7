#include "gpu/serve/remote/remote_link.h"

namespace blockscope {
namespace {

constexpr std::size_t kMostLinkWordsKept = 16 << 10;
constexpr std::chrono::milliseconds kTimeToLeave{1000};

} // namespace

RemoteLink::RemoteLink(const RemoteStart& start) : m_process(start.command) {
    m_process.send(start.script);
}

RemoteLink::~RemoteLink() {
    m_process.closeInput();
    if (m_wasGreeted && awaitEnd(kTimeToLeave))
        return;
    m_process.terminate();
    awaitEnd(kTimeToLeave);
}

void RemoteLink::send(const protocol::ClientMessage& message) {
    m_process.send(protocol::encode(message));
    m_lastByte = Clock::now();
}

bool RemoteLink::exchange(std::chrono::milliseconds patience) {
    // Asked first: what it wrote before it ended is then seen below.
    const bool hadEnded = m_process.end().has_value();
    const ChildProcess::Activity ready = m_process.exchange(patience);
    takeErrors();
    const std::string bytes = std::exchange(m_process.output(), {});
    m_decoder.feed(bytes);
    if (!m_wasGreeted && m_remains.banner.size() < kMostLinkWordsKept)
        m_remains.banner += bytes;
    if (ready.input || ready.output)
        m_lastByte = Clock::now();
    if (hadEnded && !ready.output)
        m_process.closeOutput(); // Something that it left behind holds the pipe.
    if (hasEnded() && !m_remains.end)
        awaitEnd(kTimeToLeave);
    return ready.input || ready.output || ready.errorOutput;
}

std::optional<protocol::ServerMessage> RemoteLink::next() {
    std::optional<protocol::ServerMessage> message = m_decoder.next();
    if (message && !std::exchange(m_wasGreeted, true))
        m_remains = {.end = m_remains.end,
                     .errors = m_remains.end ? m_remains.errors : "",
                     .banner = m_decoder.preamble()};
    return message;
}

void RemoteLink::takeErrors() {
    std::string& errors = m_remains.errors;
    errors += std::exchange(m_process.errorOutput(), {});
    std::erase(errors, '\r');
    if (errors.size() > kMostLinkWordsKept)
        errors.erase(0, errors.size() - kMostLinkWordsKept);
}

bool RemoteLink::awaitEnd(std::chrono::milliseconds patience) {
    for (const Clock::time_point deadline = Clock::now() + patience; Clock::now() < deadline;) {
        m_remains.end = m_process.end();
        const auto ready = m_process.exchange(std::chrono::milliseconds(m_remains.end ? 0 : 2));
        m_process.output().clear();
        takeErrors();
        if (m_remains.end && !ready.output && !ready.errorOutput)
            break;
    }
    return m_remains.end.has_value();
}

} // namespace blockscope
