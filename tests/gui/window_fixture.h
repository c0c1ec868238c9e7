#pragma once

#include "app/gui/main_window.h"
#include "app/gui/workspace.h"
#include "tests/widgets/user_actions.h"
#include "widgets/heatmap_plot.h"

#include <QLabel>
#include <QSpinBox>

namespace blockscope::test {

inline RunRequest simulated(const std::string& target, const std::string& model = "classroom") {
    return {.target = target, .deviceModel = model};
}

/// The real window on a real server.
class WindowFixture : public testing::Test {
protected:
    explicit WindowFixture(const ServerCommand& server = ServerCommand::besideThisProgram())
        : workspace(server) {
        window.resize(1280, 720);
        window.show();
    }

    void open(const RunRequest& request) {
        workspace.start(request);
        awaitPicture();
    }

    void awaitPicture() {
        QSignalSpy busy(workspace.queue(), &RunQueue::busyChanged);
        while (workspace.queue()->isBusy())
            ASSERT_TRUE(busy.wait(kPatienceMs));
        settle(window);
    }

    void type(const QString& parameter, const QString& text) {
        auto* box = child<QSpinBox>(*child<QWidget>(window, parameter));
        QTest::keyClick(box, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(box, text);
        QTest::keyClick(box, Qt::Key_Return);
    }

    [[nodiscard]] QString textOf(const QString& label) const { return child<QLabel>(window, label)->text(); }
    [[nodiscard]] QStringList verdicts() const { return child<ChipFlow>(window, "verdicts")->texts(); }
    [[nodiscard]] const HeatmapPicture& heatmap() const { return child<HeatmapPlot>(window)->picture(); }
    [[nodiscard]] bool showsProblem() const { return child<QWidget>(window, "problem")->isVisible(); }

    [[nodiscard]] QString numbersInHeatmap(std::size_t panel = 0) const {
        QStringList numbers;
        for (const HeatmapLabel& label : heatmap().panels.at(panel).labels)
            numbers << label.text;
        return numbers.join(' ');
    }

    Workspace workspace;
    MainWindow window{&workspace};
};

} // namespace blockscope::test
