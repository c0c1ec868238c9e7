#include "tests/widgets/timeline/timeline_fixture.h"

#include <QPushButton>
#include <QSlider>

namespace blockscope::test {
namespace {

using namespace testing;

class Stepping : public TimelineFixture {
protected:
    QString after(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        press(key, modifiers);
        return sentence();
    }

    void chooseInMenu(const QString& entry) {
        auto* button = child<QPushButton>(*bar, "stride");
        // The click returns only when the menu has closed.
        QTimer::singleShot(0, button, [button, entry] { clickEntry(button->menu(), entry); });
        QTest::mouseClick(button, Qt::LeftButton);
        page.activateWindow();
        ASSERT_TRUE(QTest::qWaitFor([this] { return QGuiApplication::focusWindow() == page.windowHandle(); },
                                    kPatienceMs));
    }

    void showSwap() { show(simulate({.target = "block-swap", .deviceModel = "geforce-8500gt"})); }
};

TEST_F(Stepping, ATinyRunGoesAThreadAtATimeInBothDirections) {
    show(simulate({.target = "lost-update"}));
    EXPECT_EQ(sentence(), "The run has ended.");
    EXPECT_THAT(after(Qt::Key_Comma), Says("thread 1 writes 22 to sum, line"));
    EXPECT_THAT(after(Qt::Key_Comma), Says("thread 0 writes 6 to sum"));
    EXPECT_THAT(after(Qt::Key_Comma), Says("thread 1 reads 0 from sum"));
    clickButton(*bar, "Step forward");
    EXPECT_THAT(sentence(), Says("thread 0 writes 6 to sum"));
    EXPECT_EQ(after(Qt::Key_Home, Qt::ControlModifier), "No access has been made yet.");
    EXPECT_EQ(after(Qt::Key_Comma), "No access has been made yet.");
    EXPECT_EQ(after(Qt::Key_End, Qt::ControlModifier), "The run has ended.");
}

TEST_F(Stepping, AStepIsOneWarpsRequestAndKeepsToTheFocus) {
    showSwap();
    press(Qt::Key_Home, Qt::ControlModifier);
    EXPECT_EQ(after(Qt::Key_Period), "block 0, warp 0 writes a[0..31], line 20");
    EXPECT_EQ(after(Qt::Key_Period), "block 0, warp 1 writes a[32..63], line 20");
    selection->pickFocus({.block = LaunchBlock{0, BlockId{2}}, .warp = 1});
    EXPECT_EQ(after(Qt::Key_Period), "block 2, warp 1 writes a[2080..2111], line 20");
    selection->pickFocus({.block = LaunchBlock{0, BlockId{2}}, .thread = 37});
    EXPECT_EQ(after(Qt::Key_Period), "block 2, thread 37 writes 5 to a[2597], line 21");
    EXPECT_EQ(after(Qt::Key_Comma), "block 2, thread 37 writes 4 to a[2085], line 20");
}

TEST_F(Stepping, ByBarrierStopsAtEachLastArrivalAndBetweenLaunches) {
    showSwap();
    EXPECT_EQ(after(Qt::Key_BracketLeft), "block 3: all have reached the barrier, line 25");
    EXPECT_THAT(after(Qt::Key_BracketLeft), Says("block 2: all have"));
    EXPECT_THAT(after(Qt::Key_BracketRight), Says("block 3: all have"));
    EXPECT_EQ(after(Qt::Key_BracketRight), "The run has ended.");

    const BufferId a = sketch.global("a", {1});
    for (int launch = 0; launch < 2; ++launch) {
        sketch.launch(1);
        sketch.store(0, a, 0, launch);
    }
    show(sketch.finish());
    EXPECT_EQ(after(Qt::Key_BracketLeft), "launch 1 has ended; next is kernel");
    EXPECT_THAT(after(Qt::Key_Period), Says("launch 2, block 0, thread 0 writes 1 to a"));
}

TEST_F(Stepping, TheButtonsGoByTheChosenStride) {
    show(simulate({.target = "block-swap", .variant = "split-init"}));
    chooseInMenu("By launch");
    clickButton(*bar, "Step back");
    EXPECT_THAT(sentence(), Says("launch 1 has ended"));
    clickButton(*bar, "Step back");
    EXPECT_EQ(sentence(), "No access has been made yet.");
    EXPECT_THAT(after(Qt::Key_BraceRight), Says("launch 1 has ended"));
    chooseInMenu("By barrier");
    clickButton(*bar, "Step forward");
    EXPECT_THAT(sentence(), Says("all have reached the barrier"));
    EXPECT_EQ(after(Qt::Key_BraceRight), "The run has ended.");
}

TEST_F(Stepping, OnAGpuGoesByTimeAndATickIsOneStep) {
    sketch.trace().run.backend = Backend::Gpu;
    sketch.trace().run.timerTick = 32;
    const BufferId a = sketch.global("a", {3});
    sketch.launch(3);
    for (const std::uint32_t block : {0, 1, 2}) {
        sketch.store(block, a, block, 7);
        sketch.trace().events.back().time = block == 1 ? 32 : 64;
    }
    const RunPointer run = sketch.finish();
    show(run);
    press(Qt::Key_Home, Qt::ControlModifier);
    EXPECT_EQ(after(Qt::Key_Period), "block 1, thread 0 writes 7 to a[1], line 2");
    selection->pickFocus({.block = LaunchBlock{0, BlockId{0}}});
    EXPECT_THAT(after(Qt::Key_Period), AllOf(Says("Tie of 2"), Says("block 0, thread 0 writes")));
    EXPECT_EQ(child<QLabel>(*bar, "moment")->text(), "64 ns");
    for (EventIndex index = 0; index < run->trace.events.size(); ++index)
        EXPECT_TRUE(selection->moment().value_or(Moment()).includes(index, run->trace.events[index]));
}

TEST_F(Stepping, PlayingStartsOverMovesForwardsAndStopsAtTheEnd) {
    showSwap();
    chooseInMenu("Play at 4");
    std::vector<Moment> seen;
    QObject::connect(selection, &Selection::momentChanged, bar, [&] {
        if (const std::optional<Moment> moment = selection->moment())
            seen.push_back(*moment);
    });
    clickButton(*bar, "Play or pause");
    QSignalSpy changed(playback, &Playback::changed);
    while (playback->isPlaying())
        ASSERT_TRUE(changed.wait(kPatienceMs));
    ASSERT_THAT(seen, SizeIs(Gt(5)));
    EXPECT_EQ(seen.front(), Moment::start());
    EXPECT_TRUE(std::ranges::is_sorted(seen));
    EXPECT_EQ(sentence(), "The run has ended.");
}

TEST_F(Stepping, TheKeyAStepAndANewRunEachPause) {
    showSwap();
    for (const std::function<void()>& interrupt : std::vector<std::function<void()>>{
             [this] { press(Qt::Key_K); }, [this] { press(Qt::Key_Period); }, [this] { showSwap(); }}) {
        playback->setSpeed(0.1);
        press(Qt::Key_K);
        EXPECT_TRUE(playback->isPlaying());
        interrupt();
        EXPECT_FALSE(playback->isPlaying());
    }
}

TEST_F(Stepping, AClickOnTheSliderGoesThere) {
    showSwap();
    auto* slider = child<QSlider>(*bar);
    QTest::mouseClick(slider, Qt::LeftButton, {}, {slider->width() * 3 / 4, slider->height() / 2});
    EXPECT_THAT(sentence(), AnyOf(Says("block 2, warp"), Says("block 3, warp")));
    QTest::mouseClick(slider, Qt::LeftButton, {}, {1, slider->height() / 2});
    EXPECT_EQ(child<QLabel>(*bar, "moment")->text(), "start");
}

TEST_F(Stepping, AConcealedRunGivesNothingAway) {
    show(simulate({.target = "grid-barrier"}));
    EXPECT_THAT(sentence(), Says("hangs"));
    selection->setConcealed(true);
    EXPECT_EQ(after(Qt::Key_Period), "No access has been made yet.");
    EXPECT_EQ(countPixels(plot->grab().toImage(), theme().badSoft), 0);
    EXPECT_THAT(legend(), IsEmpty());
    selection->setConcealed(false);
    EXPECT_THAT(picture().chains, Not(IsEmpty()));
}

TEST_F(Stepping, TheBarFitsANarrowStripWithItsWholeSentence) {
    showSwap();
    selection->pickFocus({.block = LaunchBlock{0, BlockId{2}}, .warp = 1});
    press(Qt::Key_Comma);
    TransportBar narrow(playback);
    narrow.resize(560, narrow.sizeHint().height());
    narrow.show();
    settle(narrow);
    EXPECT_LE(narrow.height(), 34);
    EXPECT_THAT(child<QLabel>(narrow, "stepSentence")->text(), AllOf(Eq(narrow.sentence()), Says("line 28")));
}

} // namespace
} // namespace blockscope::test
