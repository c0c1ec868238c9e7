#pragma once

#include "widgets/base/panel.h"
#include "widgets/model/analyzed_run.h"

class QComboBox;
class QPushButton;

namespace blockscope {

class ChipFlow;
class HeatmapPlot;
class LayoutChooser;
class SegmentedControl;
class Selection;

/// The heatmap with its legend, and the choice of buffer and mode.
class HeatmapPanel : public Panel {
    Q_OBJECT

public:
    explicit HeatmapPanel(Selection* selection, QWidget* parent = nullptr);

    /// For a figure: the title names the mode, in place of the buttons.
    void showAsFigure();

protected:
    /// A click on a block in the legend focuses it.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void connectParts();
    void refreshChoosers();
    void listBuffers();
    void listCopies();
    void refreshTitle();

    Selection* m_selection;
    HeatmapPlot* m_plot;
    ChipFlow* m_legend;
    QComboBox* m_buffers;
    QComboBox* m_blocks;
    QPushButton* m_allBuffers;
    SegmentedControl* m_modes;
    LayoutChooser* m_layout;
    std::vector<BufferCopy> m_copies;
    bool m_isFigure = false;
};

} // namespace blockscope
