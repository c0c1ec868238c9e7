#pragma once

#include "app/session/lesson/lesson.h"

#include <QDialog>

class QCheckBox;
class QFormLayout;
class QLineEdit;
class QListWidget;
class QPlainTextEdit;
class QSpinBox;

namespace blockscope {

class Workspace;

/// The open lesson's steps, to order and to caption. Changes go straight into the lesson. It leaves the
/// window usable, and deletes itself when it is closed.
class LessonDialog : public QDialog {
    Q_OBJECT

public:
    LessonDialog(Workspace* workspace, QWidget* parent);

    /// At the end, ready for its caption to be typed.
    void addStep(const LessonStep& step);

signals:
    void wantsSave();

private:
    [[nodiscard]] QLayout* stepButtons();
    [[nodiscard]] QWidget* stepFields();
    void listSteps();
    void showFields();
    void takeFields();
    void moveStep(int by);
    /// Does nothing unless a step is current.
    void editSteps(const std::function<void(std::vector<LessonStep>&, std::size_t current)>& change);

    Workspace* m_workspace;
    QLineEdit* m_lessonTitle;
    QListWidget* m_steps;
    QLineEdit* m_title;
    QLineEdit* m_question;
    QPlainTextEdit* m_caption;
    QPlainTextEdit* m_points;
    QPlainTextEdit* m_notes;
    QSpinBox* m_minutes;
    QFormLayout* m_fields = nullptr;
    QCheckBox* m_hidden;
    QCheckBox* m_controls;
    bool m_isFilling = false;
};

} // namespace blockscope
