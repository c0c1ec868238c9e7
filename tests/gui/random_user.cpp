#include "tests/gui/random_user.h"

#include "app/gui/remote/server_dialog.h"
#include "app/session/workspace/workspace.h"

#include <QTest>
#include <QtWidgets>

#include <iostream>

namespace blockscope::test {
namespace {

QString targetName(const QWidget& widget) {
    const QWidget& named = widget.objectName() == "qt_scrollarea_viewport" ? *widget.parentWidget() : widget;
    return QString("%1 %2 %3")
        .arg(named.metaObject()->className(), named.objectName(), named.property("text").toString().left(30));
}

/// How often it is aimed at, beside others.
int appealOf(const QWidget& widget) {
    if (widget.objectName() == "qt_scrollarea_viewport")
        return qobject_cast<const QAbstractItemView*>(widget.parentWidget()) ? 24 : 8;
    if (QString(widget.metaObject()->className()).endsWith("Plot"))
        return 32;
    if (qobject_cast<const QAbstractSlider*>(&widget))
        return 12;
    if (qobject_cast<const QAbstractButton*>(&widget) || widget.focusPolicy() != Qt::NoFocus)
        return 4;
    return widget.findChild<QWidget*>() ? 0 : 1;
}

QWidget* blockingWidget() {
    return QApplication::activePopupWidget() ? QApplication::activePopupWidget()
                                             : QApplication::activeModalWidget();
}

} // namespace

RandomUser::RandomUser(QWidget* window, Workspace* workspace, std::filesystem::path folder,
                       std::uint32_t seed)
    : m_window(window), m_workspace(workspace), m_folder(std::move(folder)), m_random(seed) {}

void RandomUser::act(int count) {
    m_wanted += count;
    QEventLoop loop;
    m_finish = [&loop] { loop.quit(); };
    QTimer::singleShot(0, this, &RandomUser::tick);
    loop.exec();
}

// A menu or a question keeps the input that opened it from returning, so inputs must come from inside it too.
void RandomUser::tick() {
    if (m_made == m_wanted && m_inputs.empty() && m_inputLevel == 0 && !blockingWidget())
        return m_finish();
    QTimer::singleShot(1, this, &RandomUser::tick);
    const int level = QThread::currentThread()->loopLevel();
    if (level <= m_inputLevel)
        return;
    const int outer = std::exchange(m_inputLevel, level);
    // Not even a key that was meant for another window may reach these.
    if (auto* server = m_window->findChild<ServerDialog*>(); server && server->isVisible()) {
        server->reject();
    } else if (auto* files = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
        answer(files);
    } else if (!m_inputs.empty()) {
        const Input input = std::move(m_inputs.front());
        m_inputs.pop_front();
        input();
    } else if (m_made < m_wanted) {
        ++m_made;
        plan();
    } else if (QWidget* open = blockingWidget()) {
        open->close();
    }
    m_inputLevel = outer;
}

void RandomUser::plan() {
    QWidget* front = pickFront();
    const int choice = below(100);
    if (choice < 62 || (choice >= 78 && front != m_window)) {
        planPointer(front);
    } else if (choice < 78) {
        planKey(front, pickKey());
    } else if (choice < 96) {
        planKey(front, pickShortcut());
    } else if (choice < 98) {
        const QSize size(700 + below(1200), 450 + below(650));
        announce(QString("resize to %1 x %2").arg(size.width()).arg(size.height()));
        m_window->resize(size);
    } else {
        const QString file = pickFile();
        announce("open " + file);
        m_inputs.emplace_back([this, file] { m_workspace->openFiles({file}); });
    }
    if (below(3) == 0)
        planPatience(QDeadlineTimer(std::chrono::seconds(1)));
}

void RandomUser::planPointer(QWidget* front) {
    QWidget* target = pickTarget(front);
    const QPoint where = target->mapTo(front, pickPoint(target->rect()));
    const int choice = below(100);
    const auto at = QString(" %1 at %2, %3").arg(targetName(*target)).arg(where.x()).arg(where.y());
    planMouse(front, QTest::MouseMove, where);
    if (choice < 8) {
        announce("scroll" + at);
        planWheel(front, where);
    } else if (choice < 12) {
        announce("rest on" + at);
        m_inputs.emplace_back([rested = QPointer(target), spot = target->mapFrom(front, where)] {
            if (!rested)
                return;
            QHelpEvent hover(QEvent::ToolTip, spot, rested->mapToGlobal(spot));
            QCoreApplication::sendEvent(rested, &hover);
        });
    } else if (choice < (qobject_cast<QAbstractSlider*>(target) ? 70 : 25)) {
        announce("drag" + at);
        planMouse(front, QTest::MousePress, where);
        QPoint to = where;
        for (int moves = 1 + below(6); moves > 0; --moves)
            planMouse(front, QTest::MouseMove, to += pickPoint({-60, -30, 120, 60}));
        planMouse(front, QTest::MouseRelease, to);
    } else if (choice < 94) {
        announce("click" + at);
        planMouse(front, QTest::MousePress, where);
        planMouse(front, QTest::MouseRelease, where);
    } else if (choice < 97) {
        announce("double-click" + at);
        planMouse(front, QTest::MouseDClick, where);
    } else {
        announce("right-click" + at);
        planMouse(front, QTest::MousePress, where, Qt::RightButton);
        planMouse(front, QTest::MouseRelease, where, Qt::RightButton);
    }
}

// Through the window, so that Qt finds what is under the pointer, and heeds grabs and dialogs.
void RandomUser::planMouse(QWidget* front, QTest::MouseAction action, QPoint where, Qt::MouseButton button) {
    m_inputs.emplace_back([this, aimed = QPointer(front), action, where, button] {
        if (aimed && aimed->isVisible())
            QTest::mouseEvent(action, aimed->windowHandle(),
                              action == QTest::MouseMove ? Qt::NoButton : button, {}, where);
        else if (action == QTest::MouseRelease)
            QTest::mouseRelease(m_window->windowHandle(), button, {}, {1, 1});
    });
}

void RandomUser::planWheel(QWidget* front, QPoint where) {
    constexpr int kNotch = 120;
    const QPoint turn(0, kNotch * (below(9) - 4));
    const Qt::KeyboardModifier held =
        std::array{Qt::NoModifier, Qt::ControlModifier, Qt::ShiftModifier}.at(below(3));
    m_inputs.emplace_back([aimed = QPointer(front), where, turn, held] {
        if (!aimed || !aimed->isVisible())
            return;
        QWheelEvent wheel(where, aimed->mapToGlobal(where), {}, turn, {}, held, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(aimed->windowHandle(), &wheel);
    });
}

void RandomUser::planKey(QWidget* front, QKeyCombination key) {
    announce("press " + QKeySequence(key).toString());
    if (front != QApplication::activePopupWidget())
        front->activateWindow();
    m_inputs.emplace_back([aimed = QPointer(front), key] {
        if (aimed && aimed->isVisible())
            QTest::keyPress(aimed->windowHandle(), key.key(), key.keyboardModifiers());
    });
    m_inputs.emplace_back(
        [this, key] { QTest::keyRelease(m_window->windowHandle(), key.key(), key.keyboardModifiers()); });
}

void RandomUser::planPatience(QDeadlineTimer end) {
    m_inputs.emplace_back([this, end] {
        if (m_workspace->isBusy() && !end.hasExpired())
            planPatience(end);
    });
}

void RandomUser::answer(QFileDialog* dialog) {
    const QString file = dialog->acceptMode() == QFileDialog::AcceptOpen
                             ? pickFile()
                             : QString::fromStdString(m_folder / ("saved-" + std::to_string(m_made)));
    announce("name the file " + file);
    // The name of a folder would only lead into it.
    if (below(5) == 0 || QFileInfo(file).isDir())
        return dialog->reject();
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(file);
    static_cast<QDialog*>(dialog)->accept();
}

QWidget* RandomUser::pickFront() {
    if (QWidget* blocking = blockingWidget())
        return blocking;
    for (QDialog* dialog : m_window->findChildren<QDialog*>())
        if (dialog->isVisible() && below(4) == 0)
            return dialog;
    return m_window;
}

QWidget* RandomUser::pickTarget(QWidget* front) {
    QList<QWidget*> lots{front};
    for (QWidget* widget : front->findChildren<QWidget*>())
        if (widget->window() == front && widget->isVisible() && !widget->visibleRegion().isEmpty())
            lots.insert(lots.size(), appealOf(*widget), widget);
    return lots.at(below(lots.size()));
}

QKeyCombination RandomUser::pickKey() {
    static constexpr std::array kKeys{
        Qt::Key_Left,      Qt::Key_Right,    Qt::Key_Up,   Qt::Key_Down,   Qt::Key_Home,   Qt::Key_End,
        Qt::Key_PageUp,    Qt::Key_PageDown, Qt::Key_Tab,  Qt::Key_Return, Qt::Key_Escape, Qt::Key_Space,
        Qt::Key_Backspace, Qt::Key_Delete,   Qt::Key_Plus, Qt::Key_Minus,  Qt::Key_0,      Qt::Key_1,
        Qt::Key_7,         Qt::Key_A,        Qt::Key_N,    Qt::Key_Z};
    const int held = below(8);
    return QKeyCombination(held == 0   ? Qt::ShiftModifier
                           : held == 1 ? Qt::ControlModifier
                                       : Qt::NoModifier,
                           kKeys.at(below(kKeys.size())));
}

QKeyCombination RandomUser::pickShortcut() {
    QList<QKeySequence> shortcuts;
    for (const QAction* action : m_window->findChildren<QAction*>())
        if (!action->shortcut().isEmpty())
            shortcuts << action->shortcut();
    return shortcuts.at(below(shortcuts.size()))[0];
}

QString RandomUser::pickFile() {
    const QFileInfoList files =
        QDir(m_folder).entryInfoList(QDir::AllEntries | QDir::NoDotAndDotDot, QDir::Name);
    return files.at(below(files.size())).filePath();
}

QPoint RandomUser::pickPoint(const QRect& area) {
    return area.topLeft() + QPoint{below(std::max(1, area.width())), below(std::max(1, area.height()))};
}

int RandomUser::below(qsizetype limit) {
    return static_cast<int>(m_random() % limit);
}

void RandomUser::announce(const QString& action) const {
    std::cout << m_made << ": " << action.simplified().toStdString() << std::endl;
}

} // namespace blockscope::test
