#pragma once

#include "app/gui/window/main_window.h"
#include "app/session/compare/comparison.h"
#include "app/session/workspace/workspace.h"
#include "tests/widgets/user_actions.h"
#include "widgets/heatmap/heatmap_plot.h"

#include <QApplication>
#include <QLabel>
#include <QMenu>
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

    ~WindowFixture() override {
        if (themeSettings() != ThemeSettings())
            setTheme({});
    }

    void open(const RunRequest& request) {
        const QSignalSpy asksForGpu(workspace.form(), &RunForm::needsGpuStatus);
        const QSignalSpy failures(&workspace, &Workspace::failed);
        workspace.start(request);
        ASSERT_TRUE(QTest::qWaitFor(
            [&] { return asksForGpu.empty() || workspace.form()->gpu() || !failures.empty(); }, kPatienceMs));
        awaitPicture();
    }

    void awaitPicture() {
        do {
            QSignalSpy busy(workspace.queue(), &RunQueue::busyChanged);
            while (workspace.queue()->isBusy())
                ASSERT_TRUE(busy.wait(kPatienceMs));
            QSignalSpy otherSide(workspace.comparison(), &Comparison::busyChanged);
            while (workspace.comparison()->isBusy())
                ASSERT_TRUE(otherSide.wait(kPatienceMs));
            settle(workspace);
            settle(window);
        } while (workspace.isBusy());
    }

    /// As on a keyboard: the keys go to whichever widget has the focus, unless they are a shortcut.
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        window.activateWindow();
        // A list that has closed would pass for its window in qWaitForWindowActive.
        ASSERT_TRUE(QTest::qWaitFor([this] { return QApplication::focusWindow() == window.windowHandle(); },
                                    kPatienceMs));
        QTest::keyClick(window.windowHandle(), key, modifiers);
        settle(window);
    }

    /// Opens the menu of a button, and clicks the first entry that starts with `entry`.
    void clickInMenu(const QString& button, const QString& entry) {
        whenShown<QMenu>([entry](QMenu* menu) {
            for (QAction* action : menu->actions())
                if (action->text().startsWith(entry))
                    return QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
            ADD_FAILURE() << "no entry says " << entry.toStdString();
            menu->close();
        });
        clickButton(window, button);
        settle(window);
    }

    /// Calls `act` with the next menu or dialog of that type that opens, even one that blocks its caller.
    template <typename Popup>
    void whenShown(const std::function<void(Popup*)>& act) {
        auto* watch = new QTimer(&window);
        watch->callOnTimeout(watch, [watch, act] {
            for (QWidget* top : QApplication::topLevelWidgets()) {
                if (auto* popup = qobject_cast<Popup*>(top); popup && popup->isVisible()) {
                    watch->stop();
                    return act(popup);
                }
            }
        });
        watch->start(0);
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
        for (const HeatmapLabel& label : heatmap().panes.at(panel).labels)
            numbers << label.text;
        return numbers.join(' ');
    }

    Workspace workspace;
    MainWindow window{&workspace};
};

} // namespace blockscope::test
