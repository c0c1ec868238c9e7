#include "app/session/scheduler/manual_schedule.h"
#include "gpu/compile/compiler.h"
#include "gpu/trace/move_text.h"
#include "gpu/trace/trace_file.h"
#include "tests/gui/window_fixture.h"
#include "widgets/model/step.h"
#include "widgets/scheduler/scheduler_list.h"
#include "widgets/scheduler/scheduler_panel.h"

#include <QAbstractItemModelTester>
#include <QTemporaryDir>

namespace blockscope::test {
namespace {

using namespace testing;

class ManualScheduling : public WindowFixture {
protected:
    void begin(const RunRequest& request) {
        open(request);
        window.activateWindow();
        ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
        press(Qt::Key_H, Qt::ControlModifier);
    }

    static RunRequest oneBlock(const std::string& variant) {
        return {.target = "neighbor-read",
                .variant = variant,
                .parameters = {{"blocks", 1}},
                .deviceModel = "classroom"};
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(window.focusWidget() ? window.focusWidget() : &window, key, modifiers);
        awaitPicture();
    }

    [[nodiscard]] SchedulerList* list() const { return child<SchedulerList>(window); }
    [[nodiscard]] QString status() const { return textOf("handStatus"); }
    [[nodiscard]] std::string moves() const { return movesToText(workspace.manual()->moves()); }

    [[nodiscard]] QStringList rows() const {
        QStringList texts;
        for (int row = 0; row < list()->model()->rowCount(); ++row)
            texts << list()->model()->index(row, 0).data().toString();
        return texts;
    }

    /// On the first row called `name`, `x` pixels from its left or, if negative, from its right.
    void clickWithoutWaiting(const QString& name, int x = 150) {
        const auto found = list()->model()->match(list()->model()->index(0, 0), Qt::DisplayRole, name + ":");
        ASSERT_FALSE(found.isEmpty()) << name.toStdString();
        ASSERT_TRUE(list()->isVisible());
        list()->scrollTo(found.front());
        const QRect box = list()->visualRect(found.front());
        QTest::mouseClick(list()->viewport(), Qt::LeftButton, {},
                          {x < 0 ? box.right() + x : x, box.center().y()});
    }

    void click(const QString& name, int times = 1, int x = 150) {
        for (int time = 0; time < times; ++time) {
            clickWithoutWaiting(name, x);
            awaitPicture();
        }
    }

    void clickArrows(const QString& name) { click(name, 1, -10); }
    void clickChevron(const QString& name) { click(name, 1, 8); }

    void clickCommand(const QString& text) {
        clickButton(*child<SchedulerPanel>(window), text);
        awaitPicture();
    }

