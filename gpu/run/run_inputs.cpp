#include "gpu/run/run_inputs.h"

#include "gpu/platform/file_status.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/support/error.h"

namespace blockscope {

void RunInputs::add(const RunRequest& request, std::span<const std::string> sent) {
    const auto addAll = [this](const auto& paths) {
        m_files.insert(m_files.end(), paths.begin(), paths.end());
    };
    addAll(std::array{request.target, request.program.inputFile});
    addAll(request.program.sources);
    if (request.isProgram() && !request.program.input)
        add("/dev/stdin");
    try {
        const RunFiles files = filesOf(request, sent);
        addAll(files.code);
        addAll(files.data);
        addAll(files.withheld);
    } catch (const Error&) {
        // The run meets the same fault and reports it, but a report of that may be written.
        addAll(argumentPathsOf(request));
        add(std::filesystem::path(request.target) / kScenarioFile);
    }
}

void RunInputs::requireUntouchedBy(const std::string& writer, const std::filesystem::path& output) const {
    // A terminal or a pipe loses nothing.
    if (!isRegularFile(output))
        return;
    for (const std::filesystem::path& file : m_files)
        if (std::error_code missing; std::filesystem::equivalent(file, output, missing))
            throw Error(writer + " would overwrite " + output.string() + ", which is an input of this run",
                        "Choose the name of a new file.");
}

} // namespace blockscope
