#include "tests/harness/cli_process.h"
#include "tests/harness/run_facts.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <iostream>

namespace blockscope {
namespace {

using namespace testing;

nlohmann::json trialsReport(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"trials", "--json"});
    const CliResult result = runCli(arguments);
    EXPECT_NE(result.status, 2) << result.err;
    return nlohmann::json::parse(result.out);
}

TEST(TrialsCommand, CountsOutcomesAndNamesASeedThatGivesEach) {
    const auto report = trialsReport(
        {"lost-update", "--backend", "sim", "--set", "blocks=2", "--set", "threads=1", "--runs", "40"});
    EXPECT_EQ(report["logged_runs"]["total"], 40);
    EXPECT_EQ(report["findings"]["race"], 40);
    ASSERT_GE(report["outcomes"].size(), 2);
    for (const auto& outcome : report["outcomes"]) {
        if (outcome["seed"].is_null())
            continue;
        const Trace trace = runInServer({.target = "lost-update",
                                         .parameters = {{"blocks", 2}, {"threads", 1}},
                                         .backend = Backend::Simulator,
                                         .seed = outcome["seed"].get<std::uint64_t>()});
        EXPECT_THAT(finalValues(trace, "sum"),
                    ElementsAre(outcome["kind"] == "right" ? 28 : outcome["least"].get<double>()));
    }
}

TEST(TrialsCommand, SweepsARangeAndSaysThatLockstepIgnoresSeeds) {
    const CliResult result = runCli({"trials", "block-swap", "--device-model", "geforce-8500gt", "--set",
                                     "group=2", "--set", "blocks=2", "--sweep", "group=2..8"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out,
                AllOf(HasSubstr("ignores seeds"), HasSubstr("At group = 2: 2 SMs, 2 resident blocks"),
                      HasSubstr("wrong in 0% at group = 2, in 100% at 4")));
    EXPECT_EQ(
        runCli({"trials", "lost-update", "--variant", "atomic", "--backend", "sim", "--runs", "3"}).status,
        0);
}

TEST(TrialsCommand, BadInputIsExplained) {
    const std::vector<std::array<std::string, 3>> cases{{"--runs", "0", "Choose from 1 to 10,000"},
                                                        {"--runs", "-1", "cannot read '-1'"},
                                                        {"--sweep", "blokcs", "blocks"},
                                                        {"--sweep", "blocks=4", "NAME=FROM..TO"},
                                                        {"--sweep", "blocks=9..2", "the smaller first"}};
    for (const auto& [option, value, advice] : cases) {
        const CliResult result = runCli({"trials", "lost-update", "--backend", "sim", option, value});
        EXPECT_EQ(result.status, 2) << value;
        EXPECT_THAT(result.err, HasSubstr(advice));
    }
}

using GpuTrials = NeedsGpu<>;

TEST_F(GpuTrials, EveryPlainRunHasAnOutcome) {
    const auto report = trialsReport({"lost-update", "--backend", "gpu"});
    std::cout << report["outcomes"] << '\n';
    EXPECT_EQ(report["plain_runs"]["failed"], 100);
    EXPECT_EQ(report["findings"]["race"], 100);
    int plain = 0;
    for (const auto& outcome : report["outcomes"]) {
        EXPECT_THAT(outcome["name"].get<std::string>(), AnyOf("sum = 6", "sum = 22", "sum = 28 (right)"));
        plain += outcome["plain"].get<int>();
    }
    EXPECT_EQ(plain, 100);
}

TEST_F(GpuTrials, TheSweepOfSharedScratchMarksTheSmCountAndFailsBeyondIt) {
    const auto sweep =
        trialsReport({"scratch-reuse", "--backend", "gpu", "--sweep", "auto", "--runs", "5"})["sweep"];
    std::cout << sweep["summary"] << ' ' << sweep["marks"] << '\n';
    EXPECT_EQ(sweep["parameter"], "blocks");
    ASSERT_FALSE(sweep["marks"].empty());
    EXPECT_EQ(sweep["marks"][0]["value"], gpuStatus().device->smCount);
    EXPECT_EQ(sweep["points"].front()["plain_runs"]["right"], 5);
    EXPECT_EQ(sweep["points"].back()["plain_runs"]["failed"], 5);
}

TEST_F(GpuTrials, HangsAreSurvivedAndGetNoPlainRun) {
    const auto report = trialsReport({"grid-barrier", "--backend", "gpu", "--runs", "3"});
    EXPECT_EQ(report["outcomes"].back()["kind"], "hang");
    EXPECT_EQ(report["outcomes"].back()["logged"], 3);
    EXPECT_EQ(report["plain_runs"]["total"], 0);
}

} // namespace
} // namespace blockscope
