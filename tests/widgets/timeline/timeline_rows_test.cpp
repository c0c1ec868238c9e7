#include "tests/widgets/timeline/timeline_fixture.h"

#include <QWheelEvent>

namespace blockscope::test {
namespace {

using namespace testing;

class TimelineInUse : public TimelineFixture {
protected:
    const TimelinePicture& showSwap() {
        return show(simulate({.target = "block-swap", .deviceModel = "geforce-8500gt"}));
    }

    void turnWheel(const QPointF& point, int notches, Qt::KeyboardModifiers modifiers = {}) {
        QWheelEvent wheel(point, plot->mapToGlobal(point), {}, {0, 120 * notches}, {}, modifiers,
                          Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(plot, &wheel);
        settle(page);
    }

    QString explanationOf(const RunRequest& request) {
        EXPECT_THAT(show(simulate(request)).chains, Not(IsEmpty()));
        return plot->accessibleDescription();
    }
};

TEST_F(TimelineInUse, EveryKindOfRowHasTheArrowAndNamesThePair) {
    showSwap();
    for (const auto& [kind, first, second] : {std::tuple{"Block", "block 0", "block 2"},
                                              {"Warp", "b0 warp 0", "b2 warp 0"},
                                              {"Thread", "b0 thread 0", "b2 thread 0"}}) {
        page.resize(760, 450);
        const TimelinePicture& shown = showRows(kind);
        EXPECT_THAT(labels(), IsSupersetOf({first, second})) << kind;
        ASSERT_THAT(shown.callout.marks, SizeIs(2));
        const QPoint halfWay =
            ((shown.callout.marks[0].box.center() + shown.callout.marks[1].box.center()) / 2).toPoint();
        EXPECT_TRUE(shown.rows.area.contains(halfWay));
        EXPECT_GT(countPixels(plot->grab(QRect(halfWay - QPoint(4, 4), QSize(8, 8))).toImage(), theme().bad),
                  0);
        EXPECT_THAT(shown.rows.marks, SizeIs(AllOf(Gt(10), Lt(1000))));
    }
}

TEST_F(TimelineInUse, EachWarpWaitsFromItsOwnArrivalUntilTheLast) {
    show(simulate({.target = "divergent-barrier", .variant = "hoisted", .parameters = {{"blocks", 1}}}));
    showRows("Warp");
    const BlockSpan& block = selection->run()->analysis.blocks.at(0);
    const std::vector<RowBar> waits = bars(Doing::AtBarrier);
    ASSERT_THAT(waits, Not(IsEmpty()));
    for (const RowBar& wait : waits) {
        const std::uint64_t arrival = selection->run()->trace.events.at(wait.event).time;
        EXPECT_NEAR(wait.box.left(), picture().scale.xOf(arrival), 1);
        EXPECT_THAT(block.barrierWaits,
                    Contains(Field(&TimeSpan::end, picture().scale.timeAt(wait.box.right()))));
    }
    EXPECT_THAT(legend(), Contains("at a barrier"));
    EXPECT_THAT(toolTipAt(plot, waits.front().box.center().toPoint()), Says("reaches the barrier"));
}

TEST_F(TimelineInUse, ASpinLastsFromTheFirstPollToTheOneThatSeesAChange) {
    const BufferId flag = sketch.global("flag", {2});
    sketch.launch(2);
    sketch.load(0, flag, 0);
    sketch.load(1, flag, 1);
    sketch.load(1, flag, 1);
    sketch.store(1, flag, 0, 1);
    sketch.load(0, flag, 0);
    show(sketch.finish());
    const TimelinePicture& shown = showRows("Thread");
    const std::vector<RowBar> spins = bars(Doing::Spinning);
    ASSERT_THAT(spins, SizeIs(1));
    EXPECT_EQ(spins[0].owner.block, 0);
    EXPECT_EQ(shown.scale.timeAt(spins[0].box.right()) - shown.scale.timeAt(spins[0].box.left()), 4);
    EXPECT_THAT(spins[0].names, Contains("spins on flag[0]"));
    EXPECT_THAT(legend(), Contains("spinning"));
}

TEST_F(TimelineInUse, AHangSaysWhoWaitsForWhom) {
    EXPECT_THAT(explanationOf({.target = "grid-barrier"}),
                AllOf(Says("(at the barrier, line 17) waits for block 0, thread 0"), Says("spins on arrived"),
                      Says("never started (no other can change arrived")));
    const auto variant = [this](const char* id) {
        return explanationOf({.target = "producer-consumer", .variant = id});
    };
    EXPECT_THAT(variant("mismatched-slots"),
                Says("waits for a write that never comes (no other thread wrote full[0])"));
    EXPECT_THAT(variant("private-stop-flag"),
                Says("waits for block 0, thread 0 (wrote full[0], and has ended)"));
    EXPECT_THAT(variant("plain-flag"),
                AllOf(Says("writes 1 to full["), Says("unseen"), Says("the loop reads no memory")));
    EXPECT_THAT(explanationOf(
                    {.target = "producer-consumer", .variant = "same-warp", .deviceModel = "geforce-8500gt"}),
                Says("(held up by other lanes) waits for"));
}

TEST_F(TimelineInUse, TheAxisMovesTheCursorAndDimsTheFutureWithNoNewPicture) {
    const TimelinePicture& shown = showSwap();
    const QPointF early = bars(Doing::Living).front().box.topRight() + QPointF(-30, 3);
    const QPointF late = bars(Doing::Living).back().box.topRight() + QPointF(-6, 3);
    const std::array before{colorAt(early), colorAt(late)};
    const QSignalSpy pictures(plot, &TimelinePlot::pictureChanged);
    const auto onAxis = [&](std::uint64_t time) {
        return QPoint(qRound(shown.scale.xOf(time)), shown.timeAxis.center().y());
    };
    QTest::mousePress(plot, Qt::LeftButton, {}, onAxis(20));
    EXPECT_EQ(child<QLabel>(*bar, "moment")->text(), "step 20");
    QTest::mouseMove(plot, onAxis(70));
    QTest::mouseRelease(plot, Qt::LeftButton, {}, onAxis(70));
    settle(page);
    EXPECT_EQ(child<QLabel>(*bar, "moment")->text(), "step 70");
    EXPECT_THAT(sentence(), Says("writes a["));
    EXPECT_EQ(colorAt(early), before[0]);
    EXPECT_GT(colorAt(late).lightness(), before[1].lightness());
    EXPECT_THAT(pictures, IsEmpty());
}

TEST_F(TimelineInUse, TheWheelZoomsWhereItPointsADragPansAndAButtonLeadsBack) {
    const TimelinePicture& shown = showSwap();
    const QPointF point(shown.scale.xOf(60), shown.bands.at(0).area.center().y());
    const double whole = shown.scale.pixelsPerUnit();
    turnWheel(point, 4);
    EXPECT_GT(shown.scale.pixelsPerUnit(), 2 * whole);
    EXPECT_NEAR(shown.scale.xOf(60), point.x(), 1);
    turnWheel(point, 4, Qt::ControlModifier);
    EXPECT_THAT(labels(), AllOf(Contains("a[2048]"), Not(Contains("a[0]"))));

    QTest::mousePress(plot, Qt::LeftButton, {}, point.toPoint());
    for (int moved = 1; moved <= 100; ++moved)
        QTest::mouseMove(plot, point.toPoint() - QPoint(moved, 0));
    QSignalSpy pictures(plot, &TimelinePlot::pictureChanged);
    ASSERT_TRUE(pictures.wait(kPatienceMs));
    QTest::mouseRelease(plot, Qt::LeftButton, {}, point.toPoint() - QPoint(100, 0));
    EXPECT_NEAR(picture().scale.xOf(60), point.x() - 100, 1.5);
    EXPECT_TRUE(selection->focus().isEmpty());

    clickButton(*panel, "Show all");
    EXPECT_DOUBLE_EQ(picture().scale.pixelsPerUnit(), whole);
    EXPECT_THAT(labels(), Contains("a[0]"));
}

TEST_F(TimelineInUse, KeysZoomScrollAndFocusAndThePairStaysInSight) {
    page.resize(760, 450);
    showSwap();
    const TimelinePicture& shown = showRows("Thread");
    for (int times = 0; times < 9; ++times)
        press(Qt::Key_W, Qt::ShiftModifier);
    press(Qt::Key_Down);
    EXPECT_GT(shown.rows.pitch, 12);
    EXPECT_THAT(labels(), AllOf(Contains(Says("2 thread 1")), Contains(Says("0 thread 0"))));
    press(Qt::Key_N);
    const std::uint32_t first = selection->focus().thread.value_or(9999);
    press(Qt::Key_N);
    EXPECT_EQ(selection->focus().thread, (first + 1) % 512);
    press(Qt::Key_Escape);
    EXPECT_TRUE(selection->focus().isEmpty());
    press(Qt::Key_Plus);
    press(Qt::Key_D);
    EXPECT_GT(shown.scale.first, 30);
    press(Qt::Key_0);
    EXPECT_EQ(shown.scale.first, 0);
    press(Qt::Key_F);
    EXPECT_GT(shown.callout.marks.at(1).box.left() - shown.callout.marks.at(0).box.left(), plot->width() / 3);
}

TEST_F(TimelineInUse, AZoomedViewFollowsTheCursorAndOutlivesARerun) {
    showSwap();
    press(Qt::Key_Plus);
    press(Qt::Key_Plus);
    const double zoomed = picture().scale.pixelsPerUnit();
    EXPECT_DOUBLE_EQ(showSwap().scale.pixelsPerUnit(), zoomed);
    press(Qt::Key_Comma);
    const double x = picture().scale.xOf(selection->moment().value_or(Moment()).time);
    EXPECT_THAT(x, AllOf(Gt(plot->width() / 2), Lt(plot->width())));
}

TEST_F(TimelineInUse, AClickOnABarFocusesItsBlockAndDimsTheOthers) {
    showSwap();
    const std::vector<RowBar> lives = bars(Doing::Living);
    const auto spot = [&lives](std::size_t life) { return lives.at(life).box.center(); };
    const std::array before{colorAt(spot(0)), colorAt(spot(1))};
    click(spot(1));
    EXPECT_EQ(selection->focus(), (Focus{.block = LaunchBlock{0, BlockId{lives[1].owner.block}}}));
    EXPECT_GT(colorAt(spot(0)).lightness(), before[0].lightness());
    EXPECT_EQ(colorAt(spot(1)), before[1]);
    click(spot(1));
    EXPECT_EQ(colorAt(spot(0)), before[0]);

    const RowsPicture& rows = showRows("Warp").rows;
    click({rows.area.left() + 20.0, rows.yOf(16 + 5)});
    EXPECT_EQ(selection->focus(), (Focus{.block = LaunchBlock{0, BlockId{1}}, .warp = 5}));
    EXPECT_THAT(labels(), Contains(Says("warp 5")));
}

TEST_F(TimelineInUse, AClickOnAMarkPicksItsCellAndThreadAndLightsTheCellsAccesses) {
    const AccessBand& band = showSwap().bands.at(0);
    const auto write = std::ranges::min_element(
        band.marks, {}, [](const AccessMark& mark) { return std::pair(mark.box.left(), -mark.box.top()); });
    click(write->box.center());
    const std::size_t cell = selection->cell().value_or(0);
    EXPECT_THAT(cell, AllOf(Gt(1200), Lt(1360)));
    EXPECT_EQ(selection->focus(), (Focus{.block = LaunchBlock{0, BlockId{1}}, .thread = cell - 1024}));
    EXPECT_THAT(labels(), Contains(QString("a[%1]").arg(cell)));
    // Block 1 fills it, stages it and writes it back.
    EXPECT_EQ(std::ranges::count(picture().bands.at(0).marks, true, &AccessMark::isPicked), 3);
}

TEST_F(TimelineInUse, AmongHundredsOfBlocksThePairsTwoAreNamed) {
    sketch.trace().run.smCount = 132;
    const BufferId a = sketch.global("a", {1});
    sketch.launch(400);
    sketch.load(17, a, 0);
    sketch.store(301, a, 0, 1);
    show(sketch.finish());
    QStringList names;
    for (const RowBar& life : bars(Doing::Living))
        names << life.names.value(0);
    names.removeAll(QString());
    EXPECT_THAT(names, ElementsAre("block 17", "block 301"));
    EXPECT_THAT(labels(), IsSupersetOf({"SM 17", "SM 37"}));
}

TEST_F(TimelineInUse, NoTwoNamesAtTheLeftTouch) {
    for (const char* model : {"classroom", "h100"}) {
        show(simulate({.target = "scratch-reuse", .deviceModel = model}));
        for (const char* kind : {"Thread", "Warp", "Block", "SM"}) {
            for (const int height : {290, 450}) {
                page.resize(600, height);
                std::vector<AxisLabel> names = showRows(kind).labels;
                std::ranges::sort(names, {}, &AxisLabel::y);
                for (std::size_t i = 1; i < names.size(); ++i)
                    EXPECT_GE(names[i].y - names[i - 1].y, 10)
                        << kind << height << names[i].text.toStdString();
            }
        }
    }
}

TEST_F(TimelineInUse, APeerSharesTheTimeScaleOnlyInTheSameUnit) {
    const RunPointer slow = simulate({.target = "scratch-reuse", .variant = "serial-launches"});
    const double slowEnd = show(slow).scale.last;
    const double ownEnd = show(simulate({.target = "scratch-reuse"})).scale.last;
    ASSERT_GT(slowEnd, 2 * ownEnd);
    selection->setPeer(slow);
    EXPECT_EQ(picture().scale.last, slowEnd);
    AnalyzedRun onGpu = *slow;
    onGpu.trace.run.backend = Backend::Gpu;
    selection->setPeer(std::make_shared<const AnalyzedRun>(onGpu));
    EXPECT_EQ(picture().scale.last, ownEnd);
}

TEST_F(TimelineInUse, ATieIsOneTickWideAndHasNoLeftAndRight) {
    sketch.trace().run.backend = Backend::Gpu;
    sketch.trace().run.timerTick = 32;
    const BufferId a = sketch.global("a", {4096});
    sketch.launch(2);
    sketch.load(0, a, 2000);
    sketch.store(1, a, 2000, 5);
    AnalyzedRun run = *sketch.finish();
    for (Event& event : run.trace.events)
        event.time = event.isAccess() ? 128 : event.kind == EventKind::ThreadEnd ? 320 : 0;
    const TimelinePicture& shown = show(analyzeRun(run.trace, Origin::Live));
    ASSERT_THAT(shown.callout.marks, SizeIs(2));
    const QRectF one = shown.callout.marks[0].box;
    EXPECT_NEAR(one.width(), 32 * shown.scale.pixelsPerUnit(), 2);
    EXPECT_EQ(one.left(), shown.callout.marks[1].box.left());
    EXPECT_FALSE(one.intersects(shown.callout.marks[1].box));
    EXPECT_FALSE(shown.callout.ordered);
    EXPECT_THAT(shown.callout.label, Says("tied"));
    EXPECT_THAT(legend(), Contains("tie: within 32 ns"));
}

} // namespace
} // namespace blockscope::test
