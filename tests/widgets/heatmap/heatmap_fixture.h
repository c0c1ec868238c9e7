#pragma once

#include "tests/widgets/run_sketch.h"
#include "tests/widgets/user_actions.h"
#include "widgets/heatmap/heatmap_panel.h"
#include "widgets/heatmap/heatmap_plot.h"
#include "widgets/model/selection.h"

namespace blockscope::test {

inline QStringList labelsOf(const HeatmapPane& pane) {
    QStringList texts;
    for (const HeatmapLabel& label : pane.labels)
        texts << label.text;
    return texts;
}

/// A heatmap's panel on a sketched run.
class HeatmapFixture : public testing::Test {
protected:
    void show(const RunPointer& run, QSize size = {820, 320}) {
        panel.resize(size);
        panel.show();
        selection.setRun(run);
        settleAll();
    }

    void settleAll() {
        settle(selection);
        settle(panel);
    }

    void pickMode(const QString& mode) {
        clickButton(panel, mode);
        settleAll();
    }

    void click(const QPointF& position) {
        QTest::mouseClick(plot, Qt::LeftButton, {}, position.toPoint());
        settleAll();
    }

    void press(Qt::Key key, int times = 1) {
        for (; times > 0; --times)
            QTest::keyClick(plot, key);
        settleAll();
    }

    /// Just after the access of that number, counted from 1 in log order.
    void goToAccess(int number) {
        const std::vector<Event>& events = selection.run()->trace.events;
        const auto found = std::ranges::find_if(
            events, [&number](const Event& event) { return event.isAccess() && --number == 0; });
        ASSERT_NE(found, events.end());
        selection.pickMoment(Moment::after(static_cast<EventIndex>(found - events.begin()), *found));
        settleAll();
    }

    [[nodiscard]] const HeatmapPane& pane(std::size_t index = 0) const {
        return plot->picture().panes.at(index);
    }
    [[nodiscard]] QStringList labels(std::size_t index = 0) const { return labelsOf(pane(index)); }
    [[nodiscard]] QPoint centerOf(std::size_t cell) const { return pane().boxOf(cell).center().toPoint(); }
    [[nodiscard]] QStringList legend() const { return child<ChipFlow>(panel)->texts(); }

    RunSketch sketch;
    Selection selection;
    HeatmapPanel panel{&selection};
    HeatmapPlot* plot = child<HeatmapPlot>(panel);
};

} // namespace blockscope::test
