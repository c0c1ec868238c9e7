#include "app/session/run/kernel_files.h"

#include "gpu/run/requested_scenario.h"

#include <algorithm>
#include <filesystem>

namespace blockscope {
namespace {

/// Drops a kernel or a reference that is gone. If none is chosen and the first cannot run, takes one that
/// can.
std::shared_ptr<const Scenario> scenarioWithKernelsLeft(RunRequest& request) {
    const std::vector<std::string> kernels = kernelNamesOf(request);
    if (request.variant && std::ranges::count(kernels, *request.variant) == 0)
        request.variant.reset();
    if (!isCudaFile(request.reference) && std::ranges::count(kernels, request.reference) == 0)
        request.reference.clear();
    for (std::size_t i = 1; !request.variant && i < kernels.size(); ++i) {
        RunRequest other = request;
        other.variant = kernels[i];
        try {
            if (scenarioOf(other)->refusedKernels.contains(kernels.front()))
                request = other;
            break;
        } catch (const Error&) {
            continue; // It cannot run either.
        }
    }
    return scenarioOf(request);
}

void dropOutdatedChoices(RunRequest& request, const Scenario& scenario) {
    std::erase_if(request.choices, [&scenario](const auto& choice) {
        return std::ranges::none_of(scenario.variants, [&choice](const Variant& variant) {
            return std::ranges::count(variant.guesses, choice.first, &Guess::key) > 0;
        });
    });
}

} // namespace

bool namesFiles(const RunRequest& request) {
    return std::ranges::count(builtInScenarios(), request.target, &Scenario::id) == 0;
}

bool isPasted(const RunRequest& request) {
    return isCudaFile(request.target) && !std::filesystem::path(request.target).has_parent_path() &&
           request.edits.contains(request.target);
}

bool opensAsKernelFile(const RunRequest& request) {
    return isPasted(request) ||
           RunRequest{.target = request.target, .program = request.program}.isKernelFile();
}

std::shared_ptr<const Scenario> scenarioOfKernelFile(RunRequest& request, bool dropsOutdated) {
    const std::string name = std::filesystem::path(request.target).filename();
    if (request.edits.contains(name) && request.isProgram())
        throw Error(name, "it has a main(), and a whole program runs only once it is saved",
                    "Read it, since it runs with your rights. Then save it with Ctrl+S.");
    if (isPasted(request) && request.edits.at(name).empty())
        throw Error(name, "it has no code yet",
                    "Paste or type a __global__ function in the editor. Ctrl+Return runs it.");
    std::shared_ptr<const Scenario> scenario;
    try {
        scenario = scenarioOf(request);
    } catch (const Error&) {
        if (!dropsOutdated)
            throw;
        scenario = scenarioWithKernelsLeft(request);
    }
    if (dropsOutdated)
        dropOutdatedChoices(request, *scenario);
    return scenario;
}

} // namespace blockscope
