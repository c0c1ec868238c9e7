#pragma once

#include "gpu/platform/file_journal.h"
#include "gpu/run/printed_answer.h"

// The files in which a program leaves its results, compared with those of its reference.

namespace blockscope {

[[nodiscard]] std::vector<WrittenFile> readWrittenFiles(JournaledRun& run);

/// Leaves a reference those of its files that hold results. `changed` is a run with other values in its
/// outputs, and `repeated` one without, which shows times and dates.
void keepResultFiles(Trace& reference, const Trace& changed, const Trace& repeated);

/// The numbers in a reference's files that come from its kernels. Bytes are read as cells of `type`.
[[nodiscard]] std::vector<PrintedNumber> resultsInFiles(const Trace& reference, CellType type);

/// The worst among the reference's files; `None` if it has none.
[[nodiscard]] AnswerVerdict compareResultFiles(const Trace& own, const Trace& reference);

} // namespace blockscope
