#pragma once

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
    /// Returns sentences on what became of them.
    [[nodiscard]] std::vector<std::string> store(const WrittenFiles& written);

    /// Lets a rerun of `request` start from the same files: takes what its earlier runs stored out of `given`
    /// and `bundle`, unless something else has changed that file since.
    void undoEarlierRuns(const RunRequest& request, RunFiles& given, FileBundle& bundle) const;

private:
    struct StoredFile {
        /// Of the run that wrote it; see `rerunKeyOf`.
        std::string key;
        std::size_t hash = 0;
        /// What that run was sent, in base64.
        std::optional<std::string> original;
    };

    /// Returns the former file's new name, if it got one. Throws `Error`.
    std::string storeOne(const std::string& path, const std::string& bytes, const std::string& key,
                         const FileBundle& sent);

    /// By path, what was stored last, which a later run may replace.
    std::map<std::string, StoredFile> m_stored;
    /// By path, the key of the run that each folder was made for.
    std::map<std::string, std::string> m_madeFolders;
};

} // namespace blockscope
