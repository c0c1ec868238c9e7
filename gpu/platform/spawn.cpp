#include "gpu/platform/spawn.h"

#include "gpu/platform/descriptor.h"
#include "gpu/support/error.h"

#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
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
    // Ours are first moved above all of the child's, so that placing one cannot overwrite the next.
    std::map<int, Descriptor> moved;
    for (const auto& [theirs, ours] : descriptors)
        moved[theirs] = Descriptor(fcntl(ours, F_DUPFD_CLOEXEC, descriptors.rbegin()->first + 1));
    std::vector<std::string> words = command.words;
    if (!command.ownName.empty())
        words.front() = command.ownName;
    std::vector<std::string> environment = environmentFor(command);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const auto& [theirs, ours] : moved)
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
                                     nullEndedPointers(words).data(), nullEndedPointers(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw Error("cannot start " + command.words.front() + ": " + std::strerror(failure),
                    "Check that it is installed, and may be run.");
    return id;
}

} // namespace blockscope
