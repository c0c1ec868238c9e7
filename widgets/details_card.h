#pragma once

#include "widgets/card.h"

class QPlainTextEdit;
class QStackedWidget;

namespace blockscope {

class SegmentedControl;
class Selection;

/// The findings, the picked cell or the program's output.
class DetailsCard : public Card {
    Q_OBJECT

public:
    explicit DetailsCard(Selection* selection, QWidget* parent = nullptr);

private:
    enum class Page : std::uint8_t { Findings, Cell, Output };

    /// Falls back on the findings if `page` has nothing to show.
    void showPage(Page page);
    [[nodiscard]] QString titleOf(Page page) const;

    Selection* m_selection;
    SegmentedControl* m_tabs;
    QStackedWidget* m_pages;
    QPlainTextEdit* m_output;
};

} // namespace blockscope
