#include "gpu/platform/cleanup_on_exit.h"

#include "gpu/platform/spawn.h"

#include <csignal>
#include <tuple>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace blockscope {
namespace {

/// In a group of its own, where Ctrl+C does not reach it, and with nothing open that a reader would wait for.
int startWaitingShell(const std::string& script, const Descriptor& input) {
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    return spawn({.words = {"/bin/sh", "-c", "IFS= read -r subject || exit; read -r end; " + script},
                  .folder = "/",
                  .environment = {{"PATH", "/usr/bin:/bin"}}},
                 {{STDIN_FILENO, input.number()},
                  {STDOUT_FILENO, nowhere.number()},
                  {STDERR_FILENO, nowhere.number()}});
}

} // namespace

CleanupOnExit::CleanupOnExit(const std::string& script)
    : m_shell(startWaitingShell(script, m_pipe.reading)) {}

void CleanupOnExit::name(const std::string& subject) const {
    const std::string line = subject + "\n";
    std::ignore = write(m_pipe.writing.number(), line.data(), line.size());
}

CleanupOnExit::~CleanupOnExit() {
    kill(m_shell, SIGKILL);
    waitpid(m_shell, nullptr, 0);
}

} // namespace blockscope
