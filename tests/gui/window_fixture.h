#pragma once

#include "app/gui/main_window.h"
#include "app/gui/workspace.h"
#include "tests/widgets/user_actions.h"
#include "widgets/heatmap_plot.h"

#include <QLabel>
#include <QMimeData>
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
        settle(workspace);
        settle(window);
    }

    void type(const QString& parameter, const QString& text) {
        enter(child<QSpinBox>(*child<QWidget>(window, parameter)), text);
    }

    /// Drags files over the window as a file manager does, and lets go.
    void drop(const QStringList& paths) {
        QList<QUrl> urls;
        for (const QString& path : paths)
            urls << QUrl::fromLocalFile(path);
        QMimeData data;
        data.setUrls(urls);
        const QPoint where = window.rect().center();
        const Qt::DropActions actions = Qt::CopyAction | Qt::MoveAction;
        QDragEnterEvent arrival(where, actions, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(window.windowHandle(), &arrival);
        ASSERT_TRUE(arrival.isAccepted());
        EXPECT_TRUE(child<QWidget>(window, "dropHint")->isVisible());
        QDropEvent release(where, actions, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(window.windowHandle(), &release);
        EXPECT_EQ(release.dropAction(), Qt::CopyAction);
        EXPECT_FALSE(child<QWidget>(window, "dropHint")->isVisible());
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
