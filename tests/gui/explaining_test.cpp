#include "tests/gui/window_fixture.h"
#include "widgets/details/cell_history_model.h"
#include "widgets/details/details_panel.h"
#include "widgets/details/findings_list.h"
#include "widgets/details/history_table.h"
#include "widgets/header/focus_chip.h"
#include "widgets/model/run_wording.h"

#include <QAbstractItemModelTester>
#include <QBoxLayout>
#include <QScrollArea>
#include <QScrollBar>
#include <QTextDocumentFragment>

namespace blockscope::test {
namespace {

using namespace testing;

/// The panel by itself, as small as it is in a window of 1280 x 720, on runs from a real server.
class Explaining : public Test {
protected:
    Explaining() {
        auto* column = new QVBoxLayout(&page);
        column->addWidget(chip);
        column->addWidget(panel);
        panel->setFixedSize(420, 292);
        page.show();
        page.activateWindow();
        EXPECT_TRUE(QTest::qWaitForWindowActive(&page));
    }

    void open(const RunRequest& request) {
        const RunPointer before = selection->run();
        QSignalSpy arrived(selection, &Selection::runChanged);
        workspace.start(request);
        while (selection->run() == before)
            ASSERT_TRUE(arrived.wait(kPatienceMs));
        await();
    }

    void await() {
        settle(page);
        settle(workspace);
        settle(page);
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(&page, key, modifiers);
        await();
    }

    void openSwapAtWrongCell() {
        open(simulated("block-swap", "geforce-8500gt"));
        selection->pickCell(549);
        await();
    }

    [[nodiscard]] QString shown(const char* name) const {
        const QLabel* label = child<QLabel>(page, name);
        if (!label->isVisible())
            return {};
        return label->textFormat() == Qt::RichText
                   ? QTextDocumentFragment::fromHtml(label->text()).toPlainText()
                   : label->text();
    }

    /// Moves the mouse over the label until it is on link number `wanted`, and clicks there.
    void clickLink(const char* name, int wanted) {
        auto* label = child<QLabel>(page, name);
        QSignalSpy hovered(label, &QLabel::linkHovered);
        QStringList found;
        for (int y = 8; y < label->height(); y += 8) {
            for (int x = 0; x < label->width(); x += 4) {
                QMouseEvent move(QEvent::MouseMove, QPointF(x, y), label->mapToGlobal(QPointF(x, y)), {}, {},
                                 {});
                QCoreApplication::sendEvent(label, &move);
                const QString address = hovered.isEmpty() ? QString() : hovered.takeLast().at(0).toString();
                if (!address.isEmpty() && !found.contains(address))
                    found << address;
                if (found.size() > wanted) {
                    QTest::mouseClick(label, Qt::LeftButton, {}, {x + 2, y});
                    return await();
                }
            }
        }
        FAIL() << "no link " << wanted << " in " << label->text().toStdString();
    }

    void clickHistory(int row, int column) {
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(history->index(row, column)).center());
        await();
    }

    /// Who did what, in the rows for which `role` holds.
    [[nodiscard]] QStringList rowsWhere(CellHistoryModel::Role role) const {
        QStringList rows;
        for (int row = 0; row < history->rowCount(); ++row)
            if (history->index(row, 0).data(role).toBool())
                rows << history->index(row, CellHistoryModel::Who).data().toString() + " " +
                            history->index(row, CellHistoryModel::What).data().toString();
        return rows;
    }

    [[nodiscard]] bool needsScrolling() const {
        return std::ranges::any_of(panel->findChildren<QScrollArea*>(), [](const QScrollArea* area) {
            return area->isVisible() && area->verticalScrollBar()->maximum() > 0;
        });
    }

