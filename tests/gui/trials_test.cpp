#include "app/session/trials/trials.h"
#include "gpu/device/device_model.h"
#include "gpu/run/trial_run.h"
#include "gpu/trace/trace_file.h"
#include "tests/gui/window_fixture.h"
#include "widgets/base/chip_flow.h"
#include "widgets/outcomes/outcome_plot.h"
#include "widgets/outcomes/outcomes_panel.h"
#include "widgets/outcomes/sweep_plot.h"

#include <QProgressBar>
#include <QTemporaryDir>

namespace blockscope::test {
namespace {

using namespace testing;

/// The panel on its own, beside a workspace whose run stands for the main views.
class TrialsFixture : public Test {
protected:
    explicit TrialsFixture(const ServerCommand& server = ServerCommand::besideThisProgram())
        : workspace(server) {
        remakePanel();
    }

    void remakePanel() {
        panel = std::make_unique<OutcomesPanel>(workspace.trials());
        panel->resize(580, 240);
        panel->show();
    }

    void open(const RunRequest& request) {
        workspace.start(request);
        awaitRun();
    }

    void awaitRun() {
        QSignalSpy busy(workspace.queue(), &RunQueue::busyChanged);
        while (workspace.queue()->isBusy())
            ASSERT_TRUE(busy.wait(kPatienceMs));
    }

    void startAndWait() {
        QSignalSpy busy(workspace.trials(), &Trials::busyChanged);
        clickButton(*panel, "Start");
        while (workspace.trials()->isBusy())
            ASSERT_TRUE(busy.wait(kPatienceMs));
        settle(*panel);
    }

    void clickItem(TrialPlot* plot, const QString& start) {
        for (std::size_t item = 0; item < plot->itemCount(); ++item) {
            if (!plot->itemText(item).startsWith(start))
                continue;
            QTest::mouseClick(plot, Qt::LeftButton, {}, plot->itemArea(item).center().toPoint());
            return awaitRun();
        }
        FAIL() << "no item starts with " << start.toStdString();
    }

    [[nodiscard]] OutcomePlot* bars() const { return child<OutcomePlot>(*panel); }
    [[nodiscard]] SweepPlot* curve() const { return child<SweepPlot>(*panel); }
    [[nodiscard]] QStringList verdicts() const { return child<ChipFlow>(*panel, "trialVerdicts")->texts(); }
    [[nodiscard]] QString label() const { return child<QLabel>(*panel, "trialLabel")->text(); }
    [[nodiscard]] const Trace& shownTrace() const { return workspace.selection()->run()->trace; }
    [[nodiscard]] std::string shownSum() const {
        const Buffer& sum = shownTrace().buffer(shownTrace().findBuffer("sum").value());
        return cellText(sum.type, sum.after, 0);
    }

