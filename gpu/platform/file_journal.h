#pragma once

#include "gpu/platform/saved_files.h"
#include "gpu/platform/spawn.h"
#include "gpu/support/error.h"

#include <set>
#include <thread>

namespace blockscope {

/// Which of a program's repeated runs leaves its files.
enum class KeptRun : std::uint8_t { First, Latest };

/// Lets each run of a program start from the files that its first run found. It holds copies only of those
/// that the program has changed, so a folder's size costs nothing. Several processes may share it.
struct FileJournal {
    /// An existing temporary folder.
    std::filesystem::path folder;
    KeptRun keptRun = KeptRun::First;
};

/// One such run. It undoes what earlier runs changed, unless something else has changed that file since. A
/// run that is not finished, because it is cancelled or this process is killed, leaves the files as they were
/// before it.
class JournaledRun {
public:
    /// Runs with the same `key` repeat each other, and take turns. `library` is the contents of
    /// gpu/runtime/client/change_notices.c, compiled. Throws `Error` or `Cancelled`.
    JournaledRun(const FileJournal& journal, const std::string& key, std::filesystem::path workingFolder,
                 std::string_view library, const std::stop_token& stop);
    JournaledRun(const JournaledRun&) = delete;
    JournaledRun& operator=(const JournaledRun&) = delete;
    ~JournaledRun();

    /// Makes the program report its changes. `descriptors` are as for `spawn`.
    void prepare(Command& command, std::map<int, int>& descriptors) const;
    /// Call it once the program has ended. Throws `Error` if a file could not be saved or put back.
    void finish();

private:
    void undoEarlierRuns();
    void lockWorkingFolder(const std::stop_token& stop);
    void serve(const std::stop_token& stop);
    void takeNotice(std::string_view notice, const std::stop_token& stop);
    void noteChange(const std::filesystem::path& path);
    void stopServing();
    /// Gives back their state from before this run to the files that it has undone, and if `isWhole` to those
    /// that it has changed. One that only someone else has changed meanwhile stays, and leaves the journal.
    void rollBack(bool isWhole = true);
    void writeIndex() const;

    std::filesystem::path m_folder;
    std::filesystem::path m_workingFolder;
    Descriptor m_journalLock;
    /// Held from the first change on, so that no other check's changes are undone with ours.
    Descriptor m_workingFolderLock;
    int m_library;
    Descriptor m_listener;
    std::string m_socketName;
    bool m_isKept = false;
    bool m_isOver = false;
    /// As the first run found them.
    FileCopies m_originals;
    /// Of those, once they were put back.
    std::map<std::filesystem::path, std::string> m_undoneStamps;
    /// As they were before this run.
    SavedFiles m_before;
    std::set<std::filesystem::path> m_changed;
    std::optional<Error> m_failure;
    std::jthread m_server;
};

} // namespace blockscope
