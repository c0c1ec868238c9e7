#pragma once

#include "widgets/timeline/timeline_stretches.h"

#include <QString>

namespace blockscope {

/// Some threads that wait at one place, or what they wait for.
struct Waiter {
    QString who;
    QString what;
    /// Empty for the end of a chain.
    std::optional<Doing> doing;
    /// Of the thread that `who` names; `kNoEvent` if it names none.
    EventIndex event = kNoEvent;
    /// In place of `who` where room is short; may be empty.
    QString briefWho;
};

/// Each waiter waits for the next.
using WaitChain = std::vector<Waiter>;

/// Who waits for whom in a launch that hung, as far as the log proves it.
struct HangExplanation {
    std::vector<WaitChain> chains;
    /// The logged blocks that never got an SM.
    std::uint64_t neverStarted = 0;
};

/// Empty unless the last launch hung.
[[nodiscard]] HangExplanation tellHang(const AnalyzedRun& run, const std::vector<Stretch>& stretches);

/// The chain as one sentence.
[[nodiscard]] QString chainText(const WaitChain& chain);

} // namespace blockscope
