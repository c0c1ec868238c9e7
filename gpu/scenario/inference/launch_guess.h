#pragma once

#include "gpu/scenario/inference/name_hints.h"
#include "gpu/source/indexing/kernel_model.h"

namespace blockscope::indexing {

/// What a kernel's indexing shows of one axis of its launch.
struct AxisGuess {
    bool usesThread = false;
    bool usesBlock = false;
    /// The size of a block that the kernel is written for; empty if any will do.
    std::optional<Polynomial> threads;
    /// The grid must cover `extent` items, and a block takes `perBlock`. Empty if any grid will do.
    std::optional<Polynomial> extent;
    Polynomial perBlock = 1;
};
using LaunchGuess = std::array<AxisGuess, 3>;

/// `arguments` are the kernel's integers, in order. It changes the values of `symbols`.
[[nodiscard]] LaunchGuess guessLaunch(const KernelModel& model, Symbols& symbols,
                                      const std::vector<SymbolId>& arguments);

/// `n` for `n - 1` and `n - 2 * RADIUS`: the size of which a kernel leaves out the border.
[[nodiscard]] Polynomial withoutBorder(const Polynomial& size, const Symbols& symbols);

} // namespace blockscope::indexing
