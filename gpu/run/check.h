#pragma once

#include "gpu/run/outcome.h"
#include "gpu/run/runner.h"

#include <functional>

namespace blockscope {

/// Several runs of one variant, taken together.
struct Check {
    std::vector<Outcome> runs;
    /// Wrong if any run was. Each finding is there once, with the example of the first run that showed it.
    /// A program's output and end are those of `shownRun`.
    Outcome merged;
    /// Races, overruns and uninitialized reads that only the optimized build showed. The optimizer widens and
    /// speculates loads, so these may not be the source's fault.
    std::vector<ReportedFinding> notes;
    /// The first run of the optimized build, or else the first of all.
    std::size_t shownRun = 0;
    /// Runs that were left out because an earlier one was cut short, or used up the time.
    std::size_t skippedRuns = 0;
};

/// Shown each trace before its analysis, which may take long.
using TraceNotice = std::function<void(const Trace&)>;

/// Runs both builds: in the simulator under every schedule, on a GPU without and with jitter. A build,
/// schedule or jitter that `request` names is the only one tried. Runs that would only meet the same limit as
/// an earlier one are left out. Each run of a program starts from the same files, and
/// those of the first stay. The runs are then made again with each edit that a finding proposes, to give it a
/// `fix`. The time limit is for all runs together. Throws `Error` or `Cancelled`.
[[nodiscard]] Check runCheck(Runner& runner, const RunRequest& request, const std::stop_token& stop = {},
                             const TraceNotice& notice = {}, const ProgressNotice& onProgress = {});

/// What makes a check's runs, where that is no `Runner` of this process.
struct CheckSite {
    DeviceInfo device;
    std::function<Trace(const RunRequest&, const std::stop_token&, const ProgressNotice&)> run;
    /// True once no further run can be made. Never, if empty.
    std::function<bool()> isDeviceLost;
};

[[nodiscard]] Check runCheck(const CheckSite& site, const RunRequest& request,
                             const std::stop_token& stop = {}, const TraceNotice& notice = {},
                             const ProgressNotice& onProgress = {});

/// `runs` must not be empty.
[[nodiscard]] Check mergeRuns(std::vector<Outcome> runs);

/// What sets a run apart within a check: "optimized, lockstep", "as-written, jitter 4,000 ns".
[[nodiscard]] std::string runLabel(const RunInfo& run);

} // namespace blockscope
