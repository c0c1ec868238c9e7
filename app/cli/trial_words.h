#pragma once

#include "app/options/run_options.h"
#include "gpu/run/trial_series.h"
#include "gpu/support/error.h"
#include "gpu/support/names.h"
#include "gpu/support/wording.h"

#include <charconv>

namespace blockscope {

/// --runs, --sweep and --measure, as they were typed.
struct TrialWords {
    std::optional<std::string> runs;
    /// NAME or NAME=FROM..TO.
    std::optional<std::string> sweep;
    std::optional<std::string> measure;
};

[[nodiscard]] inline std::string measureHelp() {
    return "The cost that a sweep plots: " + listedNamesOf<CostMeasure>();
}

template <typename Number>
[[nodiscard]] Number trialNumberFrom(const char* option, std::string_view text, const char* example) {
    Number value{};
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc() || end != text.data() + text.size())
        throw Error(option, "cannot read '" + std::string(text) + "' as a number",
                    std::string("Write it as in ") + option + " " + example + ".");
    return value;
}

/// Throws `Error`.
[[nodiscard]] inline TrialPlan trialPlanFrom(const TrialWords& words) {
    constexpr auto kExample = "blocks=1..64";
    TrialPlan plan;
    if (words.sweep) {
        const std::size_t equals = words.sweep->find('=');
        const std::string name = words.sweep->substr(0, equals);
        plan = {.runs = kDefaultSweepRuns, .swept = name == "auto" ? "" : name};
        if (equals != std::string::npos) {
            const std::string range = words.sweep->substr(equals + 1);
            const std::size_t dots = range.find("..");
            if (dots == std::string::npos || plan.swept->empty())
                throw Error("--sweep", "'" + *words.sweep + "' is not NAME=FROM..TO",
                            std::string("Write it as in --sweep ") + kExample + ".");
            plan.from = trialNumberFrom<std::int64_t>("--sweep", range.substr(0, dots), kExample);
            plan.to = trialNumberFrom<std::int64_t>("--sweep", range.substr(dots + 2), kExample);
        }
    }
    if (words.measure)
        plan.measure = requireEnum<CostMeasure>("--measure", "measure", *words.measure);
    if (words.runs)
        plan.runs = trialNumberFrom<std::uint32_t>("--runs", *words.runs, "100");
    return plan;
}

} // namespace blockscope
