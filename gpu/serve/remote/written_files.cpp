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
               (isFolder(argument) && !pathWithin(argument, folder) && liesOpenlyIn(path, argument));
    };
    return liesOpenlyIn(path, folder) || std::ranges::any_of(argumentPathsOf(written.request), namesIt);
}

} // namespace

std::vector<std::string> WrittenFileStore::store(const WrittenFiles& written) {
    std::vector<std::string> stored;
    std::vector<std::string> renamed;
    std::vector<std::string> refused;
    std::vector<std::string> remarks;
    for (const auto& [path, base64] : written.contents) {
        const std::optional<std::string> bytes = fromBase64(base64);
        if (!bytes || !mayStoreWritten(path, written)) {
            refused.push_back(nameFromHere(path));
            continue;
        }
        try {
            if (const std::string backup = storeOne(path, *bytes, written.sent); !backup.empty())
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

std::string WrittenFileStore::storeOne(const std::string& path, const std::string& bytes,
                                       const FileBundle& sent) {
    const std::hash<std::string> hash;
    std::string backup;
    if (isRegularFile(path)) {
        const std::string former = readWholeFile(path);
        const auto given = sent.contents.find(path);
        const auto earlier = m_stored.find(path);
        const bool isKnown = former == bytes ||
                             (given != sent.contents.end() && given->second == toBase64(former)) ||
                             (earlier != m_stored.end() && earlier->second == hash(former));
        for (int number = 1; !isKnown && backup.empty(); ++number)
            if (const std::string name = path + ".~" + std::to_string(number) + "~";
                !std::filesystem::exists(std::filesystem::symlink_status(name))) {
                backup = name;
                std::filesystem::copy_file(path, backup);
            }
    }
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    writeWholeFile(path, bytes);
    m_stored[path] = hash(bytes);
    return backup;
}

} // namespace blockscope
