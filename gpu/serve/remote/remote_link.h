#pragma once

#include "gpu/serve/protocol.h"
#include "gpu/serve/remote/remote_start.h"

#include <chrono>

namespace blockscope {

/// All that is known of a command that has ended too soon, or that does not answer.
struct LinkRemains {
    std::optional<ProcessEnd> end;
    /// The last of its standard error.
    std::string errors;
    /// The first of what it printed before the server's hello, such as a login banner.
    std::string banner;
};

/// One run of the command that leads to a server, and the bytes to and from it. Only `exchange` waits.
class RemoteLink {
public:
    using Clock = std::chrono::steady_clock;

    /// Throws `Error` if the command cannot be started.
    explicit RemoteLink(const RemoteStart& start);
    RemoteLink(const RemoteLink&) = delete;
    RemoteLink& operator=(const RemoteLink&) = delete;
    /// Gives the server a moment to leave, and srun one to give up its job.
    ~RemoteLink();

    void send(const protocol::ClientMessage& message);
    /// Moves the bytes that can move within `patience`. False if none did.
    bool exchange(std::chrono::milliseconds patience);
    /// Throws `Error` for what is no message of this version.
    [[nodiscard]] std::optional<protocol::ServerMessage> next();

    /// Nothing more will come, apart from what `next` has not yet given.
    [[nodiscard]] bool hasEnded() const { return !m_process.isOutputOpen(); }
    [[nodiscard]] bool wasGreeted() const { return m_wasGreeted; }
    /// Since a byte of the protocol last moved.
    [[nodiscard]] Clock::duration silence() const { return Clock::now() - m_lastByte; }
    [[nodiscard]] const LinkRemains& remains() const { return m_remains; }

private:
    void takeErrors();
    bool awaitEnd(std::chrono::milliseconds patience);

    ChildProcess m_process;
    protocol::Decoder m_decoder;
    LinkRemains m_remains;
    Clock::time_point m_lastByte = Clock::now();
    bool m_wasGreeted = false;
};

} // namespace blockscope
