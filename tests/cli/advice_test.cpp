// What a race's advice says, the fixes that `check` tries, and the races that are none of the user's faults.

#include "gpu/cuda/gpu_device.h"
#include "gpu/run/fix_trial.h"
#include "tests/cli/program_files.h"

namespace blockscope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Advice : public NeedsNvccToRun<testing::TestWithParam<const char*>> {
protected:
    void SetUp() override {
        if (GetParam() == std::string("gpu") && !gpuStatus().device)
            GTEST_SKIP() << "there is no GPU";
        NeedsNvccToRun::SetUp();
    }

    CliResult cli(std::vector<std::string> words) {
        words.insert(words.begin() + 1, {"--backend", GetParam()});
        return runCliIn(folder.path(), std::move(words));
    }

    nlohmann::json findingsOf(std::vector<std::string> words) {
        words.emplace_back("--json");
        return reportIn(cli(std::move(words))).at("findings");
    }

    /// The buffers with a finding, which must be the same whether the launches are logged or summarized.
    std::set<std::string> buffersFaultedIn(const std::string& file, const char* build = "optimized") {
        std::array<std::set<std::string>, 2> buffers;
        for (const bool isSummarized : {false, true}) {
            const nlohmann::json report = reportIn(cli(
                {"run", file, "--build", build, "--max-events", isSummarized ? "1" : "2000000", "--json"}));
            EXPECT_THAT(report.at("incomplete_reasons"), IsEmpty());
            for (const nlohmann::json& finding : report.at("findings"))
                if (finding.at("intended") == false)
                    buffers.at(isSummarized ? 1 : 0).insert(finding.at("buffer").get<std::string>());
        }
        EXPECT_EQ(buffers[0], buffers[1]) << file << ", " << build;
        return buffers[0];
    }

    static std::string input(const char* name) { return testFolder("advice") / name; }

    TemporaryFolder folder;
};

TEST_P(Advice, NamesTheIterationsAndThePlaceOfTheBarrier) {
    for (const nlohmann::json& race : findingsOf({"run", "tile-reuse"})) {
        EXPECT_THAT(race.at("message"), AllOf(HasSubstr("the barrier at line 15 orders"),
                                              HasSubstr("The read belongs to iteration")));
        EXPECT_THAT(race.at("advice"), HasSubstr("after line 17, at the end of each iteration"));
    }
    EXPECT_THAT(
        findingsOf({"run", "tile-reuse", "--max-events", "1"}).at(0).at("message"),
        HasSubstr("The read belongs to one iteration of the loop at line 12 and the write to the next"));
    const nlohmann::json race = findingsOf({"check", "reduction"}).at(0);
    EXPECT_THAT(race.at("message"), HasSubstr("of the loop at line 10"));
    EXPECT_EQ(race.at("fix").at("text"),
              "    for (int n = blockDim.x / 2; n > 0; n /= 2) {\n        if (t < n)\n"
              "            level[t] += level[t + n];\n        __syncthreads();\n    }\n");
}

TEST_P(Advice, ProposesNoAtomicForAWrongIndex) {
    const nlohmann::json race = findingsOf({"check", "index-mistakes"}).at(0);
    EXPECT_THAT(race.at("advice"), AllOf(HasSubstr("The index y * w + x"), Not(HasSubstr("atomic"))));
    EXPECT_FALSE(race.contains("fix"));
    folder.write("p.cu", R"(__global__ void addOne(int* a) { a[threadIdx.x] += 1; }
int main() {
    int* a;
    cudaMallocManaged(&a, 256);
    addOne<<<2, 32>>>(a);
    cudaDeviceSynchronize();
    return a[63] != 1;
})");
    EXPECT_FALSE(findingsOf({"check", "p.cu"}).at(0).contains("fix"));
}

