#include "gpu/report/buffer_text.h"
#include "gpu/run/outcome.h"

namespace blockscope {
namespace {

TEST(Report, SaysWhereATraceCameFrom) {
    const RunInfo simulated{.deviceTitle = "Old", .smCount = 2, .schedule = Schedule::Lockstep};
    const RunInfo gpu{.backend = Backend::Gpu,
                      .deviceTitle = "New",
                      .smCount = 132,
                      .jitterNs = 4000,
                      .date = "2026-01-31T09:30:00Z"};
    EXPECT_EQ(sourceLabel(simulated, Freshness::Recorded), "Simulated · Old · 2 SMs · lockstep");
    EXPECT_EQ(sourceLabel(gpu, Freshness::Live), "Live GPU · New · 132 SMs · jitter 4,000 ns");
    EXPECT_EQ(sourceLabel(gpu, Freshness::Recorded),
              "Recording · New · 132 SMs · jitter 4,000 ns · 2026-01-31");
}

TEST(Report, ExitStatusCoversBothVerdictsAndThePlainRuns) {
    EXPECT_EQ(exitStatusOf({.result = Result::Right}), ExitStatus::Clean);
    EXPECT_EQ(exitStatusOf({.result = Result::Wrong}), ExitStatus::FindingOrWrong);
    EXPECT_EQ(exitStatusOf({.result = Result::Right, .verdict = Verdict::Findings}),
              ExitStatus::FindingOrWrong);
    EXPECT_EQ(exitStatusOf({.result = Result::Right, .plainRuns = {20, 1}}), ExitStatus::FindingOrWrong);
    EXPECT_EQ(exitStatusOf({.result = Result::Right, .verdict = Verdict::Incomplete}),
              ExitStatus::Incomplete);
    EXPECT_EQ(exitStatusOf({.result = Result::Right, .plainRuns = {3, 0, true}}), ExitStatus::Incomplete);
}

TEST(Report, FoldsEqualCellsAndFallsBackToTheFirstWrongOne) {
    Buffer buffer{.name = "a", .shape = {2, 5}};
    buffer.after = bytesOf(std::array{1, 1, 1, 1, 2, 3, 3, 3, 3, 3});
    buffer.expected = bytesOf(std::array{1, 1, 1, 1, 2, 3, 3, 4, 4, 4});
    EXPECT_EQ(bufferText(buffer), "  a row 0  1 x4, 2\n  a row 1  3 x5     expected 3, 3, 4, 4, 4\n");
    buffer.shape = {10, 1};
    EXPECT_EQ(bufferText(buffer), "  First wrong cell: a[7] is 3, expected 4\n");
}

} // namespace
} // namespace blockscope
