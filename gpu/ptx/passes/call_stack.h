#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <deque>

// A recursive function cannot be inlined, so it becomes a routine: one copy, which every activation shares.
// Its local variables lie in a frame on a stack in local memory. A caller keeps its live registers there too,
// and gives the callee a number that says where to return.

namespace blockscope::ptx {

/// Variables side by side in one piece of local memory.
struct LocalLayout {
    /// Lower it to use the last variables' room again.
    std::uint64_t usedBytes = 0;
    /// The most that was ever used.
    std::uint64_t sizeBytes = 0;
    std::uint32_t alignmentBytes = 16;

    /// Returns the variable's offset.
    std::uint64_t place(const Variable& variable);
    [[nodiscard]] Variable asVariable(std::string_view name) const;
};

struct Routine {
    /// Its label. A `call` of it has registers for all results and arguments.
    std::string name;
    std::vector<Operand> results;
    std::vector<Operand> parameters;
    /// The start of its frame, from `kFramePointer` up.
    LocalLayout locals;
    /// The part of that which is the function's own variables.
    std::uint64_t arrayBytes = 0;
};

/// Turns the calls and returns of `routines` into branches. Their code follows the kernel's own, and each
/// ends in its only `ret`, which reads its results. The stack has at least `stackBytes`, and a call that
/// would overflow it traps. So does one that would take a GPU's stack past `limitBytes`, unless that is 0.
void lowerCalls(FlatKernel& kernel, const std::deque<Routine>& routines, std::uint64_t stackBytes,
                std::uint64_t limitBytes);

} // namespace blockscope::ptx
