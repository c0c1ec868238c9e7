#pragma once

#include "gpu/scenario/inference/launch_guess.h"
#include "gpu/source/indexing/index_bounds.h"

namespace blockscope::indexing {

struct ArrayGuess {
    /// `Indexes` stay below `end`, `Offsets` rise to it, `Counts` are from 1 to it, and a `Size` is that.
    enum class Holds : std::uint8_t { Values, Indexes, Offsets, Counts, Size };

    /// In cells, the width of a row last.
    std::vector<Polynomial> shape;
    Holds holds = Holds::Values;
    Polynomial end;
    /// The least index, if the kernel subtracts that from each.
    std::int64_t first = 0;
    /// The cells that the kernel reads before the address that it is given. They are not in `shape`.
    Polynomial padding;
};

/// One for each of the model's arrays: large enough for every access, and with contents that keep the
/// accesses that depend on them in bounds. The symbols must have their values.
[[nodiscard]] std::vector<ArrayGuess> guessArrays(const KernelModel& model, const LaunchGuess& launch,
                                                  const std::vector<SymbolId>& arguments, Symbols& symbols,
                                                  IndexBounds& bounds);

} // namespace blockscope::indexing
