#pragma once

#include <QWidget>

class QLabel;
class QPlainTextEdit;

namespace blockscope {

class LessonMenu;
class Workspace;

/// A window for the lecturer's own screen: the step's notes, its answer before the class sees it, what comes
/// next, and the time. The keys of the presentation work in it. It deletes itself when it is closed.
class SpeakerNotes : public QWidget {
    Q_OBJECT

public:
    SpeakerNotes(Workspace* workspace, const LessonMenu& menu, QWidget* window);

signals:
    /// The notes and the slides are to change screens.
    void wantsSwap();

private:
    void refresh();
    void showTime();

    Workspace* m_workspace;
    QLabel* m_title = nullptr;
    QLabel* m_time = nullptr;
    QLabel* m_answer = nullptr;
    QPlainTextEdit* m_notes = nullptr;
    QLabel* m_next = nullptr;
};

} // namespace blockscope
