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

/// `file`, and the folders that must be made for it.
std::set<std::filesystem::path> pathsMadeFor(const std::filesystem::path& file) {
    std::set paths{withoutLinks(file)};
    while (!std::filesystem::exists(paths.begin()->parent_path()))
        paths.insert(paths.begin()->parent_path());
    return paths;
}

} // namespace

std::vector<std::string> WrittenFileStore::store(const WrittenFiles& written, const std::stop_token& stop) {
    std::vector<std::string> stored;
    std::vector<std::string> renamed;
    std::vector<std::string> refused;
    std::vector<std::string> remarks;
    std::optional<FileJournal> journal;
    if (!m_journalFolder.empty() && !written.contents.empty())
        journal.emplace(m_journalFolder / rerunKeyOf(written.request), stop);
    for (const auto& file : written.contents) {
        const std::string& path = file.first;
        const std::optional<std::string> bytes = fromBase64(file.second);
        if (!bytes || !mayStoreWritten(path, written)) {
            refused.push_back(nameFromHere(path));
            continue;
        }
        try {
            const bool isEarlierRuns = journal && journal->originals().entries().contains(withoutLinks(path));
            const auto write = [&] {
                if (const std::string backup = storeOne(path, *bytes, written.sent, isEarlierRuns);
                    !backup.empty())
                    renamed.push_back(nameFromHere(backup));
            };
            journal ? journal->record(pathsMadeFor(path), write) : write();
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

void WrittenFileStore::undoEarlierRuns(const RunRequest& request, RunFiles& given, FileBundle& bundle,
                                       const std::stop_token& stop) const {
    if (m_journalFolder.empty() || !request.isProgram())
        return;
    FileJournal journal(m_journalFolder / rerunKeyOf(request), stop);
    const FileLayer& originals = journal.originals();
    const auto wasAbsent = [&](const std::filesystem::path& name) {
        const std::filesystem::path path = withoutLinks(name);
        return originals.entries().contains(path) &&
               typeAt(originals.placeOf(path)) == std::filesystem::file_type::not_found;
    };
    std::erase_if(bundle.folders, wasAbsent);
    std::erase_if(given.withheld, wasAbsent);
    std::erase_if(bundle.contents, [&](const auto& file) { return wasAbsent(file.first); });

    // An input that an earlier run removed is in no list.
    std::set<std::filesystem::path> names;
    for (const auto& [name, contents] : bundle.contents)
        names.insert(name);
    for (const std::filesystem::path& argument : argumentPathsOf(request))
        names.insert(normalAbsolute(argument));
    for (const auto& [path, entry] : originals.entries())
        for (const std::string& tree : bundle.trees)
            if (const auto within = pathWithin(tree, path))
                names.insert(tree / *within);
    for (const std::filesystem::path& name : names)
        if (const std::filesystem::path path = withoutLinks(name);
            originals.entries().contains(path) &&
            typeAt(originals.placeOf(path)) == std::filesystem::file_type::regular)
            bundle.contents[name] = toBase64(readFileUpTo(originals.placeOf(path), kMostBundleBytes));
}

std::string WrittenFileStore::storeOne(const std::string& path, const std::string& bytes,
                                       const FileBundle& sent, bool isEarlierRuns) {
    const std::hash<std::string> hash;
    std::string backup;
    if (isRegularFile(path) && !isEarlierRuns) {
        const std::string former = readWholeFile(path);
        const auto given = sent.contents.find(path);
        const auto earlier = m_storedHashes.find(path);
        if (former != bytes && (given == sent.contents.end() || given->second != toBase64(former)) &&
            (earlier == m_storedHashes.end() || earlier->second != hash(former))) {
            backup = numberedNameFor(path);
            std::filesystem::copy_file(path, backup);
        }
    }
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    writeWholeFile(path, bytes);
    m_storedHashes[path] = hash(bytes);
    return backup;
}

} // namespace blockscope
