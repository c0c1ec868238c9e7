#pragma once

#include "gpu/runner/report.h"

namespace blockscope {

/// A finding that no longer needs its trace.
struct ReportedFinding {
    Finding finding;
    /// Empty if it concerns none.
    std::string buffer;
    /// In a check: the indexes of the runs that showed it.
    std::vector<std::size_t> runs;
};

/// What a report says about one run, or about the runs of a check together.
struct Outcome {
    RunInfo run;
    Subject subject;
    std::vector<SourceFile> sources;
    Result result = Result::Unchecked;
    std::uint64_t checkedCells = 0;
    std::uint64_t wrongCells = 0;
    Verdict verdict = Verdict::Clean;
    std::vector<std::string> incompleteReasons;
    std::vector<ReportedFinding> findings;
    std::vector<LineMeasure> measures;
    std::uint64_t events = 0;
    std::string output;
    PlainRuns plainRuns;
};

[[nodiscard]] Outcome outcomeOf(const Trace& trace, const Analysis& analysis);
[[nodiscard]] ExitStatus exitStatusOf(const Outcome& outcome);
[[nodiscard]] std::string resultSummary(const Outcome& outcome);
[[nodiscard]] std::string findingsSummary(const Outcome& outcome);

} // namespace blockscope
