#pragma once

#include "gpu/run/runner.h"
#include "gpu/run/trial.h"

namespace blockscope {

struct TrialRun {
    Trace trace;
    Trial trial;
};

/// Runs `request`, and says how the logged run and each plain run came out. Throws `Error` or `Cancelled`.
[[nodiscard]] TrialRun runTrial(Runner& runner, const RunRequest& request, const std::stop_token& stop = {},
                                const ProgressNotice& onProgress = {});

/// How the logged run came out.
[[nodiscard]] TrialOutcome trialOutcomeOf(const Trace& trace);
/// How a plain run came out that followed `trace`.
[[nodiscard]] TrialOutcome trialOutcomeOf(const Trace& trace, const PlainResult& plain);

[[nodiscard]] bool isTraceWanted(const TrialRun& run, const TrialWish& wish);

} // namespace blockscope
