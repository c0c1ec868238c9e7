#include "gpu/compile/included_files.h"

#include "gpu/platform/text_encoding.h"
#include "gpu/source/includes.h"

#include <algorithm>

namespace blockscope {
namespace {

/// The names by which `path` may have been included: "types.h", "sys/types.h" and so on.
void addEndings(std::set<std::string>& names, const std::string& path) {
    for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1))
        if (path.find("../", slash) == std::string::npos && path[slash + 1] != '/')
            names.insert(path.substr(slash + 1));
}

/// Adds `folder`/`name` or, where a folder on the way is missing, that one: it stands for many names.
void watchPlace(std::set<std::string>& watched, std::filesystem::path folder, const std::string& name) {
    std::error_code ignored;
    for (const std::filesystem::path& part : std::filesystem::path(name))
        if (!std::filesystem::exists(folder /= part, ignored))
            break;
    watched.insert(folder);
}

} // namespace

std::string takeQuotedPath(std::string_view& rest) {
    std::string path;
    std::size_t i = 0;
    for (; i < rest.size() && rest[i] != '"'; ++i) {
        if (rest[i] != '\\' || i + 1 == rest.size()) {
            path += rest[i];
        } else if (const std::string digits(rest.substr(i + 1, 3));
                   digits.find_first_not_of("01234567") == std::string::npos) {
            path += static_cast<char>(std::stoi(digits, nullptr, 8));
            i += 3;
        } else {
            path += rest[++i];
        }
    }
    rest.remove_prefix(std::min(i + 1, rest.size()));
    return path;
}

std::vector<IncludedFile> includedFilesOf(std::string_view preprocessed) {
    // `# 1 "path" 1` enters a file, and a further 3 marks it as the system's.
    constexpr std::string_view kLead = "\n# 1 \"";
    std::vector<IncludedFile> files;
    for (std::size_t at = 0; (at = preprocessed.find(kLead, at)) != std::string_view::npos;) {
        at += kLead.size();
        std::string_view rest = preprocessed.substr(at, preprocessed.find('\n', at) - at);
        std::string path = takeQuotedPath(rest);
        if (rest.starts_with(" 1"))
            files.push_back({std::move(path), rest.starts_with(" 1 3")});
    }
    return files;
}

std::set<std::string> pathsToWatch(std::span<const UserFile> userFiles,
                                   const std::set<std::string>& otherHeaders, const NvccFlags& flags) {
    std::set<std::string> watched = otherHeaders;
    std::set<std::string> names(flags.firstIncludes.begin(), flags.firstIncludes.end());
    std::set<std::filesystem::path> ownFolders;
    for (const UserFile& file : userFiles) {
        ownFolders.insert(std::filesystem::path(file.path).parent_path());
        addEndings(names, file.path); // A macro may have made the name.
        for (std::string& name : includedNames(decodeSource(file.bytes)))
            names.insert(std::move(name));
    }
    for (const std::filesystem::path& folder : ownFolders)
        for (const std::string& name : names)
            watchPlace(watched, folder, name);

    // The folders of flags are searched for what any header includes.
    for (const std::string& header : otherHeaders)
        addEndings(names, header);
    for (const auto* folders : {&flags.includeFolders, &flags.systemIncludeFolders})
        for (const std::filesystem::path& folder : *folders)
            for (const std::string& name : names)
                watchPlace(watched, folder, name);

    for (const std::filesystem::path& folder : flags.libraryFolders)
        for (const std::string& library : flags.libraries)
            watched.insert({folder / ("lib" + library + ".so"), folder / ("lib" + library + ".a")});
    std::erase_if(watched, [&](const std::string& path) {
        return path.find('\n') != std::string::npos ||
               std::ranges::count(userFiles, path, &UserFile::path) != 0;
    });
    return watched;
}

} // namespace blockscope
