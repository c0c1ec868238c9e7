#include "gpu/source/includes.h"

#include "gpu/platform/file_status.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/whole_file.h"
#include "gpu/source/source_scan.h"

#include <algorithm>
#include <set>

namespace blockscope {

std::vector<std::string> includedNames(std::string_view text) {
    const std::vector<SourceToken> tokens = scanSource(text);
    std::vector<std::string> names;
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
        if (tokens[i].directiveLine == 0 ||
            (tokens[i].text != "include" && tokens[i].text != "__has_include"))
            continue;
        const SourceToken& first = tokens[tokens[i + 1].text == "(" && i + 2 < tokens.size() ? i + 2 : i + 1];
        const std::string_view rest = text.substr(first.text.data() - text.data() + 1);
        if (first.text == "<" || first.text.starts_with('"'))
            names.emplace_back(rest.substr(0, rest.find_first_of(first.text == "<" ? ">\n" : "\"\n")));
    }
    return names;
}

void IncludeSearch::addHeader(const std::filesystem::path& name, const std::filesystem::path& home) {
    std::vector places{home / name};
    for (const std::filesystem::path& folder : folders)
        places.push_back(folder / name);
    bool isFound = false;
    for (const std::filesystem::path& place : places)
        if (isRegularFile(place)) {
            isFound = true;
            (!mayInclude || mayInclude(place) ? files : refused).push_back(place);
        }
    // A name such as <vector> is the system's.
    if (!isFound && name.has_extension())
        missing.insert(missing.end(), places.begin(), places.end());
}

void IncludeSearch::follow(std::size_t mostFiles,
                           const std::function<std::vector<std::string>(std::string_view)>& namesIn) {
    std::set<std::filesystem::path> seen;
    for (std::size_t next = 0; next < files.size() && seen.size() < mostFiles; ++next)
        if (const std::filesystem::path file = files[next];
            mayRead(file) && seen.insert(std::filesystem::absolute(file).lexically_normal()).second)
            for (const std::string& name : namesIn(decodeSource(readWholeFile(file))))
                addHeader(name, file.parent_path());
}

} // namespace blockscope
