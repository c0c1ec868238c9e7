#include "tests/widgets/run_sketch.h"
#include "tests/widgets/user_actions.h"
#include "widgets/model/selection.h"
#include "widgets/warp/branch_panel.h"
#include "widgets/warp/branch_plot.h"

#include <QLabel>
#include <QPushButton>

namespace blockscope::test {
namespace {

using namespace testing;

constexpr std::uint32_t kAllLanes = ~0U;
constexpr std::uint32_t kEvenLanes = 0x55555555;

class BranchView : public Test {
protected:
    /// A step's index into the lines is one less than its line.
    void show(std::uint32_t threads, std::vector<WarpPath> paths) {
        sketch.launch(1, threads);
        sketch.trace().launches.back().line = 9;
        LaunchCounts& counts = sketch.trace().launches.back().counts.emplace();
        for (std::uint32_t line = 1; line <= 4; ++line)
            counts.lines.push_back({"sketch.cu", line, {.warpInstructions = 1, .threadInstructions = 24}});
        counts.paths = std::move(paths);
        panel.resize(640, 300);
        panel.show();
        selection.setRun(sketch.finish());
        settle(panel);
    }

    [[nodiscard]] QString textOf(const QString& label) const { return child<QLabel>(panel, label)->text(); }
    [[nodiscard]] QPoint centerOf(std::size_t row, std::uint32_t lane) const {
        return plot->boxOf(row, lane).center().toPoint();
    }
    [[nodiscard]] QColor colorOf(std::size_t row, std::uint32_t lane) const {
        return plot->grab().toImage().pixelColor(centerOf(row, lane));
    }

    RunSketch sketch;
    Selection selection;
    BranchPanel panel{&selection};
    BranchPlot* plot = child<BranchPlot>(panel);
};

TEST_F(BranchView, ShowsTheWarpThatIdlesMostOrElseTheOneInFocus) {
    show(64, {{{0}, {0, 1, 3}, {kAllLanes, kAllLanes, kAllLanes}},
              {{1}, {0, 1, 2, 3}, {kAllLanes, kEvenLanes, ~kEvenLanes, kAllLanes}}});
    EXPECT_EQ(textOf("branchVerdict"), "The warp diverges: only 16 of 32 lanes at line 2");
    EXPECT_EQ(textOf("branchSubject"), "Block 0, warp 1. In the whole launch, 75% of lanes are active.");
    EXPECT_EQ(colorOf(1, 4), theme().accent);
    EXPECT_EQ(colorOf(1, 5), theme().emptyCell);
    EXPECT_EQ(colorOf(2, 5), theme().accent);
    EXPECT_THAT(toolTipAt(plot, centerOf(1, 5)), Says("Lane 5, thread 37, is idle at line 2."));

    QTest::mouseClick(plot, Qt::LeftButton, {}, centerOf(2, 5));
    EXPECT_EQ(selection.focus().thread, 37);
    EXPECT_EQ(selection.focus().line, (SourcePosition{"sketch.cu", 3}));
    QTest::mouseClick(child<QPushButton>(panel, "next"), Qt::LeftButton);
    EXPECT_THAT(textOf("branchSubject"), Says("warp 0"));
    EXPECT_THAT(textOf("branchVerdict"), Says("No divergence"));

    selection.setConcealed(true);
    EXPECT_EQ(textOf("branchVerdict"), "Which lanes will be idle?");
    EXPECT_EQ(countPixels(plot->grab().toImage(), theme().accent), 0);
}

TEST_F(BranchView, LikeTurnsOfALoopAreShownOnceAndUnevenOnesAsStairs) {
    WarpPath even{{0}};
    WarpPath uneven{{1}};
    for (std::uint32_t turn = 0; turn < kWarpSize; ++turn) {
        even.lines.insert(even.lines.end(), {1, 2});
        even.lanes.insert(even.lanes.end(), {kAllLanes, 1});
        uneven.lines.insert(uneven.lines.end(), {1, 2});
        uneven.lanes.insert(uneven.lanes.end(), 2, kAllLanes << turn);
    }
    show(64, {even, uneven});
    selection.pickFocus({.block = LaunchBlock{}, .warp = 0});
    ASSERT_THAT(plot->rows(), SizeIs(2));
    EXPECT_EQ(plot->rows()[0].repeats, 32);
    selection.pickFocus({.block = LaunchBlock{}, .warp = 1});
    ASSERT_THAT(plot->rows(), SizeIs(32));
    EXPECT_EQ(colorOf(20, 19), theme().emptyCell);
    EXPECT_EQ(colorOf(20, 20), theme().accent);
}

TEST_F(BranchView, WorkThatTheOptimizerMovedIntoABranchIsNoStep) {
    show(32, {{{0}, {1, 2, 1, 3}, {kAllLanes, kAllLanes, 0xf, 0xf}}});
    EXPECT_THAT(plot->rows(), SizeIs(3));
    EXPECT_THAT(textOf("branchVerdict"), Says("only 4 of 32 lanes at line 4"));
}

TEST_F(BranchView, MovedWorkIsNoStepInALaterTurnEither) {
    show(32, {{{0}, {1, 2, 1, 3, 2, 1, 3}, {kAllLanes, kAllLanes, 0xf, 0xf, kAllLanes, 1, 1}}});
    EXPECT_THAT(textOf("branchVerdict"), Says("only 1 of 32 lanes at line 4"));
}

TEST_F(BranchView, MovedWorkIsNoLastStep) {
    show(32, {{{0}, {1, 2, 3, 1}, {kAllLanes, 0xf, kAllLanes, kAllLanes}}});
    EXPECT_THAT(plot->rows(), SizeIs(3));
}

TEST_F(BranchView, AShortWarpDoesNotDiverge) {
    show(8, {{{0}, {0, 1}, {0xff, 0xff}}});
    EXPECT_THAT(textOf("branchVerdict"), Says("No divergence"));
    EXPECT_THAT(toolTipAt(plot, centerOf(0, 9)), Says("has no thread"));
}

} // namespace
} // namespace blockscope::test
