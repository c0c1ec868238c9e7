#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/device/device.h"

#include <gmock/gmock.h>

namespace blockscope::proof {

/// A small CUDA kernel and how to run it in the simulator.
struct KernelRun {
    /// The statements of `kernel(int* data, int* flag, int* fresh)`, from line 1 on. `data` and `flag` start
    /// as zeros, and nothing has written `fresh`. `t` and `b` are the thread's and the block's x. `FIXED` is
    /// a macro.
    std::string body;
    LaunchConfig config{.block = {64}};
    bool isFixed = false;
    std::string deviceModel = "classroom";
    LaunchOptions options;
    std::uint64_t cells = 4096;
};

[[nodiscard]] Trace traceOf(const KernelRun& run);

/// The findings in short, such as "race error data 1,3", sorted. Lines are in rising order, each once.
[[nodiscard]] std::vector<std::string> summaryOf(const Trace& trace, const Analysis& analysis);

/// Skips the test where there is no NVRTC.
class CompiledKernelTest : public testing::Test {
protected:
    void SetUp() override;
};

} // namespace blockscope::proof
