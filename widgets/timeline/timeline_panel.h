#pragma once

#include "widgets/base/panel.h"

class QPushButton;

namespace blockscope {

class ChipFlow;
class SegmentedControl;
class Selection;
class TimelinePlot;

/// The timeline with its legend and the choice of rows.
class TimelinePanel : public Panel {
    Q_OBJECT

public:
    explicit TimelinePanel(Selection* selection, QWidget* parent = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void showState();

    Selection* m_selection;
    TimelinePlot* m_plot;
    ChipFlow* m_legend;
    SegmentedControl* m_rowKinds;
    QPushButton* m_zoom;
    QPushButton* m_allAccesses;
};

} // namespace blockscope
