#pragma once

#include "gpu/run/trial.h"

namespace blockscope {

struct OutcomeBar {
    OutcomeRange range;
    /// Under the bar, on two lines: "28" and "right", "64" and "to 127", a program's output and "exit 0".
    std::string label;
    std::string detail;
    /// On its own: "sum = 6", "64 to 127 wrong cells".
    std::string name;
    std::uint32_t logged = 0;
    std::uint32_t plain = 0;
    /// Among the logged runs.
    std::uint32_t withFindings = 0;
    /// Of the first logged run.
    std::optional<std::uint64_t> seed;
};

/// How often each outcome came up. The right one has a bar even if no run gave it. More trials only add bars
/// or merge them, so an example of a bar stays one.
struct OutcomeHistogram {
    std::vector<OutcomeBar> bars;
    /// What the labels are: "value of sum", "wrong cells, of 4,096".
    std::string axis;
    std::uint32_t logged = 0;
    std::uint32_t plain = 0;

    /// The first bar that holds it; `bars.size()` if none does.
    [[nodiscard]] std::size_t barOf(const TrialOutcome& outcome) const;
};

[[nodiscard]] OutcomeHistogram histogramOf(std::span<const Trial> trials);

} // namespace blockscope
