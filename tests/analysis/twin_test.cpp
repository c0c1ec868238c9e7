#include "tests/analysis/twin_test.h"

namespace blockscope::proof {
namespace {

template <typename Check>
void forEachRun(const Twins& twins, bool isFixed, Check check) {
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        for (std::size_t schedule = 0; schedule < EnumNames<Schedule>::kNames.size(); ++schedule) {
            const LaunchOptions options{.build = build, .schedule = static_cast<Schedule>(schedule)};
            SCOPED_TRACE(std::string(nameOf(build)) + ", " + EnumNames<Schedule>::kNames.at(schedule));
            const Trace trace = traceOf(
                {.body = twins.body + 1, .config = twins.config, .isFixed = isFixed, .options = options});
            check(trace, analyze(trace));
            if (testing::Test::HasFailure())
                return;
        }
    }
}

std::string regexOf(std::string_view pattern) {
    std::string regex;
    for (const char c : pattern)
        regex += c == '*'
                     ? ".*"
                     : std::string(std::string_view("()[].+").find(c) == std::string::npos ? "" : "\\") + c;
    return regex;
}

} // namespace

TEST_P(TwinKernels, FaultIsFoundAndExplained) {
    forEachRun(GetParam(), false, [](const Trace& trace, const Analysis& analysis) {
        ASSERT_THAT(summaryOf(trace, analysis), testing::UnorderedElementsAreArray(GetParam().findings));
        EXPECT_EQ(analysis.verdict, Verdict::Findings);
        if (trace.run.schedule == Schedule::Staggered) {
            EXPECT_THAT(analysis.findings.at(0).message + " " + analysis.findings.at(0).advice,
                        testing::MatchesRegex(regexOf(GetParam().sentences)));
        }
    });
}

TEST_P(TwinKernels, FixIsClean) {
    forEachRun(GetParam(), true, [](const Trace& trace, const Analysis& analysis) {
        EXPECT_THAT(summaryOf(trace, analysis), testing::IsEmpty());
        EXPECT_EQ(analysis.verdict, Verdict::Clean);
    });
}

} // namespace blockscope::proof
