#include "gpu/ptx/passes/flatten.h"

#include "gpu/cuda/instrumenter.h"
#include "gpu/device/kernel.h"
#include "gpu/ptx/passes/loops.h"
#include "gpu/ptx/syntax/parser.h"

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
    EXPECT_THAT(cuda::instrument(kernel, {LaunchMode::Logged}),
                testing::Not(testing::HasSubstr("used_bytes_mask")));
}

/// The used bytes of each load of global memory, when three words are copied to `copy` and `use` follows.
std::vector<int> usedBytesAfterCopy(const std::string& use) {
    const Kernel kernel(flatKernelOf(R"(.local .align 8 .b8 copy[32]; .reg .b64 %b, %c; .loc 1 1 1
        ld.global.u32 %r1, [%a]; ld.global.u32 %r2, [%a+4]; ld.global.u32 %r3, [%a+8];
        mov.u64 %b, copy; st.local.v2.u32 [%b], {%r1, %r2}; st.local.u32 [%b+8], %r3;)" +
                                     use + "st.global.u32 [%a], %r4;"));
    std::vector<int> used;
    for (const Site& site : kernel.sites())
        if (site.instruction == "ld.global.u32")
            used.push_back(site.usedBytes);
    return used;
}

TEST(PtxFlatten, LoadsOnlyTheUsedBytesOfACopiedStruct) {
    using testing::ElementsAre;
    EXPECT_THAT(usedBytesAfterCopy("ld.local.u32 %r4, [copy+4];"), ElementsAre(0xf));
    EXPECT_THAT(usedBytesAfterCopy("ld.local.s8 %r4, [%b+9];"), ElementsAre(0x2));
    EXPECT_THAT(usedBytesAfterCopy("add.u64 %c, %b, 4; st.local.u64 [%b+16], %c; ld.local.u64 %c, [%b+16];"
                                   "ld.local.u16 %r4, [%c+2];"),
                ElementsAre(0xc));
}

TEST(PtxFlatten, KeepsAllOfACopyThatUnknownCodeMayRead) {
    for (const char* use :
         {"add.u64 %c, %b, %a; ld.local.u32 %r4, [%c];",
          "mov.u64 %c, %b; @%p add.u64 %c, %b, 8; ld.local.u32 %r4, [%c];",
          "st.global.u64 [%a+16], %b; ld.local.u32 %r4, [%b];",
          "st.local.u64 [%b+16], %b; ld.local.u32 %r4, [%b+16]; ld.local.u32 %r5, [%b]; add.u32 %r4, %r4, "
          "%r5;",
          "st.local.u64 [%b+16], %b; @%p st.local.u64 [%b+16], %a; ld.local.u64 %c, [%b+16];"
          "ld.local.u32 %r4, [%c];"})
        EXPECT_THAT(usedBytesAfterCopy(use), testing::ElementsAre(0xf, 0xf, 0xf)) << use;
}

TEST(PtxFlatten, KeepsLoadsOfWhichNoneIsUsed) {
    EXPECT_THAT(usedBytesAfterCopy(""), testing::ElementsAre(0xf, 0xf, 0xf));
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
