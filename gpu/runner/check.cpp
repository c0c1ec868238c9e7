#include "gpu/runner/check.h"

#include "gpu/support/wording.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// Enough to bring back the races that logging hides on an H100.
constexpr std::uint32_t kCheckJitterNs = 4000;

std::vector<RunRequest> requestsOfCheck(const RunRequest& request) {
    std::vector<Build> builds{Build::AsWritten, Build::Optimized};
    if (request.build || loadScenario(request.target)->isPtx())
        builds = {request.build.value_or(Build::Optimized)};
    const bool isOnGpu = deviceFor(request).backend == Backend::Gpu;

    std::vector<RunRequest> requests;
    for (const Build build : builds) {
        RunRequest each = request;
        each.build = build;
        if (isOnGpu ? request.jitterNs.has_value() : request.schedule.has_value()) {
            requests.push_back(each);
        } else if (isOnGpu) {
            requests.insert(requests.end(), 2, each);
            requests.rbegin()[1].jitterNs = 0;
            requests.back().jitterNs = kCheckJitterNs;
            requests.back().repeat = 0; // Plain runs have no jitter, so they would only be the same again.
        } else {
            for (std::size_t i = 0; i < EnumNames<Schedule>::kNames.size(); ++i)
                requests.emplace_back(each).schedule = static_cast<Schedule>(i);
        }
    }
    return requests;
}

/// Another schedule may show a race's two lines in the other order.
bool isSameFinding(const ReportedFinding& a, const ReportedFinding& b) {
    const auto isSameLine = [](const FindingSite& x, const FindingSite& y) {
        return x.file == y.file && x.line == y.line;
    };
    return a.finding.kind == b.finding.kind && a.buffer == b.buffer &&
           std::ranges::is_permutation(a.finding.sites, b.finding.sites, isSameLine);
}

void mergeRun(Outcome& merged, const Outcome& run, std::size_t index) {
    if (run.result == Result::Wrong || merged.result == Result::Unchecked)
        merged.result = run.result;
    merged.checkedCells = std::max(merged.checkedCells, run.checkedCells);
    merged.wrongCells = std::max(merged.wrongCells, run.wrongCells);
    merged.events += run.events;
    merged.plainRuns.total += run.plainRuns.total;
    merged.plainRuns.wrong += run.plainRuns.wrong;
    merged.plainRuns.timedOut = merged.plainRuns.timedOut || run.plainRuns.timedOut;
    for (const std::string& reason : run.incompleteReasons)
        if (std::ranges::count(merged.incompleteReasons, reason) == 0)
            merged.incompleteReasons.push_back(reason);
    for (const ReportedFinding& found : run.findings) {
        const auto known = std::ranges::find_if(merged.findings,
                                                [&](const auto& each) { return isSameFinding(each, found); });
        ReportedFinding& kept = known != merged.findings.end() ? *known : merged.findings.emplace_back(found);
        if (found.finding.severity > kept.finding.severity)
            kept.finding = found.finding;
        if (kept.runs.empty() || kept.runs.back() != index)
            kept.runs.push_back(index);
    }
}

bool isOnlyANote(const ReportedFinding& found, const std::vector<Outcome>& runs) {
    const FindingKind kind = found.finding.kind;
    const auto isAsWritten = [](const Outcome& run) { return run.run.build == Build::AsWritten; };
    // An as-written run that stopped early cannot clear the source.
    const auto clearsSource = [&](const Outcome& run) {
        return isAsWritten(run) && run.incompleteReasons.empty();
    };
    return (kind == FindingKind::Race || kind == FindingKind::OutOfBounds ||
            kind == FindingKind::UninitializedRead) &&
           std::ranges::any_of(runs, clearsSource) &&
           std::ranges::none_of(found.runs, [&](std::size_t index) { return isAsWritten(runs[index]); });
}

} // namespace

std::string runLabel(const RunInfo& run) {
    const std::string build(nameOf(run.build));
    if (run.schedule)
        return build + ", " + std::string(nameOf(*run.schedule));
    return build + (run.jitterNs > 0 ? ", jitter " + withThousands(run.jitterNs) + " ns" : ", no jitter");
}

Check mergeRuns(std::vector<Outcome> runs) {
    const Outcome& first = runs.front();
    Outcome merged{
        .run = first.run, .subject = first.subject, .sources = first.sources, .output = first.output};
    merged.run.schedule.reset();
    merged.run.jitterNs = 0;
    merged.measures = runs.back().measures;
    for (std::size_t i = 0; i < runs.size(); ++i)
        mergeRun(merged, runs[i], i);

    std::vector<ReportedFinding> notes;
    for (ReportedFinding& found : std::exchange(merged.findings, {}))
        (isOnlyANote(found, runs) ? notes : merged.findings).push_back(std::move(found));
    if (!merged.findings.empty())
        merged.verdict = Verdict::Findings;
    else if (!merged.incompleteReasons.empty())
        merged.verdict = Verdict::Incomplete;
    return {std::move(runs), std::move(merged), std::move(notes)};
}

Check runCheck(Runner& runner, const RunRequest& request, const std::stop_token& stop) {
    const std::vector<RunRequest> requests = requestsOfCheck(request);
    std::vector<Outcome> runs;
    for (const RunRequest& each : requests) {
        const Trace trace = runner.run(each, stop);
        runs.push_back(outcomeOf(trace, analyze(trace, stop)));
        if (runner.isDeviceLost() && runs.size() < requests.size()) {
            runs.back().incompleteReasons.emplace_back(
                "A kernel left the GPU unusable, so the check's other runs were not made.");
            break;
        }
    }
    return mergeRuns(std::move(runs));
}

} // namespace blockscope
