#include "gpu/analysis/launch_slice.h"
#include "gpu/support/error.h"
#include "gpu/trace/trace_validation.h"
#include "tests/analysis/kernel_run.h"
#include "tests/analysis/program_sketch.h"

namespace blockscope::proof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LaunchSlice : public testing::Test, public ProgramSketch {
protected:
    static Bytes filledWith(int value) { return {8, static_cast<std::byte>(value), Bytes::allocator_type()}; }

    BufferId data = allocate("data", 2, false);
};

TEST_F(LaunchSlice, HoldsTheContentsAroundItsLaunches) {
    for (int round = 0; round < 5; ++round)
        launch("step", 0, {{1, EventKind::Store, data}});
    trace.buffers[0].before = filledWith(0);
    trace.buffers[0].after = filledWith(9);
    program().snapshots = {{data, 0, true, filledWith(1)}, {data, 2, false, filledWith(2)}};
    program().snapshotLaunches = 3;
    const auto contents = [&](std::uint32_t first, std::uint32_t last) {
        const Buffer buffer = sliceLaunches(trace, first, last).buffers[0];
        return std::pair(buffer.before.get(), buffer.after.get());
    };
    EXPECT_EQ(contents(0, 0), std::pair(filledWith(0), filledWith(1)));
    EXPECT_EQ(contents(1, 1), std::pair(filledWith(1), filledWith(1)));
    EXPECT_EQ(contents(1, 2), std::pair(filledWith(1), filledWith(2)));
    EXPECT_EQ(contents(3, 3), std::pair(Bytes(), Bytes()));
    EXPECT_EQ(contents(4, 4), std::pair(Bytes(), filledWith(9)));
    copyTo(data, 0, 4);
    EXPECT_EQ(contents(4, 4), std::pair(Bytes(), Bytes()));
    EXPECT_NO_THROW(validateTrace(sliceLaunches(trace, 1, 2), "a slice"));
    EXPECT_THROW(contents(4, 5), Error);
}

TEST_F(LaunchSlice, ShowsTheFindingsOfItsLaunchesAndNoOthers) {
    launch("fill", 1, {{1, EventKind::Store, data}});
    launch("sum", 1, {{2, EventKind::Load, data}});
    launch("peek", 2, {{3, EventKind::Load, data}, {4, EventKind::Load, data, 4}});
    const Analysis whole = analyze(trace);
    const std::vector<std::vector<std::string>> expected{
        {"race error data 1,3"}, {}, {"race error data 1,3", "uninitialized-read error data 4"}};
    for (std::uint32_t index = 0; index < 3; ++index) {
        const Trace slice = sliceLaunches(trace, index, index);
        EXPECT_THAT(analyze(slice).findings, IsEmpty());
        const Analysis analysis = analyzeSlice(slice, trace, whole, index);
        EXPECT_EQ(summaryOf(slice, analysis), expected[index]);
        EXPECT_EQ(analysis.cells.at({data}).cells[0].race.has_value(), index != 1);
        for (const Finding& finding : analysis.findings)
            EXPECT_THAT(finding.example, ElementsAre(testing::Lt(slice.events.size())));
    }
}

} // namespace
} // namespace blockscope::proof
