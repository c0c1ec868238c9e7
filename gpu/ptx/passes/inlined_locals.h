#pragma once

#include "gpu/ptx/passes/call_stack.h"

namespace blockscope::ptx {

/// The variables of inlined functions and calls. They overlap in one piece of local memory, as they would on
/// a stack, but each has a name of its own until `overlay`, so that an analysis can tell them apart.
class InlinedLocals {
public:
    LocalLayout layout;

    /// Adds the variable to the kernel's locals, and returns its name there.
    [[nodiscard]] std::string add(FlatKernel& kernel, const Variable& variable);
    /// Replaces all that were added by the one piece.
    void overlay(FlatKernel& kernel) const;

private:
    void redirect(std::vector<Operand>& operands) const;

    std::unordered_map<std::string, std::uint64_t> m_offsetsBytes;
};

} // namespace blockscope::ptx
