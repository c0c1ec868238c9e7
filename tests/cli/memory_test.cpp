#include "tests/cli/program_files.h"
#include "tests/harness/run_facts.h"

#include <gmock/gmock.h>

#include <regex>
#include <set>
#include <sstream>

// The programs of tests/memory against the marks on their lines.

namespace blockscope {
namespace {

using testing::Contains;
using testing::HasSubstr;
using KindsAtLines = std::set<std::pair<int, std::string>>;

/// The marks that name no build, or one of `builds`.
KindsAtLines marksOfProgram(const std::string& file, const std::set<std::string>& builds) {
    const std::regex mark(R"(// finds: ([a-z-]+)(?: \(([a-z-]+)\))?)");
    KindsAtLines marks;
    std::istringstream text(readWholeFile(testFolder("memory") / file));
    int number = 1;
    for (std::string line; std::getline(text, line); ++number)
        if (std::smatch found;
            std::regex_search(line, found, mark) && (!found[2].matched || builds.contains(found[2])))
            marks.emplace(number, found[1]);
    return marks;
}

nlohmann::json runMemoryProgram(const std::string& file, const std::string& backend, const std::string& build,
                                const std::string& maxEvents = "20000000") {
    return reportIn(runCliIn(testFolder("memory"), {"run", file, "-std=c++17", "--backend", backend,
                                                    "--build", build, "--max-events", maxEvents, "--json"}));
}

void expectItsMarks(const std::string& name, const std::string& backend) {
    const std::string file = name + ".cu";
    for (const std::string build : {"as-written", "optimized"}) {
        for (const char* maxEvents : {"20000000", "1"}) {
            const nlohmann::json report = runMemoryProgram(file, backend, build, maxEvents);
            SCOPED_TRACE(build + ", " + maxEvents + " events: " + report.at("findings").dump());
            KindsAtLines found;
            for (const nlohmann::json& finding : report.at("findings"))
                for (const nlohmann::json& site : finding.at("sites"))
                    found.emplace(site.at("line").get<int>(), finding.at("kind").get<std::string>());
            EXPECT_THAT(found,
                        testing::IsSupersetOf(marksOfProgram(file, {build == "as-written" ? build : ""})));
            EXPECT_THAT(found, testing::IsSubsetOf(marksOfProgram(file, {"as-written", build})));
            EXPECT_THAT(report.at("incomplete_reasons"), testing::IsEmpty());
            EXPECT_EQ(report.at("program_exit"), 0);
        }
    }
}

std::vector<std::string> messagesIn(const nlohmann::json& report) {
    std::vector<std::string> messages;
    for (const nlohmann::json& finding : report.at("findings"))
        messages.push_back(finding.at("message"));
    return messages;
}

void expectUncheckedCodeNamed(const std::string& backend) {
    for (const auto& [kernel, words] :
         {std::pair{"recursion", "Line 5 reaches local memory through a pointer"},
          {"largeArray", "Line 17 reads from over 32 KB"},
          {"absentLane", "Line 21 stores a value that was shuffled from an absent lane"},
          {"largeCopy", "Line 27 may load bits that nothing has written"}}) {
        for (const auto& [build, maxEvents] : {std::pair{"as-written", "1"}, {"optimized", "1000000"}}) {
            const nlohmann::json report = reportIn(
                runCliIn(testFolder("cli"), {"run", "unchecked_code.cu", "--backend", backend, "--build",
                                             build, "--max-events", maxEvents, "--json", "--", kernel}));
            EXPECT_EQ(report.at("verdict"), "incomplete") << kernel << ", " << build;
            EXPECT_THAT(report.at("incomplete_reasons").dump(), HasSubstr(words)) << build;
        }
    }
}

void expectOneHeapForAllFiles(const std::string& backend) {
    for (const auto& [count, kind] :
         {std::pair{"4", ""}, {"3", "uninitialized-read"}, {"5", "out-of-bounds"}}) {
        const nlohmann::json report =
            reportIn(runCliIn(testFolder("cli"), {"run", "heap_owner.cu", "--with", "heap_user.cu",
                                                  "--backend", backend, "--json", "--", count}));
        std::string kinds;
        for (const nlohmann::json& finding : report.at("findings"))
            kinds += finding.at("kind").get<std::string>();
        EXPECT_EQ(kinds, kind);
        EXPECT_EQ(report.at("program_exit"), 0);
    }
}

using SimulatedMemory = NeedsNvccToRun<testing::TestWithParam<std::string>>;
using GpuMemory = NeedsNvccToRun<NeedsGpu<testing::TestWithParam<std::string>>>;
using MemoryWording = NeedsNvccToRun<>;
using MemoryChecks = NeedsNvccToRun<>;
using GpuMemoryChecks = NeedsNvccToRun<NeedsGpu<>>;

TEST_F(MemoryChecks, NameWhatTheyDoNotCover) {
    expectUncheckedCodeNamed("sim");
}

TEST_F(MemoryChecks, NameFaultsThatTheCompilerFoldsAway) {
    const nlohmann::json report =
        reportIn(runCliIn(testFolder("cli"), {"run", "unchecked_code.cu", "--backend", "sim", "--build",
                                              "as-written", "--json", "--", "folded"}));
    EXPECT_THAT(report.at("incomplete_reasons").get<std::vector<std::string>>(),
                testing::ElementsAre(HasSubstr("Line 32 indexes low with a constant"),
                                     HasSubstr("Line 32 reads factor before")));
}

TEST_F(MemoryChecks, FindOrNameUnsetBits) {
    const auto reportOf = [](const char* kernel, const char* maxEvents) {
        return reportIn(
            runCliIn(testFolder("cli"), {"run", "unchecked_code.cu", "--backend", "sim", "--build",
                                         "as-written", "--max-events", maxEvents, "--json", "--", kernel}));
    };
    EXPECT_THAT(messagesIn(reportOf("bitField", "1000")),
                Contains(HasSubstr("a bit-field that nothing has set")));
    EXPECT_THAT(messagesIn(reportOf("sharedTail", "1000")), Contains(HasSubstr("nothing has written")));
    EXPECT_EQ(reportOf("sharedTail", "1").at("verdict"), "incomplete");
    EXPECT_THAT(reportOf("bitField", "1").at("incomplete_reasons").dump(),
                HasSubstr("Line 36 may load bits"));
    EXPECT_THAT(reportOf("pickByte", "1000").at("incomplete_reasons").dump(),
                HasSubstr("Line 38 may load bits"));
}

TEST_F(MemoryChecks, KnowOneHeapForAllFiles) {
    expectOneHeapForAllFiles("sim");
}

TEST_F(GpuMemoryChecks, KnowOneHeapForAllFiles) {
    expectOneHeapForAllFiles("gpu");
}

TEST_F(GpuMemoryChecks, NameWhatTheyDoNotCover) {
    expectUncheckedCodeNamed("gpu");
}

TEST_P(SimulatedMemory, HasTheMarkedFindingsAndNoOthers) {
    expectItsMarks(GetParam(), "sim");
}

TEST_P(GpuMemory, HasTheMarkedFindingsAndNoOthers) {
    expectItsMarks(GetParam(), "gpu");
}

INSTANTIATE_TEST_SUITE_P(Programs, SimulatedMemory,
                         testing::ValuesIn(filesEndingIn(testFolder("memory"), ".cu")),
                         [](const auto& each) { return each.param; });
INSTANTIATE_TEST_SUITE_P(GpuPrograms, GpuMemory,
                         testing::ValuesIn(filesEndingIn(testFolder("memory"), ".cu")),
                         [](const auto& each) { return each.param; });

TEST_F(MemoryWording, NamesALocalArrayAndItsIndex) {
    const nlohmann::json report = runMemoryProgram("locals.cu", "sim", "as-written");
    EXPECT_THAT(report.at("stdout").get<std::string>(), testing::StartsWith("f 25 2 40000000 "));
    for (const char* words : {"writes cells[4] at line 6, but cells has 4 cells",
                              "reads grid[3][1] at line 15, but grid has 3 x 2 cells", "reads history[-1]",
                              "reads counts[0] at line 29, which the thread has not written", "reads copy[5]",
                              "reads byte 8 of hit"})
        EXPECT_THAT(messagesIn(report), Contains(HasSubstr(words)));
}

TEST_F(MemoryWording, NamesAnUnsetScalarAndAMember) {
    const nlohmann::json report = runMemoryProgram("unset.cu", "sim", "as-written");
    for (const char* words :
         {"depends at line 11 on sum, which", "on best, which", "the call at line 57 computes with",
          "reads stack.cells[3] at line 99, but stack.cells has 3 cells"})
        EXPECT_THAT(messagesIn(report), Contains(HasSubstr(words)));
}

TEST_F(MemoryWording, GivesThePlaceInABlockOfTheHeap) {
    const nlohmann::json report = runMemoryProgram("heap.cu", "sim", "optimized");
    EXPECT_EQ(report.at("stdout"), "7 cudaSuccess\n");
    for (const char* words : {"writes byte 20 of a block of 20 bytes", "reads byte -4 of a block of 20 bytes",
                              "that block was freed"})
        EXPECT_THAT(messagesIn(report), Contains(HasSubstr(words)));
}

TEST_F(MemoryWording, NamesTheUnwrittenPartAndTheCopyThatBroughtIt) {
    const nlohmann::json report = runMemoryProgram("unwritten.cu", "sim", "optimized");
    EXPECT_THAT(messagesIn(report),
                Contains(HasSubstr("with an access of 16 bytes, but nothing has written cells[31]")));
    EXPECT_THAT(messagesIn(report),
                Contains(HasSubstr("only brought bytes of second that nothing had written")));
    EXPECT_THAT(report.at("remarks").dump(),
                HasSubstr("copies 4 bytes that nothing has written, from byte 124"));
}

TEST_F(MemoryWording, NarrowAtomicsKeepTheirResults) {
    EXPECT_EQ(runMemoryProgram("atomic_small.cu", "sim", "optimized").at("stdout"),
              "end: cudaSuccess\nhits 10 owner 7 marks 2 2 2 2 2 2 2 2 2 2\n");
}

} // namespace
} // namespace blockscope