    Workspace workspace{ServerCommand::besideThisProgram()};
    Selection* selection = workspace.selection();
    QWidget page;
    FocusChip* chip = new FocusChip(selection);
    DetailsPanel* panel = new DetailsPanel(selection);
    HistoryTable* table = child<HistoryTable>(*panel);
    CellHistoryModel* history = child<CellHistoryModel>(*panel);
    FindingsList* findings = child<FindingsList>(*panel);
};

TEST_F(Explaining, TheRaceIsOnTheCellThatTheValueCameFrom) {
    const QAbstractItemModelTester tester(history, QAbstractItemModelTester::FailureReportingMode::Fatal);
    openSwapAtWrongCell();
    EXPECT_EQ(panel->title(), "Why is a[549] wrong?");
    EXPECT_EQ(shown("cellSummary"),
              "Holds 0, expected 4. Last written by block 0, thread 37, with the 0 that it "
              "had read from a[2085] by way of staged[549].");
    EXPECT_THAT(shown("historyCaption"), Says("The race is on a[2085]"));
    EXPECT_EQ(history->index(0, CellHistoryModel::What).data().toString(), "sets 0");
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase),
                ElementsAre("block 0, thread 37 reads 0", "block 2, thread 37 writes 4"));
    EXPECT_THAT(shown("cellMessage"), AllOf(Says("Nothing orders the read"), Says("covers one block only")));
    EXPECT_EQ(shown("cellAdvice"), "Put the two steps in separate launches.");
    EXPECT_THAT(qtText(selection->shownCase()->message), Says("Thread 37 of block 0 reads a[2085]"));
    EXPECT_EQ(selection->finding()->sites, selection->shownCase()->sites);
    EXPECT_THAT(selection->cellReach().blocks,
                ElementsAre(LaunchBlock{0, BlockId{0}}, LaunchBlock{0, BlockId{2}}));

    clickLink("historyCaption", 0);
    EXPECT_THAT(shown("historyCaption"), Says("History of a[549]"));
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase), IsEmpty());
    clickButton(*panel, "Findings");
    EXPECT_EQ(selection->shownCase(), selection->finding());
}

TEST_F(Explaining, LinksLeadThroughEachHopAndBack) {
    openSwapAtWrongCell();
    clickLink("cellSummary", 1);
    EXPECT_EQ(selection->run()->trace.buffer(selection->copy().value_or(BufferCopy()).buffer).name, "staged");
    EXPECT_THAT(shown("cellSummary"), AllOf(Says("thread 37 read 0 here"), Says("read from a[2085]")));
    clickLink("cellSummary", 0);
    EXPECT_EQ(selection->cell(), 2085U);
    EXPECT_THAT(shown("cellSummary"),
                AllOf(Says("the value that the host had set"), Says("Back to staged[549]")));
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase), SizeIs(2));

    clickLink("cellSummary", 0);
    EXPECT_THAT(panel->title(), Says("staged[549]"));
    press(Qt::Key_Backspace);
    EXPECT_EQ(panel->title(), "Why is a[549] wrong?");
    EXPECT_THAT(shown("cellSummary"), Not(Says("Back")));
}

TEST_F(Explaining, ARowLeadsToItsThreadAndMomentAndItsLineToTheLine) {
    openSwapAtWrongCell();
    EXPECT_FALSE(chip->isVisible());
    clickHistory(1, CellHistoryModel::Who);
    EXPECT_EQ(chip->text(), "Focus: block 0, thread 37");
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsLit), ElementsAre("block 0, thread 37 reads 0"));
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsPale), ElementsAre(Says("writes 4"), Says("writes 0")));
    EXPECT_THAT(shown("cellSummary"), Says("it holds 1. In the end it holds 0, expected 4."));

    QTest::keyClick(table, Qt::Key_Down);
    QTest::keyClick(table, Qt::Key_Return);
    EXPECT_EQ(chip->text(), "Focus: block 2, thread 37");
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsPale), ElementsAre(Says("writes 0")));

    clickHistory(2, CellHistoryModel::Where);
    EXPECT_EQ(chip->text(), "Focus: " + history->index(2, CellHistoryModel::Where).data().toString());
    for (int row = 0; row < findings->count(); ++row)
        EXPECT_EQ(findings->item(row)->data(FindingsList::IsLit).toBool(),
                  findings->item(row)
                      ->data(FindingsList::Lines)
                      .toString()
                      .contains("L" + QString::number(history->positionAt(2).line)));
    ASSERT_TRUE(chip->isVisible());
    QTest::mouseClick(chip, Qt::LeftButton);
    EXPECT_FALSE(chip->isVisible());
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsLit), IsEmpty());
}

