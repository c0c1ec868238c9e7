#pragma once

#include "gpu/run/trial.h"

#include <map>
#include <set>

namespace blockscope {

/// True if the run did not give the right result, and not because its log was cut short.
[[nodiscard]] bool isFailure(const TrialOutcome& outcome);

/// The results of some runs, all logged or all plain.
struct ResultCount {
    std::uint32_t runs = 0;
    std::uint32_t right = 0;
    std::uint32_t failed = 0;
    /// `Exited` is among them only for a status other than 0.
    std::set<OutcomeKind> kinds;

    void add(const TrialOutcome& outcome);
    void add(const ResultCount& other);
    /// Among the runs that were right or failed; empty if there is none.
    [[nodiscard]] std::optional<double> failedShare() const;
    /// How they failed: "wrong", "hung", "wrong or timed out".
    [[nodiscard]] std::string failureWords() const;
};

/// The two verdicts of many runs, kept apart.
struct TrialTally {
    ResultCount logged;
    ResultCount plain;
    /// Logged runs with any finding, with a finding of each kind, and with a check that is incomplete.
    std::uint32_t withFindings = 0;
    std::map<FindingKind, std::uint32_t> findings;
    std::uint32_t incomplete = 0;
    /// The kinds that were more than a warning in some run.
    std::set<FindingKind> errors;
    /// For each source, the logged runs in which none of its kernels ran.
    std::map<std::string, std::uint32_t> uncheckedRuns;

    void add(const Trial& trial);
    void add(const TrialTally& other);
    /// Empty without a run, and where no check found anything or was complete.
    [[nodiscard]] std::optional<double> findingShare() const;
    /// "race found" if that is the only kind, and else "with a finding".
    [[nodiscard]] std::string findingWords() const;
};

/// "right in 100 of 100", "wrong in 37 of 100"; empty if no run was right or failed.
[[nodiscard]] std::string resultSummary(const ResultCount& count);
/// "race in 100 of 100".
[[nodiscard]] std::string findingSummary(const TrialTally& tally, FindingKind kind);
/// The same for each kind that was found.
[[nodiscard]] std::vector<std::string> findingSummaries(const TrialTally& tally);
/// "37%". Only none is 0%, and only all is 100%.
[[nodiscard]] std::string percentText(double share);
/// "37 of 100".
[[nodiscard]] std::string partText(std::uint32_t part, std::uint32_t whole);

} // namespace blockscope
