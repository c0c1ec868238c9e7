#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/run/run_progress.h"
#include "gpu/run/run_request.h"

namespace blockscope {

constexpr double kDefaultProgramTimeoutSeconds = 600;
/// For each target of a check that has several.
constexpr double kDefaultTimeoutSecondsAmongSeveral = 60;

/// Counts the time of one run with its analysis, or of all the runs of a check, against `--timeout`. It
/// follows their progress, and stands still while they compile or wait for a server.
class TimeLimit {
public:
    /// A scenario has no limit unless `request` gives one; its kernels then keep that of `LaunchOptions`.
    explicit TimeLimit(const RunRequest& request, ProgressNotice onProgress = {});

    /// For the next run to report to. It passes the progress on, as that of run `run` of `runs`.
    [[nodiscard]] ProgressNotice beginRun(std::uint32_t run = 0, std::uint32_t runs = 0);
    /// Empty if there is no limit; 0 or less once it is reached.
    [[nodiscard]] std::optional<double> secondsLeft() const;
    /// Analyzes the trace of the last run in the time that is left, plus a tenth of the limit and at least a
    /// second: a run that used all of the time still gets its findings. Throws `Cancelled`.
    [[nodiscard]] Analysis analyzeInTime(const Trace& trace, const std::stop_token& stop, Depth depth);

private:
    using Clock = std::chrono::steady_clock;

    void note(RunProgress progress);
    void setCounting(bool isCounting);

    std::optional<double> m_seconds;
    ProgressNotice m_onProgress;
    /// Until `m_countingSince`.
    Clock::duration m_spent{};
    std::optional<Clock::time_point> m_countingSince;
    std::uint32_t m_run = 0;
    std::uint32_t m_runs = 0;
};

} // namespace blockscope
