#include "gpu/serve/remote/written_files.h"

#include "gpu/platform/confined_path.h"
#include "gpu/platform/file_status.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/base64.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

bool mayStoreWritten(const std::filesystem::path& path, const WrittenFiles& written) {
    const auto isSame = [&path](const std::filesystem::path& other) {
        std::error_code missing;
        return std::filesystem::equivalent(path, other, missing);
    };
    std::error_code missing;
    const bool isTaken = std::filesystem::exists(std::filesystem::symlink_status(path, missing));
    if (!path.is_absolute() || path != normalAbsolute(path) || (isTaken && !isRegularFile(path)) ||
        path.native().find('\0') != std::string::npos || std::ranges::any_of(written.given.code, isSame))
        return false;
    const std::filesystem::path folder = workingFolderOf(written.request);
    const auto namesIt = [&](const std::filesystem::path& argument) {
        // An argument such as ".." or "/" is not meant to open all that lies below it.
        return normalAbsolute(argument) == path ||
               (isFolder(argument) && !pathWithin(argument, folder) && isUnhiddenWithin(path, argument));
    };
    return isUnhiddenWithin(path, folder) || std::ranges::any_of(argumentPathsOf(written.request), namesIt);
}

} // namespace

std::vector<std::string> WrittenFileStore::store(const WrittenFiles& written) {
    std::vector<std::string> stored;
    std::vector<std::string> renamed;
    std::vector<std::string> refused;
    std::vector<std::string> remarks;
    const std::string key = rerunKeyOf(written.request);
    for (const auto& [path, base64] : written.contents) {
        const std::optional<std::string> bytes = fromBase64(base64);
        if (!bytes || !mayStoreWritten(path, written)) {
            refused.push_back(nameFromHere(path));
            continue;
        }
        try {
            if (const std::string backup = storeOne(path, *bytes, key, written.sent); !backup.empty())
                renamed.push_back(nameFromHere(backup));
            stored.push_back(nameFromHere(path));
        } catch (const std::exception& exception) {
            remarks.push_back(std::string("A file from the server was not stored: ") + exception.what());
        }
    }
    if (!stored.empty())
        remarks.push_back("Brought back from the server: " + listedFew(stored) + ".");
    if (!renamed.empty())
        remarks.push_back("What was here before is kept as " + listedFew(renamed) + ".");
    if (!refused.empty())
        remarks.push_back("Not brought back, being a source, hidden, or outside the working folder: " +
                          listedFew(refused) + ".");
    return remarks;
}

void WrittenFileStore::undoEarlierRuns(const RunRequest& request, RunFiles& given, FileBundle& bundle) const {
    const std::string key = rerunKeyOf(request);
    std::erase_if(bundle.folders, [&](const std::string& folder) {
        return m_madeFolders.contains(folder) && m_madeFolders.at(folder) == key;
    });
    std::erase_if(given.withheld, [&](const std::filesystem::path& file) {
        const auto stored = m_stored.find(normalAbsolute(file));
        return stored != m_stored.end() && stored->second.key == key;
    });
    for (const auto& [path, stored] : m_stored) {
        const auto sent = bundle.contents.find(path);
        if (stored.key != key || sent == bundle.contents.end() ||
            std::hash<std::string>()(fromBase64(sent->second).value_or("")) != stored.hash)
            continue;
        if (stored.original)
            sent->second = *stored.original;
        else
            bundle.contents.erase(sent);
    }
}

std::string WrittenFileStore::storeOne(const std::string& path, const std::string& bytes,
                                       const std::string& key, const FileBundle& sent) {
    const auto given = sent.contents.find(path);
    const auto original = given == sent.contents.end() ? std::nullopt : std::optional(given->second);
    const std::hash<std::string> hash;
    std::string backup;
    if (isRegularFile(path)) {
        const std::string former = readWholeFile(path);
        const auto earlier = m_stored.find(path);
        const bool isKnown = former == bytes || original == toBase64(former) ||
                             (earlier != m_stored.end() && earlier->second.hash == hash(former));
        for (int number = 1; !isKnown && backup.empty(); ++number)
            if (const std::string name = path + ".~" + std::to_string(number) + "~";
                !std::filesystem::exists(std::filesystem::symlink_status(name))) {
                backup = name;
                std::filesystem::copy_file(path, backup);
            }
    }
    const std::filesystem::path parent = std::filesystem::path(path).parent_path();
    for (std::filesystem::path folder = parent; !std::filesystem::exists(folder);
         folder = folder.parent_path())
        m_madeFolders[folder] = key;
    std::filesystem::create_directories(parent);
    writeWholeFile(path, bytes);
    m_stored[path] = {key, hash(bytes), original};
    return backup;
}

} // namespace blockscope
