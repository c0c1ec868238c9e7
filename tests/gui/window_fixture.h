#pragma once

#include "app/gui/window/main_window.h"
#include "app/session/compare/comparison.h"
#include "app/session/workspace/workspace.h"
#include "tests/widgets/user_actions.h"
#include "widgets/heatmap/heatmap_plot.h"
#include "widgets/model/arrangement.h"

#include <QApplication>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QSpinBox>

namespace blockscope::test {

inline RunRequest simulated(const std::string& target, const std::string& model = "classroom") {
    return {.target = target, .deviceModel = model};
}

inline void pickScenarioIn(QWidget& window, const QString& name) {
    QTest::mouseClick(child<QComboBox>(window, "scenario"), Qt::LeftButton);
    clickRow(child<QListWidget>(window, "scenarios"), name);
}

/// The real window on a real server, with four panels and the run options in view.
class WindowFixture : public testing::Test {
protected:
    explicit WindowFixture(const ServerCommand& server = ServerCommand::besideThisProgram())
        : workspace(server) {
        workspace.arrangement()->setPanels(Arrangement::fourPanels());
        workspace.arrangement()->setShows(Extra::RunOptions, true);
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

    /// As a window manager would, once a menu has closed.
    void activate() {
        window.activateWindow();
        // A list that has closed would pass for its window in qWaitForWindowActive.
        ASSERT_TRUE(QTest::qWaitFor([this] { return QApplication::focusWindow() == window.windowHandle(); },
                                    kPatienceMs));
    }

    /// As on a keyboard: the keys go to whichever widget has the focus, unless they are a shortcut.
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        activate();
        QTest::keyClick(window.windowHandle(), key, modifiers);
        settle(window);
    }

    /// Opens a menu of the bar, and clicks the first entry that starts with `entry`.
    void clickInMenu(const QString& title, const QString& entry, const QString& inSubmenu = {}) {
        auto* bar = child<QMenuBar>(window);
        for (QAction* action : bar->actions()) {
            if (action->text() != title)
                continue;
            QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(action).center());
            ASSERT_TRUE(action->menu()->isVisible());
            if (const QAction* clicked = clickEntry(action->menu(), entry); !inSubmenu.isEmpty()) {
                ASSERT_TRUE(clicked &&
                            QTest::qWaitFor([clicked] { return clicked->menu()->isVisible(); }, kPatienceMs));
                clickEntry(clicked->menu(), inSubmenu);
            }
            return settle(window);
        }
        FAIL() << "no menu is called " << title.toStdString();
    }

    void pickScenario(const QString& name) { pickScenarioIn(window, name); }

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