TEST_P(Advice, FitsTheFault) {
    std::map<std::string, std::string> words;
    for (const nlohmann::json& finding :
         findingsOf({"run", input("many_faults.cu"), "--build", "as-written"}))
        words[finding.at("buffer")] +=
            finding.at("message").get<std::string>() + finding.at("advice").get<std::string>();
    EXPECT_THAT(words["keys"], AllOf(HasSubstr("at the end of each iteration"), Not(HasSubstr("atomic"))));
    EXPECT_THAT(words["halves"], HasSubstr("To set a bit-field rewrites its whole word"));
    EXPECT_THAT(words["tile"], HasSubstr("wait covers only its own"));
    EXPECT_THAT(words["tally"], AllOf(HasSubstr("one atomicAdd"), Not(HasSubstr("launches"))));
    EXPECT_THAT(words["image"], HasSubstr("gives it in bytes"));
    EXPECT_THAT(words["row"], HasSubstr("a second buffer"));
    EXPECT_THAT(words["pinned"], HasSubstr("Queue the host function on stream 1"));
}

TEST_P(Advice, AFixIsADiffAndASarifFix) {
    EXPECT_THAT(cli({"check", "tile-reuse", "--sarif", "out.sarif"}).out,
                AllOf(HasSubstr("@@ -17,1 +17,2 @@"), HasSubstr("+        __syncthreads();\n"),
                      HasSubstr("The fix above removes this too.")));
    const nlohmann::json result =
        nlohmann::json::parse(readWholeFile(folder.pathOf("out.sarif")))["runs"][0]["results"][0];
    EXPECT_EQ(result["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"]["startLine"], 17);
}

TEST_P(Advice, AFixInAHeaderLeavesTheFilesAsOneRunDoes) {
    const std::string header = "__global__ void count(int* n) {\r\n\t(*n)++;\r\n}\r\n";
    folder.write("k.cuh", header);
    folder.write("p.cu", R"(#include "k.cuh"
#include <cstdio>
int main() {
    int* n;
    cudaMallocManaged(&n, 4);
    count<<<2, 32>>>(n);
    cudaDeviceSynchronize();
    fputs("ran\n", fopen("log", "a"));
    return *n != 64;
})");
    const nlohmann::json fix = findingsOf({"check", "p.cu"}).at(0).at("fix");
    EXPECT_EQ(fix.at("file"), "k.cuh");
    EXPECT_EQ(fix.at("text"), "\tatomicAdd(n, 1);\n");
    EXPECT_EQ(readWholeFile(folder.pathOf("k.cuh")), header);
    EXPECT_EQ(readWholeFile(folder.pathOf("log")), "ran\n");
}

TEST_P(Advice, AStatementOnTheLineOfItsBranchOrLoopIsFixed) {
    for (const auto& [name, edit] : {std::pair{"block_scope_atomic.bug.cu", "== 0) atomicAdd(total, tally);"},
                                     {"histogram_plain_increment.bug.cu", "atomicAdd(&counts[c - 'a'], 1);"},
                                     {"warp_sum_volatile.bug.cu", "live[t] = value; __syncwarp(); }"}})
        EXPECT_THAT(
            findingsOf({"check", testFolder("cases") / name, "-std=c++17"}).at(0).at("fix").at("text"),
            HasSubstr(edit));
}

