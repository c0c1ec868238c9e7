#pragma once

#include "gpu/run/outcome.h"

#include <set>

namespace blockscope {

/// The whole text of the file that `fix` changes, with the change. The file is one of `sources`.
[[nodiscard]] std::string fixedText(const Fix& fix, const std::vector<SourceFile>& sources);

/// Compares a run with the same run after `fix`. Gives the indexes of those of `known` that are still there;
/// or nothing if the run shows another finding, has a worse result, or was not checked as far.
[[nodiscard]] std::optional<std::set<std::size_t>> findingsLeftBy(const Fix& fix, const Outcome& before,
                                                                  const Outcome& after,
                                                                  std::span<const ReportedFinding> known);

/// A line of a diff, which starts with ' ', '-' or '+'.
struct FixLine {
    char mark = ' ';
    std::string text;
};

/// The lines that `fix` replaces against those that it puts there, without reordering either.
[[nodiscard]] std::vector<FixLine> diffOf(const Fix& fix, const std::vector<SourceFile>& sources);

} // namespace blockscope
