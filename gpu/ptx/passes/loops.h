#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// A backward branch that can be reached again. Every cycle in the code has one.
struct BackEdge {
    /// The registers that decide, from the branch's target on, where the thread goes and what it accesses
    /// while it keeps looping. If they and memory repeat, the thread repeats for ever. A counter of
    /// spins that nothing in the loop reads is not among them.
    std::vector<std::string> state;
    /// The loop may write local memory, which is then part of that state.
    bool writesLocalMemory = false;
    /// What the loop does depends on a timer, so it never provably repeats.
    bool readsClock = false;
    bool accessesMemory = false;
    /// A recursive call or its return. The stack is finite, so these alone repeat no state.
    bool isCall = false;

    [[nodiscard]] bool canRepeat() const { return !readsClock && !isCall; }
    /// Nothing that another thread does, and nothing that the loop does, can end it.
    [[nodiscard]] bool isIdle() const { return state.empty() && canRepeat() && !accessesMemory; }
};

struct Loops {
    /// By the index of the branch.
    std::map<std::size_t, BackEdge> backEdges;
    /// By instruction: it is in a loop, and has no address or one that the loop does not advance.
    std::vector<bool> mayRepeat;
};

[[nodiscard]] Loops findLoops(const FlatKernel& kernel);

} // namespace blockscope::ptx
