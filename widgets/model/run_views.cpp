#include "widgets/model/run_views.h"

#include "gpu/analysis/launch_slice.h"

#include <algorithm>

namespace blockscope {
namespace {

/// Rows keep their length in bytes, where that is a whole number of cells.
void changeType(Buffer& buffer, CellType type) {
    const std::size_t rowBytes = buffer.shape.empty() ? 1 : buffer.shape.back() * sizeOf(buffer.type);
    if (rowBytes % sizeOf(type) == 0 && !buffer.shape.empty())
        buffer.shape.back() = rowBytes / sizeOf(type);
    else
        buffer.shape = {buffer.sizeBytes() / sizeOf(type)};
    buffer.type = type;
}

/// Races are sought in the recorded log, and never in one that holds detail.
void analyzeSummarizedSlice(AnalyzedRun& cut, const AnalyzedRun& recorded, LaunchRange range,
                            const std::stop_token& stop) {
    const Trace slice = sliceLaunches(recorded.trace, range.first, range.last, stop);
    cut.analysis = analyzeSlice(slice, recorded.trace, recorded.analysis, range.first, stop);
    if (!slice.hasSummary())
        return;
    const SummaryCells& summary =
        cut.summary.emplace(recorded.trace, recorded.analysis.findings, range.first, range.last + 1, false);
    summary.dropUnprovedWriters(slice, cut.analysis.cells);
    analyzeDetail(cut.trace, summary, cut.analysis, stop);
}

} // namespace

Finding findingWithin(const AnalyzedRun& cut, Finding finding) {
    const EventIndex first = cut.firstEvent();
    std::erase_if(finding.example, [&](EventIndex event) {
        return event < first || event - first >= cut.trace.events.size();
    });
    for (EventIndex& event : finding.example)
        event -= first;
    return finding;
}

bool canReadAs(const Buffer& buffer, CellType type) {
    return buffer.sizeBytes() % sizeOf(type) == 0;
}

RunPointer retypeRun(const AnalyzedRun& whole, const CellTypes& types, const std::stop_token& stop) {
    Trace trace = whole.recorded ? whole.recorded->trace : whole.trace;
    for (const auto& [id, type] : types)
        changeType(trace.buffers[indexOf(id)], type);
    return analyzeRun(std::move(trace), whole.origin, stop);
}

RunPointer cutRun(const RunPointer& whole, LaunchRange range, const std::stop_token& stop) {
    auto cut = std::make_shared<AnalyzedRun>(
        AnalyzedRun{.trace = sliceLaunches(whole->trace, range.first, range.last, stop),
                    .origin = whole->origin,
                    .cutFrom = whole,
                    .firstLaunch = range.first});
    if (whole->recorded)
        analyzeSummarizedSlice(*cut, *whole->recorded, range, stop);
    else
        cut->analysis = analyzeSlice(cut->trace, whole->trace, whole->analysis, range.first, stop);
    cut->countUses(stop);
    std::vector<Finding> findings;
    findings.reserve(whole->analysis.findings.size());
    for (const Finding& finding : whole->analysis.findings)
        findings.push_back(findingWithin(*cut, finding));
    // The verdict is on the program, whichever launch is looked at.
    cut->analysis.findings = std::move(findings);
    cut->analysis.verdict = whole->analysis.verdict;
    return cut;
}

std::optional<LaunchRange> launchesOfExample(const Trace& whole, const Finding& finding) {
    if (!finding.example.empty())
        return LaunchRange{whole.launchIndexOf(finding.example.front()),
                           whole.launchIndexOf(finding.example.back())};
    if (finding.launches.empty())
        return std::nullopt;
    return LaunchRange{finding.launches.front(), finding.launches.front()};
}

bool hasCaseIn(const Finding& finding, std::optional<LaunchRange> range) {
    if (!range)
        return true;
    const auto next = std::ranges::lower_bound(finding.launches, range->first);
    return next != finding.launches.end() && *next <= range->last;
}

bool showsFinding(const AnalyzedRun& run, std::size_t index) {
    const Finding& finding = run.analysis.findings[index];
    return !finding.example.empty() || hasCaseIn(finding, run.launchRange());
}

} // namespace blockscope
