#include "gpu/analysis/analysis.h"

#include "gpu/analysis/checks/folded_faults.h"
#include "gpu/analysis/checks/intended_races.h"
#include "gpu/analysis/checks/stream_races.h"
#include "gpu/analysis/checks/uninitialized_operands.h"
#include "gpu/analysis/checks/uninitialized_reads.h"
#include "gpu/analysis/launch_analysis.h"
#include "gpu/analysis/wording/guess_wording.h"
#include "gpu/analysis/wording/likely_causes.h"
#include "gpu/analysis/wording/python_wording.h"
#include "gpu/analysis/wording/wait_proposals.h"

#include <algorithm>

namespace blockscope {
namespace {

/// Lower comes first. What stopped the program, or failed a call, outranks what it did; a race in which a
/// value is read tells more than one between two writes, or one between lanes, which seldom does harm.
int rankOf(const Trace& trace, const Finding& finding) {
    if (finding.kind == FindingKind::LaunchError || finding.kind == FindingKind::Hang ||
        finding.kind == FindingKind::Trap || finding.kind == FindingKind::InvalidCall)
        return 0;
    if (finding.isIntended)
        return 7;
    if (finding.severity == Severity::Warning)
        return 6;
    if (finding.kind != FindingKind::Race)
        return finding.kind == FindingKind::PrintfOverflow ? 5 : 1;
    if (finding.example.empty() || !finding.exampleTransfers.empty() ||
        trace.launchIndexOf(finding.example.front()) != trace.launchIndexOf(finding.example.back()))
        return 2;
    const Event& a = trace.events[finding.example.front()];
    const Event& b = trace.events[finding.example.back()];
    const Launch& launch = trace.launches[trace.launchIndexOf(finding.example.front())];
    if (launch.blockOf(a.thread) == launch.blockOf(b.thread) &&
        launch.indexInBlock(a.thread) / kWarpSize == launch.indexInBlock(b.thread) / kWarpSize)
        return a.reads() || b.reads() ? 3 : 4;
    return a.reads() || b.reads() ? 2 : 3;
}

} // namespace

Analysis analyze(const Trace& trace, const std::stop_token& stop, Depth depth, OnStop onStop) {
    const std::vector<Operation> operations = operationsOf(trace);
    Analysis analysis = analyzeWithinLaunches(trace, operations, stop, depth, onStop);
    StreamRaces between = findStreamRaces(
        trace, operations,
        {.cells = depth == Depth::Pictures ? &analysis.cells : nullptr, .stop = stop, .onStop = onStop});
    proposeWaits(trace, between.races);
    std::ranges::move(findUninitializedOperands(trace, between.races), std::back_inserter(analysis.findings));
    std::ranges::move(between.races, std::back_inserter(analysis.findings));
    std::ranges::move(findMarkedUnwrittenReads(trace, analysis.findings),
                      std::back_inserter(analysis.findings));
    for (Finding& finding : analysis.findings)
        if (std::string cause = likelyCauseInCubType(trace, finding); !cause.empty()) {
            finding.advice = std::move(cause);
            finding.proposals.clear();
        }
    markIntendedRaces(trace, analysis.findings);
    noteGuesses(trace, analysis.findings);
    if (!between.doubt.empty())
        analysis.incompleteReasons.push_back(std::move(between.doubt));
    analysis.isPartial = analysis.isPartial || between.isPartial;
    if (analysis.isPartial)
        analysis.incompleteReasons.emplace_back(
            "The analysis was stopped at the time limit, so part of the run was not checked. Raise "
            "--timeout, or make the problem smaller.");
    if (std::ranges::any_of(trace.launches, [](const Launch& launch) {
            return launch.summary && !launch.summary->logsEveryCase;
        }))
        for (Finding& finding : analysis.findings) {
            finding.mayHaveMoreCases |=
                finding.kind == FindingKind::Race || finding.kind == FindingKind::UninitializedRead;
            if (finding.kind == FindingKind::Race && !finding.isIntended && finding.exampleTransfers.empty())
                finding.advice +=
                    " Then check again: among so many cases, a race of two other lines may be unlisted.";
        }
    // What the source only suggests is needless beside a finding, which may be of the same fault.
    if (std::ranges::all_of(analysis.findings, &Finding::isIntended))
        std::ranges::move(describeFoldedFaults(trace), std::back_inserter(analysis.incompleteReasons));
    wordForPython(trace, analysis);
    std::ranges::stable_sort(analysis.findings, {},
                             [&](const Finding& finding) { return rankOf(trace, finding); });
    analysis.verdict = verdictOf(analysis);
    return analysis;
}

} // namespace blockscope