    Workspace workspace;
    std::unique_ptr<OutcomesPanel> panel;
};

const RunRequest kTwoAddingBlocks{
    .target = "lost-update", .parameters = {{"blocks", 2}, {"threads", 1}}, .deviceModel = "classroom"};

using OutcomesPanel = TrialsFixture;

TEST_F(OutcomesPanel, AHundredRunsFillAHistogramWhoseBarsOpenTheirRuns) {
    open(kTwoAddingBlocks);
    EXPECT_TRUE(child<QLabel>(*panel, "trialInvitation")->isVisible());
    startAndWait();
    EXPECT_EQ(workspace.trials()->serverProcessId(), 0);
    EXPECT_THAT(verdicts(), ElementsAre(Says("Wrong in"), "Race in 100 of 100"));
    EXPECT_THAT(label(), AllOf(Says("Lost update"), Says("Plain +="), Says("blocks=2"), Says("Simulator"),
                               Says("seeds 1 to 100")));
    const QString histogram = bars()->accessibleDescription();
    EXPECT_THAT(histogram.split('\n'),
                ElementsAre(Says("sum = 6:"), Says("sum = 22:"), Says("sum = 28 (right):")));

    clickItem(bars(), "sum = 22");
    EXPECT_EQ(shownSum(), "22");
    for (const auto& [key, sum] : {std::pair{Qt::Key_Right, "28"}, {Qt::Key_Home, "6"}}) {
        QTest::keyClick(bars(), key);
        QTest::keyClick(bars(), Qt::Key_Return);
        awaitRun();
        EXPECT_EQ(shownSum(), sum);
    }
    remakePanel();
    EXPECT_EQ(bars()->accessibleDescription(), histogram);
    EXPECT_EQ(workspace.trials()->shownBar(), 0);
    EXPECT_THAT(verdicts(), Not(Contains("Out of date")));
}

TEST_F(OutcomesPanel, TheRightValueIsMarkedThoughNoRunGaveItAndLockstepSaysWhy) {
    open(simulated("lost-update", "geforce-8500gt"));
    enter(child<QSpinBox>(*panel, "trialRuns"), "7");
    startAndWait();
    EXPECT_THAT(label(), Says("lockstep ignores seeds"));
    clickItem(bars(), "sum = 28 (right): 0 of 7");
    EXPECT_THAT(label(), Says("No run gave sum = 28"));
}

TEST_F(OutcomesPanel, FindingsAreRedOnlyIfSomeAreErrors) {
    for (const auto& [variant, isRed] : {std::pair{"volatile-tail", false}, {"no-barrier", true}}) {
        RunRequest request = simulated("reduction");
        request.variant = variant;
        open(request);
        enter(child<QSpinBox>(*panel, "trialRuns"), "2");
        startAndWait();
        EXPECT_THAT(verdicts(), Contains("Race in 2 of 2"));
        const QImage pills = child<ChipFlow>(*panel, "trialVerdicts")->grab().toImage();
        EXPECT_EQ(countPixels(pills, theme().wash(Tone::Bad)) > 100, isRed) << variant;
        EXPECT_EQ(countPixels(pills, theme().wash(Tone::Warning)) > 100, !isRed) << variant;
    }
}

TEST_F(OutcomesPanel, OtherSettingsOutdateItAndABarBringsItsOwnBack) {
    open(kTwoAddingBlocks);
    startAndWait();
    workspace.form()->runAgain();
    EXPECT_THAT(verdicts(), Not(Contains("Out of date")));
    workspace.form()->setParameter("threads", 3, Pace::AtOnce);
    EXPECT_THAT(verdicts(), Contains("Out of date"));
    workspace.form()->pickTarget("vector-add");
    clickItem(bars(), "sum = 22");
    EXPECT_EQ(shownSum(), "22");
    EXPECT_THAT(verdicts(), Not(Contains("Out of date")));
}

TEST_F(OutcomesPanel, SlidersStayLiveAndCancelKeepsWhatHasComeIn) {
    open(simulated("neighbor-read"));
    enter(child<QSpinBox>(*panel, "trialRuns"), "10000");
    QSignalSpy changes(workspace.trials(), &Trials::changed);
    clickButton(*panel, "Start");
    while (bars()->itemCount() == 0)
        ASSERT_TRUE(changes.wait(kPatienceMs));
    EXPECT_TRUE(child<QProgressBar>(*panel)->isVisible());
    EXPECT_NE(workspace.trials()->serverProcessId(), workspace.queue()->serverProcessId());
    workspace.form()->runAgain();
    awaitRun();
    EXPECT_EQ(shownTrace().run.seed, 2);
    clickButton(*panel, "Cancel");
    EXPECT_FALSE(workspace.trials()->isBusy());
    EXPECT_TRUE(bars()->isVisible());
    EXPECT_THAT(verdicts(), Contains("Partial"));
    EXPECT_THAT(label(), AllOf(Says("Stopped after"), Says("of 10,000 runs")));

    enter(child<QSpinBox>(*panel, "trialRuns"), "2");
    startAndWait();
    EXPECT_THAT(verdicts(), ElementsAre(Says("of 2"), "Race in 2 of 2"));
}

TEST_F(OutcomesPanel, ASweepFindsTheCliffAndAPointOpensItsSetting) {
    open(simulated("neighbor-read"));
    choose(child<QComboBox>(*panel, "trialSubject"), "Sweep threads");
    enter(child<QSpinBox>(*panel, "sweepFrom"), "8");
    enter(child<QSpinBox>(*panel, "sweepTo"), "100");
    enter(child<QSpinBox>(*panel, "trialRuns"), "5");
    startAndWait();
    ASSERT_TRUE(curve()->isVisible());
    EXPECT_THAT(verdicts(), ElementsAre(Says("Wrong in 0% at threads = 32")));
    EXPECT_EQ(curve()->itemText(0).section('\n', 0, 0), "threads = 8: right in 5 of 5; race in 5 of 5");
    clickItem(curve(), "threads = 33");
    EXPECT_THAT(shownTrace().subject.parameters, Contains(ParameterValue{"threads", 33}));
    EXPECT_EQ(workspace.selection()->run()->analysis.result, Result::Wrong);
    EXPECT_THAT(verdicts(), Not(Contains("Out of date")));
}

using OutcomesInTheWindow = WindowFixture;

TEST_F(OutcomesInTheWindow, RunAHundredTimesBringsUpThePanelAndKeepsTheVerdictsApart) {
    open({.target = "scratch-reuse", .variant = "one-loop", .deviceModel = "classroom"});
    QSignalSpy busy(workspace.trials(), &Trials::busyChanged);
    clickInMenu("Run", "Run x 100");
    while (workspace.trials()->isBusy())
        ASSERT_TRUE(busy.wait(kPatienceMs));
    settle(window);
    EXPECT_TRUE(child<OutcomePlot>(window)->isVisible());
    EXPECT_THAT(child<ChipFlow>(window, "trialVerdicts")->texts(),
                ElementsAre("Right in 100 of 100", "Race in 100 of 100"));
}

/// A server that claims a GPU, gives these simulated runs in turn, and leaves after each as a hang would.
class StagedGpu {
public:
    StagedGpu() {
        DeviceInfo device = loadDeviceModel("h100");
        device.backend = Backend::Gpu;
        save("hello", protocol::encode(protocol::Hello{.gpu = {.device = device}}));
        Runner runner;
        std::map<std::string, TrialRun> bySum;
        for (RunRequest request = kTwoAddingBlocks; bySum.size() < 3;
             request.seed = request.seed.value_or(1) + 1) {
            TrialRun run = runTrial(runner, request);
            bySum.try_emplace(run.trial.logged.text, run);
        }
        int number = 0;
        for (const char* sum : {"6", "", "22", ""}) {
            Trial trial = bySum[sum].trial;
            trial.plain = {bySum["6"].trial.logged};
            save(QString::number(number++),
                 protocol::encode(
                     protocol::Finished{.trace = traceToBytes(bySum[sum].trace), .trial = trial}) +
                     protocol::encode(protocol::Leaving{"The GPU needs a new process."}));
        }
    }