TEST_P(Advice, FixesReachThroughCallsBranchesAndUnrolledSteps) {
    folder.write("p.cu", R"(__device__ void lock(int* m) { while (atomicCAS(m, 0, 1) != 0); }
__device__ void unlock(int* m) { atomicExch(m, 0); }
__device__ int mutex, total, out[64];
__global__ void locked() {
  lock(&mutex);
  total = total + 1;
  unlock(&mutex);
}
__global__ void guarded(int n) {
  __shared__ int s[64];
  int t = threadIdx.x;
  if (t < n) {
    s[t] = t;
    out[t] = s[63 - t];
  }
}
__global__ void folded() {
  int t = threadIdx.x;
  out[t] += out[t + 16];
}
int main() { locked<<<4, 1>>>(); guarded<<<1, 64>>>(64); folded<<<1, 32>>>(); })");
    std::map<std::string, std::string> fixes;
    for (const nlohmann::json& race : findingsOf({"check", "p.cu", "--build", "optimized"}))
        fixes[race.at("buffer")] = race.at("fix").at("text");
    EXPECT_EQ(
        fixes["total"],
        "  lock(&mutex);\n  __threadfence();\n  total = total + 1;\n  __threadfence();\n  unlock(&mutex);\n");
    EXPECT_EQ(fixes["s"], "    s[t] = t;\n  }\n  __syncthreads();\n  if (t < n) {\n");
    EXPECT_EQ(fixes["out"], "  const auto value = out[t + 16];\n  __syncthreads();\n  out[t] += value;\n");
}

TEST_P(Advice, TheHostIsToldWhereToWait) {
    folder.write("p.cu", R"(__global__ void fill(int* a) { a[threadIdx.x] = 1; }
int main() {
    int *a, sum = 0;
    cudaMallocManaged(&a, 4096);
    fill<<<1, 1024>>>(a);
    for (int i = 0; i < 1024; ++i)
        sum += a[i];
    return sum != 1024;
})");
    EXPECT_EQ(findingsOf({"check", "p.cu"}).at(0).at("fix").at("text"),
              "    cudaDeviceSynchronize();\n    for (int i = 0; i < 1024; ++i)\n");
}

TEST_P(Advice, AHandshakeWithTheHostGetsItsFence) {
    folder.write("p.cu", R"(__global__ void twice(volatile int* flag, int* cell) {
    while (*flag == 0) {
    }
    *cell *= 2;
}
int main() {
    int* cells;
    cudaMallocHost(&cells, 8);
    twice<<<1, 1>>>(cells, cells + 1);
    cells[1] = 21;
    __atomic_store_n(cells, 1, __ATOMIC_RELEASE);
    cudaDeviceSynchronize();
    return cells[1] != 42;
})");
    EXPECT_THAT(findingsOf({"check", "p.cu"}).at(0).at("fix").at("text"),
                HasSubstr("__threadfence_system();"));
}

TEST_P(Advice, TheLastBlockSumIsNamedAndGetsItsFence) {
    const nlohmann::json race = findingsOf({"check", input("last_block_sum.cu")}).at(0);
    EXPECT_THAT(race.at("message"), HasSubstr("well-known last-block pattern"));
    EXPECT_THAT(race.at("advice"), HasSubstr("before line 14"));
    EXPECT_THAT(race.at("fix").at("text"), testing::StartsWith("        __threadfence();\n"));
}