TEST_F(Explaining, ALongHistoryKeepsTheFourRowsOfALostUpdate) {
    open(simulated("histogram"));
    clickButton(*panel, "Explain a wrong cell");
    await();
    QStringList deeds;
    for (int row = 0; row < history->rowCount(); ++row)
        deeds << history->index(row, CellHistoryModel::What).data().toString();
    EXPECT_THAT(deeds, ElementsAre(Says("reads"), Says("reads"), Says("writes"), Says("writes")));
    EXPECT_THAT(shown("cellMessage"), Says("one update can be lost"));
    clickLink("historyCaption", 0);
    EXPECT_GT(history->rowCount(), 4);
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase), SizeIs(2));
}

TEST_F(Explaining, EachRaceTellsItsExplanationInASmallPanel) {
    for (const char* scenario :
         {"lost-update", "scratch-reuse", "block-swap", "neighbor-read", "scan", "histogram", "tile-reuse"}) {
        SCOPED_TRACE(scenario);
        open(simulated(scenario));
        EXPECT_FALSE(needsScrolling());
        press(Qt::Key_F7);
        EXPECT_THAT(panel->title(), Says("wrong?"));
        EXPECT_THAT(shown("cellSummary"), AnyOf(Says("had read from"), Says("computed it from")));
        EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase), SizeIs(2));
        EXPECT_EQ(table->verticalScrollBar()->maximum(), 0);
        EXPECT_FALSE(shown("cellAdvice").isEmpty());
        EXPECT_FALSE(needsScrolling());
    }
}

TEST_F(Explaining, ARaceSeveralStepsAwayIsJoinedToTheExplanation) {
    open(simulated("scan"));
    press(Qt::Key_F7);
    const QString racy = shown("historyCaption").section(' ', 4, 4);
    EXPECT_THAT(racy, Says("sums["));
    EXPECT_THAT(shown("cellSummary"), AllOf(Says("That goes back to"), Says(racy.toStdString())));
}

TEST_F(Explaining, AThreadThatGetsAnothersValueBackIsPairedWithThatWriter) {
    open(simulated("scratch-reuse"));
    Trace unordered = selection->run()->trace;
    unordered.run.backend = Backend::Gpu;
    for (const RunPointer& run : {selection->run(), analyzeRun(unordered, Origin::File)}) {
        selection->setRun(run);
        for (const Qt::KeyboardModifier direction : {Qt::NoModifier, Qt::ShiftModifier}) {
            press(Qt::Key_F7, direction);
            const QString value = shown("cellSummary").section(' ', 1, 1).chopped(1);
            EXPECT_THAT(
                rowsWhere(CellHistoryModel::IsInCase),
                ElementsAre(Says("writes " + value.toStdString()), Says("reads " + value.toStdString())));
        }
        EXPECT_EQ(shown("historyCaption").contains("order"), run->trace.run.backend == Backend::Gpu);
    }
}

TEST_F(Explaining, TextGrowsInALargePanel) {
    openSwapAtWrongCell();
    const auto sizes = [this] {
        return std::pair(child<QLabel>(page, "cellSummary")->font().pixelSize(), table->rowHeight(0));
    };
    const auto small = sizes();
    panel->setFixedSize(560, 460);
    await();
    EXPECT_THAT(sizes(), Pair(Gt(small.first), Gt(small.second)));
    EXPECT_FALSE(needsScrolling());
    EXPECT_EQ(table->verticalScrollBar()->maximum(), 0);
}

