#include "gpu/device/device_model.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/report/report.h"
#include "gpu/run/program_macros.h"
#include "gpu/run/trial_run.h"
#include "gpu/run/trial_series.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/serve/protocol.h"
#include "gpu/sim/simulator.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using namespace testing;

TrialSeries finishedSeries(const RunRequest& request, const TrialPlan& plan) {
    Runner runner;
    TrialSeries series(request, loadScenario(request.target), Runner().deviceFor(request), plan);
    while (const auto next = series.next())
        series.add(runTrial(runner, *next).trial);
    return series;
}

std::vector<std::string> barTexts(const OutcomeHistogram& histogram) {
    std::vector<std::string> texts;
    texts.reserve(histogram.bars.size());
    for (const OutcomeBar& bar : histogram.bars)
        texts.push_back(bar.name + ": " + std::to_string(bar.logged));
    return texts;
}

Trial trialWithWrongCells(double cells) {
    return {.logged = {OutcomeKind::WrongCells, cells}, .checkedCells = 4096};
}

TEST(OutcomeHistogram, ManyNumbersAreBinnedAndEmptyBinsStay) {
    std::vector<Trial> trials{{.logged = {OutcomeKind::Hang}, .checkedCells = 4096}};
    for (const int cells : {1, 2, 3, 4, 5, 6, 7, 8, 40})
        trials.push_back(trialWithWrongCells(cells));
    EXPECT_THAT(barTexts(histogramOf(trials)),
                ElementsAre("right: 0", "1 to 7 wrong cells: 7", "8 to 15 wrong cells: 1",
                            "16 to 23 wrong cells: 0", "24 to 31 wrong cells: 0", "32 to 39 wrong cells: 0",
                            "40 to 47 wrong cells: 1", "hang: 1"));
}

TEST(OutcomeHistogram, RunsThatShareABarAlwaysWill) {
    std::vector<Trial> trials;
    OutcomeHistogram before;
    for (int run = 1; run <= 60; ++run) {
        const double value = (run % 2 == 0 ? 0.37 : -0.11) * run * run;
        trials.push_back({.logged = {OutcomeKind::WrongValue, value, std::to_string(value)},
                          .checkedCells = 1,
                          .cell = "sum",
                          .expected = "0.5"});
        const OutcomeHistogram after = histogramOf(trials);
        ASSERT_LE(after.bars.size(), 11);
        ASSERT_LT(after.barOf(trials.back().logged), after.bars.size());
        std::map<std::size_t, std::size_t> moved;
        for (int old = 0; old < run - 1; ++old) {
            const std::size_t now = after.barOf(trials[old].logged);
            ASSERT_EQ(moved.try_emplace(before.barOf(trials[old].logged), now).first->second, now) << run;
        }
        before = after;
    }
}

TEST(OutcomeHistogram, AProgramsBarsShowTheLinesThatDiffer) {
    std::vector<Trial> trials;
    for (const int sum : {6, 6, 22, 1, 2, 3, 4, 5, 7, 8})
        trials.push_back({.logged = {OutcomeKind::Exited, sum == 22 ? 1 : 0,
                                     "start\nsum " + std::to_string(sum) + "\nend\n"}});
    trials.push_back({.logged = {OutcomeKind::Crashed, 11}});
    EXPECT_THAT(barTexts(histogramOf(trials)),
                ElementsAre("sum 1 (exit 0): 1", "sum 2 (exit 0): 1", "sum 3 (exit 0): 1",
                            "sum 4 (exit 0): 1", "sum 5 (exit 0): 1", "sum 6 (exit 0): 2",
                            "sum 22 (exit 1): 1", "2 other outputs: 2", "crashed (signal 11): 1"));
}

