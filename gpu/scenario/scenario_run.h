#pragma once

#include "gpu/device/device.h"
#include "gpu/ptx/module.h"
#include "gpu/scenario/settings.h"

namespace blockscope {

/// PTX text, and the module that was parsed from exactly that text: sites carry its line numbers.
struct ParsedPtx {
    std::string text;
    std::shared_ptr<const ptx::Module> module;
};

struct ScenarioRun {
    const Scenario& scenario;
    const Variant& variant;
    Settings settings;
    const ParsedPtx& ptx;
    LaunchOptions options;
    std::uint32_t plainRuns = 0;
};

/// Makes the inputs and the expected values, then logs the variant's launches and repeats them unlogged.
/// `run.date` is left for the caller. Throws `Error` or `Cancelled`.
[[nodiscard]] Trace runScenario(const ScenarioRun& run, Device& device, const std::stop_token& stop);

} // namespace blockscope
