#include "tests/widgets/heatmap/heatmap_fixture.h"
#include "widgets/header/verdict_chips.h"
#include "widgets/model/detail_requests.h"
#include "widgets/model/run_wording.h"

namespace blockscope::test {
namespace {

using namespace testing;

/// A program whose first launch of two blocks writes `a[0..3]`, and whose second writes `a[0]` and `a[1]`
/// again. Nothing writes the other four cells.
class SummarizedHeatmap : public HeatmapFixture {
protected:
    SummarizedHeatmap() {
        sketch.startProgram();
        a = sketch.global("a", {8});
        sketch.launch(2);
        for (std::uint32_t cell = 0; cell < 4; ++cell)
            sketch.store(cell / 2, a, cell, 1);
        sketch.launch(2);
        sketch.store(1, a, 0, 5);
        sketch.store(1, a, 1, 6);
        whole = sketch.finish()->trace;

        summarized = whole;
        summarized.events.clear();
        for (Launch& launch : summarized.launches) {
            const std::span<const Event> events = whole.eventsOf(launch);
            const BlockLife life{events.front().time, events.back().time, 0, BlockLife::State::Finished};
            launch.summary = {.uses = {{std::ranges::find_if(events, &Event::isAccess)->site, a, 2, 2, 8, 2}},
                              .beginTime = life.begin,
                              .endTime = life.end,
                              .blocks = {life, life}};
            launch.firstEvent = launch.eventCount = 0;
        }
        summarized.buffers[0].summary = {.writers = {4, 4, 2, 2, 0, 0, 0, 0}, .written = {0, 16}};
    }

    /// Of block 1 of the second launch.
    [[nodiscard]] Detail blockDetail() const {
        Detail detail{{1, {BlockId{1}}}};
        std::ranges::copy_if(whole.eventsOf(whole.launches[1]), std::back_inserter(detail.events),
                             [](const Event& event) { return event.thread == ThreadId{1}; });
        return detail;
    }

    void showLaunches(std::optional<LaunchRange> range, HeatmapMode mode) {
        show(analyzeRun(summarized, Origin::Live));
        selection.pickLaunches(range);
        selection.pickMode(mode);
        settleAll();
    }

    [[nodiscard]] QString writerOf(std::size_t cell) const {
        return writerSentence(*selection.run(), {a}, cell);
    }

