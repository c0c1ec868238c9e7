#include "gpu/runner/buffer_text.h"
#include "gpu/runner/check.h"
#include "gpu/runner/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <sstream>

namespace blockscope {
namespace {

constexpr std::size_t kMostOutputLines = 20;

std::string quotedLine(const Outcome& outcome, const std::string& file, std::uint32_t number) {
    const auto source = std::ranges::find(outcome.sources, file, &SourceFile::name);
    std::istringstream lines(source == outcome.sources.end() ? "" : source->text);
    std::string line;
    for (std::uint32_t i = 0; i < number; ++i)
        if (!std::getline(lines, line))
            return {};
    return line.erase(0, line.find_first_not_of(" \t"));
}

std::string headingText(const Outcome& outcome, const std::string& label, const std::string& builds) {
    const Subject& subject = outcome.subject;
    std::string text = subject.scenario + (subject.variant.empty() ? "" : " / " + subject.variant);
    for (const ParameterValue& parameter : subject.parameters)
        text += "  " + parameter.id + "=" + std::to_string(parameter.value);
    return text + "\n" + label + " · " + builds + " · seed " + std::to_string(outcome.run.seed) + " · " +
           counted(outcome.events, "event") + "\n\n";
}

std::string resultLine(const std::string& summary, const Outcome& outcome) {
    // With nothing to compare, "wrong in 0 of 20" would read as a pass.
    const bool saysNothing =
        outcome.result == Result::Unchecked && outcome.plainRuns.wrong == 0 && !outcome.plainRuns.timedOut;
    const std::string plain = saysNothing ? "" : plainRunsSummary(outcome.plainRuns);
    return "Result: " + summary + (plain.empty() ? "" : " (" + plain + ")") + "\n";
}

std::string findingText(const ReportedFinding& reported, std::string_view heading, const Outcome& outcome,
                        std::size_t runCount) {
    const Finding& finding = reported.finding;
    std::vector<TextRow> sites;
    sites.reserve(finding.sites.size());
    for (const FindingSite& site : finding.sites)
        sites.push_back({site.file + ":" + std::to_string(site.line), site.role,
                         quotedLine(outcome, site.file, site.line)});
    const std::string seenIn = reported.runs.empty() ? ""
                                                     : ", in " + std::to_string(reported.runs.size()) +
                                                           " of " + counted(runCount, "run");
    return "\n  " + std::string(heading) + ": " + finding.title + " [" + std::string(nameOf(finding.kind)) +
           ", " + counted(finding.count, "case") + seenIn + "]\n" + tabulated(sites, 4) +
           wrapped(finding.message, 4) + wrapped(finding.advice, 4);
}

std::string findingsText(const Outcome& outcome, std::size_t runCount) {
    std::string text = "Findings: " + findingsSummary(outcome) + "\n";
    for (const std::string& reason : outcome.incompleteReasons)
        text += wrapped("Incomplete: " + reason, 2);
    for (const ReportedFinding& reported : outcome.findings)
        text += findingText(reported, nameOf(reported.finding.severity), outcome, runCount);
    return text;
}

std::string perRequest(std::uint64_t total, std::uint64_t requests) {
    const std::uint64_t tenths = (10 * total + requests / 2) / requests;
    return std::to_string(tenths / 10) + (tenths % 10 == 0 ? "" : "." + std::to_string(tenths % 10));
}

/// Only the lines that cost at least twice what they need to.
std::string measuresText(const Outcome& outcome) {
    std::vector<TextRow> rows;
    for (const LineMeasure& line : outcome.measures) {
        const auto add = [&](std::uint64_t requests, std::uint64_t cost, std::uint64_t ideal,
                             const char* unit) {
            if (requests > 0 && cost >= 2 * ideal && cost > 0)
                rows.push_back({line.file + ":" + std::to_string(line.line),
                                perRequest(cost, requests) + unit + ", where " + perRequest(ideal, requests) +
                                    " would do"});
        };
        add(line.globalRequests, line.sectors, line.idealSectors, " sectors of global memory");
        add(line.sharedRequests, line.passes, line.idealPasses, " passes over the shared banks");
    }
    return rows.empty() ? "" : "\nCost per warp request (measures, not findings):\n" + tabulated(rows, 2);
}

std::string outputText(const std::string& output) {
    std::istringstream lines(output);
    std::string text;
    std::size_t count = 0;
    for (std::string line; std::getline(lines, line);)
        if (++count <= kMostOutputLines)
            text += "  " + line + "\n";
    if (count > kMostOutputLines)
        text += "  ... and " + counted(count - kMostOutputLines, "more line") + "; --json has them all\n";
    return text.empty() ? "" : "\nOutput:\n" + text;
}

} // namespace

std::string reportText(const Trace& trace, const Analysis& analysis, Freshness freshness) {
    const Outcome outcome = outcomeOf(trace, analysis);
    std::string text =
        headingText(outcome, sourceLabel(trace.run, freshness), std::string(nameOf(trace.run.build)));
    text += resultLine(resultSummary(outcome), outcome);
    for (const Buffer& buffer : trace.buffers)
        if (buffer.isChecked() || (analysis.checkedCells == 0 && buffer.name == trace.subject.firstBuffer))
            text += bufferText(buffer);
    return text + "\n" + findingsText(outcome, 1) + measuresText(outcome) + outputText(outcome.output);
}

std::string reportText(const Check& check) {
    const Outcome& merged = check.merged;
    const std::size_t runCount = check.runs.size();
    std::vector<TextRow> rows{{"Run", "Result", "Findings"}};
    for (const Outcome& run : check.runs)
        rows.push_back({runLabel(run.run), resultSummary(run), findingsSummary(run)});
    const auto wrongRuns = std::ranges::count(check.runs, Result::Wrong, &Outcome::result);
    const std::string result =
        wrongRuns > 0 ? "wrong in " + std::to_string(wrongRuns) + " of " + counted(runCount, "run")
                      : resultSummary(merged);

    std::string text =
        headingText(merged, sourceLabel(merged.run, Freshness::Live), counted(runCount, "run"));
    text += tabulated(rows, 2) + "\n" + resultLine(result, merged) + "\n" + findingsText(merged, runCount);
    if (!check.notes.empty())
        text += "\nSeen only in the optimized build, which may widen loads or make ones that the source does "
                "not:\n";
    for (const ReportedFinding& note : check.notes)
        text += findingText(note, "note", merged, runCount);
    return text + outputText(merged.output);
}

} // namespace blockscope
