#include "gpu/record/concurrent_footprints.h"

#include <gtest/gtest.h>
#include <random>

namespace blockscope {
namespace {

TEST(ConcurrentFootprints, FindsWhatComparingEveryPairFinds) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        std::mt19937_64 random(seed);
        ConcurrentFootprints concurrent;
        StreamClocks clocks;
        std::vector<std::pair<StreamPlace, Footprint>> made;
        std::uint32_t settled = 0;
        for (std::uint32_t number = 0; number < 700; ++number) {
            if (random() % 200 == 0)
                concurrent.forgetBefore(settled += random() % (number - settled + 1));
            StreamPlace place{StreamId{number}, number, settled};
            for (int i = 0; number > 0 && i < 2 && random() % 20 < seed; ++i) {
                const std::uint32_t earlier = number - 1 - random() % std::min(number, 5U);
                place.after.push_back({StreamId{earlier}, earlier + 1});
            }
            clocks.add(place, true);
            const StreamClock& clock = clocks.at(number);
            Footprint footprint;
            const std::uint64_t begin = random() % 4000;
            (random() % 2 == 0 ? footprint.read : footprint.written) =
                IndexSet(begin, begin + 1 + random() % 40);

            std::vector<std::uint32_t> expected;
            for (const auto& [other, used] : made)
                if (!clock.follows(other) &&
                    !((used.written & (footprint.read | footprint.written)) | (used.read & footprint.written))
                         .isEmpty())
                    expected.insert(expected.begin(), other.number);
            std::vector<std::uint32_t> found;
            for (const auto& overlap : concurrent.overlapsOf({}, footprint, place, clock))
                found.push_back(overlap.earlier.origin);
            ASSERT_EQ(found, expected) << "seed " << seed;
            concurrent.add({}, footprint, place, clock, {.origin = number});
            made.emplace_back(place, footprint);
        }
    }
}

TEST(ConcurrentFootprints, AnOldScatteredWriteIsNeverForgotten) {
    ConcurrentFootprints concurrent;
    StreamClocks clocks;
    constexpr std::uint64_t kStride = 1000;
    constexpr std::uint32_t kLaunches = 300;
    for (std::uint32_t number = 0; number <= kLaunches; ++number) {
        const StreamPlace place{StreamId{number < kLaunches ? 1U : 2U}, number, 0};
        clocks.add(place, true);
        Footprint footprint;
        for (std::uint64_t i = 0; i < 10'000; ++i)
            footprint.written.append(IndexSet::Range{i * kStride + number, i * kStride + number + 1});
        if (number < kLaunches) {
            concurrent.add({}, footprint, place, clocks.at(number), {.origin = number});
            continue;
        }
        // The first is kept as it was, and the second only as its extent.
        for (const std::uint32_t writer : {3U, 280U}) {
            const auto overlaps = concurrent.overlapsOf(
                {}, {.read = IndexSet(kStride + writer, kStride + writer + 1)}, place, clocks.at(number));
            EXPECT_EQ(
                std::ranges::count(overlaps, writer, [](const auto& each) { return each.earlier.origin; }),
                1);
        }
    }
}

} // namespace
} // namespace blockscope