TEST_P(Advice, AMarkedRaceIsListedButHidesNoOther) {
    const std::string start = R"(__device__ int cells[1 << 16];
__global__ void k(bool isFaulty) {
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    cells[id / 2] = id; /* Blockscope: intended, any writer will do */
    if (isFaulty && id > 32765) cells[40000] = id + *"// blockscope: intended";
}
int main() { k<<<128, 256>>>()";
    folder.write("marked.cu", start + "false); }");
    folder.write("faulty.cu", start + "true); }");
    const CliResult result = cli({"run", "marked.cu"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.out, HasSubstr("Findings: 1 intended race"));
    EXPECT_EQ(cli({"check", "marked.cu", "--max-events", "1"}).status, 0);
    EXPECT_THAT(buffersFaultedIn("faulty.cu"), ElementsAre("cells"));
}

TEST_P(Advice, ALargeLaunchListsTheOtherPairsOfABlock) {
    folder.write("k.cu", R"(__global__ void k() {
    __shared__ float t[64];
    t[threadIdx.x] = 1;
    __syncthreads();
    float a = t[(threadIdx.x + 63) % 64];
    if (threadIdx.x == 7)
        a += t[20];
    t[threadIdx.x] = a;
}
int main() { k<<<1024, 64>>>(); })");
    EXPECT_EQ(findingsOf({"run", "k.cu", "--build", "as-written", "--max-events", "1"}).size(), 2);
}

TEST_P(Advice, AScenarioMarksTheRacesOfABuffer) {
    folder.write("s/k.cu", "__global__ void k(int* a) { __shared__ int tile[4]; a[0] = threadIdx.x; }\n");
    folder.write("s/scenario.toml", R"(format = 1
source = "k.cu"
buffer = [{name = "a", type = "int32", shape = [1]}]
[[variant]]
id = "marked"
role = "fix"
intended_races = ["a"]
launch = [{kernel = "k", grid = 1, block = 64, args = ["a"]}]
[[variant]]
id = "unmarked"
role = "bug"
launch = [{kernel = "k", grid = 1, block = 64, args = ["a"]}]
[[variant]]
id = "misspelt"
role = "fix"
intended_races = ["tile", "aa"]
launch = [{kernel = "k", grid = 1, block = 64, args = ["a"]}]
)");
    const CliResult misspelt = cli({"run", "s", "--variant", "misspelt"});
    EXPECT_EQ(misspelt.status, 2);
    EXPECT_THAT(misspelt.err, testing::HasSubstr("'aa'"));
    EXPECT_EQ(cli({"run", "s", "--variant", "unmarked"}).status, 1);
    EXPECT_EQ(cli({"run", "s", "-o", "s.bstrace"}).status, 0);
    const CliResult saved = runCliIn(folder.path(), {"report", "s.bstrace", "--json"});
    EXPECT_EQ(saved.status, 0);
    EXPECT_EQ(reportIn(saved).at("findings").at(0).at("intended"), true);
}

TEST_P(Advice, ALoadThatOnlyFeedsASwapLoopIsNoFinding) {
    for (const char* build : {"optimized", "as-written"})
        EXPECT_THAT(buffersFaultedIn(input("swap_loops.cu"), build), ElementsAre("claimed", "raised"))
            << build;
}

TEST_P(Advice, AReleaseHoldsForLaterWritesOfItsThread) {
    EXPECT_THAT(buffersFaultedIn(input("release_pattern.cu")), IsEmpty());
}

TEST_P(Advice, ThrustMayWorkInPlaceButNotBeMisused) {
    EXPECT_THAT(buffersFaultedIn(input("thrust_unique.cu")), IsEmpty());
    EXPECT_THAT(buffersFaultedIn(input("thrust_misuse.cu")), ElementsAre("data", "out"));
}

INSTANTIATE_TEST_SUITE_P(Simulated, Advice, testing::Values("sim"));
INSTANTIATE_TEST_SUITE_P(Gpu, Advice, testing::Values("gpu"));

TEST(FixTrial, RejectsANewFindingAndAWorseResultAndFollowsMovedLines) {
    const auto raceAt = [](std::uint32_t line) { return ReportedFinding{{.sites = {{"k.cu", line}}}}; };
    const Outcome before{.sources = {{"k.cu", "a\nb\nc\n"}}, .findings = {raceAt(1), raceAt(3)}};
    const Fix fix{"k.cu", 1, 1, "a\nbarrier\n"};
    const auto leftAfter = [&](const Outcome& after) {
        return findingsLeftBy(fix, before, after, before.findings);
    };
    EXPECT_EQ(fixedText(fix, before.sources), "a\nbarrier\nb\nc\n");
    EXPECT_THAT(leftAfter({.findings = {raceAt(4)}}), testing::Optional(ElementsAre(1)));
    EXPECT_FALSE(leftAfter({.findings = {raceAt(3)}}));
    EXPECT_FALSE(leftAfter({.result = Result::Wrong}));
    EXPECT_FALSE(leftAfter({.incompleteReasons = {"It timed out."}}));
}

} // namespace
} // namespace blockscope
