#pragma once

#include "gpu/ptx/passes/control_flow.h"

#include <algorithm>

namespace blockscope::ptx {

/// Which instructions lie on every way from a start to another instruction or, backwards, from that one to an
/// end. Ways that end in a trap do not count.
class Dominators {
public:
    enum class Direction : std::uint8_t { FromStart, ToEnd };

    Dominators(const FlatKernel& kernel, const ControlFlow& flow, Direction direction);

    /// False if no such way has `other`.
    [[nodiscard]] bool dominates(std::size_t one, std::size_t other) const {
        return m_sizes[other] > 0 && m_numbers[other] - m_numbers[one] < m_sizes[one];
    }
    /// The nearest other one that dominates it, or the size of the code if none does.
    [[nodiscard]] std::size_t nearestOf(std::size_t instruction) const {
        return std::min(m_parents[instruction], m_parents.size() - 1);
    }

private:
    ControlFlow::Indices m_parents;
    /// By instruction: its number in a preorder of the dominator tree, and the size of its subtree.
    ControlFlow::Indices m_numbers;
    ControlFlow::Indices m_sizes;
};

} // namespace blockscope::ptx
