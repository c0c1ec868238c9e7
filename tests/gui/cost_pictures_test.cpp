#include "app/gui/command/export_waiting.h"
#include "app/session/trials/trials.h"
#include "tests/gui/inspection.h"
#include "tests/gui/window_fixture.h"
#include "widgets/cost/cost_picture.h"
#include "widgets/heatmap/cell_coloring.h"
#include "widgets/heatmap/heatmap_reads.h"
#include "widgets/model/selection.h"
#include "widgets/outcomes/sweep_plot.h"
#include "widgets/source/source_marks.h"

#include <QPushButton>

namespace blockscope::test {
namespace {

using namespace testing;

class CostPictures : public WindowFixture {
protected:
    CostPictures() { workspace.form()->setGpu({.problem = "None in this test."}); }

    static RunRequest variantOf(const std::string& scenario, const std::string& variant) {
        RunRequest request = simulated(scenario);
        request.variant = variant;
        return request;
    }

    /// Of 16 x 16 floats, in tiles of 8 x 8. The naive kernel reads 46 x 46 cells and 9 x 256 weights, and
    /// the tiled one 18 x 18 cells. Both write 256.
    static RunRequest convolution(const std::string& variant) {
        RunRequest request = variantOf("convolution", variant);
        request.parameters = {{"size", 16}, {"tile", 8}, {"radius", 1}};
        return request;
    }

    void show(PanelId picture) {
        workspace.arrangement()->setPanels({picture, PanelId::Source});
        awaitPicture();
    }

    void compareWith(const RunRequest& request) {
        workspace.comparison()->startWith(request);
        awaitPicture();
    }

    [[nodiscard]] QWidget& side(const QString& name) const { return *child<QWidget>(window, name + "Panel"); }
    [[nodiscard]] QString drawnOn(const QString& name) const {
        return child<CostPicture>(side(name))->accessibleDescription();
    }

    [[nodiscard]] QString textsOfFigure(FigureSpec spec) {
        spec.size = {1280, 720};
        QStringList texts;
        for (const Drawing::Item& item : awaitDrawing(workspace, spec).items) {
            EXPECT_FALSE(std::holds_alternative<Drawing::Picture>(item.what));
            if (const auto* text = std::get_if<Drawing::Text>(&item.what))
                texts << text->text;
        }
        return texts.join(' ');
    }

    void expectReadsOfNaiveBesideTiled() {
        const HeatmapPicture& naive = child<HeatmapPlot>(side("left"))->picture();
        const HeatmapPicture& tiled = child<HeatmapPlot>(side("right"))->picture();
        const auto readsAt = [](const HeatmapPicture& picture) {
            const std::vector<std::uint32_t>& cells = picture.panes.at(0).coloring->reads()->cells;
            return std::array{cells.at(0), cells.at(3 * 16 + 3), cells.at(3 * 16 + 7), cells.at(7 * 16 + 7)};
        };
        EXPECT_THAT(readsAt(naive), ElementsAre(4, 9, 9, 9));
        EXPECT_THAT(readsAt(tiled), ElementsAre(1, 1, 2, 4));
        const auto patch = std::ranges::find(tiled.neighbors, "patch", &HeatmapPane::caption);
        ASSERT_NE(patch, tiled.neighbors.end());
        EXPECT_THAT(patch->remark, Says("shared"));
        EXPECT_EQ(patch->coloring->reads()->total, 9 * 64);
        for (const HeatmapPane& pane : {naive.panes[0], tiled.panes[0], *patch})
            EXPECT_EQ(pane.coloring->scale(), (ValueRange{1, 9}));
    }

