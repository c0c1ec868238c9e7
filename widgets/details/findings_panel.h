#pragma once

#include <QScrollArea>

class QLabel;
class QPushButton;

namespace blockscope {

struct AnalyzedRun;
class FindingNote;
class FindingsList;
class Selection;

/// The list of findings, and what the selected one means and what would fix it.
class FindingsPanel : public QScrollArea {
    Q_OBJECT

public:
    /// Each gets a button.
    struct Actions {
        QAction* previous = nullptr;
        QAction* next = nullptr;
        QAction* wrongCell = nullptr;
        /// Its button is there while it is visible and the finding proposes an edit.
        QAction* fix = nullptr;
    };

    FindingsPanel(Selection* selection, const Actions& actions, QWidget* parent = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void showWords(const AnalyzedRun& run);
    /// With as much about the finding as a bar of that width has room for.
    void showPosition(int width);
    void arrange();

    Selection* m_selection;
    QWidget* m_bar;
    QLabel* m_position;
    QPushButton* m_previous;
    QPushButton* m_next;
    QPushButton* m_wrongCell;
    QAction* m_fixAction;
    QPushButton* m_fix;
    FindingsList* m_list;
    FindingNote* m_note;
};

} // namespace blockscope
