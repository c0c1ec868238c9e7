#include "gpu/platform/child_process.h"

#include "gpu/support/error.h"

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace blockscope {

// The other groups are for logins, which must get the chance to give up their place in a cluster's queue.
ChildProcess::ChildProcess(const Command& command, const std::map<int, int>& descriptors)
    : m_cleanup(command.group == ProcessGroup::Own ? R"(kill -s KILL -- "-$subject" "$subject")"
                                                   : R"(kill -s TERM -- "-$subject" "$subject")"),
      m_id(spawn(command, descriptors)) {
    m_cleanup.name(std::to_string(m_id));
}

std::optional<ProcessEnd> ChildProcess::end() const {
    if (m_id == 0)
        return ProcessEnd{true, SIGKILL};
    // It is left unreaped, so that its number is still its group's when `kill` comes.
    siginfo_t info{};
    if (waitid(P_PID, m_id, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return ProcessEnd{true, SIGKILL};
    if (info.si_pid == 0)
        return std::nullopt;
    return ProcessEnd{info.si_code != CLD_EXITED, info.si_status};
}

void ChildProcess::terminate() const {
    if (m_id != 0 && ::kill(-m_id, SIGTERM) != 0)
        ::kill(m_id, SIGTERM);
}

void ChildProcess::kill() {
    if (m_id == 0)
        return;
    ::kill(-m_id, SIGKILL);
    ::kill(m_id, SIGKILL); // It may have left its group.
    m_cleanup.revoke();    // The number is about to be free for another process.
    waitpid(std::exchange(m_id, 0), nullptr, 0);
}

CommandResult runToEnd(const Command& command, const std::stop_token& stop) {
    constexpr int kLookMs = 20;
    Pipe output = Pipe::open();
    const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    const ChildProcess child(command, {{STDIN_FILENO, nothing.number()},
                                       {STDOUT_FILENO, output.writing.number()},
                                       {STDERR_FILENO, output.writing.number()}});
    output.writing.close();
    CommandResult result;
    while (!stop.stop_requested()) {
        if (pollfd ready{output.reading.number(), POLLIN, 0}; output.reading.isOpen()) {
            if (poll(&ready, 1, kLookMs) > 0)
                output.reading.readInto(result.output);
        } else if (const auto end = child.end()) {
            result.succeeded = !end->wasSignalled && end->status == 0;
            return result;
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
    }
    throw Cancelled();
}

} // namespace blockscope