    BufferId a{};
    Trace whole;
    Trace summarized;
};

TEST_F(SummarizedHeatmap, NamesTheLastWritersBlockAndNoThread) {
    showLaunches(std::nullopt, HeatmapMode::WrittenBy);
    EXPECT_EQ(writerOf(0), "Last written by launch 2, block 1.");
    EXPECT_EQ(writerOf(2), "Last written by launch 1, block 1.");
    EXPECT_EQ(writerOf(4), "None of these launches wrote it.");
    pickMode("Value");
    EXPECT_THAT(labels(), ElementsAre("5", "6", "1", "1", "", "", "", ""));
    pickMode("Never written");
    EXPECT_THAT(legend(), IsSupersetOf({"never written: 4", "written: 4"}));
    EXPECT_THAT(selection.run()->analysis.blocks, SizeIs(4));
    EXPECT_THAT(selection.run()->analysis.measures,
                ElementsAre(AllOf(Field(&LineMeasure::globalRequests, 4), Field(&LineMeasure::sectors, 16))));
}

TEST_F(SummarizedHeatmap, AnEarlyLaunchHasNoWriterWhereALaterOneWrote) {
    showLaunches(LaunchRange{0, 0}, HeatmapMode::WrittenBy);
    EXPECT_THAT(writerOf(0), Says("written again later"));
    EXPECT_EQ(writerOf(2), "Last written by block 1.");
    EXPECT_THAT(legend(), Contains("not kept: written again later"));
}

TEST_F(SummarizedHeatmap, WritesAreCountedOnlyWhereTheLogHasThemAll) {
    showLaunches(LaunchRange{1, 1}, HeatmapMode::WriteCount);
    EXPECT_THAT(legend(), UnorderedElementsAre("not logged: click to replay", "no write: 6"));
    click(centerOf(0));
    const DetailRequest wanted{1, {BlockId{1}}, {{a, 0, 4}}};
    ASSERT_EQ(selection.missingDetail(), wanted);

    Detail detail = blockDetail();
    detail.request = wanted;
    detail.isSameExecution = false;
    selection.addDetail(std::make_shared<const Detail>(detail));
    settleAll();
    EXPECT_EQ(selection.cell(), 0);
    EXPECT_EQ(writerOf(0), "Last written by block 1, thread 0.");
    // Another block may have written a[1] before this one did.
    EXPECT_THAT(legend(),
                UnorderedElementsAre("written once: 1", "not logged: click to replay", "no write: 6"));
    EXPECT_THAT(originChips(*selection.run()).front().text, Says("detail from another execution"));
    click(centerOf(0));
    EXPECT_EQ(selection.missingDetail(), std::nullopt);
}

TEST_F(SummarizedHeatmap, OneOddCellOfALargeBufferIsNotLost) {
    constexpr std::size_t kCells = 1 << 20;
    Buffer& buffer = summarized.buffers[0];
    std::vector<float> values(kCells, 1);
    values[777'777] = std::numeric_limits<float>::infinity();
    const auto bytes = std::as_bytes(std::span(values));
    buffer = {.name = "a",
              .type = CellType::Float32,
              .shape = {kCells},
              .initialized = false,
              .after = Bytes(bytes.begin(), bytes.end()),
              .summary = {.written = {0, bytes.size()}}};
    summarized.program->snapshots.clear();
    showLaunches(std::nullopt, HeatmapMode::Value);
    EXPECT_THAT(pane().shownCells, Contains(777'777));
    pickMode("Races");
    EXPECT_THAT(legend(), ElementsAre("no race found: 1,048,576"));
}

TEST_F(SummarizedHeatmap, AnExampleKeepsItsValuesAmongTheEventsOfAnotherExecution) {
    Detail detail = blockDetail();
    Event first = detail.events[1];
    first.value = 77;
    first.flags = kWithinLaunch;
    Event again = first;
    again.flags = kBetweenLaunches;
    Event other = first;
    other.thread = ThreadId{0};
    other.time = 0;
    summarized.events = {first, other, again};
    summarized.launches[1].eventCount = 3;
    std::vector<Finding> findings{{.example = {1, 2}}};

    const Trace shown = withDetailInLog(summarized, &detail, findings);
    ASSERT_EQ(shown.events.size(), detail.events.size() + 1);
    const Event& unfetched = shown.events[findings[0].example[0]];
    const Event& fetched = shown.events[findings[0].example[1]];
    EXPECT_THAT(std::tuple(unfetched.thread, isSparse(unfetched)), FieldsAre(ThreadId{0}, true));
    EXPECT_THAT(std::tuple(fetched.thread, fetched.value, isSparse(fetched)),
                FieldsAre(ThreadId{1}, 77, false));
    EXPECT_TRUE(std::ranges::is_sorted(shown.events, {}, &Event::time));
}

TEST_F(SummarizedHeatmap, TheOldestDetailsGoOnceThereAreTooMany) {
    const auto large = [] {
        return std::make_shared<const Detail>(
            Detail{.events = std::vector<Event>(kMostDetailEvents * 3 / 4)});
    };
    const DetailList two{large(), large()};
    EXPECT_THAT(withNewest(two, two[0]), ElementsAre(two[1], two[0]));
    const auto small = std::make_shared<const Detail>(blockDetail());
    EXPECT_THAT(withNewest(two, small), ElementsAre(two[1], small));
}

} // namespace
} // namespace blockscope::test
