#pragma once

#include "gpu/platform/descriptor.h"
#include "gpu/run/run_request.h"
#include "gpu/serve/file_bundle.h"

#include <filesystem>

namespace blockscope {

/// A file bundle's files in a scratch folder that stands for the client's root, for the length of one run.
/// The process works in the client's folder there meanwhile, so a process can have only one at a time.
class RemoteFolder {
public:
    /// Throws `Error`.
    RemoteFolder();
    RemoteFolder(const RemoteFolder&) = delete;
    RemoteFolder& operator=(const RemoteFolder&) = delete;
    ~RemoteFolder();

    [[nodiscard]] const std::string& root() const { return m_root; }

    /// Writes the files, and gives `request` with the paths that they have here. Throws `Error`, as for a
    /// path that leads out of the folder.
    [[nodiscard]] RunRequest unpack(const FileBundle& bundle, RunRequest request);

    /// `text` with the client's paths in place of ours.
    [[nodiscard]] std::string forClient(std::string text) const;
    /// The same for a trace, which also gets a remark on the files that its program wrote.
    void forClient(Trace& trace) const;

private:
    [[nodiscard]] std::filesystem::path placeOf(const std::string& bundlePath) const;
    void relocate(std::string& path) const;
    void relocateWithin(std::string& word, bool takesFolders) const;
    [[nodiscard]] std::vector<std::string> writtenFiles() const;

    std::string m_root;
    /// Holds the lock that says the folder is in use.
    Descriptor m_lock;
    Descriptor m_formerFolder;
    std::filesystem::path m_here;
    std::vector<std::string> m_trees;
    std::map<std::string, std::filesystem::file_time_type> m_times;
};

} // namespace blockscope
