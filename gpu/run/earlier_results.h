#pragma once

#include "gpu/run/output_probe.h"
#include "gpu/run/printed_answer.h"

// Results that reached host code and were then overwritten, as when a harness uses one buffer for all its
// tests. A trace has only a buffer's last contents, so a second run collects them.

namespace blockscope {

/// Adds those of a reference to its trace, as internal buffers with expected values.
void keepEarlierResults(Trace& reference, const Rerun& rerun);

/// `Same` if the program delivers each of the reference's at some time.
[[nodiscard]] AnswerVerdict compareEarlierResults(const Trace& own, const Trace& reference,
                                                  const Rerun& rerun);

} // namespace blockscope
