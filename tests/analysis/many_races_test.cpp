#include "tests/analysis/program_sketch.h"

#include <gmock/gmock.h>

// Races of very many lines, or very many streams.

namespace blockscope::proof {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

/// Two blocks store to the first cell at each of `count` lines.
std::vector<Step> storesOfLines(BufferId buffer, std::uint32_t first, std::uint32_t count) {
    std::vector<Step> steps;
    for (std::uint32_t line = first; line < first + count; ++line)
        for (const std::uint32_t block : {0, 1})
            steps.push_back({.line = line,
                             .kind = EventKind::Store,
                             .buffer = buffer,
                             .value = static_cast<std::uint8_t>(line),
                             .block = block});
    return steps;
}

TEST(ManyLines, OnOneCellAreOneFindingAndAnotherRaceStaysApart) {
    ProgramSketch sketch;
    const BufferId buffer = sketch.allocate("a", 2);
    std::vector<Step> steps = storesOfLines(buffer, 1, 300);
    steps.push_back({.line = 400, .kind = EventKind::Store, .buffer = buffer, .offsetBytes = 4});
    steps.push_back({.line = 401, .buffer = buffer, .offsetBytes = 4, .block = 1});
    sketch.launch("k", 0, steps, 2);
    const std::vector<Finding> findings = analyze(sketch.trace).findings;
    ASSERT_THAT(findings, SizeIs(2));
    EXPECT_THAT(findings[0].sites, SizeIs(2));
    EXPECT_THAT(findings[1].sites, SizeIs(300));
    EXPECT_EQ(findings[1].severity, Severity::Error);
    EXPECT_EQ(findings[1].count, 599);
    EXPECT_THAT(findings[1].message, HasSubstr("300 lines take part in such races: 1-300."));
}

TEST(ManyLines, InTwoStreamsAreOneFinding) {
    ProgramSketch sketch;
    std::vector<Step> steps = storesOfLines(sketch.allocate("a", 1), 1, 300);
    std::erase_if(steps, [](const Step& step) { return step.block == 1; });
    sketch.launch("k", 1, steps);
    sketch.launch("k", 2, steps);
    EXPECT_THAT(analyze(sketch.trace).findings,
                testing::ElementsAre(testing::Field(&Finding::sites, SizeIs(300))));
}

TEST(ManyLines, AFewKeepAFindingForEachPair) {
    ProgramSketch sketch;
    sketch.launch("k", 0, storesOfLines(sketch.allocate("a", 1), 1, 5), 2);
    EXPECT_THAT(analyze(sketch.trace).findings, SizeIs(15));
}

TEST(ManyStreams, AWriterRacesWithEveryReader) {
    ProgramSketch sketch;
    const BufferId buffer = sketch.allocate("a", 1);
    for (std::uint32_t stream = 1; stream <= 20'000; ++stream)
        sketch.launch("reader", stream, {{1, EventKind::Load, buffer}});
    sketch.launch("writer", 0, {{2, EventKind::Store, buffer}});
    EXPECT_THAT(analyze(sketch.trace).findings,
                testing::ElementsAre(testing::Field(&Finding::launches, SizeIs(20'001))));
}

TEST(ManyStreams, OneOtherValueLongAgoMakesAnError) {
    ProgramSketch sketch;
    const BufferId buffer = sketch.allocate("a", 1);
    for (std::uint32_t stream = 1; stream <= 20'000; ++stream)
        sketch.launch("first", stream,
                      {{1, EventKind::Store, buffer, 0, static_cast<std::uint8_t>(stream == 1 ? 7 : 1)}});
    sketch.launch("second", 0, {{2, EventKind::Store, buffer}});
    const std::vector<Finding> findings = analyze(sketch.trace).findings;
    ASSERT_THAT(findings, SizeIs(2));
    EXPECT_EQ(findings[0].count, 19'999);
    EXPECT_EQ(findings[1].severity, Severity::Error);
}

} // namespace
} // namespace blockscope::proof
