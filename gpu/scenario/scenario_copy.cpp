#include "gpu/scenario/scenario_copy.h"

#include "gpu/platform/streamed_file.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/support/names.h"

#include <algorithm>

namespace blockscope {
namespace {

/// A scenario without a name goes by its folder's, so that a list tells the copy from the original.
std::string withoutScenarioName(std::string toml) {
    const std::size_t line = toml.find("\nname = ");
    if (line < toml.find("\n["))
        toml.erase(line, toml.find('\n', line + 1) - line);
    return toml;
}

void writeScenarioFiles(const ScenarioFolder& original, const std::map<std::string, std::string>& edits,
                        const std::filesystem::path& folder) {
    for (const std::string& name : original.names()) {
        const bool isStoredPtx =
            name == storedPtxName(Build::Optimized) || name == storedPtxName(Build::AsWritten);
        if (const auto edit = edits.find(name); edit != edits.end())
            writeWholeFile(folder / name, edit->second);
        else if (name == kScenarioFile)
            writeWholeFile(folder / name, withoutScenarioName(original.read(name)));
        else if (!isStoredPtx || edits.empty())
            writeWholeFile(folder / name, original.read(name));
    }
}

} // namespace

void copyBuiltInScenario(const std::string& id, const std::map<std::string, std::string>& edits,
                         const std::filesystem::path& folder) {
    const std::vector<ScenarioFolder> builtIns = ScenarioFolder::builtIn();
    const auto original = std::ranges::find(builtIns, id, &ScenarioFolder::id);
    if (original == builtIns.end())
        throw unknownName("", "scenario", id, namesIn(builtIns, &ScenarioFolder::id));

    const std::filesystem::path partial = partialPathFor(folder);
    std::error_code problem;
    std::error_code ignored;
    if (!std::filesystem::create_directory(partial, problem))
        throw Error(folder,
                    "cannot make the folder: " +
                        (problem ? problem : make_error_code(std::errc::file_exists)).message(),
                    "Choose a place where you may write.");
    try {
        writeScenarioFiles(*original, edits, partial);
    } catch (const Error& error) {
        std::filesystem::remove_all(partial, ignored);
        std::string cause = error.cause();
        if (cause.starts_with(partial.native()))
            cause.replace(0, partial.native().size(), folder);
        throw Error(cause, error.nextStep());
    }
    // This replaces an empty folder, and nothing else.
    std::filesystem::rename(partial, folder, problem);
    if (problem) {
        std::filesystem::remove_all(partial, ignored);
        throw Error(folder, "cannot make the folder: " + problem.message(),
                    "Choose a name that is not taken.");
    }
}

} // namespace blockscope