TEST_F(Explaining, AnUninitializedReadIsACaseToo) {
    open(simulated("shared-fill"));
    clickRow(findings, 0);
    clickButton(*panel, "Cell");
    await();
    EXPECT_EQ(history->index(0, CellHistoryModel::What).data().toString(), "not set");
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase), ElementsAre(Says("reads")));
    EXPECT_THAT(shown("cellMessage"), Says("which nothing has written"));
    EXPECT_EQ(selection->shownCase()->kind, FindingKind::UninitializedRead);
}

/// Of a sample of cells: each that has a race gets a case of a listed finding, on the cell that the case
/// names.
void expectSoundExplanations(const RunPointer& run) {
    for (const auto& [copy, map] : run->analysis.cells) {
        const Buffer& buffer = run->trace.buffer(copy.buffer);
        const std::size_t stride = map.cells.size() / 3 + 1;
        for (std::size_t cell = stride / 2; cell < map.cells.size() && indexOf(copy.block) == 0;
             cell += stride) {
            SCOPED_TRACE(cellName(buffer, cell).toStdString());
            const CellExplanation explanation = findCellExplanation(run, {copy, cell}, 0);
            EXPECT_TRUE(explanation.cause || !map.cells[cell].race);
            EXPECT_TRUE(explanation.writer == kNoEvent || explanation.source.how != Derivation::Unknown);
            if (!explanation.cause)
                continue;
            EXPECT_TRUE(explanation.cause->group.has_value());
            for (const EventIndex event : explanation.cause->finding.example)
                EXPECT_THAT(
                    (explanation.causeHistory ? *explanation.causeHistory : explanation.history).accesses,
                    Contains(CellAccess{false, event}));
        }
    }
}

constexpr std::array kExplainedScenarios{"lost-update",   "scratch-reuse", "block-swap",
                                         "neighbor-read", "scan",          "histogram",
                                         "transpose",     "tile-reuse",    "spin-lock"};

TEST_F(Explaining, ExplanationsAreSoundInBothBuildsAndWithoutATrueOrder) {
    for (const char* scenario : kExplainedScenarios) {
        for (const Build build : {Build::Optimized, Build::AsWritten}) {
            SCOPED_TRACE(scenario + (" " + std::string(nameOf(build))));
            RunRequest request = simulated(scenario);
            request.build = build;
            open(request);
            expectSoundExplanations(selection->run());
            Trace unordered = selection->run()->trace;
            unordered.run.backend = Backend::Gpu;
            expectSoundExplanations(analyzeRun(std::move(unordered), Origin::File));
        }
    }
}

using GpuExplaining = Explaining;

TEST_F(GpuExplaining, ExplanationsAreSoundInBothBuilds) {
    for (const char* scenario : kExplainedScenarios) {
        for (const Build build : {Build::Optimized, Build::AsWritten}) {
            SCOPED_TRACE(scenario + (" " + std::string(nameOf(build))));
            RunRequest request{.target = scenario};
            request.build = build;
            ASSERT_NO_FATAL_FAILURE(open(request));
            if (selection->run()->trace.run.backend != Backend::Gpu)
                GTEST_SKIP() << "There is no GPU.";
            expectSoundExplanations(selection->run());
        }
    }
}

TEST_F(Explaining, ANarrowPanelSaysLessOfTheFindingAndCutsNothingOff) {
    open(simulated("block-swap"));
    EXPECT_THAT(shown("findingPosition"), Says("cases"));
    panel->setFixedWidth(300);
    await();
    EXPECT_THAT(shown("findingPosition"), AllOf(Says("1 of 4"), Not(Says("cases"))));
    const QLabel* position = child<QLabel>(page, "findingPosition");
    EXPECT_GE(position->width(), position->sizeHint().width());
}

