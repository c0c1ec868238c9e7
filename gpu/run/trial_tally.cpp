#include "gpu/run/trial_tally.h"

#include "gpu/support/wording.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

/// Empty for what is no failure.
std::string_view failureWordOf(OutcomeKind kind) {
    switch (kind) {
    case OutcomeKind::WrongValue:
    case OutcomeKind::WrongCells:
    case OutcomeKind::Exited:
        return "wrong";
    case OutcomeKind::Crashed:
        return "crashed";
    case OutcomeKind::Trap:
        return "trapped";
    case OutcomeKind::LaunchError:
        return "not launched";
    case OutcomeKind::Hang:
        return "hung";
    case OutcomeKind::TimeOut:
        return "timed out";
    default:
        return {};
    }
}

std::string findingKindWords(FindingKind kind) {
    std::string words(nameOf(kind));
    std::ranges::replace(words, '-', ' ');
    return words;
}

} // namespace

bool isFailure(const TrialOutcome& outcome) {
    return outcome.kind == OutcomeKind::Exited ? outcome.number.value_or(0) != 0
                                               : !failureWordOf(outcome.kind).empty();
}

void ResultCount::add(const TrialOutcome& outcome) {
    ++runs;
    right += outcome.kind == OutcomeKind::Right ? 1 : 0;
    failed += isFailure(outcome) ? 1 : 0;
    if (outcome.kind != OutcomeKind::Exited || isFailure(outcome))
        kinds.insert(outcome.kind);
}

void ResultCount::add(const ResultCount& other) {
    runs += other.runs;
    right += other.right;
    failed += other.failed;
    kinds.insert(other.kinds.begin(), other.kinds.end());
}

std::optional<double> ResultCount::failedShare() const {
    if (right + failed == 0)
        return std::nullopt;
    return static_cast<double>(failed) / (right + failed);
}

std::string ResultCount::failureWords() const {
    std::vector<std::string> words;
    for (const OutcomeKind kind : kinds)
        if (!failureWordOf(kind).empty() && std::ranges::count(words, failureWordOf(kind)) == 0)
            words.emplace_back(failureWordOf(kind));
    return words.empty() ? "wrong" : listed(words, "or");
}

void TrialTally::add(const Trial& trial) {
    logged.add(trial.logged);
    for (const TrialOutcome& outcome : trial.plain)
        plain.add(outcome);
    withFindings += trial.findings.empty() ? 0 : 1;
    for (const FindingKind kind : trial.findings) {
        ++findings[kind];
        if (std::ranges::count(trial.warnings, kind) == 0)
            errors.insert(kind);
    }
    incomplete += trial.incomplete ? 1 : 0;
    for (const std::string& source : trial.uncheckedSources)
        ++uncheckedRuns[source];
}

void TrialTally::add(const TrialTally& other) {
    logged.add(other.logged);
    plain.add(other.plain);
    withFindings += other.withFindings;
    for (const auto& [kind, runs] : other.findings)
        findings[kind] += runs;
    incomplete += other.incomplete;
    for (const auto& [source, runs] : other.uncheckedRuns)
        uncheckedRuns[source] += runs;
    errors.insert(other.errors.begin(), other.errors.end());
}

std::optional<double> TrialTally::findingShare() const {
    if (withFindings == 0 && incomplete == logged.runs)
        return std::nullopt;
    return static_cast<double>(withFindings) / logged.runs;
}

std::string TrialTally::findingWords() const {
    return findings.size() == 1 ? findingKindWords(findings.begin()->first) + " found" : "with a finding";
}

std::string resultSummary(const ResultCount& count) {
    if (count.failed > 0)
        return count.failureWords() + " in " + partText(count.failed, count.runs);
    return count.right > 0 ? "right in " + partText(count.right, count.runs) : "";
}

std::string findingSummary(const TrialTally& tally, FindingKind kind) {
    return findingKindWords(kind) + " in " + partText(tally.findings.at(kind), tally.logged.runs);
}

std::vector<std::string> findingSummaries(const TrialTally& tally) {
    std::vector<std::string> summaries;
    summaries.reserve(tally.findings.size());
    for (const auto& [kind, runs] : tally.findings)
        summaries.push_back(findingSummary(tally, kind));
    return summaries;
}

std::string percentText(double share) {
    return std::to_string(
               std::clamp<long>(std::lround(share * 100), share > 0 ? 1 : 0, share < 1 ? 99 : 100)) +
           "%";
}

std::string partText(std::uint32_t part, std::uint32_t whole) {
    return withThousands(part) + " of " + withThousands(whole);
}

} // namespace blockscope
