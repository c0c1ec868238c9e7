#include "gpu/scenario/scenario_folder.h"

#include "gpu/files/names.h"
#include "gpu/files/resources.h"
#include "gpu/files/whole_file.h"

#include <algorithm>

namespace blockscope {

ScenarioFolder ScenarioFolder::onDisk(const std::filesystem::path& folder) {
    ScenarioFolder result;
    result.m_path = folder;
    result.m_read = readWholeFile;
    try {
        result.m_id = std::filesystem::canonical(folder).filename();
        for (const auto& entry : std::filesystem::directory_iterator(folder))
            if (entry.is_regular_file())
                result.m_names.push_back(entry.path().filename());
    } catch (const std::filesystem::filesystem_error& error) {
        throw Error(folder, "cannot read the folder: " + error.code().message(), "Check its permissions.");
    }
    std::ranges::sort(result.m_names);
    return result;
}

std::vector<ScenarioFolder> ScenarioFolder::builtIn() {
    std::vector<ScenarioFolder> folders;
    for (const Resource& resource : resources()) {
        const std::filesystem::path path = resource.path;
        if (path.parent_path().parent_path() != "scenarios")
            continue;
        if (folders.empty() || folders.back().m_path != path.parent_path()) {
            ScenarioFolder& folder = folders.emplace_back();
            folder.m_path = path.parent_path();
            folder.m_id = folder.m_path.filename();
            folder.m_read = [](const std::string& wanted) {
                return std::string(std::ranges::find(resources(), wanted, &Resource::path)->contents);
            };
        }
        folders.back().m_names.push_back(path.filename());
    }
    return folders;
}

bool ScenarioFolder::has(const std::string& name) const {
    return std::ranges::find(m_names, name) != m_names.end();
}

std::string ScenarioFolder::read(const std::string& name, const std::string& where) const {
    if (!has(name))
        throw unknownName(where, "file", name, m_names);
    return m_read(pathOf(name));
}

std::string ScenarioFolder::readText(const std::string& name, const std::string& where) const {
    return withPlainLineEnds(read(name, where));
}

} // namespace blockscope
