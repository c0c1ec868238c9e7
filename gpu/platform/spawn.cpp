#include "gpu/platform/spawn.h"

#include "gpu/platform/descriptor.h"
#include "gpu/platform/path_calls.h"
#include "gpu/support/error.h"

#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

namespace blockscope {
namespace {

std::vector<std::string> environmentFor(const Command& command) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry)
        if (!command.environment.contains(std::string(*entry, std::strcspn(*entry, "="))))
            entries.emplace_back(*entry);
    for (const auto& [name, value] : command.environment)
        entries.push_back(name + "=" + value);
    return entries;
}

std::vector<char*> nullEndedPointers(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

/// What a child needs, made ahead, since it cannot allocate.
struct Preparation {
    Preparation(const Command& command, const std::map<int, int>& descriptors)
        : words(command.words), environment(environmentFor(command)) {
        // Ours are first moved above all of the child's, so that placing one cannot overwrite the next.
        for (const auto& [theirs, ours] : descriptors)
            moved[theirs] = Descriptor(fcntl(ours, F_DUPFD_CLOEXEC, descriptors.rbegin()->first + 1));
        if (!command.ownName.empty())
            words.front() = command.ownName;
        wordPointers = nullEndedPointers(words);
        environmentPointers = nullEndedPointers(environment);
    }

    std::map<int, Descriptor> moved;
    std::vector<std::string> words;
    std::vector<std::string> environment;
    std::vector<char*> wordPointers;
    std::vector<char*> environmentPointers;
};

Error startFailure(const Command& command, int reason) {
    return {"cannot start " + command.words.front() + ": " + std::strerror(reason),
            "Check that it is installed, and may be run."};
}

struct TracedStart {
    const Command& command;
    const Preparation& prepared;
    std::span<const sock_filter> filter;
    sigset_t blockedSignals{};
    /// The child sets these two.
    int failure = 0;
    bool isTracingRefused = false;
};

int becomeTraced(void* argument) {
    TracedStart& start = *static_cast<TracedStart*>(argument);
    for (int number = 1; number < NSIG; ++number)
        std::signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &start.blockedSignals, nullptr);
    for (const auto& [theirs, ours] : start.prepared.moved)
        dup2(ours.number(), theirs);
    const sock_fprog program{static_cast<std::uint16_t>(start.filter.size()),
                             const_cast<sock_filter*>(start.filter.data())};
    if (setpgid(0, 0) == 0 && (start.command.folder.empty() || chdir(start.command.folder.c_str()) == 0)) {
        start.isTracingRefused = ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0 ||
                                 prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
                                 prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0;
        if (!start.isTracingRefused)
            syscall(SYS_execve, start.command.words.front().c_str(), start.prepared.wordPointers.data(),
                    start.prepared.environmentPointers.data(), 0L, 0L, long{kUntracedExec});
    }
    start.failure = errno;
    return EXIT_FAILURE;
}

} // namespace

std::optional<std::vector<std::string>> shellWordsOf(const std::string& line) {
    wordexp_t expansion{};
    if (wordexp(line.c_str(), &expansion, WRDE_NOCMD) != 0)
        return std::nullopt;
    std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
    wordfree(&expansion);
    return words;
}

int spawn(const Command& command, const std::map<int, int>& descriptors) {
    const Preparation prepared(command, descriptors);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const auto& [theirs, ours] : prepared.moved)
        posix_spawn_file_actions_adddup2(&actions, ours.number(), theirs);
    if (!command.folder.empty())
        posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    const int grouping = command.group == ProcessGroup::Own    ? POSIX_SPAWN_SETPGROUP
                         : command.group == ProcessGroup::Ours ? 0
                                                               : POSIX_SPAWN_SETSID;
    posix_spawnattr_setflags(&attributes, static_cast<short>(grouping | POSIX_SPAWN_SETSIGDEF));
    pid_t id = 0;
    const int failure = posix_spawnp(&id, command.words.front().c_str(), &actions, &attributes,
                                     prepared.wordPointers.data(), prepared.environmentPointers.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw startFailure(command, failure);
    return id;
}

int spawnTraced(const Command& command, const std::map<int, int>& descriptors) {
    const Preparation prepared(command, descriptors);
    TracedStart start{command, prepared, pathCallFilter()};
    std::vector<char> stack(std::size_t{256} << 10);
    // No handler of ours may run in the child, which shares our memory.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &start.blockedSignals);
    const pid_t id =
        clone(becomeTraced, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &start);
    if (id < 0)
        throw startFailure(command, errno);
    if (start.failure == 0)
        return id;
    waitpid(id, nullptr, 0);
    if (start.isTracingRefused)
        throw Error(std::string("repeated runs need ptrace and seccomp, which this system refuses: ") +
                        std::strerror(start.failure),
                    "Use 'blockscope-cli run', which runs the program once. Outside a debugger, look at "
                    "kernel.yama.ptrace_scope, which must be 0 or 1.");
    throw startFailure(command, start.failure);
}

} // namespace blockscope
