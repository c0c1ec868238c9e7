#pragma once

#include "widgets/card.h"

namespace blockscope {

class Selection;
class SourceView;

/// The code that ran, at the selected finding or else at the kernel that was launched.
class SourceCard : public Card {
    Q_OBJECT

public:
    explicit SourceCard(Selection* selection, QWidget* parent = nullptr);

private:
    void refresh();

    Selection* m_selection;
    SourceView* m_view;
};

} // namespace blockscope
