#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/card.h"

class QComboBox;

namespace blockscope {

class LayoutChooser;
class SegmentedControl;
class Selection;

/// The heatmap with its legend, and the choice of buffer and mode.
class HeatmapCard : public Card {
    Q_OBJECT

public:
    explicit HeatmapCard(Selection* selection, QWidget* parent = nullptr);

    /// For a figure: the title names the mode, in place of the buttons.
    void showAsFigure();

private:
    void refreshChoosers();
    void listBuffers();
    void listCopies();
    void refreshTitle();

    Selection* m_selection;
    QComboBox* m_buffers;
    QComboBox* m_blocks;
    SegmentedControl* m_modes;
    LayoutChooser* m_layout;
    std::vector<BufferCopy> m_copies;
    bool m_isFigure = false;
};

} // namespace blockscope
