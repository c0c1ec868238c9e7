#include "app/session/workspace/view_restorer.h"
#include "tests/gui/inspection.h"
#include "tests/gui/source_window.h"
#include "widgets/outcomes/outcome_plot.h"

namespace blockscope::test {
namespace {

using namespace testing;

/// The window on a real GPU. BLOCKSCOPE_TEST_PICTURES names a folder for pictures of it.
class GpuWindow : public SourceWindow {
protected:
    void SetUp() override {
        if (!gpuStatus().device)
            GTEST_SKIP() << gpuStatus().problem;
        window.resize(1600, 900);
    }

    void inspect(const QString& name) {
        awaitPicture();
        EXPECT_FALSE(showsProblem()) << textOf("cause").toStdString();
        EXPECT_THAT(layoutFaults(window), IsEmpty()) << name.toStdString();
        if (const QString folder = qEnvironmentVariable("BLOCKSCOPE_TEST_PICTURES"); !folder.isEmpty())
            window.grab().save(folder + "/" + name + ".png");
    }

    void runMany(const QString& button) {
        QSignalSpy busy(workspace.trials(), &Trials::busyChanged);
        clickInMenu("Run", button);
        while (workspace.trials()->isBusy())
            ASSERT_TRUE(busy.wait(kPatienceMs));
        settle(window);
    }
};

TEST_F(GpuWindow, AWrongCellIsExplainedAndTheLastFrameIsTheFinalBuffer) {
    for (const std::string scenario : {"lost-update", "scratch-reuse", "block-swap"}) {
        SCOPED_TRACE(scenario);
        open({.target = scenario});
        ASSERT_THAT(verdicts(), AllOf(Contains(Says("Live GPU")), Contains(Says("Race"))));
        const QImage last = heatmap().panes.at(0).colors;
        press(Qt::Key_Home, Qt::ControlModifier);
        for (int step = 0; step < 6; ++step)
            press(Qt::Key_Period);
        inspect(QString::fromStdString(scenario) + "-step");
        EXPECT_THAT(textOf("stepSentence"), Not(Says("ended")));
        press(Qt::Key_End, Qt::ControlModifier);
        awaitPicture();
        EXPECT_EQ(heatmap().panes.at(0).colors.size(), last.size());
        EXPECT_EQ(heatmap().panes.at(0).colors, last);

        press(selection().run()->analysis.result == Result::Wrong ? Qt::Key_F7 : Qt::Key_F8);
        inspect(QString::fromStdString(scenario) + "-cell");
        ASSERT_TRUE(selection().cell() && selection().shownCase());
        EXPECT_THAT(selection().shownCase()->example, SizeIs(2));
    }
}

TEST_F(GpuWindow, ABarOfAHundredRunsOpensALoggedRunWithThatSum) {
    open({.target = "lost-update"});
    runMany("Run x 100");
    auto* bars = child<OutcomePlot>(window);
    EXPECT_THAT(bars->accessibleDescription(), Says("plain"));
    int opened = 0;
    for (std::size_t bar = 0; bar < bars->itemCount(); ++bar) {
        QTest::mouseClick(bars, Qt::LeftButton, {}, bars->itemArea(bar).center().toPoint());
        awaitPicture();
        if (workspace.trials()->shownBar() != bar)
            continue;
        ++opened;
        EXPECT_THAT(bars->itemText(bar), Says(("sum = " + numbersInHeatmap().toStdString()).c_str()));
    }
    EXPECT_GE(opened, 1);
    inspect("histogram");
}

TEST_F(GpuWindow, ASweepOfBlocksFailsOnceTheyShareAnSm) {
    open({.target = "scratch-reuse"});
    runMany("Sweep");
    inspect("sweep");
    EXPECT_THAT(
        child<ChipFlow>(window, "trialVerdicts")->texts(),
        Contains(
            Says(("at blocks = " + std::to_string(selection().run()->trace.run.smCount) + ", in ").c_str())));
}

TEST_F(GpuWindow, AnEditedKernelRunsAndIsComparedWithTheOriginal) {
    open({.target = "lost-update"});
    retypeLine(lineWith(source(), "*sum += part;"), "    atomicAdd(sum, part);");
    runEdits();
    EXPECT_THAT(verdicts(), IsSupersetOf({Says("Result: right"), Says("No findings"), Says("Live GPU")}));
    clickButton(window, "Compare");
    inspect("edited");
    EXPECT_THAT(child<ChipFlow>(window, "rightVerdicts")->texts(), Contains(Says("Race")));
}

TEST_F(GpuWindow, AHangIsDrawnAndBySchedulerComesBackToTheGpu) {
    open({.target = "producer-consumer", .variant = "not-resident"});
    inspect("hang");
    EXPECT_THAT(verdicts(), Contains(Says("Hang")));
    open({.target = "neighbor-read"});
    clickInMenu("Run", "By hand");
    awaitPicture();
    EXPECT_THAT(verdicts(), Contains(Says("by hand")));
    clickInMenu("Run", "By hand");
    clickButton(window, "Lanes");
    inspect("warp");
    EXPECT_THAT(verdicts(), Contains(Says("Live GPU")));
    EXPECT_EQ(captureView(workspace).value().request.backend, std::nullopt);
}

} // namespace
} // namespace blockscope::test
