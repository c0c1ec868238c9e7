#pragma once

#include "widgets/model/analyzed_run.h"

// Other views of a program's run: with buffers read as other types, or with only some of its launches.

namespace blockscope {

using CellTypes = std::map<BufferId, CellType>;

/// True if `buffer` holds a whole number of cells of `type`.
[[nodiscard]] bool canReadAs(const Buffer& buffer, CellType type);

/// Analyzes a whole run again with other types, so that findings name the cells that are drawn. Each type
/// must suit its buffer. The result has no details. Throws `Cancelled`.
[[nodiscard]] RunPointer retypeRun(const AnalyzedRun& whole, const CellTypes& types,
                                   const std::stop_token& stop = {});

/// The launches in `range`, and memory as it was after the last of them. Throws `Cancelled`.
[[nodiscard]] RunPointer cutRun(const RunPointer& whole, LaunchRange range, const std::stop_token& stop = {});

/// `finding`, of the whole run, with an example that points into `cut` and keeps only the events there.
[[nodiscard]] Finding findingWithin(const AnalyzedRun& cut, Finding finding);

/// The launches that show the example of `finding`; empty if no launch has a part in it.
[[nodiscard]] std::optional<LaunchRange> launchesOfExample(const Trace& whole, const Finding& finding);

/// An empty `range` is the whole run.
[[nodiscard]] bool hasCaseIn(const Finding& finding, std::optional<LaunchRange> range);

/// False if the finding at `index` belongs to launches that `run` leaves out.
[[nodiscard]] bool showsFinding(const AnalyzedRun& run, std::size_t index);

} // namespace blockscope
