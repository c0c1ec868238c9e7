#include "app/session/run/run_channel.h"
#include "app/session/run/runs_ahead.h"
#include "gpu/report/report.h"
#include "tests/gui/window_fixture.h"

namespace blockscope::test {
namespace {

class SliderRunsAhead : public WindowFixture {
protected:
    SliderRunsAhead() {
        open(simulated("lost-update"));
        // Only a run that came quickly is followed by others.
        for (int attempt = 0; attempt < 50; ++attempt) {
            dragTo(2);
            dragTo(3);
            if (QTest::qWaitFor([this] { return ahead->find(requestAt(4)).has_value(); }, 300))
                break;
        }
    }

    void dragTo(int blocks) {
        workspace.form()->setParameter("blocks", blocks, Pace::Streaming);
        awaitPicture();
    }

    [[nodiscard]] RunRequest requestAt(int blocks) const {
        return workspace.form()->requestWith("blocks", blocks);
    }

    [[nodiscard]] std::string report() const {
        const AnalyzedRun& run = *workspace.selection()->run();
        return reportJson(run.trace, run.analysis, Freshness::Live);
    }

    RunsAhead* ahead = workspace.findChild<RunsAhead*>();
};

TEST_F(SliderRunsAhead, AreWhatADirectRunGives) {
    const QSignalSpy direct(workspace.queue()->findChild<RunChannel*>(), &RunChannel::advanced);
    dragTo(4);
    EXPECT_TRUE(direct.empty());
    const RunPointer foreseen = workspace.selection()->run();
    const std::string foreseenReport = report();

    workspace.form()->rerun();
    awaitPicture();
    EXPECT_FALSE(direct.empty());
    EXPECT_NE(workspace.selection()->run(), foreseen);
    EXPECT_EQ(report(), foreseenReport);
    EXPECT_EQ(workspace.selection()->run()->trace.events, foreseen->trace.events);
}

TEST_F(SliderRunsAhead, AreDroppedWhenAnythingElseChanges) {
    const RunRequest next = requestAt(4);
    ASSERT_TRUE(ahead->find(next));
    workspace.form()->rerun();
    awaitPicture();
    EXPECT_FALSE(ahead->find(next));
    EXPECT_FALSE(ahead->isBusy());
}

TEST_F(SliderRunsAhead, GiveWayToADirectRunIfTheyAreDroppedUnderWay) {
    ASSERT_TRUE(ahead->find(requestAt(4)));
    workspace.form()->setParameter("blocks", 4, Pace::Streaming);
    ahead->drop();
    awaitPicture();
    EXPECT_EQ(workspace.selection()->run()->trace.launches.at(0).config.grid.count(), 4);
}

} // namespace
} // namespace blockscope::test
