#include "gpu/platform/file_journal.h"

#include "gpu/platform/file_status.h"
#include "gpu/platform/whole_file.h"

#include <array>
#include <climits>
#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// The file "index" of a journal has four texts for each path that a run has changed, each ended by a 0: the
// path, the copy and the inode of its original, and the stamp of what the last run left there.

namespace blockscope {
namespace {

namespace fs = std::filesystem;

/// Where the program finds the library, above the descriptors of gpu/runtime/client/wire.h.
constexpr int kLibraryDescriptor = 202;
constexpr std::chrono::milliseconds kBetweenLockAttempts{10};

/// A file system without locks gives none.
Descriptor lockedFolder(const fs::path& folder, const std::stop_token& stop) {
    const int number = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Descriptor held = number < 0 ? Descriptor() : Descriptor(number);
    while (flock(held.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (stop.stop_requested())
            throw Cancelled();
        std::this_thread::sleep_for(kBetweenLockAttempts);
    }
    return held;
}

std::string journalStampOf(const fs::path& path) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0)
        return "absent";
    std::error_code ignored;
    if (!S_ISREG(status.st_mode))
        return "to " + fs::read_symlink(path, ignored).string();
    return std::to_string(status.st_size) + " " + std::to_string(status.st_mtim.tv_sec) + "." +
           std::to_string(status.st_mtim.tv_nsec);
}

/// True for what the kernel provides, such as /dev/stdout.
bool isPseudoFile(const std::string& path) {
    return path.starts_with("/proc/") || path.starts_with("/sys/") ||
           (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

/// With no link before its last part, and none there if `followsLink`. Empty if no call can change it.
fs::path journalPathOf(fs::path path, bool followsLink) {
    constexpr int kMostLinks = 40;
    for (int links = 0; links < kMostLinks && !isPseudoFile(path); ++links) {
        if (!path.has_filename())
            path = path.parent_path();
        std::error_code missing;
        const fs::path name = path.filename();
        path = fs::canonical(path.parent_path(), missing) / name;
        if (missing || name == "." || name == ".." || isPseudoFile(path))
            break;
        if (!followsLink || !fs::is_symlink(path, missing))
            return path;
        path = path.parent_path() / fs::read_symlink(path, missing);
    }
    return {};
}

/// It stays open, since a process that outlives its run still names it.
int descriptorOfLibrary(std::string_view library) {
    static const Descriptor kept = [library] {
        Descriptor file(memfd_create("blockscope-journal", MFD_CLOEXEC));
        if (write(file.number(), library.data(), library.size()) != std::ssize(library))
            throw Error(std::string("cannot keep track of the program's files: ") + std::strerror(errno),
                        "Free some memory.");
        return file;
    }();
    return kept.number();
}

} // namespace

JournaledRun::JournaledRun(const FileJournal& journal, const std::string& key, fs::path workingFolder,
                           std::string_view library, const std::stop_token& stop)
    : m_folder(journal.folder / key), m_workingFolder(std::move(workingFolder)),
      m_library(descriptorOfLibrary(library)), m_listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)),
      // Beside the journal, which is removed at once if its owner is killed.
      m_before(journal.folder.string() + "-saved-") {
    // The system picks an abstract name.
    sockaddr_un address{.sun_family = AF_UNIX};
    socklen_t addressBytes = sizeof address;
    auto* const anyAddress = reinterpret_cast<sockaddr*>(&address);
    if ((mkdir(m_folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
        bind(m_listener.number(), anyAddress, sizeof address.sun_family) != 0 ||
        listen(m_listener.number(), SOMAXCONN) != 0 ||
        getsockname(m_listener.number(), anyAddress, &addressBytes) != 0)
        throw Error(m_folder,
                    std::string("cannot keep track of the program's files: ") + std::strerror(errno),
                    "Set TMPDIR to a folder that is writable.");
    m_socketName = &address.sun_path[1];
    m_journalLock = lockedFolder(m_folder, stop);
    const FileStatus index = statusOf(m_folder / "index");
    m_isKept = journal.keptRun == KeptRun::Latest || index == FileStatus();
    if (index.sizeBytes > 0)
        lockWorkingFolder(stop);
    undoEarlierRuns();
    m_server = std::jthread([this](const std::stop_token& own) { serve(own); });
}

JournaledRun::~JournaledRun() {
    stopServing();
    try {
        if (!m_isOver)
            rollBack();
    } catch (const Error& error) {
        std::fputs((std::string(error.what()) + "\n").c_str(), stderr);
    }
}

void JournaledRun::lockWorkingFolder(const std::stop_token& stop) {
    if (!m_workingFolderLock.isOpen())
        m_workingFolderLock = lockedFolder(m_workingFolder.empty() ? "." : m_workingFolder, stop);
}

void JournaledRun::undoEarlierRuns() {
    std::ifstream index(m_folder / "index");
    for (std::string path, copy, inode, stamp;
         std::getline(index, path, '\0') && std::getline(index, copy, '\0') &&
         std::getline(index, inode, '\0') && std::getline(index, stamp, '\0');) {
        if (journalStampOf(path) != stamp)
            continue;
        m_before.save(path);
        m_originals[path] = {copy, std::stoull(inode)};
    }
    try {
        restoreFiles(m_originals);
    } catch (const Error&) {
        rollBack();
        throw;
    }
    for (const auto& [path, copy] : m_originals)
        m_undoneStamps[path] = journalStampOf(path);
}

void JournaledRun::prepare(Command& command, std::map<int, int>& descriptors) const {
    const char* const others = std::getenv("LD_PRELOAD");
    // A process may close what it inherits before it starts another, as Python does, so our own descriptor is
    // the better name. In a sandbox, the program may not open that.
    const fs::path library = prctl(PR_GET_DUMPABLE) == 1
                                 ? fs::canonical("/proc/self/fd") / std::to_string(m_library)
                                 : fs::path("/proc/self/fd") / std::to_string(kLibraryDescriptor);
    command.environment["LD_PRELOAD"] =
        (others == nullptr ? "" : std::string(others) + ":") + library.native();
    command.environment["BLOCKSCOPE_JOURNAL_SOCKET"] = m_socketName;
    descriptors[kLibraryDescriptor] = m_library;
}

void JournaledRun::serve(const std::stop_token& stop) {
    Pipe ending = Pipe::open();
    const std::stop_callback wake(stop, [&ending] { ending.writing.close(); });
    const auto awaitInput = [&](const Descriptor& from) {
        std::array<Awaited, 2> awaited{{{from.number()}, {ending.reading.number()}}};
        while (!awaitAny(awaited)) {
        }
        return !awaited.back().isReady;
    };
    std::string notice(1 + 4 * PATH_MAX, '\0');
    while (awaitInput(m_listener))
        try {
            const Descriptor link(accept4(m_listener.number(), nullptr, nullptr, SOCK_CLOEXEC));
            // Any user can reach an abstract socket.
            ucred peer{};
            socklen_t peerBytes = sizeof peer;
            if (getsockopt(link.number(), SOL_SOCKET, SO_PEERCRED, &peer, &peerBytes) != 0 ||
                peer.uid != geteuid() || !awaitInput(link))
                continue;
            if (const ssize_t count = recv(link.number(), notice.data(), notice.size(), 0); count > 1)
                takeNotice({notice.data(), static_cast<std::size_t>(count)}, stop);
            send(link.number(), "\1", 1, MSG_NOSIGNAL);
        } catch (const Error& error) {
            m_failure = m_failure.value_or(error);
        } catch (const Cancelled&) {
            return;
        }
}

void JournaledRun::takeNotice(std::string_view notice, const std::stop_token& stop) {
    const char change = notice.front();
    const std::size_t firstEnd = std::min(notice.find('\0'), notice.size());
    const fs::path path = journalPathOf(notice.substr(1, firstEnd - 1), change == 'w');
    const std::string_view rest = notice.substr(std::min(firstEnd + 1, notice.size()));
    const fs::path to = rest.empty() ? fs::path() : journalPathOf(rest.substr(0, rest.find('\0')), false);
    std::error_code ignored;
    const bool cannotChange =
        fs::is_other(fs::symlink_status(path, ignored)) ||
        (fs::exists(path, ignored) && access(path.c_str(), R_OK) != 0 && access(path.c_str(), W_OK) != 0);
    if ((path.empty() && to.empty()) || (change == 'w' && cannotChange))
        return;
    lockWorkingFolder(stop);
    if (change == 'c')
        m_before.saveAsAbsent(path);
    noteChange(path);
    noteChange(to);
    if (to.empty() || !fs::is_directory(fs::symlink_status(path, ignored)))
        return;
    std::error_code problem;
    for (fs::recursive_directory_iterator entry(path, problem), end; !problem && entry != end;
         entry.increment(problem)) {
        noteChange(entry->path());
        noteChange(to / entry->path().lexically_relative(path));
    }
    if (problem)
        throw Error(path, "the program moves this folder, which cannot be read: " + problem.message(),
                    "Use 'blockscope-cli run', which runs it once.");
}

void JournaledRun::noteChange(const fs::path& path) {
    if (path.empty())
        return;
    m_before.save(path);
    m_changed.insert(path);
}

void JournaledRun::stopServing() {
    m_server = {};
    m_listener.close();
}

void JournaledRun::rollBack(bool isWhole) {
    m_isOver = true;
    FileCopies copies = m_before.copies();
    for (const auto& [path, stamp] : m_undoneStamps)
        if (!m_changed.contains(path) && journalStampOf(path) != stamp) {
            copies.erase(path);
            m_originals.erase(path);
        }
    std::erase_if(copies, [&](const auto& entry) { return !isWhole && m_changed.contains(entry.first); });
    m_before.restore(copies);
    // A file that is not ours has a new time now.
    if (isWhole && !m_undoneStamps.empty())
        writeIndex();
}

void JournaledRun::finish() {
    stopServing();
    rollBack(m_failure || !m_isKept);
    if (m_failure)
        throw Error(*m_failure);
    if (!m_isKept)
        return;
    m_before.abandon();
    for (const auto& [path, saved] : m_before.copies()) {
        const fs::path& copy = saved.path;
        if (m_originals.contains(path) || !m_changed.contains(path))
            continue;
        const fs::path kept = copy.empty() ? copy
                                           : m_folder / (copy.parent_path().filename() +=
                                                         copy.filename().string().substr(0, 20));
        if (!copy.empty() && std::rename(copy.c_str(), kept.c_str()) != 0)
            throw Error(kept, std::string("cannot keep a copy of the file: ") + std::strerror(errno),
                        "Set TMPDIR to a folder on a disk with more room.");
        m_originals[path] = {kept, saved.inode};
    }
    writeIndex();
}

void JournaledRun::writeIndex() const {
    std::string text;
    for (const auto& [path, copy] : m_originals)
        text += path.native() + '\0' + copy.path.native() + '\0' + std::to_string(copy.inode) + '\0' +
                journalStampOf(path) + '\0';
    writeWholeFile(m_folder / "index", text);
}

} // namespace blockscope