TEST(TrialRun, EachPlainRunHasAnOutcomeUnlessTheLoggedOneFaulted) {
    const auto plainOutcomes = [](const char* target, const char* variantId) {
        const auto scenario = loadScenario(target);
        const DeviceInfo device = loadDeviceModel("classroom");
        const Variant& variant = scenario->variant(variantId);
        const std::string text = ptxFor(*scenario, Build::Optimized);
        const ParsedPtx parsed{text, std::make_shared<const ptx::Module>(ptx::parse(text, "test.ptx"))};
        std::vector<TrialOutcome> outcomes;
        const auto note = [&](const Trace& logged, const PlainResult& plain) {
            outcomes.push_back(trialOutcomeOf(logged, plain));
        };
        std::ignore = runScenario({*scenario,
                                   variant,
                                   settingsFor(variant, device, {}, OutOfRange::Reject),
                                   parsed,
                                   {},
                                   3,
                                   {},
                                   note},
                                  *makeSimulator(device), {});
        return outcomes;
    };
    EXPECT_THAT(plainOutcomes("lost-update", "racy"),
                AllOf(SizeIs(3), Each(Field(&TrialOutcome::text, AnyOf("6", "22")))));
    EXPECT_THAT(plainOutcomes("lost-update", "atomic"),
                AllOf(SizeIs(3), Each(TrialOutcome{OutcomeKind::Right})));
    EXPECT_THAT(plainOutcomes("scratch-reuse", "first-attempt"), IsEmpty());
}

TEST(TrialRun, ATraceIsWantedOnlyIfItIsNewAndFits) {
    Runner runner;
    const TrialRun run = runTrial(runner, {.target = "lost-update", .deviceModel = "classroom"});
    EXPECT_TRUE(isTraceWanted(run, {.known = {{OutcomeKind::Right}, {OutcomeKind::WrongValue, {}, 23, 27}}}));
    EXPECT_FALSE(isTraceWanted(run, {.known = {{OutcomeKind::WrongValue, {}, 6, 22}}}));
    EXPECT_FALSE(isTraceWanted(run, {.mostTraceBytes = 10}));
}

TEST(TrialSeries, RightInAllAndARaceInAll) {
    const TrialSeries series = finishedSeries(
        {.target = "scratch-reuse", .variant = "one-loop", .deviceModel = "classroom"}, {.runs = 10});
    EXPECT_THAT(reportText(series), AllOf(HasSubstr("right in 10 of 10"), HasSubstr("race in 10 of 10")));
    EXPECT_EQ(exitStatusOf(series), ExitStatus::FindingOrWrong);
}

TEST(TrialSeries, TheAutomaticParameterIsTheOneThatChangesTheResult) {
    const TrialSeries series =
        finishedSeries({.target = "neighbor-read", .parameters = {{"blocks", 2}}, .deviceModel = "classroom"},
                       {.runs = 4, .swept = ""});
    EXPECT_THAT(series.sweep()->summary(),
                AllOf(StartsWith("wrong in 0% at threads = 32,"), EndsWith(" at 33")));
    EXPECT_THAT(series.sweep()->marks(), IsEmpty());
    EXPECT_LE(series.sweep()->points().size(), 32);
}

TEST(TrialSeries, ASweepOfACostRunsEachValueOnce) {
    const RunRequest request{.target = "convolution",
                             .variant = "tiled",
                             .parameters = {{"size", 16}, {"radius", 1}},
                             .deviceModel = "classroom"};
    const TrialSeries series =
        finishedSeries(request, {.swept = "tile", .from = 2, .to = 16, .measure = CostMeasure::FlopsPerByte});
    EXPECT_EQ(series.runsDone(), 4);
    // The two rows and columns at each seam between tiles are read twice, and each cell is written once.
    for (const SweepPoint& point : series.sweep()->points()) {
        const std::int64_t side = 16 + 2 * (16 / point.value - 1);
        EXPECT_EQ(point.costBy(CostMeasure::GlobalBytes), (side * side + 16 * 16) * 4);
    }
    EXPECT_THAT(reportText(series),
                HasSubstr("Flops per byte: 0.997 at tile = 2 and 2.25 at 16 (2.3× more)"));
    EXPECT_THAT(reportJson(series), AllOf(HasSubstr("\"flops-per-byte\""), HasSubstr("\"shared-passes\"")));
    EXPECT_THROW(finishedSeries(request, {.measure = CostMeasure::Flops}), Error);
}

