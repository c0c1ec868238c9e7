#include "gpu/serve/remote/remote_link.h"

#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace blockscope {
namespace {

constexpr std::size_t kMostLinkWordsKept = 16 << 10;
constexpr std::chrono::milliseconds kTimeToLeave{1000};

} // namespace

RemoteLink::RemoteLink(const RemoteStart& start)
    : m_process(start.command, {{STDIN_FILENO, m_requests.reading.number()},
                                {STDOUT_FILENO, m_replies.writing.number()},
                                {STDERR_FILENO, m_errors.writing.number()}}),
      m_unsent(start.script) {
    std::signal(SIGPIPE, SIG_IGN);
    m_requests.reading.close();
    m_replies.writing.close();
    m_errors.writing.close();
    fcntl(m_requests.writing.number(), F_SETFL, O_NONBLOCK);
}

RemoteLink::~RemoteLink() {
    m_requests.writing.close();
    if (m_wasGreeted && awaitEnd(kTimeToLeave))
        return;
    m_process.terminate();
    awaitEnd(kTimeToLeave);
}

void RemoteLink::send(const protocol::ClientMessage& message) {
    m_unsent += protocol::encode(message);
    m_lastByte = Clock::now();
    writeRequests();
}

bool RemoteLink::exchange(std::chrono::milliseconds patience) {
    // Asked first: what it wrote before it ended is then seen below.
    const bool hadEnded = m_process.end().has_value();
    std::array<pollfd, 3> watched{{{m_replies.reading.number(), POLLIN, 0},
                                   {m_errors.reading.number(), POLLIN, 0},
                                   {m_unsent.empty() ? -1 : m_requests.writing.number(), POLLOUT, 0}}};
    const int ready = poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
    if (watched[1].revents != 0)
        readErrors();
    if (watched[2].revents != 0)
        writeRequests();
    if (watched[0].revents != 0)
        readReplies();
    else if (hadEnded && ready >= 0)
        m_replies.reading.close(); // Something that it left behind holds the pipe.
    if (hasEnded() && !m_remains.end)
        awaitEnd(kTimeToLeave);
    return ready > 0;
}

std::optional<protocol::ServerMessage> RemoteLink::next() {
    std::optional<protocol::ServerMessage> message = m_decoder.next();
    if (message && !std::exchange(m_wasGreeted, true))
        m_remains = {.end = m_remains.end,
                     .errors = m_remains.end ? m_remains.errors : "",
                     .banner = m_decoder.preamble()};
    return message;
}

void RemoteLink::readReplies() {
    std::string bytes;
    m_replies.reading.readInto(bytes);
    m_decoder.feed(bytes);
    m_lastByte = Clock::now();
    if (!m_wasGreeted && m_remains.banner.size() < kMostLinkWordsKept)
        m_remains.banner += bytes;
}

void RemoteLink::readErrors() {
    std::string& errors = m_remains.errors;
    m_errors.reading.readInto(errors);
    std::erase(errors, '\r');
    if (errors.size() > kMostLinkWordsKept)
        errors.erase(0, errors.size() - kMostLinkWordsKept);
}

void RemoteLink::writeRequests() {
    const ssize_t count =
        write(m_requests.writing.number(), m_unsent.data() + m_sentBytes, m_unsent.size() - m_sentBytes);
    if (count > 0) {
        m_sentBytes += static_cast<std::size_t>(count);
        m_lastByte = Clock::now();
    }
    // If the other side has gone, its output says why.
    if (m_sentBytes == m_unsent.size() || (count < 0 && errno != EAGAIN && errno != EINTR)) {
        m_unsent.clear();
        m_sentBytes = 0;
    }
}

bool RemoteLink::awaitEnd(std::chrono::milliseconds patience) {
    constexpr int kLookMs = 2;
    for (const Clock::time_point deadline = Clock::now() + patience; Clock::now() < deadline;) {
        m_remains.end = m_process.end();
        std::array<pollfd, 2> watched{
            {{m_replies.reading.number(), POLLIN, 0}, {m_errors.reading.number(), POLLIN, 0}}};
        if (poll(watched.data(), watched.size(), m_remains.end ? 0 : kLookMs) == 0 && m_remains.end)
            break;
        if (std::string unwanted; watched[0].revents != 0)
            m_replies.reading.readInto(unwanted);
        if (watched[1].revents != 0)
            readErrors();
    }
    return m_remains.end.has_value();
}

} // namespace blockscope
