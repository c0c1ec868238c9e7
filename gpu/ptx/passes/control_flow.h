#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// The control-flow graph of a flat kernel. Its nodes are indices into the code.
struct ControlFlow {
    using Indices = std::vector<std::size_t>;

    explicit ControlFlow(const FlatKernel& kernel);

    /// By instruction.
    std::vector<Indices> successors;
    std::vector<Indices> predecessors;
    /// The `bra` instructions, in order, by their target.
    std::map<std::size_t, Indices> branchesTo;
};

} // namespace blockscope::ptx
