#include "app/session/workspace/saved_trace.h"

#include "app/session/workspace/view_restorer.h"
#include "gpu/trace/trace_file.h"
#include "tests/gui/window_fixture.h"
#include "tests/harness/temporary_folder.h"

#include <QProcess>

namespace blockscope::test {
namespace {

class SavedTrace : public WindowFixture {
protected:
    /// A view in which nothing is as a fresh run has it.
    SavedView saveBusyView() {
        open(simulated("block-swap"));
        const Trace& trace = selection.run()->trace;
        const auto middle = static_cast<EventIndex>(trace.events.size() / 2);
        workspace.arrangement()->setPanels({PanelId::Heatmap, PanelId::Warp, PanelId::Details});
        workspace.arrangement()->setShares({40, 60, 30});
        selection.pickMode(HeatmapMode::WriteCount);
        selection.pickRowWidth(48);
        selection.pickCell(77);
        selection.pickFocus({.block = LaunchBlock{0, BlockId{2}}, .warp = 3});
        selection.pickMoment(Moment::after(middle, trace.events[middle]));
        selection.setFraming({.heatmap = {.allBuffers = false, .columns = {0.25, 0.75}},
                              .timeline = {.rowKind = TimelineRows::Warp, .time = {0.1, 0.6}},
                              .showsPtx = true});
        awaitPicture();
        saveViewedRun(captureViewedRun(workspace).value(), file);
        return captureViewing(workspace);
    }

    void openSomethingElse() {
        workspace.arrangement()->setPanels({});
        workspace.arrangement()->setShares({});
        open(simulated("lost-update"));
    }

