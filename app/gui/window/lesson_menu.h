#pragma once

#include "app/session/lesson/lesson.h"

#include <QMenu>
#include <QPointer>

namespace blockscope {

class LessonDialog;
class Workspace;

/// Opens, makes and saves lessons, and has the keys of a presentation. No change is lost without a question.
class LessonMenu : public QMenu {
    Q_OBJECT

public:
    LessonMenu(Workspace* workspace, QWidget* window);

    [[nodiscard]] QAction* present() const { return m_present; }
    [[nodiscard]] QAction* next() const { return m_next; }
    [[nodiscard]] QAction* previous() const { return m_previous; }
    [[nodiscard]] QAction* reveal() const { return m_reveal; }
    [[nodiscard]] QAction* notes() const { return m_notes; }

    /// `name` is a built-in lesson's id, or a file. Goes to its first step. False if it was not opened.
    bool openLesson(const QString& name);
    /// True if the open lesson is saved, or the user has said what to do with it.
    [[nodiscard]] bool mayReplace();

private:
    void addPresentationKeys();
    void addFileEntries();
    void refresh();
    void addView();
    void showDialog();
    void askForLesson();
    [[nodiscard]] bool mayRunProgramsOf(const Lesson& lesson);
    /// False if the user gave up, or it failed.
    bool save(bool asksForName);

    Workspace* m_workspace;
    QAction* m_present;
    QAction* m_next;
    QAction* m_previous;
    QAction* m_reveal;
    QAction* m_notes;
    QList<QAction*> m_needingSteps;
    QPointer<LessonDialog> m_dialog;
};

} // namespace blockscope
