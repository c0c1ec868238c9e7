#pragma once

#include "gpu/run/outcome.h"

namespace blockscope {

struct Check;
class TrialSeries;

constexpr int kReportFormat = 1;

/// For a terminal.
[[nodiscard]] std::string reportText(const Trace& trace, const Analysis& analysis, Freshness freshness);
/// One object on one line, as docs/command-line.md describes it.
[[nodiscard]] std::string reportJson(const Trace& trace, const Analysis& analysis,
                                     Freshness freshness = Freshness::Live);

[[nodiscard]] std::string reportText(const Check& check);
[[nodiscard]] std::string reportJson(const Check& check);
[[nodiscard]] std::string reportText(const TrialSeries& series);
[[nodiscard]] std::string reportJson(const TrialSeries& series);
[[nodiscard]] ExitStatus exitStatusOf(const TrialSeries& series);

/// What `--json` prints in place of a report.
[[nodiscard]] std::string errorJson(const Error& error);

} // namespace blockscope