TEST(TrialSeries, AProgramIsSweptByOneOfItsMacros) {
    const std::vector<ProgramMacro> macros{{{"TILE", 16}, true}, {{"N", 64}, true}};
    const RunRequest request{.target = "product.cu", .parameters = {{"N", 32}}};
    const TrialPlan plan{.swept = "TILE", .from = 4, .to = 32, .measure = CostMeasure::Sectors};
    const DeviceInfo device = builtInDeviceModels().front();
    TrialSeries series(request, nullptr, device, plan, macroSliders(macros, request.parameters));
    while (const auto next = series.next()) {
        EXPECT_EQ(next->parameters.at("N"), 32);
        EXPECT_TRUE(series.covers(*next));
        series.add({.cost = {{"sectors", 1024.0 / static_cast<double>(next->parameters.at("TILE"))}}});
    }
    EXPECT_EQ(series.runsDone(), 4);
    EXPECT_EQ(TrialSeries::of(series.record()).sweep()->costSummary(),
              "256 at TILE = 4 and 32 at 32 (8× less)");
    EXPECT_THROW(TrialSeries(request, nullptr, device, plan), Error);
}

TEST(TrialSeries, ASweepLeavesOutTheValuesThatCannotRunUnlessNoneCan) {
    const std::vector<ProgramMacro> macros{{{"TILE", 16}, true}};
    const TrialPlan plan{.swept = "TILE", .from = 2, .to = 64, .measure = CostMeasure::Sectors};
    TrialSeries series({.target = "product.cu"}, nullptr, builtInDeviceModels().front(), plan,
                       macroSliders(macros, {}));
    TrialSeries broken = series;
    while (const auto next = series.next()) {
        if (const std::int64_t tile = next->parameters.at("TILE"); tile < 4 || tile > 16)
            ASSERT_TRUE(series.leaveOut("does not compile:\nno such tile\n  ^"));
        else
            series.add({.cost = {{"sectors", 1024.0 / static_cast<double>(tile)}}});
    }
    EXPECT_EQ(series.sweep()->leftOutSummary(), "left out: TILE = 2, 32 and 64");
    EXPECT_THAT(reportText(series),
                AllOf(HasSubstr("256 at TILE = 4 and 64 at 16"),
                      HasSubstr("Left out: TILE = 32: does not compile: no such tile\nLeft")));
    EXPECT_EQ(exitStatusOf(series), ExitStatus::Incomplete);
    const auto saved = protocol::decodeTrialRecord(protocol::encodeTrialRecord(series.record()));
    EXPECT_EQ(reportText(TrialSeries::of(saved.value())), reportText(series));

    EXPECT_TRUE(broken.leaveOut("syntax"));
    EXPECT_TRUE(broken.leaveOut("syntax"));
    EXPECT_FALSE(broken.leaveOut("syntax"));
}

TEST(TrialSeries, MarksFollowTheGridAndNotTheParametersName) {
    const TrialSeries series = finishedSeries(
        {.target = "grid-barrier", .deviceModel = "geforce-8500gt", .schedule = Schedule::Lockstep},
        {.swept = "extra_blocks"});
    EXPECT_THAT(series.sweep()->marks(), ElementsAre(SweepMark{0, "2 SMs, 2 resident blocks"}));
    EXPECT_EQ(series.sweep()->summary(), "hung in 0% at extra_blocks = 0, in 100% at 1");
    EXPECT_EQ(series.runsDone(), series.sweep()->points().size());
}

TEST(Sweep, FindsAPlainCliffOnTheSlidersStopsWithFewValues) {
    Sweep sweep({.id = "n", .min = 3, .max = 3000, .step = 3, .value = 30}, 5, 132);
    while (const SweepPoint* point = sweep.next()) {
        ASSERT_EQ(point->value % 3, 0);
        sweep.add({.logged = {OutcomeKind::Right},
                   .plain = {{point->value > 700 ? OutcomeKind::WrongCells : OutcomeKind::Right}},
                   .blocks = 4,
                   .residentBlocks = 264});
    }
    EXPECT_EQ(sweep.summary(), "plain: wrong in 0% at n = 699, in 100% at 702");
    EXPECT_THAT(sweep.marks(), IsEmpty());
    EXPECT_LE(sweep.points().size(), 20);
}

} // namespace
} // namespace blockscope