    [[nodiscard]] ServerCommand command() const {
        return {"/bin/sh",
                {"-c",
                 R"(cd "$1"; cat hello; read -r run; for n in 0 1 2 3; do if mkdir "sent$n" 2>/dev/null; then
                          echo "$run" >> requests; cat "$n"; break; fi; done; read -r run)",
                 "sh", m_folder.path()}};
    }

    [[nodiscard]] QStringList requests() const {
        QFile file(m_folder.filePath("requests"));
        return file.open(QFile::ReadOnly) ? QString(file.readAll()).split('\n', Qt::SkipEmptyParts)
                                          : QStringList();
    }

private:
    void save(const QString& name, const std::string& bytes) const {
        QFile file(m_folder.filePath(name));
        ASSERT_TRUE(file.open(QFile::WriteOnly));
        file.write(QByteArray::fromStdString(bytes));
    }

    QTemporaryDir m_folder;
};

class OutcomesOnAStagedGpu : protected StagedGpu, public TrialsFixture {
protected:
    OutcomesOnAStagedGpu() : TrialsFixture(command()) {}
};

TEST_F(OutcomesOnAStagedGpu, PlainRunsStandBesideLoggedOnesAndABarOpensAKeptTrace) {
    QSignalSpy planned(workspace.form(), &RunForm::wantsRun);
    workspace.start({.target = "lost-update", .parameters = kTwoAddingBlocks.parameters});
    ASSERT_TRUE(planned.wait(kPatienceMs));
    awaitRun();
    enter(child<QSpinBox>(*panel, "trialRuns"), "3");
    startAndWait();
    EXPECT_THAT(verdicts(), ElementsAre("Wrong in 3 of 3 plain, 1 of 3 logged", "Race in 3 of 3"));
    EXPECT_THAT(label(), Says("Live GPU"));
    EXPECT_THAT(requests().back(), AllOf(Says(R"("known":[{"kind":"right")"), Says(R"("repeat":1,)")));

    clickItem(bars(), "sum = 6: 0 of 3 logged runs, 3 of 3 plain runs");
    EXPECT_THAT(label(), Says("Only plain runs gave sum = 6"));
    clickItem(bars(), "sum = 22: 1 of 3 logged runs");
    EXPECT_EQ(shownSum(), "22");
    clickItem(bars(), "sum = 28");
    EXPECT_EQ(shownSum(), "28");
    EXPECT_EQ(workspace.trials()->shownBar(), 2);
    EXPECT_EQ(requests().size(), 4);
}

} // namespace
} // namespace blockscope::test
