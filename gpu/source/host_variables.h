#pragma once

#include "gpu/source/element_types.h"

namespace blockscope {

/// What the host code says of one allocation.
struct HostVariable {
    /// Such as "d_a" or "grid.cells"; empty if the source does not show it.
    std::string name;
    /// From its declaration, or from a `sizeof` in the call.
    std::optional<ElementType> type;
};

/// The variables that received the `count` allocations made with one call stack, in their order. A line may
/// hold several calls, or be run many times. A wrapper's pointer is followed out to its caller's variable.
[[nodiscard]] std::vector<HostVariable>
hostVariablesOf(const SourceOutline& outline, std::span<const SourcePosition> stack, std::size_t count);

} // namespace blockscope
