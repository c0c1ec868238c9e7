#include "tests/widgets/timeline/timeline_fixture.h"

namespace blockscope::test {
namespace {

using namespace testing;

class Timeline : public TimelineFixture {
protected:
    void sketchReadThenWrite() {
        const BufferId a = sketch.global("a", {4});
        sketch.launch(2);
        sketch.load(0, a, 2);
        sketch.store(1, a, 2, 5);
    }
};

TEST_F(Timeline, ReadsAreHollowAndWritesFilledInTheirBlocksColor) {
    sketchReadThenWrite();
    const std::vector<AccessMark> marks = show(sketch.finish()).bands.at(0).marks;
    ASSERT_THAT(marks, SizeIs(2));

    const QImage shown = plot->grab().toImage();
    EXPECT_EQ(shown.pixelColor(marks[0].box.center().toPoint()), theme().panel);
    EXPECT_EQ(shown.pixelColor(marks[1].box.center().toPoint()), theme().blocks[1]);
    EXPECT_THAT(toolTipAt(plot, marks[1].box.center().toPoint()),
                Says("block 1, thread 0 writes 5 to a[2], line 2"));
}

TEST_F(Timeline, AWriteDoesNotHideTheReadJustBeforeIt) {
    const BufferId a = sketch.global("a", {1});
    sketch.launch(1);
    sketch.load(0, a, 0);
    sketch.store(0, a, 0, 1);
    AnalyzedRun run = *sketch.finish();
    run.trace.events.back().time = 100'000;
    const std::vector<AccessMark> marks = show(std::make_shared<const AnalyzedRun>(run)).bands.at(0).marks;
    EXPECT_LT(marks.at(0).box.right(), marks.at(1).box.left());
}

TEST_F(Timeline, AHangShowsTheBlocksThatNeverStartedAndNotTheWatchdogsWait) {
    sketchReadThenWrite();
    AnalyzedRun run = *sketch.finish();
    run.trace.launches.back().end = LaunchEnd::Hung;
    run.trace.launches.back().config.grid.x = 5;
    run.trace.events.back().kind = EventKind::Stopped;
    run.trace.events.back().time = 300'000'000;
    const TimelinePicture& picture = show(std::make_shared<const AnalyzedRun>(run));

    EXPECT_EQ(picture.neverStarted.blocks, 3);
    EXPECT_GT(countPixels(plot->grab(picture.neverStarted.area).toImage(), theme().badSoft), 1000);
    EXPECT_GT(picture.bands.at(0).marks.at(1).box.left(), plot->width() / 3);
}

TEST_F(Timeline, TheSimulatorsArrowSaysWhatCameFirst) {
    sketchReadThenWrite();
    const Callout callout = show(sketch.finish()).callout;
    ASSERT_THAT(callout.marks, SizeIs(2));
    EXPECT_TRUE(callout.ordered);
    EXPECT_THAT(callout.label, Says("read before"));
    const QPointF halfWay = (callout.marks[0].box.center() + callout.marks[1].box.center()) / 2;
    EXPECT_GT(
        countPixels(plot->grab(QRect(halfWay.toPoint() - QPoint(4, 4), QSize(8, 8))).toImage(), theme().bad),
        0);
}

TEST_F(Timeline, APairInOneStepIsDrawnApartAndClaimsNoOrder) {
    const BufferId a = sketch.global("a", {4096});
    sketch.launch(2);
    sketch.load(0, a, 2);
    sketch.store(1, a, 2, 5);
    sketch.trace().events.back().time -= 1;
    const Callout callout = show(sketch.finish()).callout;
    ASSERT_THAT(callout.marks, SizeIs(2));
    EXPECT_FALSE(callout.marks[0].box.intersects(callout.marks[1].box));
    EXPECT_FALSE(callout.ordered);
}

TEST_F(Timeline, AGpusArrowClaimsNoOrder) {
    sketch.trace().run.backend = Backend::Gpu;
    sketchReadThenWrite();
    const Callout callout = show(sketch.finish()).callout;
    EXPECT_FALSE(callout.ordered);
    EXPECT_EQ(callout.label, "an unordered read and write");
    EXPECT_THAT(legend(), Contains("GPU times prove no order"));
}

TEST_F(Timeline, ShowsTheFindingsBufferAboveTheHeatmaps) {
    sketch.global("out", {4});
    sketch.trace().subject.firstBuffer = "out";
    sketchReadThenWrite();
    EXPECT_THAT(show(sketch.finish()).callout.marks, SizeIs(2));
    EXPECT_EQ(panel->title(), "Timeline of a and out");
}

TEST_F(Timeline, BlocksThatShareAnSmAtOnceDoNotOverlap) {
    const BufferId a = sketch.global("a", {6});
    sketch.launch(6);
    for (std::uint32_t block = 0; block < 6; ++block)
        sketch.store(block, a, block, 1);
    const RowsPicture rows = show(sketch.finish()).rows;

    EXPECT_EQ(picture().request.index->seatsPerSm, 3);
    ASSERT_THAT(rows.bars, SizeIs(6));
    for (std::size_t i = 0; i < rows.bars.size(); ++i)
        for (std::size_t j = 0; j < i; ++j)
            EXPECT_FALSE(rows.bars[i].box.intersects(rows.bars[j].box)) << i << " and " << j;
    EXPECT_THAT(toolTipAt(plot, rows.bars[4].box.center().toPoint()), Says("block 3 on SM 1"));
}

TEST_F(Timeline, MarksWhereEachLaunchStarts) {
    const BufferId a = sketch.global("a", {1});
    for (int launch = 0; launch < 3; ++launch) {
        sketch.launch(1);
        sketch.store(0, a, 0, launch);
    }
    const TimelinePicture& picture = show(sketch.finish());
    ASSERT_THAT(picture.launchStarts, SizeIs(3));
    EXPECT_EQ(picture.request.index->seatsPerSm, 1);
    EXPECT_NEAR(picture.launchStarts[2].x, picture.rows.bars.at(2).box.left(), 1);
}

TEST_F(Timeline, AMillionAccessesByThousandsOfBlocksAreReducedToPixels) {
    constexpr std::uint32_t kBlocks = 4096;
    constexpr std::uint32_t kCells = 1 << 20;
    sketch.trace().run.smCount = 132;
    const BufferId a = sketch.global("a", {kCells});
    sketch.launch(kBlocks);
    for (std::uint32_t cell = 0; cell < kCells; ++cell)
        sketch.store(cell / (kCells / kBlocks), a, cell, 1);
    const TimelinePicture& picture = show(sketch.finish());

    EXPECT_THAT(picture.request.index->sms, SizeIs(132));
    EXPECT_THAT(picture.rows.bars, SizeIs(AllOf(Gt(50), Le(picture.rows.area.height()))));
    EXPECT_THAT(picture.bands.at(0).marks, SizeIs(AllOf(Gt(50), Lt(500))));
    EXPECT_THAT(legend(), Contains("block 0 to block 4095"));
}

} // namespace
} // namespace blockscope::test
