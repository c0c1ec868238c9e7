#include "gpu/trace/event_storage.h"
#include "tests/device/test_kernel.h"

#include <gtest/gtest.h>

namespace blockscope {
namespace {

std::vector<Event> numberedEvents(std::uint64_t first, std::uint64_t count, std::uint64_t most) {
    return readEvents(count, most, [first](std::uint64_t index, std::span<Event> piece) {
        for (Event& event : piece)
            event.time = event.value2 = first + index++;
    });
}

TEST(EventStorage, ALargeLogGrowsWithoutMovingAndKeepsEveryEvent) {
    std::vector<Event> events = numberedEvents(0, 200'000, 2'000'000);
    const Event* const place = events.data();
    LogPager pager;
    for (const std::uint64_t count : {1'200'001, 7}) {
        appendEvents(events, numberedEvents(events.size(), count, count), 2'000'000);
        pager.keepAhead(events);
    }
    EXPECT_EQ(events.data(), place);
    ASSERT_EQ(events.size(), 1'400'008U);
    std::uint64_t next = 0;
    EXPECT_TRUE(std::ranges::all_of(
        events, [&](const Event& event) { return event.time == next && event.value2 == next++; }));
}

TEST(EventStorage, ASmallLogTakesLittleRoom) {
    EXPECT_LE(numberedEvents(0, 1000, 50'000'000).capacity(), 2000U);
}

TEST(EventStorage, ALimitBeyondTheMachinesMemoryDoesNoHarm) {
    EXPECT_EQ(numberedEvents(0, 200'000, kNoEvent).size(), 200'000U);
}

TEST(EventStorage, ALogThatFillsUpInsideARequestIsTheStartOfTheWholeLog) {
    SKIP_WITHOUT_NVRTC();
    // Only a run by hand is never summarized.
    TestKernel kernel{.body = "a[t] = b[t] + 1;",
                      .config = {.block = {256}},
                      .options = {.moves = std::vector<Move>{{Reach::EndOfRun}}}};
    std::vector<Event> whole = kernel.simulate().events;
    kernel.options.maxEvents = 601;
    const Trace cut = kernel.simulate();
    whole.resize(601);
    EXPECT_EQ(cut.launches.front().end, LaunchEnd::LogFull);
    EXPECT_TRUE(cut.events == whole);
}

} // namespace
} // namespace blockscope