    Selection& selection = *workspace.selection();
};

TEST_F(CostPictures, ReadsOfATiledAndAnUntiledKernelDifferOnOneScaleWhetherLoggedOrSummarized) {
    for (const bool isSummarized : {false, true}) {
        SCOPED_TRACE(isSummarized);
        RunRequest naive = convolution("naive");
        RunRequest tiled = convolution("tiled");
        if (isSummarized)
            naive.maxEvents = tiled.maxEvents = 1;
        workspace.comparison()->stop();
        open(naive);
        show(PanelId::Heatmap);
        selection.pickMode(HeatmapMode::Reads);
        compareWith(tiled);
        ASSERT_EQ(selection.run()->summary.has_value(), isSummarized);
        expectReadsOfNaiveBesideTiled();
    }
}

TEST_F(CostPictures, ReadsTurnFromAnOutputToAnInputAndGrowWithPlayback) {
    open(simulated("transpose"));
    show(PanelId::Heatmap);
    clickButton(window, "Reads");
    awaitPicture();
    EXPECT_EQ(heatmap().panes.at(0).caption, "in");
    EXPECT_EQ(heatmap().panes[0].coloring->stateOf(5).detail, 1);
    selection.pickMoment(Moment::start());
    awaitPicture();
    EXPECT_EQ(heatmap().panes[0].coloring->stateOf(5).kind, CellState::Kind::Blank);
}

TEST_F(CostPictures, TheMenuAmongTheTabsOpensEachOfThem) {
    open(convolution("tiled"));
    show(PanelId::Heatmap);
    for (const auto& [title, words] : {std::pair{"Cost", "Flops: 4,608"},
                                       {"Traffic", "Constant: 9 KiB asked for"},
                                       {"Roofline", "tiled: 1.99 flops per byte"},
                                       {"Occupancy", "Block slots: "}}) {
        clickButton(window, title);
        activate();
        awaitPicture();
        EXPECT_THAT(drawnOn(QString(title).toLower()), Says(words));
        EXPECT_THAT(child<QPushButton>(window, "moreSegments")->text(), Says(title));
        EXPECT_THAT(layoutFaults(window), IsEmpty());
        EXPECT_THAT(accessFaults(window), IsEmpty());
    }
}

TEST_F(CostPictures, AComparisonGivesEachRatioOnTheSideThatDoesBetter) {
    open(convolution("naive"));
    compareWith(convolution("tiled"));
    show(PanelId::Cost);
    EXPECT_THAT(drawnOn("left"), AllOf(Says("Global bytes asked for: 18.3 KiB"), Not(Says("8.1"))));
    EXPECT_THAT(drawnOn("right"), AllOf(Says("2.27 KiB, 1.27 KiB read, 8.1\u00d7 less"),
                                        Says("1.99, memory-bound, 8.1\u00d7 more")));
    show(PanelId::Traffic);
    EXPECT_THAT(drawnOn("left"), Says("Shared: no traffic"));
    EXPECT_THAT(drawnOn("right"), Says("2.27 KiB asked for 8.1\u00d7 less"));
    show(PanelId::Roofline);
    EXPECT_THAT(drawnOn("right"), AllOf(Says("this run: 1.99"), Says("other run: 0.246")));
}

TEST_F(CostPictures, OccupancyNamesTheResourceThatRunsOut) {
    for (const auto& [variant, words] : {std::pair{"shared-memory", "out of shared memory"},
                                         {"small-blocks", "out of block slots"},
                                         {"registers", "out of registers"},
                                         {"full", "100% occupancy"}}) {
        open(variantOf("occupancy", variant));
        show(PanelId::Occupancy);
        EXPECT_THAT(textOf("costHeadline"), Says(words));
    }
}

TEST_F(CostPictures, OneKernelOfSeveralCanBeChosen) {
    open(variantOf("block-swap", "two-kernels"));
    show(PanelId::Cost);
    EXPECT_THAT(textOf("costDetail"), Says("launches of 2 kernels"));
    const QString ofAll = drawnOn("cost");
    EXPECT_THAT(textsOfFigure({.view = View::Cost}), Says("fill"));
    auto* kernels = child<QComboBox>(window, "costedKernel");
    choose(kernels, "fill");
    EXPECT_THAT(textOf("costDetail"), Says(" of fill"));
    EXPECT_NE(drawnOn("cost"), ofAll);
    EXPECT_THAT(textsOfFigure({.view = View::Traffic}), Says(" of fill"));
}

TEST_F(CostPictures, LinesTellTheirShareOfActiveLanes) {
    open(variantOf("divergence", "odd-even"));
    const Launch& launch = selection.run()->trace.launches.at(0);
    QStringList notes;
    for (const auto& [line, note] : selectionNotes(selection, {}, launch.file))
        notes << note.measure;
    EXPECT_THAT(notes, Contains(Says("50% of lanes")));
}

TEST_F(CostPictures, FiguresAreShapesAndTextAndAQuestionHidesTheNumbers) {
    open(convolution("naive"));
    for (const auto& [view, words] : {std::pair{View::Cost, "18.3 KiB"},
                                      {View::Traffic, "18.3 KiB"},
                                      {View::Roofline, "0.246"},
                                      {View::Occupancy, "Block slots"}}) {
        EXPECT_THAT(textsOfFigure({.view = view, .style = FigureStyle::Bare}), Says(words));
        EXPECT_THAT(textsOfFigure({.view = view, .isConcealed = true}), AllOf(Says("?"), Not(Says(words))));
    }
}

TEST_F(CostPictures, ASweepPlotsAnyCostFromTheSameRuns) {
    open(convolution("tiled"));
    workspace.trials()->start({.swept = "tile", .from = 2, .to = 16, .measure = CostMeasure::GlobalBytes});
    ASSERT_TRUE(QTest::qWaitFor([this] { return !workspace.trials()->isBusy(); }, kPatienceMs));
    awaitPicture();
    const auto points = [this] { return child<SweepPlot>(window)->accessibleDescription().split('\n'); };
    EXPECT_THAT(points(), ElementsAre(Says("2: 4.52 KiB"), Says("4: 2.89 KiB"), Says("8: 2.27 KiB"),
                                      Says("16: 2 KiB")));
    EXPECT_THAT(child<ChipFlow>(window, "trialVerdicts")->texts(),
                ElementsAre("4.52 KiB at tile = 2 and 2 KiB at 16 (2.3\u00d7 less)"));
    choose(child<QComboBox>(window, "sweepMeasure"), "Flops");
    EXPECT_FALSE(workspace.trials()->isBusy());
    EXPECT_THAT(points(), AllOf(SizeIs(4), Each(Says(": 4,608"))));
    EXPECT_EQ(TrialSeries::of(workspace.trials()->series()->record()).sweep()->costSummary(),
              "4,608 whatever tile is");
    EXPECT_THAT(layoutFaults(window), IsEmpty());
}

} // namespace
} // namespace blockscope::test
