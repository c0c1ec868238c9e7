#pragma once

#include "tests/analysis/kernel_run.h"

namespace blockscope::proof {

/// A faulty kernel that `FIXED` turns into a correct one.
struct Twins {
    const char* name;
    LaunchConfig config;
    /// As `KernelRun::body`, after a line end.
    const char* body;
    /// As `summaryOf` gives them, in both builds and under every schedule.
    std::vector<std::string> findings;
    /// The first finding's message and advice under the default schedule, with * for any text.
    const char* sentences;
};

inline void PrintTo(const Twins& twins, std::ostream* out) {
    *out << twins.name;
}

class TwinKernels : public CompiledKernelTest, public testing::WithParamInterface<Twins> {};

} // namespace blockscope::proof
