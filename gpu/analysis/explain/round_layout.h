#pragma once

#include "gpu/analysis/explain/round_flow.h"

namespace blockscope {

/// A round's place in time.
struct RoundKey {
    std::uint32_t launch = 0;
    /// One more than the barriers passed; 0 for what the launch starts from.
    std::uint32_t phase = 0;
    std::uint32_t step = 0;

    auto operator<=>(const RoundKey&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

/// A value that has a round, and no row or column yet.
struct RoundValue {
    RoundFlow::Value value;
    BufferCopy copy;
    RoundKey round;
    /// How many its thread had passed.
    std::uint32_t warpSyncs = 0;
};

/// `findRoundFlow` for launches that are logged whole.
[[nodiscard]] RoundFlow findRoundsInLog(const Trace& trace, const Analysis& analysis,
                                        const Provenance& provenance, const FlowScope& scope,
                                        const std::stop_token& stop);

/// Sorts values into rows and columns, and leaves out an input that is only copied straight. The ends of
/// `arrows` count in `values`.
[[nodiscard]] RoundFlow layOutRounds(const Trace& trace, std::vector<RoundValue> values,
                                     std::vector<RoundFlow::Arrow> arrows);

} // namespace blockscope
