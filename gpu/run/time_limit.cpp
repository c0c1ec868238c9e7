#include "gpu/run/time_limit.h"

#include "gpu/support/error.h"
#include "gpu/support/timed_stop.h"

namespace blockscope {

TimeLimit::TimeLimit(const RunRequest& request, ProgressNotice onProgress)
    : m_seconds(request.timeoutSeconds), m_onProgress(std::move(onProgress)) {
    if (!m_seconds && request.isProgram())
        m_seconds = kDefaultProgramTimeoutSeconds;
}

void TimeLimit::setCounting(bool isCounting) {
    if (isCounting && !m_countingSince) {
        m_countingSince = Clock::now();
    } else if (!isCounting && m_countingSince) {
        m_spent += Clock::now() - *m_countingSince;
        m_countingSince.reset();
    }
}

void TimeLimit::note(RunProgress progress) {
    setCounting(progress.stage != RunStage::Compiling);
    progress.run = m_run;
    progress.runs = m_runs;
    if (m_onProgress)
        m_onProgress(progress);
}

ProgressNotice TimeLimit::beginRun(std::uint32_t run, std::uint32_t runs) {
    setCounting(false);
    m_run = run;
    m_runs = runs;
    return [this](const RunProgress& progress) { note(progress); };
}

std::optional<double> TimeLimit::secondsLeft() const {
    if (!m_seconds)
        return std::nullopt;
    const Clock::time_point now = Clock::now();
    return *m_seconds -
           std::chrono::duration<double>(m_spent + (now - m_countingSince.value_or(now))).count();
}

Analysis TimeLimit::analyzeInTime(const Trace& trace, const std::stop_token& stop, Depth depth) {
    note({.stage = RunStage::Analysis});
    if (!m_seconds)
        return analyze(trace, stop, depth);
    const std::chrono::duration<double> allowed(std::max(secondsLeft().value_or(0), 0.0) +
                                                std::max(*m_seconds / 10, 1.0));
    const TimedStop ending(stop, allowed);
    Analysis analysis = analyze(trace, ending.token(), depth, OnStop::KeepFindings);
    if (analysis.isPartial && stop.stop_requested())
        throw Cancelled();
    return analysis;
}

} // namespace blockscope
