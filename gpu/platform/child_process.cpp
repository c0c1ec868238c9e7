#include "gpu/platform/child_process.h"

#include "gpu/support/error.h"

#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace blockscope {

ChildProcess::ChildProcess(const Command& command, const ChildStreams& streams)
    : m_input(streams.input), m_errorPipe(Pipe::open()) {
    // The other groups are for logins, which must get the chance to give up their place in a cluster's queue.
    m_cleanup.emplace(command.group == ProcessGroup::Own ? R"(kill -s KILL -- "-$subject" "$subject")"
                                                         : R"(kill -s TERM -- "-$subject" "$subject")");
    const Descriptor output = std::move(m_outputPipe.writing);
    const Descriptor errors = std::move(m_errorPipe.writing);
    const std::array errorEnds{errors.number(), output.number(), STDERR_FILENO};
    std::map<int, int> descriptors = streams.others;
    descriptors.insert({{STDIN_FILENO, openInput()},
                        {STDOUT_FILENO, output.number()},
                        {STDERR_FILENO, errorEnds.at(static_cast<std::size_t>(streams.errorOutput))}});
    m_id = streams.files != nullptr ? m_tracer.emplace(command, descriptors, *streams.files).id()
                                    : spawn(command, descriptors);
    m_cleanup->name(std::to_string(m_id));
}

int ChildProcess::openInput() {
    if (m_input != nullptr && m_input->isFile())
        return m_input->rewoundFile();
    m_inputPipe = Pipe::open();
    fcntl(m_inputPipe.writing.number(), F_SETFL, O_NONBLOCK);
    return m_inputPipe.reading.number();
}

std::string_view ChildProcess::unsent() const {
    return std::string_view(m_input != nullptr ? m_input->remembered() : m_queued).substr(m_sentBytes);
}

Awaited ChildProcess::awaitedForInput() {
    if (!unsent().empty())
        return {m_inputPipe.writing.number(), Awaited::Event::Writable};
    if (m_input != nullptr && !m_input->source().isOpen())
        closeInput();
    // More is read only once the child has taken the rest, since the input may have no end.
    return {m_input != nullptr && m_inputPipe.writing.isOpen() ? m_input->source().number() : -1};
}

void ChildProcess::feedInput() {
    std::string_view rest = unsent();
    if (rest.empty() && m_input != nullptr)
        return m_input->readMore();
    m_inputPipe.writing.writeFrom(rest);
    m_sentBytes += unsent().size() - rest.size();
    if (rest.empty() && m_input == nullptr) {
        m_queued.clear();
        m_sentBytes = 0;
    }
}

void ChildProcess::send(std::string_view bytes) {
    m_queued += bytes;
    feedInput();
}

ChildProcess::Activity ChildProcess::exchange(std::chrono::milliseconds limit, Awaited other) {
    std::array awaited{awaitedForInput(), Awaited{m_outputPipe.reading.number()},
                       Awaited{m_errorPipe.reading.number()}, other};
    awaitAny(awaited, limit);
    const Activity ready{awaited[0].isReady, awaited[1].isReady, awaited[2].isReady, awaited[3].isReady};
    if (ready.input)
        feedInput();
    if (ready.output)
        m_outputPipe.reading.readInto(m_output);
    if (ready.errorOutput)
        m_errorPipe.reading.readInto(m_errorOutput);
    return ready;
}

ProcessEnd ChildProcess::awaitEnd(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        if (isOutputOpen())
            exchange(std::chrono::milliseconds(20));
        else if (const std::optional<ProcessEnd> ended = end())
            return *ended;
        else
            std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    throw Cancelled();
}

std::optional<ProcessEnd> ChildProcess::end() const {
    if (m_id == 0)
        return ProcessEnd{true, SIGKILL};
    if (m_tracer)
        return m_tracer->end();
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
    const pid_t id = std::exchange(m_id, 0);
    if (!m_tracer || !m_tracer->end()) {
        ::kill(-id, SIGKILL);
        ::kill(id, SIGKILL); // It may have left its group.
    }
    m_cleanup.reset(); // The number is about to be free for another process.
    if (!m_tracer)
        waitpid(id, nullptr, 0);
    m_tracer.reset();
}

CommandResult runToEnd(const Command& command, const std::stop_token& stop) {
    ChildProcess child(command, {.errorOutput = ErrorOutput::WithOutput});
    child.closeInput();
    return {child.awaitEnd(stop).succeeded(), std::move(child.output())};
}

} // namespace blockscope