    void pickVariant(const std::string& variant) {
        workspace.form()->pickVariant(variant);
        awaitPicture();
    }
};

TEST_F(ManualScheduling, ForcesEveryOutcomeOfALostUpdate) {
    begin(simulated("lost-update"));
    const QAbstractItemModelTester tester(list()->model(),
                                          QAbstractItemModelTester::FailureReportingMode::Fatal);
    EXPECT_THAT(rows(), ElementsAre(Says("block 0"), "thread 0: read data[0], line 5",
                                    "thread 1: read data[4], line 5"));
    click("block 0", 5);
    EXPECT_THAT(rows(),
                ElementsAre(_, "thread 0: write 6 to sum, line 11", "thread 1: write 22 to sum, line 11"));
    click("thread 1");
    EXPECT_EQ(status(), "Move 6: thread 1 writes 22 to sum, line 11.");
    const Selection& selection = *workspace.selection();
    EXPECT_THAT(stepSentence(*selection.run(), stepAt(selection.run()->trace, selection.moment())),
                Says("line 11"));
    click("thread 0");
    EXPECT_EQ(numbersInHeatmap(), "6");
    EXPECT_THAT(status(), Says("wrong result"));
    EXPECT_THAT(
        textOf("handMessage").simplified(),
        Says("thread 1 reads 0 from sum, line 11 thread 1 writes 22 to sum, line 11 thread 0 writes 6"));

    clickCommand("Undo");
    press(Qt::Key_Z, Qt::ControlModifier);
    click("thread 0");
    click("thread 1");
    EXPECT_EQ(numbersInHeatmap(), "22");

    press(Qt::Key_Home, Qt::AltModifier);
    clickArrows("thread 0");
    clickArrows("thread 1");
    EXPECT_EQ(numbersInHeatmap(), "28");
    EXPECT_THAT(status(), Says("right result, but the race is still there"));
}

TEST_F(ManualScheduling, TheFixForbidsTheVeryMoveThatMadeTheBug) {
    begin(oneBlock("no-barrier"));
    click("warp 0", 4);
    clickArrows("warp 1");
    EXPECT_THAT(status(), Says("1 of 64 cells wrong"));

    pickVariant("barrier");
    EXPECT_EQ(status(), "Block 0, warp 0 cannot go: it waits at the barrier on line 23 for warp 1.");
    EXPECT_THAT(rows(), Contains("warp 0: waits at the barrier on line 23 for warp 1"));
    EXPECT_EQ(moves(), "b0w0,b0w0");
    EXPECT_GT(countPixels(list()->grab().toImage(), theme().badSoft), 1000);
    EXPECT_FALSE(showsProblem());

    pickVariant("no-barrier");
    EXPECT_THAT(status(), Says("1 of 64 cells wrong"));
    press(Qt::Key_Home, Qt::AltModifier);
    click("block 0", 4);
    EXPECT_THAT(status(), Says("right result, but"));
}

TEST_F(ManualScheduling, ALockedRowSaysWhyAndGoesOnceTheOthersHaveArrived) {
    begin(oneBlock("barrier"));
    click("warp 0", 3);
    EXPECT_THAT(status(), Says("cannot go: it waits at the barrier"));
    EXPECT_EQ(moves(), "b0w0,b0w0");
    click("warp 1", 2);
    EXPECT_THAT(rows(), Contains("warp 0: read cells[1..32], line 24"));
    clickCommand("Finish");
    EXPECT_EQ(status(), "This order gives the right result.");
}

TEST_F(ManualScheduling, FastClicksAllCountAndEachMeetsTheStateThatTheOthersLeft) {
    begin(oneBlock("barrier"));
    for (const char* name : {"warp 0", "warp 0", "warp 0", "warp 1", "warp 1", "warp 0"})
        clickWithoutWaiting(name);
    awaitPicture();
    EXPECT_EQ(moves(), "b0w0,b0w0,b0w1,b0w1,b0w0");
    EXPECT_THAT(rows(), Contains(Says("warp 0: write")));
    EXPECT_THAT(status(), Says("cannot go"));
}

TEST_F(ManualScheduling, WorksByKeyboardAndOutlivesItsPanel) {
    begin(oneBlock("no-barrier"));
    for (const Qt::Key key :
         {Qt::Key_Down, Qt::Key_Down, Qt::Key_Return, Qt::Key_Right, Qt::Key_Down, Qt::Key_Space})
        press(key);
    press(Qt::Key_Return, Qt::ShiftModifier);
    EXPECT_EQ(moves(), "b0w1,b0w1l0,b0w1l0+");
    press(Qt::Key_Home, Qt::AltModifier);
    press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
    EXPECT_EQ(moves(), "b0w1");

    const SchedulerPanel remade(workspace.manual());
    EXPECT_EQ(child<SchedulerList>(remade)->currentIndex().data().toString(),
              "thread 32: write 132 to cells[32], line 8");
}

TEST_F(ManualScheduling, LockStepLanesAndBlocksWithoutAnSmCannotGo) {
    begin(simulated("lost-update", "geforce-8500gt"));
    click("thread 1");
    EXPECT_THAT(status(), Says("run in lock-step, so thread 0 would have to go too"));
    EXPECT_EQ(moves(), "");

    begin(simulated("block-swap", "geforce-8500gt"));
    EXPECT_THAT(rows(), ElementsAre("block 0: write a, line 20", "block 1: write a, line 20",
                                    "blocks 2–3: wait for room on an SM"));
    click("blocks 2–3");
    EXPECT_THAT(status(), Says("Block 2 cannot go: it waits for room on an SM"));
    clickArrows("block 0");
    clickChevron("block 2");
    EXPECT_THAT(rows(), AllOf(SizeIs(19), Contains("warp 15: write 4 to a[2528..2559], line 20")));
}

TEST_F(ManualScheduling, ComesWithARequestStartsOverWithAnotherSizeAndEndsWithAnotherTarget) {
    RunRequest request = oneBlock("barrier");
    request.moves = "b0w0+,b0w0";
    open(request);
    EXPECT_THAT(status(), Says("cannot go"));
    type("threads", "96");
    awaitPicture();
    EXPECT_EQ(moves(), "");
    EXPECT_THAT(rows(), SizeIs(4));

    workspace.form()->pickTarget("lost-update");
    awaitPicture();
    EXPECT_FALSE(workspace.manual()->isActive());
    EXPECT_FALSE(workspace.selection()->run()->trace.manual);
}

TEST_F(ManualScheduling, AnEditThatAddsABarrierForbidsTheMoveTooAndLeavingBringsTheScheduleBack) {
    if (!compilerStatus().available)
        GTEST_SKIP() << "NVRTC was not found";
    begin(oneBlock("no-barrier"));
    click("warp 0", 3);
    RunRequest request = oneBlock("no-barrier");
    request.moves = moves();
    SourceFile source = workspace.selection()->run()->trace.sources.front();
    source.text.replace(source.text.find("t];\n\n"), 5, "t];\n__syncthreads();\n");
    request.edits[source.name] = source.text;
    open(request);
    EXPECT_THAT(status(), Says("it waits at the barrier on line 9 for warp 1"));

    press(Qt::Key_H, Qt::ControlModifier);
    EXPECT_EQ(workspace.selection()->run()->trace.run.schedule, Schedule::Staggered);
    EXPECT_EQ(workspace.selection()->run()->analysis.result, Result::Right);
}

TEST_F(ManualScheduling, KeepsItsPlaceAmongThousandsOfWarps) {
    begin({.target = "neighbor-read",
           .parameters = {{"blocks", 256}, {"threads", 512}},
           .deviceModel = "h100"});
    EXPECT_THAT(rows(), SizeIs(256));
    clickChevron("block 200");
    click("warp 3");
    EXPECT_EQ(moves(), "b200w3");
    EXPECT_THAT(list()->currentIndex().data().toString(), Says("warp 3: write cells"));
    EXPECT_TRUE(list()->viewport()->rect().contains(list()->visualRect(list()->currentIndex()).center()));
}

TEST_F(ManualScheduling, ASavedPauseShowsItsRowsButGoesNoFurther) {
    begin(oneBlock("barrier"));
    clickArrows("warp 0");
    const QTemporaryDir folder;
    const std::string file = folder.filePath("paused.bstrace").toStdString();
    saveTrace(workspace.selection()->run()->trace, file);
    open({.target = file});
    workspace.arrangement()->show(PanelId::Scheduler);
    awaitPicture();
    EXPECT_FALSE(workspace.manual()->isActive());
    EXPECT_THAT(rows(), Contains(Says("warp 0: waits at the barrier")));
    click("warp 1");
    EXPECT_THAT(status(), Says("A saved trace cannot be run further"));
}

} // namespace
} // namespace blockscope::test
