#pragma once

#include "gpu/trace/launch.h"

#include <string>

namespace blockscope {

/// A seeded kernel `k(int* a, int* b, int* fresh, int* out)` with a statement a line: loads and stores of 1
/// to 16 bytes, atomics, barriers of every kind, fences, hand-overs between blocks, and a lock. About half
/// have no finding. Which accesses happen, and which of them are ordered, does not depend on the schedule.
struct RandomKernel {
    /// Of each buffer. Nothing has written `fresh`.
    static constexpr std::uint64_t kCells = 8192;

    explicit RandomKernel(std::uint64_t seed);

    std::string source;
    LaunchConfig config;
};

} // namespace blockscope
