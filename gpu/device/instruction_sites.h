#pragma once

#include "gpu/ptx/passes/flat_kernel.h"
#include "gpu/trace/site.h"

namespace blockscope {

/// What `instruction` logs, if anything, with all of an access's bytes taken as used.
/// Throws `Error` for an instruction that touches memory in a way that is not understood.
[[nodiscard]] std::optional<Site> describeSite(const ptx::FlatKernel& kernel,
                                               const ptx::Instruction& instruction);

/// A site of `kind` at the place of `instruction`.
[[nodiscard]] Site siteAt(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction, EventKind kind);

/// The name of the function that a flat kernel's `call` goes to, and its arguments.
struct ExternalCall {
    std::string function;
    std::vector<ptx::Operand> arguments;
};
[[nodiscard]] ExternalCall externalCallOf(const ptx::Instruction& call);

} // namespace blockscope
