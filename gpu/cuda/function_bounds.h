#pragma once

#include "gpu/cuda/reconvergence.h"

namespace blockscope::cuda {

/// Finds the runs of a kernel's instructions that, with their instrumentation, can become functions. Each
/// answer is the end of the run that starts at `index`, or `index` if none does.
class FunctionBounds {
public:
    /// `folds` has the instructions that remember their last event.
    FunctionBounds(const Kernel& kernel, const Reconvergence& reconvergence, const std::vector<bool>& folds);

    /// Of the many sites that one instruction was lowered to, as a tile's load is. The address's offset,
    /// which differs each time, is added before it, so that such groups can share a function.
    [[nodiscard]] std::size_t endOfGroup(std::size_t index) const;
    /// Of a part of long code without a branch. It holds whole groups.
    [[nodiscard]] std::size_t endOfPart(std::size_t index) const;
    /// True if it has a label.
    [[nodiscard]] bool isTarget(std::size_t index) const { return m_isTarget[index]; }

private:
    template <typename IsPast>
    [[nodiscard]] std::size_t endOfRun(std::size_t index, std::size_t leastSites, IsPast isPast) const;

    const Kernel& m_kernel;
    std::vector<bool> m_isTarget;
    /// By instruction: it needs nothing that only the kernel has: labels, parameters, local variables or
    /// state.
    std::vector<bool> m_fits;
};

/// The driver's time to compile a function grows with the square of its calls.
inline constexpr std::size_t kMostSitesOfPart = 512;

} // namespace blockscope::cuda
