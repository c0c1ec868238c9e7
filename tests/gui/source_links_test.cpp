#include "tests/gui/source_window.h"

#include <QScrollBar>
#include <QTextBlock>
#include <QTextLayout>

namespace blockscope::test {
namespace {

using namespace testing;

class SourceLinks : public SourceWindow {
protected:
    void openVariant(const std::string& scenario, const std::string& variant) {
        RunRequest request = simulated(scenario);
        request.variant = variant;
        open(request);
    }

    /// Fills the window with the panel, so that there is room for both panes.
    void showBoth() {
        workspace.arrangement()->setPanels({PanelId::Source});
        awaitPicture();
        clickButton(panel(), "PTX");
        awaitPicture();
        ASSERT_TRUE(source()->isVisible() && ptx()->isVisible());
    }

    [[nodiscard]] static QStringList litLines(const SourceView* view) {
        const QStringList lines = view->toPlainText().split('\n');
        QStringList lit;
        for (const auto& [line, note] : view->notes())
            if (note.isLit)
                lit << lines.value(line - 1).trimmed();
        return lit;
    }
};

TEST_F(SourceLinks, TheDeletedDelayLoopIsStruckOutUntilTheBuildIsAsWritten) {
    openVariant("lost-update", "busy-wait");
    const std::uint32_t loop = lineWith(source(), "while (wait--)");
    EXPECT_EQ(noteAt(source(), loop).compiled, "no instructions");
    EXPECT_TRUE(noteAt(source(), loop).isStruckOut);

    press(Qt::Key_P, Qt::ControlModifier);
    ASSERT_FALSE(source()->isVisible()) << "the panel is too narrow for both";
    EXPECT_TRUE(noteAt(ptx(), lineWith(ptx(), "while (wait--)")).isStruckOut);
    EXPECT_TRUE(isInView(ptx(), lineWith(ptx(), "while (wait--)")));
    EXPECT_EQ(noteAt(ptx(), lineWith(ptx(), "st.global.f32")).role, "write");
    EXPECT_THAT(ptx()->toPlainText(), AllOf(Says(".entry busyWait"), Not(Says(".reg")), Not(Says(".loc")),
                                            Not(Says("_Z")), Not(Says("racy")), Not(Says("bra"))));

    clickButton(panel(), "as-written");
    awaitPicture();
    EXPECT_EQ(selection().run()->trace.run.build, Build::AsWritten);
    EXPECT_THAT(ptx()->toPlainText(), AllOf(Says("bra"), Says(".func partOf")));
    clickButton(panel(), "CUDA");
    EXPECT_FALSE(noteAt(source(), loop).isStruckOut);
}

TEST_F(SourceLinks, AForwardedLoadIsMissingFromItsLine) {
    openVariant("scratch-reuse", "one-loop");
    showBoth();
    const std::uint32_t store = lineWith(source(), "row[i] = a[", lineWith(source(), "void oneLoop"));
    EXPECT_EQ(noteAt(source(), store).compiled, "load, store");
    EXPECT_EQ(noteAt(source(), store + 1).compiled, "no load");
    clickButton(panel(), "as-written");
    awaitPicture();
    EXPECT_EQ(noteAt(source(), store + 1).compiled, "load, store");
}

TEST_F(SourceLinks, AHoistedLoadLeavesALoopThatReadsNothing) {
    openVariant("producer-consumer", "plain-flag");
    showBoth();
    EXPECT_EQ(noteAt(source(), lineWith(source(), "while (full[i] == 0)")).compiled, "no load");
    EXPECT_THAT(ptx()->accessibleDescription(), Says("endless loop, no load"));
    openVariant("producer-consumer", "volatile-flag");
    EXPECT_THAT(source()->accessibleDescription() + ptx()->accessibleDescription(), Not(Says("no load")));
}

TEST_F(SourceLinks, ALineLightsItsInstructionsAndAnInstructionItsLine) {
    openVariant("lost-update", "racy");
    showBoth();
    const std::uint32_t update = lineWith(source(), "*sum += part;");
    clickLine(source(), update);
    EXPECT_EQ(selection().focus().line, (SourcePosition{"lost_update.cu", update}));
    EXPECT_THAT(litLines(ptx()),
                ElementsAre("*sum += part;", Says("ld.global"), Says("add.f32"), Says("st.global")));

    press(Qt::Key_Up);
    EXPECT_TRUE(noteAt(source(), update - 1).isFocused);
    EXPECT_THAT(litLines(ptx()), Contains(Says("return four[0]"))) << "which was inlined at that line";
    clickLine(ptx(), lineWith(ptx(), "ld.global"));
    EXPECT_TRUE(noteAt(source(), lineWith(source(), "return four[0]")).isFocused);
    EXPECT_TRUE(isInView(source(), lineWith(source(), "return four[0]")));
    press(Qt::Key_Escape);
    EXPECT_THAT(litLines(ptx()), IsEmpty());
}

TEST_F(SourceLinks, AThreadAndACellLightTheirLines) {
    openVariant("lost-update", "partials");
    selection().pickFocus({.block = LaunchBlock{}, .thread = 1});
    awaitPicture();
    EXPECT_THAT(litLines(source()),
                ElementsAre(Says("return four[0]"), Says("parts[id] ="), "__syncthreads();"));
    selection().pickFocus({.block = LaunchBlock{}});
    awaitPicture();
    EXPECT_THAT(litLines(source()), Contains(Says("atomicAdd")));

    selection().pickFocus({});
    selection().pickBuffer(*selection().run()->trace.findBuffer("parts"));
    selection().pickCell(1);
    awaitPicture();
    EXPECT_THAT(litLines(source()), ElementsAre(Says("parts[id] ="), Says("total += parts")));
    EXPECT_THAT(source()->accessibleDescription(), AllOf(Says("writes parts[1]"), Says("reads parts[1]")));
}

TEST_F(SourceLinks, TheArrowIsAtTheLineThatHasJustRunAndInView) {
    openVariant("lost-update", "tree");
    const Trace& trace = selection().run()->trace;
    std::set<std::uint32_t> visited;
    for (EventIndex event = 0; event < trace.events.size(); ++event) {
        selection().pickMoment(Moment::after(event, trace.events[event]));
        const std::uint32_t line = trace.siteOf(trace.events[event]).position.line;
        EXPECT_EQ(noteAt(source(), line).arrow, LineNote::Arrow::Latest) << line;
        EXPECT_TRUE(isInView(source(), line)) << line;
        visited.insert(line);
    }
    EXPECT_GT(*visited.rbegin() - *visited.begin(), 50) << "the view had to scroll";
    selection().pickMoment(std::nullopt);
    EXPECT_THAT(source()->accessibleDescription(), Not(Says("has just run")));
}

TEST_F(SourceLinks, NothingIsMarkedWhileTheResultIsConcealed) {
    openVariant("lost-update", "busy-wait");
    showBoth();
    ASSERT_THAT(ptx()->notes(), Not(IsEmpty()));
    selection().pickFocus({.block = LaunchBlock{}});
    selection().setConcealed(true);
    awaitPicture();
    EXPECT_THAT(source()->notes(), IsEmpty());
    EXPECT_FALSE(ptx()->isVisible()) << "it shows that the loop is gone";
    const auto inkAt = [this](const QString& text) {
        const std::uint32_t line = lineWith(source(), text);
        source()->reveal({line});
        return countPixels(source()
                               ->viewport()
                               ->grab(source()->boxOfLine(line).toRect().adjusted(80, 0, -2, 0))
                               .toImage(),
                           theme().panel) !=
               source()->boxOfLine(line).toRect().height() * (source()->viewport()->width() - 82);
    };
    EXPECT_TRUE(isInView(source(), lineWith(source(), "int wait =")));
    EXPECT_TRUE(inkAt("while (wait--)"));
    EXPECT_TRUE(inkAt("return four[0]"));
    EXPECT_FALSE(isInView(source(), lineWith(source(), "__nanosleep")))
        << "another variant may be the answer";
}

TEST_F(SourceLinks, OnlyTheKernelThatRanIsShownUntilTheFileIsEdited) {
    openVariant("lost-update", "busy-wait");
    const auto isShown = [this](const char* text) {
        return source()->boxOfLine(lineWith(source(), text)).height() > 0;
    };
    EXPECT_TRUE(isShown("void busyWait"));
    EXPECT_TRUE(isShown("float partOf"));
    EXPECT_FALSE(isShown("void racy"));
    EXPECT_FALSE(isShown("void sleepFirst"));
    source()->setEditing(true);
    EXPECT_TRUE(isShown("void racy"));
}

TEST_F(SourceLinks, WithNoFindingTheSlowestLineIsInViewOrPinned) {
    openVariant("shared-fill", "copy-out");
    workspace.arrangement()->show(PanelId::Warp);
    awaitPicture();
    const auto slowest =
        std::ranges::find_if(source()->notes(), [](const auto& each) { return each.second.isSlowest; });
    ASSERT_NE(slowest, source()->notes().end());
    EXPECT_THAT(slowest->second.measure, Says("bank conflicts"));
    EXPECT_TRUE(isInView(source(), slowest->first) || !source()->pins().empty());
}

TEST_F(SourceLinks, TheKernelOpensUnwrappedAndItsMarkedLinesStayInViewWhenScrolledAway) {
    open(simulated("block-swap"));
    const std::uint32_t first = selection().run()->trace.launches.front().line;
    EXPECT_TRUE(isInView(source(), first));
    for (std::uint32_t line = first; line <= lineWith(source(), "}", first); ++line)
        EXPECT_EQ(source()->document()->findBlockByNumber(static_cast<int>(line) - 1).layout()->lineCount(),
                  1)
            << line;

    source()->setEditing(true);
    source()->verticalScrollBar()->triggerAction(QAbstractSlider::SliderToMaximum);
    const std::vector<SourceView::Pin> pins = source()->pins();
    ASSERT_EQ(pins.size(), 2);
    EXPECT_THAT((QStringList{noteAt(source(), pins[0].line).role, noteAt(source(), pins[1].line).role}),
                UnorderedElementsAre("read", "write"));
    QTest::mouseClick(source()->viewport(), Qt::LeftButton, {}, pins[1].box.center().toPoint());
    EXPECT_TRUE(isInView(source(), pins[1].line));
}

} // namespace
} // namespace blockscope::test
