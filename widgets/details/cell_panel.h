#pragma once

#include "widgets/details/cell_wording.h"

#include <QScrollArea>

class QLabel;
class QPushButton;

namespace blockscope {

class CellHistoryModel;
class FindingNote;
class HistoryTable;

/// The picked cell: its value, the expected one, where the value came from, and the race that explains it.
/// A long history gives way to the words, and all of it scrolls only if that is not enough.
class CellPanel : public QScrollArea {
    Q_OBJECT

public:
    /// `nextWrong` gets a button.
    CellPanel(Selection* selection, QAction* nextWrong, QWidget* parent = nullptr);

    /// For a panel whose heading has no room for the title.
    void setTellsTitle(bool tells);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void showExplanation();
    void showSummary();
    void showCaption();
    /// Shares out the height, and shows as much of the history as that allows.
    void arrange();
    void scrollToPoint();
    [[nodiscard]] const CellHistory* shownHistory() const;

    Selection* m_selection;
    CellHistoryModel* m_history;
    QLabel* m_summary;
    QLabel* m_caption;
    QPushButton* m_nextWrong;
    HistoryTable* m_table;
    FindingNote* m_note;
    std::shared_ptr<const CellExplanation> m_explanation;
    LinkedText m_words;
    bool m_tellsTitle = false;
    bool m_isFolded = false;
    /// The user has asked for these since the explanation came.
    bool m_wantsAll = false;
    bool m_wantsOwn = false;
};

} // namespace blockscope
