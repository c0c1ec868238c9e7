#include "widgets/scheduler/scheduler_buttons.h"

#include "gpu/trace/move_text.h"
#include "widgets/base/theme.h"
#include "widgets/model/selection.h"
#include "widgets/scheduler/scheduler_source.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHBoxLayout>
#include <QMenu>
#include <QPushButton>

namespace blockscope {

SchedulerButtons::SchedulerButtons(SchedulerSource* schedule, QWidget* parent)
    : QWidget(parent), m_schedule(schedule), m_menu(new QMenu(this)), m_more(new QPushButton(tr("More"))) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(scaled(4));

    const auto hasMoves = [schedule] { return !schedule->moves().empty(); };
    const auto mayGoOn = [schedule] {
        return !schedule->isUpToDate() || schedule->selection()->run()->trace.isPaused();
    };
    const auto finisher = [schedule](Reach reach) {
        return [schedule, reach] { schedule->make({.reach = reach}); };
    };
    const Command undo = add(
        tr("Undo the last move"), tr("Undo"), {QKeySequence("Ctrl+Z")}, [schedule] { schedule->undo(); },
        hasMoves);
    const Command redo = add(
        tr("Redo a move"), tr("Redo"), {QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")},
        [schedule] { schedule->redo(); }, [schedule] { return schedule->canRedo(); });
    const Command restart = add(
        tr("Undo all moves"), tr("Restart"), {QKeySequence("Alt+Home")}, [schedule] { schedule->restart(); },
        hasMoves);
    const Command finish = add(tr("Let the schedule finish the run"), tr("Finish"), {QKeySequence("Alt+End")},
                               finisher(Reach::EndOfRun), mayGoOn);
    const Command launch = add(tr("Let the schedule finish this launch"), {}, {QKeySequence("Alt+Shift+End")},
                               finisher(Reach::EndOfLaunch), mayGoOn);
    const Command copy = add(
        tr("Copy the moves as text"), {}, {},
        [schedule] {
            QGuiApplication::clipboard()->setText(QString::fromStdString(movesToText(schedule->moves())));
        },
        hasMoves);
    const Command leave = add(
        tr("Stop scheduling by hand"), tr("Leave"), {}, [schedule] { schedule->stop(); },
        [] { return true; });
    m_commands = {undo, finish, redo, restart, leave, launch, copy};

    m_more->setAccessibleName(tr("More commands of the scheduler"));
    m_more->setMenu(m_menu);
    row->addWidget(m_more);
    connect(schedule, &SchedulerSource::changed, this, &SchedulerButtons::refresh);
    refresh();
}

SchedulerButtons::Command SchedulerButtons::add(const QString& text, const QString& brief,
                                                const QList<QKeySequence>& keys,
                                                const std::function<void()>& deed,
                                                std::function<bool()> isPossible) {
    Command command{m_menu->addAction(text), nullptr, std::move(isPossible)};
    command.action->setShortcuts(keys);
    addAction(command.action);
    connect(command.action, &QAction::triggered, this, deed);
    if (brief.isEmpty())
        return command;
    command.button = new QPushButton(brief);
    command.button->setToolTip(keys.isEmpty() ? text : text + " (" + keys.front().toString() + ")");
    // A click leaves the keyboard in the list.
    command.button->setFocusPolicy(Qt::TabFocus);
    connect(command.button, &QPushButton::clicked, command.action, &QAction::trigger);
    layout()->addWidget(command.button);
    return command;
}

void SchedulerButtons::fitInto(int width) {
    width -= m_more->sizeHint().width();
    for (const Command& command : m_commands) {
        if (command.button == nullptr)
            continue;
        width -= command.button->sizeHint().width() + layout()->spacing();
        command.button->setVisible(width >= 0 || &command == &m_commands.front());
    }
}

void SchedulerButtons::refresh() {
    for (const Command& command : m_commands) {
        command.action->setEnabled(m_schedule->isActive() && command.isPossible());
        if (command.button != nullptr)
            command.button->setEnabled(command.action->isEnabled());
    }
}

} // namespace blockscope
