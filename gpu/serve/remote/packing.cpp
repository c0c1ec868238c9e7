#include "gpu/serve/remote/packing.h"

#include "gpu/platform/confined_path.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/base64.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

using LocalPath = std::filesystem::path;

class BundlePacker {
public:
    void addFile(const LocalPath& path) {
        const std::string name = normalAbsolute(path);
        addFolder(std::filesystem::absolute(path).parent_path());
        std::error_code unreadable;
        if (const auto [first, isNew] = m_origins.emplace(name, path); !isNew) {
            if (!std::filesystem::equivalent(first->second, path, unreadable))
                throw Error(path,
                            "a link leads this path and " + first->second.string() +
                                " to two files that would be one on the server",
                            "Name them without a '..' after the link.");
            return;
        }
        const std::uintmax_t size = std::filesystem::file_size(path, unreadable);
        count(path, unreadable ? 0 : size);
        m_bundle.contents[name] = toBase64(readWholeFile(path));
    }

    void addFolder(const LocalPath& path) {
        for (const LocalPath& folder : foldersOnTheWayTo(path))
            m_folders.insert(folder);
    }

    void noteTree(const LocalPath& path) { m_bundle.trees.push_back(normalAbsolute(path)); }

    [[nodiscard]] bool hasRoomFor(const LocalPath& file) const {
        std::error_code unreadable;
        return std::filesystem::file_size(file, unreadable) <= kMostBundleBytes - m_bytes;
    }

    void addInput(const std::string& input) {
        count("standard input", input.size());
        m_bundle.input = toBase64(input);
    }

    [[nodiscard]] std::optional<FileBundle> finish() {
        if (m_bundle.contents.empty())
            return std::nullopt;
        m_bundle.here = normalAbsolute(".");
        m_bundle.folders.assign(m_folders.begin(), m_folders.end());
        return std::move(m_bundle);
    }

private:
    void count(const std::string& name, std::uint64_t bytes) {
        m_bytes += bytes;
        if (m_bytes > kMostBundleBytes ||
            std::max(m_bundle.contents.size(), m_folders.size()) >= kMostBundleFiles)
            throw Error(name,
                        "with this, more than " + std::to_string(kMostBundleBytes >> 20) + " MB or " +
                            counted(kMostBundleFiles, "file") + " would go to the server",
                        "Use less input, or keep it on the server and name it by its absolute path there.");
    }

    FileBundle m_bundle;
    std::set<std::string> m_folders;
    /// By path in the bundle.
    std::map<std::string, LocalPath> m_origins;
    std::uint64_t m_bytes = 0;
};

} // namespace

std::optional<FileBundle> packFiles(const RunRequest& request, const RunFiles& files) {
    BundlePacker packer;
    for (const LocalPath& folder : files.folders)
        packer.addFolder(folder);
    for (const LocalPath& tree : files.trees)
        packer.noteTree(tree);
    for (const LocalPath& file : files.code)
        packer.addFile(file);
    for (const LocalPath& file : files.data) {
        // The server may see the same file, as a cluster does.
        const auto namesItAbsolutely = [&file](const std::string& argument) {
            return file.is_absolute() && (argument == file || argument.ends_with("=" + file.string()));
        };
        if (packer.hasRoomFor(file) || std::ranges::none_of(request.program.arguments, namesItAbsolutely))
            packer.addFile(file);
    }
    if (request.isProgram() && request.program.input)
        packer.addInput(*request.program.input);
    return packer.finish();
}

} // namespace blockscope
