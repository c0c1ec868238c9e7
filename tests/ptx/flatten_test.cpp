#include "gpu/ptx/flatten.h"

#include "gpu/cuda/instrumenter.h"
#include "gpu/device/kernel.h"
#include "gpu/ptx/loops.h"
#include "gpu/ptx/parser.h"

#include <gmock/gmock.h>

namespace blockscope::ptx {
namespace {

FlatKernel flatKernelOf(const std::string& body) {
    const Module module = parse(".version 8.3\n.target sm_75\n.address_size 64\n.entry k() {\n"
                                ".reg .b32 %r<9999>; .reg .b64 %a; .reg .pred %p;\n" +
                                body + "\n}");
    return flatten(module, module.functions.back(), {});
}

TEST(PtxFlatten, KeepsAMaskOfUsedBytesWithItsOwnLoad) {
    const Kernel kernel(flatKernelOf(R"(.pragma "used_bytes_mask 0x7"; ld.global.u32 %r1, [%a];
        ld.global.u32 %r2, [%a+4]; st.global.v2.u32 [%a+8], {%r1, %r2};)"));
    EXPECT_EQ(kernel.sites().at(1).usedBytes, 0x7);
    EXPECT_EQ(kernel.sites().at(2).usedBytes, 0xf);
    EXPECT_THAT(cuda::instrument(kernel, LaunchMode::Logged),
                testing::Not(testing::HasSubstr("used_bytes_mask")));
}

TEST(PtxLoops, GivesEachOfManyInnerLoopsItsOwnCounterAndTheOuterOne) {
    constexpr int kInnerLoops = 2000;
    std::ostringstream body;
    body << "outer:";
    for (int i = 1; i <= kInnerLoops; ++i)
        body << "mov.u32 %r" << i << ", 0; inner" << i << ": add.u32 %r" << i << ", %r" << i
             << ", 1; setp.lt.u32 %p, %r" << i << ", 9; @%p bra inner" << i << ";\n";
    body << "add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, 9; @%p bra outer;";
    const Loops loops = findLoops(flatKernelOf(body.str()));
    ASSERT_EQ(loops.backEdges.size(), kInnerLoops + 1);
    using testing::StartsWith;
    int inner = 0;
    for (const auto& [branch, edge] : loops.backEdges) {
        if (++inner <= kInnerLoops)
            ASSERT_THAT(edge.state, testing::ElementsAre(StartsWith("%r0_"),
                                                         StartsWith("%r" + std::to_string(inner) + "_")));
        else
            ASSERT_THAT(edge.state, testing::ElementsAre(StartsWith("%r0_")));
    }
}

} // namespace
} // namespace blockscope::ptx
