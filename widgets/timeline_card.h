#pragma once

#include "widgets/card.h"

namespace blockscope {

class Selection;

/// The timeline with its legend.
class TimelineCard : public Card {
    Q_OBJECT

public:
    explicit TimelineCard(Selection* selection, QWidget* parent = nullptr);
};

} // namespace blockscope
