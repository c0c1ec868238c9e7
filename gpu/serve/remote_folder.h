#pragma once

#include "gpu/platform/scratch_folder.h"
#include "gpu/run/run_request.h"
#include "gpu/serve/file_bundle.h"

#include <filesystem>

namespace blockscope {

/// The files that a client sent, in a temporary folder that stands for its root for the length of one run.
/// It changes the working directory, so a process can have only one at a time.
class RemoteFolder {
public:
    /// Throws `Error`.
    RemoteFolder();

    [[nodiscard]] const std::string& root() const { return m_folder.path(); }

    /// Writes the files, and gives `request` with the paths that they have here. Throws `Error`, as for a
    /// path that leads out of the folder.
    [[nodiscard]] RunRequest unpack(const FileBundle& bundle, RunRequest request);

    /// `text` with the client's paths in place of ours.
    [[nodiscard]] std::string forClient(std::string text) const;
    /// Puts the client's paths into a trace.
    void forClient(Trace& trace) const;
    /// The new and the changed files, by the client's path, in base64. What does not fit a bundle is kept in
    /// the cache, and gets a remark.
    [[nodiscard]] std::map<std::string, std::string> writtenFiles(std::vector<std::string>& remarks) const;

private:
    [[nodiscard]] std::filesystem::path placeOf(const std::string& bundlePath) const;
    void relocate(std::string& path) const;
    void relocateWithin(std::string& word, bool takesFolders) const;

    /// A path that comes back lets the cache of built programs, which goes by paths, serve the next run.
    NumberedFolder m_folder{"blockscope-files-"};
    std::filesystem::path m_here;
    std::vector<std::string> m_trees;
    std::vector<std::string> m_folders;
    std::map<std::string, std::filesystem::file_time_type> m_times;
};

} // namespace blockscope
