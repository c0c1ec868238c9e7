#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/card.h"

class QStackedWidget;

namespace blockscope {

class OutputView;
class SegmentedControl;
class Selection;

/// The findings, the picked cell or the program's output.
class DetailsCard : public Card {
    Q_OBJECT

public:
    explicit DetailsCard(Selection* selection, QWidget* parent = nullptr);

private:
    enum class Page : std::uint8_t { Findings, Cell, Output };

    void showRun();
    /// Falls back on the findings if `page` has nothing to show.
    void showPage(Page page);
    [[nodiscard]] QString titleOf(Page page) const;

    Selection* m_selection;
    SegmentedControl* m_tabs;
    QStackedWidget* m_pages;
    OutputView* m_output;
    /// The whole run whose output is shown.
    RunPointer m_whole;
    bool m_pageWasPicked = false;
};

} // namespace blockscope
