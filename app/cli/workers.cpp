#include "app/cli/workers.h"

#include "gpu/support/error.h"

#include <array>
#include <csignal>
#include <cstring>
#include <iostream>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace blockscope {
namespace {

/// Nothing may unwind from here into the parent's code, and a clean exit could wait for a stuck kernel.
[[noreturn]] void workAndExit(const std::function<std::string()>& job, Pipe& input, Pipe& answer) {
    try {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        input.writing.close();
        dup2(input.reading.number(), STDIN_FILENO);
        const std::string text = job();
        std::FILE* file = fdopen(answer.writing.number(), "w");
        if (file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
            std::fflush(file) == 0)
            std::_Exit(EXIT_SUCCESS);
    } catch (const std::exception& exception) {
        std::cerr << "blockscope-cli: " << exception.what() << '\n';
    }
    std::_Exit(EXIT_FAILURE);
}

} // namespace

Workers::Workers()
    : m_input(isatty(STDIN_FILENO) == 0 ? runtime::ProgramInput::ofThisProcess()
                                        : runtime::ProgramInput("")) {}

std::string Workers::run(const std::function<std::string()>& job) {
    // The input's reading end stays open here too, so that writing to a worker that has gone is harmless.
    Pipe input = Pipe::open();
    if (m_input.isFile())
        input = {Descriptor(fcntl(m_input.rewoundFile(), F_DUPFD_CLOEXEC, 0)), {}};
    Pipe answer = Pipe::open();
    std::cout.flush();
    const pid_t worker = fork();
    if (worker < 0)
        throw Error(std::string("cannot start a process: ") + std::strerror(errno),
                    "Check the limits on processes and memory.");
    if (worker == 0)
        workAndExit(job, input, answer);
    answer.writing.close();
    std::string text = exchange(input.writing, answer.reading);

    int status = 0;
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR) {
    }
    if (WIFSIGNALED(status))
        throw Error(std::string("the process that checked it was ended: ") + strsignal(WTERMSIG(status)),
                    "If memory ran out, lower --max-events. Otherwise please report it.");
    if (WEXITSTATUS(status) != EXIT_SUCCESS || text.empty())
        throw Error("the process that checked it gave no report", "Check this target alone.");
    return text;
}

std::string Workers::exchange(Descriptor& input, Descriptor& answer) {
    fcntl(input.number(), F_SETFL, O_NONBLOCK);
    std::string text;
    for (std::size_t sent = 0; answer.isOpen();) {
        // More is read only once the worker has taken the rest, since the input may have no end.
        const std::string& known = m_input.remembered();
        const bool hasMore = sent < known.size();
        if (!hasMore && !m_input.source().isOpen())
            input.close();
        const int source = input.isOpen() ? m_input.source().number() : -1;
        std::array<pollfd, 2> ready{
            {{answer.number(), POLLIN, 0},
             hasMore ? pollfd{input.number(), POLLOUT, 0} : pollfd{source, POLLIN, 0}}};
        if (poll(ready.data(), ready.size(), -1) <= 0)
            continue;
        if (ready[0].revents != 0)
            answer.readInto(text);
        else if (hasMore)
            sent += std::max<ssize_t>(0, write(input.number(), &known[sent], known.size() - sent));
        else
            m_input.readMore();
    }
    return text;
}

} // namespace blockscope