    Selection& selection = *workspace.selection();
    TemporaryFolder folder;
    const std::string file = folder.pathOf("saved.bstrace");
};

TEST_F(SavedTrace, ReopensWithItsPanelsPicksZoomAndMoment) {
    EXPECT_FALSE(captureViewedRun(workspace));
    const SavedView saved = saveBusyView();
    const Trace trace = selection.run()->trace;
    openSomethingElse();
    drop({QString::fromStdString(file)});
    awaitPicture();
    EXPECT_EQ(selection.run()->trace, trace);
    EXPECT_EQ(captureViewing(workspace), saved);
    EXPECT_EQ(selection.cell(), 77);
}

TEST_F(SavedTrace, KeepsAllLaunchesOfAProgramAndReopensOnTheOneThatWasShown) {
    open(simulated("scratch-reuse"));
    Trace trace = selection.run()->trace;
    const std::vector<Event> once = trace.events;
    ASSERT_EQ(trace.launches.size(), 1);
    trace.program.emplace();
    trace.launches.push_back(trace.launches.front());
    trace.launches.back().firstEvent = static_cast<EventIndex>(once.size());
    for (Event event : once) {
        event.time += once.back().time + 1;
        trace.events.push_back(event);
    }
    saveTrace(trace, file);
    open({.target = file});
    selection.pickLaunches(LaunchRange{1, 1});
    awaitPicture();
    selection.pickCell(1);
    selection.pickMoment(Moment::after(5, selection.run()->trace.events[5]));
    awaitPicture();
    const SavedView saved = captureViewing(workspace);
    saveViewedRun(captureViewedRun(workspace).value(), file);

    openSomethingElse();
    open({.target = file});
    EXPECT_EQ(selection.run()->whole().trace, trace);
    EXPECT_EQ(selection.run()->launchRange(), (LaunchRange{1, 1}));
    EXPECT_EQ(captureViewing(workspace), saved);
}

TEST_F(SavedTrace, GivesWayToChosenPanelsAndToALessonStep) {
    saveBusyView();
    openSomethingElse();
    workspace.start({.target = file}, StoredView::WithoutPanels);
    awaitPicture();
    EXPECT_EQ(workspace.arrangement()->panels(), Arrangement::usualPanels());
    EXPECT_EQ(selection.cell(), 77);

    openSomethingElse();
    ViewRestorer restorer(&workspace, nullptr);
    restorer.restore({.request = {.target = file}, .mode = HeatmapMode::Races});
    awaitPicture();
    EXPECT_EQ(selection.mode(), HeatmapMode::Races);
    EXPECT_FALSE(selection.cell());
    EXPECT_FALSE(selection.moment());
}

TEST_F(SavedTrace, BringsBackItsComparison) {
    open(simulated("lost-update"));
    clickButton(window, "Compare");
    awaitPicture();
    const Trace other = workspace.comparison()->other()->run()->trace;
    saveViewedRun(captureViewedRun(workspace).value(), file);
    clickButton(window, "Compare");
    open(simulated("scan"));

    open({.target = file});
    ASSERT_TRUE(workspace.comparison()->other());
    EXPECT_EQ(workspace.comparison()->other()->run()->trace, other);
    EXPECT_THAT(child<ChipFlow>(window, "rightVerdicts")->texts(), testing::Contains("Result: right"));
}

TEST_F(SavedTrace, BringsBackItsOutcomesAndRunsNoneOfThem) {
    Trials& trials = *workspace.trials();
    const auto facts = [&trials] {
        const TrialSeries& series = trials.series().value();
        return std::tuple(series.runsDone(), series.trials(), series.subjectWords(), series.sourceWords(),
                          series.sweep() ? series.sweep()->summary() : "");
    };
    for (const TrialPlan& plan : {TrialPlan{.runs = 12}, TrialPlan{.runs = 2, .swept = ""}}) {
        open(simulated("neighbor-read"));
        EXPECT_FALSE(trials.series());
        trials.start(plan);
        ASSERT_TRUE(QTest::qWaitFor([&trials] { return !trials.isBusy(); }, kPatienceMs));
        const auto before = facts();
        saveViewedRun(captureViewedRun(workspace).value(), file);
        trials.clear();
        openSomethingElse();

        const QSignalSpy runs(workspace.form(), &RunForm::wantsRun);
        open({.target = file});
        EXPECT_EQ(facts(), before);
        EXPECT_TRUE(child<QWidget>(window, "outcomesPanel")->isVisible());
        EXPECT_FALSE(trials.isOutOfDate());
        plan.swept ? trials.openValue(32) : trials.openBar(0);
        EXPECT_THAT(trials.notice(), Says("only the counts"));
        EXPECT_EQ(runs.count(), 0);
    }
}

TEST_F(SavedTrace, IsExportedAsItWasSaved) {
    saveBusyView();
    const std::string plain = folder.pathOf("plain.bstrace");
    saveTrace(loadTrace(file), plain,
              {"buffer = 'a'\nmode = 'write-count'\nrow_width = 48\nall_buffers = false"});
    const std::string bare = folder.pathOf("bare.bstrace");
    saveTrace(loadTrace(file), bare, {"all_buffers = false"});
    const auto picture = [this](const std::string& trace, const QStringList& options) {
        const QString png = QString::fromStdString(folder.pathOf("out.png"));
        const QStringList words{"export", QString::fromStdString(trace), "--view", "heatmap", "-o", png};
        EXPECT_EQ(QProcess::execute(QCoreApplication::applicationDirPath() + "/blockscope", words + options),
                  0);
        return QImage(png);
    };
    const QImage stored = picture(plain, {});
    EXPECT_EQ(stored, picture(bare, {"--mode", "write-count", "--row-width", "48"}));
    EXPECT_NE(stored, picture(plain, {"--mode", "value"}));
}

class SavedTraceWithNoServer : public WindowFixture {
protected:
    SavedTraceWithNoServer() : WindowFixture({"/no/such/program", {}}) {}
};

TEST_F(SavedTraceWithNoServer, OpensWhateverItsViewSaysAndRunsNothing) {
    const TemporaryFolder folder;
    const std::string file = folder.pathOf("odd.bstrace");
    ASSERT_EQ(
        QProcess::execute(QCoreApplication::applicationDirPath() + "/blockscope-cli",
                          {"run", "lost-update", "--backend", "sim", "-o", QString::fromStdString(file)}),
        1);
    const Trace trace = loadTrace(file);
    QSignalSpy runs(workspace.form(), &RunForm::wantsRun);
    const auto openWith = [&](const std::string& view) {
        SCOPED_TRACE(view.substr(0, 80));
        saveTrace(trace, file, {view, "no trace", "{\"trials\": 3}"});
        const RunPointer before = workspace.selection()->run();
        open({.target = file});
        EXPECT_NE(workspace.selection()->run(), before);
        EXPECT_FALSE(showsProblem());
        EXPECT_FALSE(window.grab().isNull());
    };
    openWith("not = [toml");
    openWith(std::string(100'000, '['));
    openWith(
        "buffer = 'sum'\ncell = 999999\nfinding = 99\nlaunches = [7, 3]\ncopy = [9, 9]\nblock = 55\nwarp = "
        "40\n"
        "row_width = 9223372036854775807\nmoment = [9223372036854775807, 4000000000, 77]\ntype = 'float64'");
    EXPECT_FALSE(workspace.selection()->cell());
    openWith(
        "zoom_time = [0, 1e-300]\nzoom_columns = [0, 1e-300]\nzoom_rows = [0, 1e-300]\nthread = 5\n"
        "zoom_timeline_rows = [0, 1e-300]\nzoom_addresses = [0, 1e-300]\nline = ['/no/file.cu', 4000000000]");
    openWith("mode = 'races'\nzoom_time = [2, 1]\npanels = ['warp', 'nothing']\nshares = 3\nnew_key = 1");
    EXPECT_EQ(workspace.selection()->mode(), HeatmapMode::Races);
    EXPECT_EQ(workspace.selection()->framing(), Framing());
    EXPECT_EQ(workspace.arrangement()->panels(), Arrangement::fourPanels());
    openWith("target = 'lab.cu'\npanels = ['outcomes', 'scheduler']\n[compare]\ntarget = "
             "'lab.cu'\n[trials]\nruns = 5");
    EXPECT_EQ(workspace.arrangement()->panels(), (Arrangement::Panels{PanelId::Timeline, PanelId::Details}));
    EXPECT_FALSE(workspace.comparison()->isActive());
    EXPECT_FALSE(workspace.trials()->plan());
    EXPECT_EQ(runs.count(), 0);
}

} // namespace
} // namespace blockscope::test
