#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <set>

namespace blockscope::ptx {

/// The forward slice of a kernel's shuffles: all that their results may reach within a thread. A variable is
/// a register, or a word of local memory that only constant addresses reach.
struct ShuffleSlice {
    /// Variables that one instruction computes from others.
    struct Flow {
        std::vector<std::string> to;
        std::vector<std::string> from;
    };
    /// Where the ways from some branches meet again.
    struct Join {
        /// What is written on those ways, and read elsewhere.
        std::set<std::string> variables;
    };

    explicit ShuffleSlice(const FlatKernel& kernel);

    std::set<std::string> variables;
    /// By instruction. A guard is in none of them.
    std::vector<std::vector<Flow>> flows;
    /// By instruction: it loads or stores variables.
    std::vector<bool> staysInThread;
    /// By instruction: a branch on one of `variables` decides whether it runs.
    std::vector<bool> isControlled;
    /// By such a branch: the index of its join, or the size of the code if its ways only end.
    std::map<std::size_t, std::size_t> joinOf;
    std::map<std::size_t, Join> joins;
};

} // namespace blockscope::ptx
