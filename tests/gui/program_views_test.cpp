#include "app/export/export_source.h"
#include "tests/gui/window_fixture.h"
#include "tests/widgets/run_sketch.h"
#include "widgets/details/cell_history_model.h"
#include "widgets/details/details_panel.h"
#include "widgets/figure/figure.h"
#include "widgets/header/launch_chooser.h"
#include "widgets/heatmap/heatmap_panel.h"
#include "widgets/source/source_panel.h"
#include "widgets/source/source_view.h"
#include "widgets/timeline/timeline_plot.h"

#include <QAbstractItemModelTester>
#include <QPlainTextEdit>

namespace blockscope::test {
namespace {

using namespace testing;

/// The whole window on the sketched run of a program, which needs no compiler.
class ProgramViews : public WindowFixture {
protected:
    ProgramViews() {
        sketch.startProgram();
        sketch.trace().sources[0].text = QString("int line;\n").repeated(300).toStdString();
    }

    void show() {
        selection.setRun(sketch.finish());
        awaitPicture();
    }

    /// A launch whose one thread writes `value` to all of a buffer's four cells.
    void fill(BufferId buffer, int value) {
        sketch.launch(1);
        for (std::size_t cell = 0; cell < 4; ++cell)
            sketch.store(0, buffer, cell, value);
    }

    /// A launch whose two blocks race on a cell.
    void race(BufferId buffer, std::size_t cell, std::uint32_t line) {
        sketch.launch(2);
        sketch.store(0, buffer, cell, 1, line);
        sketch.store(1, buffer, cell, 2, line);
    }

    void pick(const char* chooser, const QString& text) {
        choose(child<QComboBox>(window, chooser), text);
        awaitPicture();
    }

    void clickCell(std::size_t cell) {
        QTest::mouseClick(child<HeatmapPlot>(window), Qt::LeftButton, {},
                          heatmap().boxOf(heatmap().panes.at(0), cell).center().toPoint());
        awaitPicture();
    }

    [[nodiscard]] QString chosen(const char* chooser) const {
        return child<QComboBox>(window, chooser)->currentText();
    }

    [[nodiscard]] QStringList history() const {
        const auto* model = child<CellHistoryModel>(window);
        QStringList rows;
        for (int row = 0; row < model->rowCount(); ++row) {
            QStringList cells;
            for (int column = CellHistoryModel::Who; column < model->columnCount(); ++column)
                cells << model->index(row, column).data().toString();
            rows << cells.join(" | ");
        }
        return rows;
    }

    [[nodiscard]] bool showsLine(std::uint32_t line) const {
        return QRectF(source->viewport()->rect()).contains(source->boxOfLine(line).center());
    }

    [[nodiscard]] const Callout& callout() const { return child<TimelinePlot>(window)->picture().callout; }

