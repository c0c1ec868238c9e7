#pragma once

#include "gpu/run/runner.h"
#include "tests/widgets/run_sketch.h"
#include "tests/widgets/user_actions.h"
#include "widgets/model/playback.h"
#include "widgets/model/selection.h"
#include "widgets/timeline/timeline_panel.h"
#include "widgets/timeline/timeline_plot.h"
#include "widgets/timeline/transport_bar.h"

#include <QBoxLayout>
#include <QLabel>

namespace blockscope::test {

/// A timeline above a transport bar, as in the window.
class TimelineFixture : public testing::Test {
protected:
    TimelineFixture() {
        auto* column = new QVBoxLayout(&page);
        column->addWidget(panel, 1);
        column->addWidget(bar);
        selection->frameTimeline({.showsAllAccesses = true});
        page.resize(840, 450);
        page.show();
        page.activateWindow();
        EXPECT_TRUE(QTest::qWaitForWindowActive(&page));
    }

    static RunPointer simulate(RunRequest request) {
        request.backend = Backend::Simulator;
        return analyzeRun(Runner().run(request), Origin::Live);
    }

    const TimelinePicture& show(const RunPointer& run) {
        selection->setRun(run);
        return picture();
    }

    const TimelinePicture& picture() {
        settle(page);
        return plot->picture();
    }

    const TimelinePicture& showRows(const QString& kind) {
        clickButton(*panel, kind);
        return picture();
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        plot->setFocus();
        QTest::keyClick(plot, key, modifiers);
        settle(page);
    }

    void click(const QPointF& point) {
        QTest::mouseClick(plot, Qt::LeftButton, {}, point.toPoint());
        settle(page);
    }

    [[nodiscard]] QStringList labels() const {
        QStringList texts;
        for (const AxisLabel& label : plot->picture().labels)
            texts << label.text;
        return texts;
    }

    [[nodiscard]] std::vector<RowBar> bars(Doing doing) const {
        std::vector<RowBar> found = plot->picture().rows.bars;
        std::erase_if(found, [doing](const RowBar& each) { return each.doing != doing; });
        return found;
    }

    [[nodiscard]] QStringList legend() const { return child<ChipFlow>(*panel)->texts(); }
    [[nodiscard]] QString sentence() const { return child<QLabel>(*bar, "stepSentence")->text(); }
    [[nodiscard]] QColor colorAt(const QPointF& point) const {
        return plot->grab().toImage().pixelColor(point.toPoint());
    }

    RunSketch sketch;
    QWidget page;
    Selection* selection = new Selection(&page);
    Playback* playback = new Playback(selection, &page);
    TimelinePanel* panel = new TimelinePanel(selection);
    TransportBar* bar = new TransportBar(playback);
    TimelinePlot* plot = child<TimelinePlot>(*panel);
};

} // namespace blockscope::test
