#include "gpu/cuda/log_protocol.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace blockscope::cuda {
namespace {

constexpr Event kStart{.kind = EventKind::ThreadStart};
constexpr Event kEnd{.kind = EventKind::ThreadEnd};
constexpr Event kStore{.kind = EventKind::Store};
constexpr Event kRepeating{.value = 1, .kind = EventKind::Stopped};
constexpr Event kStillWorking{.value = 0, .kind = EventKind::Stopped};

/// Two threads start, the host stops them, and they log `late`.
LaunchEnd endAfter(StopCause cause, std::vector<Event> late, bool hasEnded = true) {
    late.insert(late.begin(), {kStart, kStart});
    return interpretLog({.config = {.block = {2}}}, late, late.size(), 0, {cause, 2, hasEnded}).end;
}

TEST(LogProtocol, AQuietKernelHangsIfAllOfItsThreadsRepeatOrCannotLeave) {
    EXPECT_EQ(endAfter(StopCause::NoProgress, {kRepeating, kRepeating}), LaunchEnd::Hung);
    EXPECT_EQ(endAfter(StopCause::NoProgress, {}, false), LaunchEnd::Hung);
}

TEST(LogProtocol, AKernelThatTheGpuOnlyPausedIsNoHang) {
    EXPECT_EQ(endAfter(StopCause::NoProgress, {kRepeating, kStillWorking}), LaunchEnd::TimedOut);
    EXPECT_EQ(endAfter(StopCause::NoProgress, {kStore, kEnd, kRepeating}), LaunchEnd::TimedOut);
    EXPECT_EQ(endAfter(StopCause::NoProgress, {}), LaunchEnd::TimedOut);
    EXPECT_EQ(endAfter(StopCause::NoProgress, {kEnd, kEnd}), LaunchEnd::Finished);
}

TEST(LogProtocol, ALongLogIsReadToItsEnd) {
    std::vector<Event> events(600'001, {.time = 1000});
    events.back() = {.time = 990, .kind = EventKind::Trap};
    const LaunchResult result = interpretLog({}, events, events.size(), 0, {});
    EXPECT_EQ(result.end, LaunchEnd::Trapped);
    EXPECT_EQ(std::ranges::count(result.events, 10, &Event::time), 600'000);
    EXPECT_EQ(result.events.back().time, 0U);
}

TEST(LogProtocol, TheTimeLimitProvesNoHang) {
    EXPECT_EQ(endAfter(StopCause::TimeLimit, {kRepeating, kRepeating}), LaunchEnd::TimedOut);
}

} // namespace
} // namespace blockscope::cuda