TEST_F(Explaining, KeysWalkTheWrongCells) {
    open(simulated("block-swap", "geforce-8500gt"));
    press(Qt::Key_F7);
    EXPECT_EQ(panel->title(), "Why is a[512] wrong?");
    clickButton(*panel, "Next wrong");
    EXPECT_EQ(panel->title(), "Why is a[513] wrong?");
    press(Qt::Key_F7, Qt::ShiftModifier);
    press(Qt::Key_F7, Qt::ShiftModifier);
    EXPECT_EQ(panel->title(), "Why is a[3583] wrong?");
}

TEST_F(Explaining, KeysWalkTheFindingsAndMarkTheirCells) {
    open(simulated("block-swap"));
    const int count = findings->count();
    ASSERT_GT(count, 1);
    QStringList rows;
    for (int step = 1; step <= count; ++step) {
        press(Qt::Key_F8);
        EXPECT_TRUE(
            shown("findingPosition").startsWith(QString("%1 of %2").arg(step % count + 1).arg(count)));
        EXPECT_THAT(shown("message"), Says("a[" + std::to_string(selection->cell().value_or(0)) + "]"));
        rows << findings->currentItem()->text() +
                    findings->currentItem()->data(FindingsList::Lines).toString();
    }
    EXPECT_EQ(rows.removeDuplicates(), 0);
    press(Qt::Key_F8, Qt::ShiftModifier);
    EXPECT_EQ(findings->currentRow(), count - 1);
    clickButton(*panel, "\u203a");
    EXPECT_EQ(findings->currentRow(), 0);
}

TEST_F(Explaining, AFindingLeadsToItsBuffer) {
    open(simulated("scratch-reuse"));
    clickRow(findings, 0);
    await();
    EXPECT_EQ(selection->copy().value_or(BufferCopy()).buffer, selection->finding()->buffer);
    clickButton(*panel, "Cell");
    EXPECT_THAT(panel->title(), Says("scratch["));
}

TEST_F(Explaining, PicksSurviveARerunAndAreFollowed) {
    openSwapAtWrongCell();
    clickHistory(1, CellHistoryModel::Who);
    selection->frameHeatmap({.columns = {0.5, 0.75}});
    RunRequest again = simulated("block-swap", "geforce-8500gt");
    again.build = Build::AsWritten;
    open(again);
    ASSERT_EQ(selection->run()->trace.run.build, Build::AsWritten);
    EXPECT_THAT(shown("cellSummary"), Says("with the 0 that it had read from a[2085]"));
    EXPECT_EQ(chip->text(), "Focus: block 0, thread 37");
    EXPECT_EQ(selection->framing().heatmap.columns, (Zoom{0.5, 0.75}));

    clickLink("cellSummary", 0);
    Selection twin;
    twin.follow(*selection);
    DetailsPanel second(&twin);
    EXPECT_EQ(child<QLabel>(second, "cellSummary")->text(), child<QLabel>(page, "cellSummary")->text());
    EXPECT_EQ(twin.shownCase(), selection->shownCase());
}

TEST_F(Explaining, ConcealedItGivesNothingAway) {
    openSwapAtWrongCell();
    selection->setConcealed(true);
    press(Qt::Key_F8);
    press(Qt::Key_F7);
    EXPECT_EQ(panel->title(), "Findings");
    EXPECT_THAT(shown("message"), Says("hidden"));
    EXPECT_FALSE(findings->isVisible() || table->isVisible());
    EXPECT_EQ(shown("findingPosition") + shown("cellSummary"), "");
    EXPECT_THAT(panel->findChildren<QAbstractButton*>(), Each(Property(&QWidget::isVisible, false)));
    EXPECT_EQ(selection->shownCase(), nullptr);
    selection->setConcealed(false);
    EXPECT_EQ(panel->title(), "Why is a[549] wrong?");
    EXPECT_THAT(rowsWhere(CellHistoryModel::IsInCase), SizeIs(2));
}

} // namespace
} // namespace blockscope::test
