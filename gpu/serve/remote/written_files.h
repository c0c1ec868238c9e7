#pragma once

#include "gpu/platform/file_journal.h"
#include "gpu/run/run_files.h"
#include "gpu/serve/file_bundle.h"

namespace blockscope {

/// What a program wrote on a server, with what it was given. It comes from the server, and is not trusted.
struct WrittenFiles {
    RunRequest request;
    RunFiles given;
    FileBundle sent;
    /// By the client's path, in base64.
    std::map<std::string, std::string> contents;
};

/// Stores such files where the program would have written them here: in its working folder, or at a path that
/// an argument names. No source is replaced and no hidden file is made. A file whose contents the program has
/// not seen, and so may have meant to append to, is first copied to NAME.~N~.
class WrittenFileStore {
public:
    /// See `RemoteOptions::journalFolder`.
    explicit WrittenFileStore(std::filesystem::path journalFolder = {})
        : m_journalFolder(std::move(journalFolder)) {}

    /// Returns sentences on what became of them.
    [[nodiscard]] std::vector<std::string> store(const WrittenFiles& written,
                                                 const std::stop_token& stop = {});

    /// Lets a rerun of `request` start from the same files, wherever its earlier runs were made: puts the
    /// originals into `given` and `bundle`. Throws `Error` or `Cancelled`.
    void undoEarlierRuns(const RunRequest& request, RunFiles& given, FileBundle& bundle,
                         const std::stop_token& stop) const;

private:
    /// Returns the former file's new name, if it got one. Throws `Error`.
    std::string storeOne(const std::string& path, const std::string& bytes, const FileBundle& sent,
                         bool isEarlierRuns);

    std::filesystem::path m_journalFolder;
    /// By path, of what was stored last, which a later run may replace.
    std::map<std::string, std::size_t> m_storedHashes;
};

} // namespace blockscope
