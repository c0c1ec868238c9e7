#pragma once

#include <QWidget>

#include <functional>
#include <vector>

class QMenu;
class QPushButton;

namespace blockscope {

class SchedulerSource;

/// Undo, redo, restart, finish and leave, with their keys. What finds no room is in a menu.
class SchedulerButtons : public QWidget {
    Q_OBJECT

public:
    explicit SchedulerButtons(SchedulerSource* schedule, QWidget* parent = nullptr);

    /// Shows as many buttons as fit in `width`, the most needed first, and Undo in any case.
    void fitInto(int width);

private:
    struct Command {
        QAction* action = nullptr;
        /// Null for one that is only in the menu.
        QPushButton* button = nullptr;
        std::function<bool()> isPossible;
    };

    Command add(const QString& text, const QString& brief, const QList<QKeySequence>& keys,
                const std::function<void()>& deed, std::function<bool()> isPossible);
    void refresh();

    SchedulerSource* m_schedule;
    QMenu* m_menu;
    QPushButton* m_more;
    /// The most needed first.
    std::vector<Command> m_commands;
};

} // namespace blockscope
