#include "app/session/workspace/view_restorer.h"
#include "gpu/compile/compiler.h"
#include "gpu/run/recordings.h"
#include "tests/gui/source_window.h"

#include <QPushButton>
#include <QSlider>

namespace blockscope::test {
namespace {

using namespace testing;

class RecordingInWindow : public SourceWindow {
protected:
    void openRecording(const std::string& scenario) {
        open(simulated(scenario));
        choose(devices(), "Recording");
        awaitPicture();
    }

    void clickVariant(int row) {
        clickRow(child<QListWidget>(window, "variants"), row);
        awaitPicture();
    }

    [[nodiscard]] QComboBox* devices() const { return child<QComboBox>(window, "device"); }
    [[nodiscard]] const Trace& shownTrace() { return workspace.selection()->run()->trace; }
};

TEST_F(RecordingInWindow, IsOfferedAndLabelledWithItsPanelAndDate) {
    openRecording("scratch-reuse");
    const Recording& recording = requireRecording({.target = "scratch-reuse"});
    const std::string date = recording.run.date.substr(0, 10);
    EXPECT_EQ(devices()->currentText().toStdString(),
              "Recording: " + recording.run.deviceTitle + ", " + date);
    EXPECT_THAT(verdicts(), AllOf(Contains(AllOf(Says("Recording"), Says(date.c_str()))),
                                  Contains(Says("of 100 plain runs")), Not(Contains(Says("Live")))));
    auto* threads = child<QSpinBox>(*child<QWidget>(window, "threads"));
    EXPECT_EQ(threads->value(), recording.parameters().at("threads"));
    EXPECT_FALSE(threads->isEnabled());
    EXPECT_FALSE(child<QPushButton>(*child<QWidget>(window, "contents"), "primary")->isEnabled());
    EXPECT_TRUE(captureView(workspace).value().request.recording);

    choose(devices(), "Simulator");
    awaitPicture();
    EXPECT_THAT(verdicts(), Contains(Says("Simulator")));
    EXPECT_TRUE(threads->isEnabled());
    EXPECT_EQ(shownTrace().subject.parameters.at(0).value, 10);
}

TEST_F(RecordingInWindow, FollowsTheVariantAndGivesWayWhereThereIsNone) {
    openRecording("lost-update");
    clickVariant(2);
    EXPECT_EQ(shownTrace().subject.variant, "sleep");
    EXPECT_THAT(verdicts(), Contains(Says("Recording")));

    pickScenario("Histogram");
    clickVariant(1);
    EXPECT_THAT(verdicts(), Not(Contains(Says("Recording"))));
    EXPECT_EQ(devices()->findText("Recording", Qt::MatchStartsWith), -1);
    EXPECT_FALSE(showsProblem());
    clickVariant(0);
    EXPECT_THAT(verdicts(), Contains(Says("Recording")));
}

TEST_F(RecordingInWindow, IsComparedWithItsFixOrWithTheSimulator) {
    openRecording("block-swap");
    clickButton(window, "Compare");
    awaitPicture();
    const auto other = [this] { return workspace.comparison()->other()->run(); };
    EXPECT_EQ(other()->origin, Origin::Shipped);
    EXPECT_EQ(other()->trace.subject.variant, "two-kernels");

    choose(child<QComboBox>(window, "counterpart"), "Simulator: Classroom");
    awaitPicture();
    EXPECT_EQ(other()->trace.run.backend, Backend::Simulator);
    EXPECT_EQ(other()->trace.subject.parameters, shownTrace().subject.parameters);
}

TEST_F(RecordingInWindow, ALiveRunNeverPassesForOneInAComparison) {
    open(simulated("histogram"));
    clickButton(window, "Compare");
    awaitPicture();
    choose(child<QComboBox>(window, "counterpart"), "Recording");
    awaitPicture();
    EXPECT_EQ(workspace.comparison()->other()->run()->origin, Origin::Shipped);
    clickVariant(1);
    EXPECT_EQ(workspace.comparison()->other(), nullptr);
}

TEST_F(RecordingInWindow, AnEditedKernelReallyRuns) {
    if (!compilerStatus().available)
        GTEST_SKIP() << "NVRTC was not found";
    openRecording("lost-update");
    retypeLine(lineWith(source(), "*sum += part;"), "    atomicAdd(sum, part);");
    runEdits();
    EXPECT_THAT(verdicts(), AllOf(Contains(Says("Result: right")), Not(Contains(Says("Recording")))));
}

} // namespace
} // namespace blockscope::test
