#include "gpu/run/reference_program.h"

#include "gpu/run/check.h"
#include "gpu/trace/flat_trace.h"
#include "gpu/trace/trace_file.h"
#include "tests/cli/program_files.h"
#include "tests/harness/refusal.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using namespace testing;

class JudgedProgram : public NeedsNvccToRun<> {
protected:
    static RunRequest requestOf(const std::string& name) {
        return {.target = testFolder("run") / "reference_answer.cu",
                .backend = Backend::Simulator,
                .program = {.arguments = {name}},
                .reference = testFolder("run") / "reference_solution.cu"};
    }

    Runner runner;
};

TEST_F(JudgedProgram, IsRightOrWrongByWhatReachesItsHostCode) {
    const std::vector<std::tuple<std::string, Result, std::uint64_t, std::string>> cases{
        {"rounding", Result::Right, 0, ""},
        {"scratch", Result::Right, 0, ""},
        {"other-order", Result::Right, 0, ""},
        {"in-place", Result::Right, 0, ""},
        {"pitched", Result::Right, 0, ""},
        {"padded-end", Result::Right, 0, ""},
        {"padded-rows", Result::Right, 0, "nothing has written"},
        {"managed", Result::Right, 0, ""},
        {"unwritten-in-the-reference", Result::Right, 0, ""},
        {"small-values", Result::Wrong, 31, ""},
        {"unwritten-zero", Result::Wrong, 1, "nothing has written"},
        {"swapped", Result::Wrong, 64, ""},
        {"too-little-copied", Result::Wrong, 24, "copies back less"},
        {"nothing", Result::Wrong, 32, "No result of a kernel"},
        {"reused", Result::Right, 0, ""},
        {"reused-first-wrong", Result::Wrong, 1, "number 1 differs from this program's in 31 cells"},
        {"reused-managed-first-wrong", Result::Wrong, 1, "differs from this program's"},
        {"reused-first-left-out", Result::Unchecked, 0, "has no equal"},
        {"first-of-other-size", Result::Unchecked, 0, "no result of that size"},
        {"longer-and-summed", Result::Wrong, 1, "It printed \"sum 528\""},
        {"other-number-printed", Result::Unchecked, 0, "It printed \"mean 16.5\""},
        {"zeros", Result::Unchecked, 0, "all zeros"},
        {"other-size", Result::Unchecked, 0, "no result of that size"},
        {"any-order", Result::Unchecked, 0, "order of the threads"}};
    for (const auto& [name, result, wrongCells, remark] : cases) {
        for (const std::uint64_t maxEvents : {1, 100'000}) {
            SCOPED_TRACE(name + " with " + std::to_string(maxEvents) + " events");
            RunRequest request = requestOf(name);
            request.maxEvents = maxEvents;
            const Trace trace = runner.run(request);
            const Analysis analysis = analyze(trace);
            EXPECT_EQ(analysis.result, result);
            EXPECT_EQ(analysis.wrongCells, wrongCells);
            if (remark.empty())
                EXPECT_THAT(trace.program.value().remarks, IsEmpty());
            else
                EXPECT_THAT(trace.program.value().remarks, Contains(HasSubstr(remark)));
        }
    }
    EXPECT_THAT(refusalOf([&] { std::ignore = runner.run(requestOf("failing")); }),
                HasSubstr("the reference itself fails"));
}

TEST_F(JudgedProgram, IsJudgedByItsAnswerWhereHostCodeFinishesTheWork) {
    const std::vector<std::pair<std::string, Result>> cases{
        {"partials regrouped", Result::Unchecked},
        {"partials regrouped checked", Result::Unchecked},
        {"partials wider", Result::Unchecked},
        {"partials more regrouped", Result::Unchecked},
        {"partials of-one more", Result::Right},
        {"partials of-one more reworded", Result::Right},
        {"partials of-one more silent saved", Result::Right},
        {"partials of-one more silent saved binary", Result::Right},
        {"partials of-one more checked", Result::Unchecked},
        {"partials of-one more short", Result::Wrong},
        {"partials more passed-on", Result::Right},
        {"partials wider silent", Result::Unchecked},
        {"partials wider silent saved", Result::Unchecked},
        {"partials wider silent saved short", Result::Wrong},
        {"partials wider silent short", Result::Wrong},
        {"partials more silent", Result::Unchecked},
        {"partials more silent saved", Result::Unchecked},
        {"partials more silent saved short", Result::Wrong},
        {"partials silent saved dropped", Result::Wrong},
        {"partials regrouped passed-on", Result::Right},
        {"partials more", Result::Unchecked},
        {"partials single", Result::Unchecked},
        {"partials regrouped short", Result::Wrong},
        {"partials regrouped short reworded", Result::Wrong},
        {"partials regrouped short passed-on", Result::Wrong},
        {"partials regrouped first", Result::Wrong},
        {"partials regrouped silent", Result::Unchecked},
        {"partials more short", Result::Wrong},
        {"partials dropped", Result::Wrong},
        {"list appended", Result::Unchecked},
        {"list appended short", Result::Wrong},
        {"tree regrouped", Result::Right},
        {"tree apart", Result::Right},
        {"tree regrouped silent", Result::Unchecked},
        {"tree regrouped short", Result::Wrong},
        {"scaled short", Result::Wrong},
        {"layout swapped undone", Result::Unchecked},
        {"layout swapped undone silent saved", Result::Unchecked},
        {"layout swapped undone shown", Result::Right},
        {"layout swapped", Result::Wrong},
        {"layout swapped checksum", Result::Wrong}};
    const TemporaryFolder folder;
    for (const auto& [name, result] : cases) {
        for (const std::uint64_t maxEvents : {1, 100'000}) {
            RunRequest request = requestOf(name);
            request.program.workingDirectory = folder.path();
            request.maxEvents = maxEvents;
            const Trace trace = runner.run(request);
            EXPECT_EQ(analyze(trace).result, result)
                << name << " with " << maxEvents
                << " events: " << PrintToString(trace.program.value().remarks);
        }
    }
    EXPECT_THAT(runner.run(requestOf("partials dropped")).program.value().remarks,
                ElementsAre(MatchesRegex("It printed \"Sum = 384 .* reference printed \"Sum = 528 .*")));
}

TEST_F(JudgedProgram, IsJudgedByTheResultsInItsFilesToo) {
    const TemporaryFolder folder;
    const std::vector<std::tuple<std::string, Result, std::string>> cases{
        {"file rounded", Result::Right, ""},
        {"file rounded binary", Result::Right, ""},
        {"file of-input", Result::Wrong, "cells.out differs from the reference's in line 2"},
        {"file of-input binary", Result::Wrong, "cells.out differs"},
        {"file cut", Result::Wrong, "has 32 numbers where the reference's has 33"},
        {"file cut binary", Result::Wrong, "cells.out ends before"},
        {"file renamed", Result::Unchecked, "cells.out is missing"}};
    for (const auto& [name, result, remark] : cases) {
        SCOPED_TRACE(name);
        RunRequest request = requestOf(name);
        request.program.workingDirectory = folder.path();
        const Trace trace = runner.run(request);
        EXPECT_EQ(analyze(trace).result, result);
        EXPECT_THAT(trace.program.value().remarks,
                    Conditional(remark.empty(), IsEmpty(), ElementsAre(HasSubstr(remark))));
    }
}

TEST_F(JudgedProgram, StartsFromTheSameFilesAsItsReferenceWhichLeavesNone) {
    const TemporaryFolder folder;
    folder.write("first.txt", "5");
    RunRequest request = requestOf("files");
    request.build = Build::Optimized;
    request.program.workingDirectory = folder.path();
    EXPECT_EQ(runCheck(runner, request).merged.result, Result::Right);
    EXPECT_EQ(readWholeFile(folder.pathOf("first.txt")), "");
    folder.write("first.txt", "5");
    EXPECT_EQ(analyze(runner.run(request)).result, Result::Right);
    EXPECT_FALSE(std::filesystem::exists(folder.pathOf("left.txt")));
}

TEST_F(JudgedProgram, KeepsItsReferenceButNotThatOnesSourceInAFileAndAReply) {
    const Trace trace = runInServer(requestOf("unwritten-zero"));
    EXPECT_EQ(analyze(trace).wrongCells, 1);
    ASSERT_TRUE(trace.reference && trace.reference->run);
    EXPECT_THAT(trace.reference->run->sources, Each(Field(&SourceFile::text, "")));
    EXPECT_TRUE(traceFromBytes(traceToBytes(trace)) == trace);
    Bytes flat;
    FlatTrace(trace).writeTo(
        [&](std::span<const std::byte> part) { flat.insert(flat.end(), part.begin(), part.end()); });
    EXPECT_TRUE(traceFromReply(flat) == trace);
}

TEST(ReferenceProgram, TakesThePlaceOfTheFilesWithTheKernelsAndKeepsTheHarness) {
    const TemporaryFolder folder;
    folder.write("main.cu", "int main() {}");
    folder.write("whole.cu", "__global__ void k() {}\nint main() {}");
    for (const char* name : {"answer.cu", "solution.cu"})
        folder.write(name, "__global__ void k() {}");
    const auto sourcesOf = [&](const char* target, const char* added, const char* reference) {
        return referenceRequestOf({.target = folder.pathOf(target),
                                   .program = {.sources = {folder.pathOf(added)}},
                                   .reference = folder.pathOf(reference)})
            .program.sources;
    };
    EXPECT_THAT(sourcesOf("answer.cu", "main.cu", "solution.cu"), ElementsAre(EndsWith("main.cu")));
    EXPECT_THAT(sourcesOf("main.cu", "answer.cu", "solution.cu"), ElementsAre(EndsWith("main.cu")));
    EXPECT_THAT(sourcesOf("answer.cu", "main.cu", "whole.cu"), IsEmpty());
    EXPECT_THAT(refusalOf([&] { std::ignore = sourcesOf("answer.cu", "main.cu", "missing.cu"); }),
                HasSubstr("missing.cu"));
}

TEST(ReferenceProgram, IsRefusedIfTheClockSeedsItsInput) {
    const auto runOf = [](const char* text) {
        return referenceRunOf({}, Backend::Simulator, [text](const RunRequest&, const LaunchHook&) {
            return Trace{.sources = {{"main.cu", text}}, .program = ProgramRun()};
        });
    };
    EXPECT_THAT(refusalOf([&] { std::ignore = runOf("\nsrand((unsigned)time(0));"); }),
                HasSubstr("main.cu:2"));
    EXPECT_NO_THROW(std::ignore = runOf("srand(1); time(0);"));
}

} // namespace
} // namespace blockscope