    RunSketch sketch;
    Selection& selection = *workspace.selection();
    SourceView* source = child<SourceView>(window);
};

TEST_F(ProgramViews, WithNoFindingTheLastKernelsBufferComesFirstAndEachLaunchShowsItsOwnMemory) {
    const BufferId a = sketch.global("a", {4});
    const BufferId b = sketch.global("b", {4});
    fill(a, 1);
    fill(a, 2);
    fill(b, 3);
    show();
    EXPECT_EQ(chosen("launch"), "Launch 3 of 3: kernel<<<1, 1>>> · default stream · line 103");
    EXPECT_EQ(chosen("buffer"), "b");
    EXPECT_EQ(numbersInHeatmap(), "3 3 3 3");

    pick("launch", "Launch 1 ");
    EXPECT_EQ(chosen("buffer"), "a");
    EXPECT_EQ(numbersInHeatmap(), "1 1 1 1");
    EXPECT_EQ(source->notes().at(101).role, "launch 1");
    clickButton(window, "Next");
    awaitPicture();
    EXPECT_EQ(numbersInHeatmap(), "2 2 2 2");
    pick("buffer", "b");
    EXPECT_EQ(numbersInHeatmap().trimmed(), "") << "nothing has written it yet";
    pick("launch", "All 3 launches");
    EXPECT_EQ(numbersInHeatmap(), "3 3 3 3");
    EXPECT_EQ(child<TimelinePlot>(window)->picture().launchStarts.size(), 3);
}

TEST_F(ProgramViews, AFindingLeadsToItsLaunchBufferAndLineAmongThousands) {
    const BufferId a = sketch.global("a", {4});
    const BufferId b = sketch.global("b", {4});
    for (int launch = 1; launch <= 3000; ++launch) {
        if (launch == 700 || launch == 701 || launch == 2000)
            race(launch == 2000 ? b : a, 1, launch == 2000 ? 80 : 40);
        else
            fill(a, launch);
    }
    show();
    EXPECT_THAT(chosen("launch"), Says("Launch 700 of 3,000: kernel<<<2, 1>>>"));
    EXPECT_EQ(heatmap().mode, HeatmapMode::Races);
    EXPECT_EQ(callout().marks.size(), 2);
    const auto* launches = child<LaunchListModel>(window);
    std::vector<int> marked;
    for (int row = 1; row < launches->rowCount(); ++row)
        if (launches->index(row).data(Qt::AccessibleDescriptionRole).toString().contains("Race"))
            marked.push_back(row);
    EXPECT_THAT(marked, ElementsAre(700, 701, 2000));

    auto* findings = child<QListWidget>(window, "findings");
    clickRow(findings, 1);
    awaitPicture();
    EXPECT_THAT(chosen("launch"), Says("Launch 2,000 "));
    EXPECT_EQ(chosen("buffer"), "b");
    EXPECT_TRUE(showsLine(80));

    clickButton(window, "Previous");
    awaitPicture();
    EXPECT_EQ(numbersInHeatmap(), "1999 1999 1999 1999");
    EXPECT_THAT(callout().marks, IsEmpty());
    EXPECT_THAT(textOf("advice"), Says("not in the visible launch"));
    EXPECT_THAT(verdicts(), Contains(Says("Race")));
    clickRow(findings, 1);
    awaitPicture();
    EXPECT_THAT(chosen("launch"), Says("Launch 2,000 "));
}

TEST_F(ProgramViews, ARaceOfTwoStreamsShowsBothLaunches) {
    const BufferId a = sketch.global("a", {4});
    const BufferId other = sketch.global("other", {4});
    fill(other, 1);
    for (const std::uint32_t stream : {1, 2}) {
        sketch.useStream(stream);
        fill(a, 5 + static_cast<int>(stream));
    }
    const QAbstractItemModelTester tester(child<LaunchListModel>(window));
    show();
    EXPECT_EQ(chosen("launch"), "Launches 2 and 3 of 3: kernel (stream 1) and kernel (stream 2)");
    EXPECT_EQ(callout().marks.size(), 2);
    clickButton(window, "Written by");
    clickCell(0);
    EXPECT_THAT(textOf("cellSummary"), Says("Last written by launch 3, block 0"));

    pick("launch", "Launch 2 ");
    EXPECT_EQ(callout().marks.size(), 1);
    EXPECT_THAT(textOf("cellSummary"), Says("Holds 6."));
    EXPECT_THAT(textOf("cellMessage"), Says("stream 2"));
}

TEST_F(ProgramViews, TheHostsCopiesAreInTheHistoryTheTimelineAndTheSource) {
    const BufferId a = sketch.global("a", {4});
    sketch.hostWrites(a, 3, 9, 90);
    sketch.launch(1);
    sketch.store(0, a, 0, 5, 7);
    sketch.useStream(1);
    sketch.hostReads(a, 250);
    const QAbstractItemModelTester tester(child<CellHistoryModel>(window));
    show();
    EXPECT_EQ(callout().marks.size(), 2);
    EXPECT_THAT(callout().label, Says("cudaMemcpyAsync reads"));
    EXPECT_TRUE(showsLine(7));
    pick("goTo", "line 250");
    EXPECT_TRUE(showsLine(250));
    EXPECT_FALSE(source->notes().at(250).role.isEmpty());

    clickButton(window, "Value");
    clickCell(0);
    EXPECT_EQ(numbersInHeatmap(), "5 9 9 ");
    EXPECT_THAT(history(), ElementsAre("host | cudaMemcpyAsync writes | line 90",
                                       "block 0, thread 0 | writes 5 | line 7",
                                       "host | cudaMemcpyAsync reads | line 250"));
    clickCell(1);
    EXPECT_THAT(textOf("cellSummary"), Says("Holds 9. Last written by the host: cudaMemcpyAsync, line 90."));
    EXPECT_THAT(textOf("cellMessage"), Says("cudaMemcpyAsync at line 250"));
    clickCell(3);
    EXPECT_THAT(textOf("cellSummary"), Says("not known"));
    EXPECT_THAT(history(), ElementsAre(Says("reads")));
}

TEST_F(ProgramViews, AnUninitializedReadShowsWhatTheLaunchFoundBesideWhatItLeft) {
    const BufferId a = sketch.global("a", {4});
    sketch.hostWrites(a, 2, 9, 90);
    sketch.launch(1);
    for (std::size_t cell = 0; cell < 4; ++cell) {
        sketch.load(0, a, cell);
        sketch.store(0, a, cell, 1);
    }
    sketch.hostWrites(a, 4, 7, 120);
    show();
    EXPECT_THAT(verdicts(), Contains(Says("Uninitialized")));
    EXPECT_EQ(numbersInHeatmap(0), "9 9  ");
    EXPECT_EQ(numbersInHeatmap(1), "1 1 1 1") << "the host's 7 comes later";
}

TEST_F(ProgramViews, ARaceOfTwoCopiesNeedsNoLaunch) {
    const BufferId a = sketch.global("a", {4});
    sketch.hostWrites(a, 4, 9, 200);
    sketch.useStream(1);
    sketch.hostReads(a, 203);
    show();
    EXPECT_THAT(verdicts(), Contains(Says("Race")));
    EXPECT_EQ(textOf("explanation"), "No kernel was launched");
    EXPECT_TRUE(showsLine(200) && showsLine(203));
    clickCell(0);
    EXPECT_THAT(history(), SizeIs(2));
}

TEST_F(ProgramViews, AnotherTypeRenamesTheCellsInValuesHistoryAndFindings) {
    const BufferId a = sketch.global("a", {3});
    sketch.hostWrites(a, 3, 0x3f800000, 90);
    race(a, 2, 7);
    show();
    clickButton(window, "Value");
    EXPECT_THAT(textOf("message"), Says("a[2]"));
    clickCell(2);
    pick("type", "float");
    EXPECT_THAT(numbersInHeatmap().toStdString(), StartsWith("1 1 "));
    pick("type", "unsigned short");
    EXPECT_EQ(numbersInHeatmap(), "0 16256 0 16256 2 0");
    EXPECT_THAT(textOf("message"), Says("a[4]"));
    EXPECT_EQ(child<DetailsPanel>(window)->title(), "a[4]");
    EXPECT_THAT(history(), ElementsAre(Says("host"), Says("writes 1"), Says("writes 2")));
    const QAbstractItemModel* types = child<QComboBox>(window, "type")->model();
    EXPECT_FALSE(types->index(indexOf(CellType::Float64), 0).flags().testFlag(Qt::ItemIsEnabled))
        << "12 bytes";
}

TEST_F(ProgramViews, AnyRowWidthWillDoAndTheLastRowMayBeShort) {
    const BufferId a = sketch.global("a", {10});
    sketch.launch(1);
    for (int cell = 0; cell < 10; ++cell)
        sketch.store(0, a, cell, cell);
    show();
    auto* width = child<QSpinBox>(window, "rowWidth");
    enter(width, "3");
    awaitPicture();
    EXPECT_EQ(heatmap().grid.rows, 4);
    EXPECT_EQ(numbersInHeatmap(), "0 1 2 3 4 5 6 7 8 9");
    clickCell(9);
    EXPECT_EQ(selection.cell(), 9);
    clickCell(10);
    EXPECT_EQ(selection.cell(), std::nullopt);
    enter(width, "999");
    awaitPicture();
    EXPECT_EQ(heatmap().grid.rows, 1);
    EXPECT_EQ(width->value(), 10);
}

TEST_F(ProgramViews, PicksSurviveARerunThatAddsABufferAndALaunch) {
    const auto sketchRun = [this](bool edited) {
        sketch = {};
        sketch.startProgram();
        if (edited) {
            fill(sketch.global("first", {4}), 9);
            sketch.trace().launches.back().kernel = "added";
        }
        const BufferId a = sketch.global("a", {4});
        fill(a, edited ? 7 : 1);
        fill(sketch.global("b", {4}), 2);
        fill(a, 3);
        show();
    };
    sketchRun(false);
    pick("launch", "Launch 2 ");
    pick("buffer", "a");
    pick("type", "unsigned short");
    enter(child<QSpinBox>(window, "rowWidth"), "3");
    sketchRun(true);
    EXPECT_THAT(chosen("launch"), Says("Launch 3 of 4"));
    EXPECT_EQ(numbersInHeatmap(), "7 0 7 0 7 0 7 0");
    EXPECT_EQ(heatmap().grid.columns, 3);
}

TEST_F(ProgramViews, OutputErrorsRemarksAndTheEndArePlainTextEvenWithNoBufferOrLaunch) {
    sketch.trace().output = "<b>sum</b> = 3\n";
    sketch.program() = {.end = ProgramEnd::Crashed,
                        .status = 11,
                        .detail = "SIGSEGV: the host read device memory.",
                        .errorOutput = "<i>oops\n",
                        .remarks = {"cudaFree returned <an error>."}};
    show();
    EXPECT_THAT(verdicts(), Contains("Crashed with signal 11"));
    EXPECT_THAT(heatmap().panes, IsEmpty());
    EXPECT_FALSE(child<QWidget>(window, "type")->isVisible());
    clickButton(window, "Output");
    const auto* output = child<QPlainTextEdit>(window, "output");
    EXPECT_TRUE(output->isVisible());
    EXPECT_THAT(output->toPlainText(),
                AllOf(Says("Crashed with signal 11"), Says("the host read device memory"),
                      Says("cudaFree returned <an error>."), Says("ERROR\n<i>oops"),
                      Says("OUTPUT\n<b>sum</b> = 3")));
}

TEST_F(ProgramViews, TheSourceOpensAtTheFindingsFileAndOffersTheOthers) {
    race(sketch.global("a", {4}), 0, 150);
    Trace& trace = sketch.trace();
    trace.sources.insert(trace.sources.begin(),
                         {"main.cu", QString("host();\n").repeated(900).toStdString()});
    trace.launches[0].launchedAt = {"main.cu", 800};
    show();
    EXPECT_EQ(child<SourcePanel>(window)->title(), "sketch.cu");
    EXPECT_TRUE(showsLine(150));
    pick("goTo", "line 800");
    EXPECT_EQ(child<SourcePanel>(window)->title(), "main.cu");
    EXPECT_TRUE(showsLine(800));
    EXPECT_EQ(source->notes().at(800).role, "launch 1");
}

TEST_F(ProgramViews, APartialLogIsNamedOnScreenAndOnAFigureWithItsLaunch) {
    const BufferId a = sketch.global("a", {4});
    fill(a, 1);
    race(a, 0, 5);
    sketch.trace().run.loggedBlocks = BlockRange{0, 1};
    sketch.program().end = ProgramEnd::TimedOut;
    show();
    const Figure figure({.view = View::Heatmap, .themeSettings = themeSettings()},
                        ExportSource::of(&workspace, makeMainWindow));
    for (const QWidget* page : std::array<const QWidget*, 2>{&window, &figure})
        EXPECT_THAT(
            child<ChipFlow>(*page, "verdicts")->texts(),
            IsSupersetOf({"Only blocks 0 to 1 logged", "Check incomplete", "Stopped at the time limit"}));
    EXPECT_THAT(numbersInHeatmap(), AllOf(Says("none seen"), Not(Says("no race"))));
    const auto* launch = child<QLabel>(figure, "explanation");
    EXPECT_TRUE(launch->isVisibleTo(&figure));
    EXPECT_THAT(launch->text(), Says("Launch 2 of 2: kernel<<<2, 1>>>"));
}

TEST_F(ProgramViews, AmongHundredsOfBuffersThoseOfTheLaunchComeFirst) {
    for (int buffer = 0; buffer < 400; ++buffer)
        sketch.global("row" + std::to_string(buffer), {4});
    fill(BufferId{5}, 1);
    fill(BufferId{350}, 2);
    show();
    const auto* buffers = child<QComboBox>(window, "buffer");
    EXPECT_EQ(buffers->count(), 400);
    EXPECT_EQ(buffers->itemText(0), "row350");
    pick("buffer", "row5");
    EXPECT_EQ(numbersInHeatmap(), "1 1 1 1");
}

} // namespace
} // namespace blockscope::test
