#pragma once

#include "widgets/base/panel.h"
#include "widgets/model/analyzed_run.h"
#include "widgets/model/framing.h"

class QStackedWidget;

namespace blockscope {

class CellPanel;
class OutputView;
class SegmentedControl;
class Selection;

/// The findings, the picked cell or the program's output, with the keys that walk findings and wrong cells.
class DetailsPanel : public Panel {
    Q_OBJECT

public:
    explicit DetailsPanel(Selection* selection, QWidget* parent = nullptr);

    /// Shows a button that calls `tryFix` for a finding that proposes an edit.
    void offerFixes(const std::function<void()>& tryFix);
    /// Where the source is not in view, shows the lines that the finding or the cell's cause names.
    void setQuotesLines(bool quotes);

protected:
    bool event(QEvent* event) override;

private:
    QAction* addKey(const QString& text, const QKeySequence& key, void (DetailsPanel::*step)(bool),
                    bool backwards);
    void stepFinding(bool backwards);
    void stepWrongCell(bool backwards);
    void refresh();
    void quoteLines();
    [[nodiscard]] bool offers(DetailsPage page) const;
    [[nodiscard]] DetailsPage pageToShow() const;
    [[nodiscard]] QString titleOf(DetailsPage page) const;

    Selection* m_selection;
    SegmentedControl* m_tabs;
    QStackedWidget* m_pages;
    CellPanel* m_cell = nullptr;
    OutputView* m_output;
    QAction* m_fix;
    QLabel* m_quote;
    bool m_quotesLines = false;
    /// The whole run whose output is shown.
    RunPointer m_whole;
};

} // namespace blockscope
