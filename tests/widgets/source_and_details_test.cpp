#include "tests/widgets/run_sketch.h"
#include "tests/widgets/user_actions.h"
#include "widgets/details/cell_history_model.h"
#include "widgets/details/details_panel.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/selection.h"
#include "widgets/source/source_panel.h"
#include "widgets/source/source_view.h"

#include <QAbstractItemModelTester>
#include <QBoxLayout>
#include <QLabel>
#include <QPlainTextEdit>

namespace blockscope::test {
namespace {

using namespace testing;

class SourceAndDetails : public Test {
protected:
    SourceAndDetails() {
        auto* column = new QVBoxLayout(&page);
        column->addWidget(source);
        column->addWidget(details);
        page.resize(480, 640);
        page.show();
        sketch.trace().sources[0].text = QString("int line;\n").repeated(200).toStdString();
        sketch.launch(2);
    }

    void show(const RunPointer& run) {
        selection.setRun(run);
        settle(page);
    }

    [[nodiscard]] bool isInView(std::uint32_t line) const {
        return QRectF(view->viewport()->rect()).contains(view->boxOfLine(line).center());
    }

    RunSketch sketch;
    BufferId a = sketch.global("a", {2}, {4, 0});
    Selection selection;
    QWidget page;
    SourcePanel* source = new SourcePanel(&selection);
    DetailsPanel* details = new DetailsPanel(&selection);
    SourceView* view = child<SourceView>(*source);
};

TEST_F(SourceAndDetails, PickingAFindingMarksItsLinesAndScrollsToThem) {
    for (const std::uint32_t cell : {0, 1}) {
        sketch.load(0, a, cell, 50 + 100 * cell);
        sketch.store(1, a, cell, 1, 53 + 100 * cell);
    }
    show(sketch.finish());
    ASSERT_EQ(details->title(), "2 findings");

    for (const int row : {1, 0}) {
        clickRow(child<QListWidget>(*details), row);
        const Finding& finding = selection.run()->analysis.findings[row];
        const std::uint32_t read = finding.sites.at(0).line;
        EXPECT_EQ(child<QLabel>(*details, "message")->text().toStdString(), finding.message);
        EXPECT_EQ(child<QLabel>(*details, "advice")->text().toStdString(), finding.advice);
        EXPECT_EQ(view->notes().at(read).role, "read");
        EXPECT_EQ(view->notes().at(read + 3).role, "write");
        EXPECT_EQ(view->notes().at(200 - read).role, "");
        EXPECT_TRUE(isInView(read) && isInView(read + 3));
        const QPoint inMargin(2, qRound(view->boxOfLine(read).top()) + 1);
        EXPECT_EQ(view->viewport()->grab().toImage().pixelColor(inMargin), theme().badSoft);
    }
}

TEST_F(SourceAndDetails, WithNoFindingTheKernelIsShown) {
    sketch.trace().launches[0].line = 120;
    show(sketch.finish());
    EXPECT_EQ(details->title(), "No findings");
    EXPECT_TRUE(isInView(120));
}

TEST_F(SourceAndDetails, OnlyCostsAboveTheIdealAreInTheMarginAndOnlyBesideTheLanes) {
    AnalyzedRun run = *sketch.finish();
    run.analysis.measures = {
        {.file = "sketch.cu", .line = 2, .globalRequests = 2, .sectors = 8, .idealSectors = 8},
        {.file = "sketch.cu", .line = 3, .globalRequests = 2, .sectors = 64, .idealSectors = 8},
        {.file = "sketch.cu", .line = 4, .sharedRequests = 2, .passes = 5, .idealPasses = 2}};
    show(std::make_shared<const AnalyzedRun>(run));

    Arrangement arrangement;
    source->followArrangement(&arrangement);
    EXPECT_EQ(view->notes().at(3).measure, "");
    arrangement.show(PanelId::Warp);
    EXPECT_EQ(view->notes().at(2).measure, "");
    EXPECT_EQ(view->notes().at(3).measure, "32 sectors/request, ideal 4");
    EXPECT_EQ(view->notes().at(4).measure, "bank conflicts: 2.5 passes, ideal 1");
    EXPECT_THAT(toolTipAt(view->viewport(), view->boxOfLine(2).center().toPoint()),
                Says("Sectors per request: 4 (ideal: 4)"));
}

TEST_F(SourceAndDetails, APickedCellShowsItsValueWriterAndAccesses) {
    sketch.load(0, a, 0);
    sketch.store(0, a, 1, 0);
    sketch.store(1, a, 0, 9);
    show(sketch.finish());
    auto* history = child<CellHistoryModel>(*details);
    const QAbstractItemModelTester tester(history, QAbstractItemModelTester::FailureReportingMode::Fatal);
    selection.pickCell(0);
    settle(selection);
    settle(page);

    EXPECT_EQ(details->title(), "Why is a[0] wrong?");
    EXPECT_EQ(child<QLabel>(*details, "cellSummary")->text(),
              "Holds 9, expected 4. Last written by block 1, thread 0.");
    QStringList cells;
    for (int row = 0; row < history->rowCount(); ++row)
        for (int column = CellHistoryModel::Who; column < history->columnCount(); ++column)
            cells << history->index(row, column).data().toString();
    EXPECT_THAT(cells, ElementsAre("host", "sets 0", "", "block 0, thread 0", "reads 0", "line 3",
                                   "block 1, thread 0", "writes 9", "line 2"));

    clickButton(*details, "Findings");
    EXPECT_EQ(details->title(), "1 finding");
}

TEST_F(SourceAndDetails, OutputIsOfferedOnlyWhileThereIsSome) {
    sketch.trace().output = "<i>6</i>\n";
    show(sketch.finish());
    clickButton(*details, "Output");
    auto* output = child<QPlainTextEdit>(*details);
    EXPECT_TRUE(output->isVisible());
    EXPECT_EQ(output->toPlainText(), "<i>6</i>\n");

    sketch.trace().output.clear();
    show(sketch.finish());
    EXPECT_FALSE(output->isVisible());
    EXPECT_EQ(details->title(), "No findings");
}

} // namespace
} // namespace blockscope::test
