#include "tests/widgets/heatmap/heatmap_fixture.h"

namespace blockscope::test {
namespace {

using namespace testing;

using HeatmapMoment = HeatmapFixture;

TEST_F(HeatmapMoment, ShowsMemoryForwardsAndBackwardsAndSaysWhen) {
    const BufferId a = sketch.global("a", {2});
    sketch.launch(2);
    sketch.store(0, a, 0, 5);
    sketch.load(1, a, 0);
    sketch.store(1, a, 0, 6);
    sketch.store(1, a, 1, 7);
    show(sketch.finish());
    EXPECT_THAT(labels(), ElementsAre("6", "7"));
    EXPECT_EQ(pane().remark, "at the end");
    EXPECT_THAT(pane().stepped, IsEmpty());

    goToAccess(3);
    EXPECT_THAT(labels(), ElementsAre("6", "0"));
    EXPECT_EQ(pane().remark, "at step 4");
    EXPECT_THAT(pane().stepped, ElementsAre(pane().boxOf(0)));
    EXPECT_THAT(legend(), Contains("just written"));
    goToAccess(2);
    EXPECT_THAT(labels(), ElementsAre("5", "0"));
    EXPECT_THAT(legend(), Contains("just read"));
    EXPECT_THAT(toolTipAt(plot, centerOf(0)), AllOf(Says("Holds 5 at step 3"), Says("block 0, thread 0")));
    EXPECT_THAT(plot->accessibleDescription(), Says("a at step 3"));

    pickMode("Written by");
    EXPECT_THAT(labels(), ElementsAre("block 0", ""));
    goToAccess(3);
    pickMode("Writes");
    EXPECT_THAT(labels(), ElementsAre("2 writes", ""));
}

TEST_F(HeatmapMoment, CallsNoCellWrongThatMayStillChange) {
    const BufferId a = sketch.global("a", {3}, {1, 2, 3});
    sketch.launch(1);
    sketch.store(0, a, 0, 9);
    sketch.store(0, a, 1, 9);
    sketch.store(0, a, 0, 1);
    show(sketch.finish());
    EXPECT_THAT(legend(), Contains("differs from expected: 2"));

    goToAccess(1);
    EXPECT_THAT(pane().hatched, IsEmpty());
    goToAccess(2);
    EXPECT_THAT(pane().hatched, ElementsAre(pane().boxOf(1)));
    pickMode("Wrong");
    EXPECT_THAT(legend(), IsSupersetOf({"differs from expected: 1", "not final yet"}));
}

TEST_F(HeatmapMoment, ARaceIsStillToComeUntilASecondThreadTouchesTheCell) {
    const BufferId a = sketch.global("a", {1});
    sketch.launch(2);
    sketch.store(0, a, 0, 1);
    sketch.store(1, a, 0, 2);
    show(sketch.finish());
    pickMode("Races");
    goToAccess(1);
    EXPECT_THAT(labels(), ElementsAre("to come"));
    goToAccess(2);
    EXPECT_THAT(labels(), ElementsAre("race"));
}

TEST_F(HeatmapMoment, UnorderedWritesOfARecordingLeaveACellInDoubtUntilTheFinalBufferSettlesIt) {
    sketch.trace().run.backend = Backend::Gpu;
    const BufferId a = sketch.global("a", {3});
    sketch.launch(3);
    for (const std::uint32_t block : {0, 1}) {
        sketch.store(block, a, 0, 10 + static_cast<int>(block));
        sketch.store(block, a, 1, 4);
        sketch.store(2, a, 2, 20 + static_cast<int>(block));
    }
    for (const std::size_t cell : {0, 1, 2})
        sketch.store(2, a, cell, 30);
    // The write with the earliest time won.
    sketch.trace().buffers[0].after.edit()[0] = std::byte{10};
    show(sketch.finish());

    goToAccess(6);
    EXPECT_THAT(labels(), ElementsAre("in doubt", "4", "21"));
    EXPECT_THAT(pane().dotted, ElementsAre(pane().boxOf(0)));
    EXPECT_THAT(pane().remark, Says("at about"));
    pickMode("Written by");
    EXPECT_THAT(labels(), ElementsAre("in doubt", "in doubt", "block 2"));
    goToAccess(7);
    EXPECT_EQ(labels().at(0), "block 0");
    pickMode("Value");
    EXPECT_EQ(labels().at(0), "10");
}

TEST_F(HeatmapMoment, ABarrierOrdersTheWritesOfARecording) {
    sketch.trace().run.backend = Backend::Gpu;
    const BufferId a = sketch.global("a", {1});
    sketch.launch(1, 2);
    sketch.store(0, a, 0, 1);
    Trace& trace = sketch.trace();
    trace.sites.push_back({.kind = EventKind::Barrier, .position = {"sketch.cu", 3}});
    for (const std::uint32_t thread : {0, 1}) {
        trace.events.push_back({.time = trace.events.back().time,
                                .thread = ThreadId{thread},
                                .site = static_cast<SiteId>(trace.sites.size() - 1),
                                .kind = EventKind::Barrier});
        ++trace.launches.back().eventCount;
    }
    sketch.store(1, a, 0, 2);
    sketch.store(1, a, 0, 3);
    show(sketch.finish());

    goToAccess(2);
    EXPECT_THAT(labels(), ElementsAre("2"));
}

TEST_F(HeatmapMoment, FollowsAProgramsTransfersInTheWholeRunAndInOneLaunch) {
    sketch.startProgram();
    const BufferId a = sketch.global("a", {4});
    sketch.hostWrites(a, 1, 9, 90);
    sketch.launch(1);
    sketch.store(0, a, 1, 1);
    sketch.store(0, a, 2, 2);
    sketch.hostWrites(a, 2, 8, 91);
    sketch.launch(1);
    sketch.store(0, a, 0, 3);
    sketch.store(0, a, 3, 4);
    show(sketch.finish());
    goToAccess(1);
    EXPECT_THAT(labels(), ElementsAre("3", "8", "2", "")) << "in the last launch";

    selection.pickLaunches(std::nullopt);
    settleAll();
    goToAccess(1);
    EXPECT_THAT(labels(), ElementsAre("9", "1", "", ""));
    goToAccess(3);
    EXPECT_THAT(labels(), ElementsAre("3", "8", "2", ""));
    pickMode("Written by");
    EXPECT_THAT(labels(), ElementsAre("launch 2, block 0", "", "launch 1, block 0", ""));
}

TEST_F(HeatmapMoment, WithoutSnapshotsWhatTheHostWroteIsNotKnown) {
    sketch.startProgram();
    const BufferId a = sketch.global("a", {3});
    sketch.launch(1);
    sketch.store(0, a, 0, 1);
    sketch.store(0, a, 1, 2);
    sketch.hostWrites(a, 1, 8, 91);
    sketch.launch(1);
    sketch.store(0, a, 2, 3);
    sketch.store(0, a, 0, 4);
    sketch.hostReads(a, 92);
    sketch.program().snapshots.clear();
    sketch.program().snapshotLaunches = 0;
    show(sketch.finish());
    selection.pickLaunches(std::nullopt);
    settleAll();

    goToAccess(3);
    EXPECT_THAT(labels(), ElementsAre("", "2", "3"));
}

TEST_F(HeatmapMoment, PicturesKeepArrivingWhileTheMomentMovesAndTheLastIsOfTheLastMoment) {
    const BufferId a = sketch.global("a", {100'000});
    sketch.launch(1);
    for (int cell = 0; cell < 1000; ++cell)
        sketch.store(0, a, cell, cell);
    show(sketch.finish());

    QSignalSpy pictures(plot, &HeatmapPlot::pictureChanged);
    std::uint64_t time = 0;
    for (const QDeadlineTimer patience(kPatienceMs); pictures.size() < 3 && !patience.hasExpired();) {
        selection.pickMoment(Moment::at(++time % 1000));
        QCoreApplication::processEvents();
    }
    EXPECT_GE(pictures.size(), 3);
    settleAll();
    EXPECT_EQ(plot->picture().moment, Moment::at(time % 1000));
}

TEST_F(HeatmapMoment, ConcealedItShowsTheStartAndTheExpectedValuesAndNothingOfTheResult) {
    const BufferId a = sketch.global("a", {2, 1}, {1, 2});
    sketch.launch(2);
    sketch.store(0, a, 0, 777);
    sketch.store(1, a, 1, 2);
    show(sketch.finish());
    selection.pickFocus({.block = LaunchBlock()});
    selection.setConcealed(true);
    EXPECT_THAT(plot->picture().panes, IsEmpty()) << "not even until the next picture is ready";
    settleAll();

    EXPECT_THAT(labels(0), ElementsAre("0", "0"));
    EXPECT_THAT(labels(1), ElementsAre("1", "2"));
    EXPECT_THAT(legend(), ElementsAre("0 to 2"));
    EXPECT_THAT(plot->picture().rowOwners, IsEmpty());
    EXPECT_TRUE(pane().veil.isNull());
    EXPECT_EQ(toolTipAt(plot, centerOf(0)).count("777"), 0);
}

TEST_F(HeatmapMoment, NeverWrittenMarksWhatWasReadAnywayEvenIfItIsWrittenLater) {
    const BufferId tile = sketch.shared("tile", 4);
    sketch.trace().subject.firstBuffer = "tile";
    sketch.launch(1);
    sketch.store(0, tile, 0, 1);
    // A sketch takes the values of its loads from the buffer's contents.
    sketch.trace().buffers[0].after.edit().resize(4 * sizeof(int));
    for (const std::size_t cell : {0, 1, 2})
        sketch.load(0, tile, cell);
    sketch.trace().buffers[0].after.clear();
    sketch.store(0, tile, 1, 1);
    show(sketch.finish(), {1200, 320});
    pickMode("Never written");

    EXPECT_THAT(labels(), ElementsAre("written", "read too early", "read, never written", "never written"));
    EXPECT_THAT(pane().hatched, ElementsAre(pane().boxOf(2)));
    goToAccess(3);
    EXPECT_THAT(labels(), ElementsAre("written", "read, not written", "not written", "not written"));
}

TEST_F(HeatmapMoment, ReadFromShowsWhoReadABufferThatNobodyWrites) {
    const BufferId a = sketch.global("a", {3});
    sketch.launch(2);
    sketch.load(1, a, 0);
    sketch.load(0, a, 1);
    sketch.load(1, a, 1);
    show(sketch.finish());
    pickMode("Read from");

    EXPECT_THAT(labels(), ElementsAre("read by block 1", "several", ""));
    goToAccess(2);
    EXPECT_THAT(labels(), ElementsAre("read by block 1", "read by block 0", ""));
}

} // namespace
} // namespace blockscope::test
