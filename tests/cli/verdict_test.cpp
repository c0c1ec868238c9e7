// Nothing passes unchecked: a program that fails, launches nothing, or makes a call that fails.

#include "gpu/platform/shared_library.h"
#include "gpu/runtime/client/error_words.h"
#include "tests/cli/program_files.h"

namespace blockscope {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class Verdicts : public NeedsNvccToRun<> {
protected:
    CliResult cli(std::vector<std::string> words) {
        words.insert(words.begin() + 1, {"--backend", "sim"});
        return runCliIn(folder.path(), std::move(words));
    }

    std::vector<std::string> sarifRules(std::vector<std::string> words) {
        words.insert(words.begin(), {"check", "--sarif", "-"});
        const nlohmann::json log = nlohmann::json::parse(cli(words).out);
        std::vector<std::string> rules;
        for (const nlohmann::json& result : log["runs"][0]["results"])
            rules.push_back(result["ruleId"]);
        return rules;
    }

    TemporaryFolder folder;
};

/// Its arguments are the number of launches and its exit status.
constexpr std::string_view kObedientProgram = R"(#include <cstdlib>
__global__ void k() {}
int main(int, char** argv) {
    for (int i = 0; i < atoi(argv[1]); i++) k<<<1, 1>>>();
    return atoi(argv[2]);
})";

TEST_F(Verdicts, AProgramThatExitsNonZeroIsWrong) {
    folder.write("p.cu", kObedientProgram);
    for (const char* command : {"run", "check"}) {
        const CliResult result = cli({command, "p.cu", "--json", "--", "1", "4"});
        EXPECT_EQ(result.status, 1);
        EXPECT_EQ(reportIn(result)["result"], "wrong");
        EXPECT_EQ(reportIn(result)["verdict"], "clean");
        EXPECT_THAT(cli({command, "p.cu", "--", "1", "4"}).out, HasSubstr("Result: wrong"));
        EXPECT_EQ(cli({command, "p.cu", "--", "1", "0"}).status, 0);
    }
    EXPECT_THAT(sarifRules({"p.cu", "--", "1", "4"}), ElementsAre("wrong-result"));
    const CliResult trials = cli({"trials", "p.cu", "--runs", "2", "--", "1", "4"});
    EXPECT_EQ(trials.status, 1);
    EXPECT_THAT(trials.out, HasSubstr("wrong in 2 of 2"));
    EXPECT_EQ(cli({"trials", "p.cu", "--runs", "2", "--", "1", "0"}).status, 0);
    std::ignore = cli({"run", "p.cu", "-o", "p.bstrace", "--", "1", "4"});
    EXPECT_EQ(runCliIn(folder.path(), {"report", "p.bstrace"}).status, 1);
}

TEST_F(Verdicts, AProgramThatLaunchesNothingIsIncomplete) {
    folder.write("p.cu", kObedientProgram);
    for (const char* command : {"run", "check"}) {
        const CliResult result = cli({command, "p.cu", "--json", "--", "0", "0"});
        EXPECT_EQ(result.status, 3);
        EXPECT_EQ(reportIn(result)["verdict"], "incomplete");
        EXPECT_THAT(reportIn(result)["incomplete_reasons"][0], HasSubstr("launched no kernel"));
    }
    EXPECT_EQ(cli({"check", "p.cu", "--", "0", "1"}).status, 1);
    EXPECT_EQ(cli({"trials", "p.cu", "--runs", "2", "--", "0", "0"}).status, 3);
    EXPECT_THAT(sarifRules({"p.cu", "--", "0", "0"}), testing::Contains("incomplete"));
}

TEST_F(Verdicts, EachTrialReadsTheStandardInput) {
    folder.write("p.cu", R"(#include <cstdio>
__global__ void k() {}
int main() {
    k<<<1, 1>>>();
    return getchar() != 'y';
})");
    const std::vector<std::string> trials{"trials", "p.cu", "--backend", "sim", "--runs", "2"};
    EXPECT_EQ(runCliIn(folder.path(), trials, "y").status, 0);
    EXPECT_EQ(runCliIn(folder.path(), trials, "n").status, 1);
}

TEST_F(Verdicts, EachFailedCallIsAFindingAtItsLine) {
    folder.write("p.cu", R"(__constant__ int c;
__global__ void k() {}
int main() {
    int v = 1, *p = nullptr;
    cudaMemcpyToSymbol(&c, &v, 4);
    for (int i = 1; i < 4; i++) cudaSetDevice(i);
    cudaMalloc((void**)p, 4);
    cudaGetDeviceCount(p);
    cudaMemcpy(&v, &v, 4, (cudaMemcpyKind)9);
    cudaHostUnregister(&v);
    k<<<1, 1>>>();
    cudaStreamQuery(0);
})");
    const CliResult result = cli({"run", "p.cu", "--json", "-o", "p.bstrace"});
    EXPECT_EQ(result.status, 1);
    const nlohmann::json findings = reportIn(result)["findings"];
    std::vector<std::string> seen;
    for (const nlohmann::json& finding : findings) {
        EXPECT_EQ(finding["kind"], "invalid-call");
        seen.push_back(finding["sites"][0]["line"].dump() + " " + finding["count"].dump() + " " +
                       finding["message"].get<std::string>());
    }
    EXPECT_THAT(seen, ElementsAre(ContainsRegex("^5 1 cudaMemcpyToSymbol .*cudaErrorInvalidSymbol"),
                                  ContainsRegex("^6 3 cudaSetDevice .*cudaErrorInvalidDevice"),
                                  ContainsRegex("^7 1 cudaMalloc .*cudaErrorInvalidValue"),
                                  ContainsRegex("^8 1 cudaGetDeviceCount "),
                                  ContainsRegex("^9 1 cudaMemcpy .*cudaErrorInvalidMemcpyDirection"),
                                  ContainsRegex("^10 1 cudaHostUnregister ")));
    EXPECT_THAT(findings[0]["advice"], HasSubstr("Pass the variable itself"));
    EXPECT_EQ(reportIn(runCliIn(folder.path(), {"report", "p.bstrace", "--json"}))["findings"], findings);
    EXPECT_THAT(sarifRules({"p.cu"}), AllOf(testing::SizeIs(6), testing::Each("invalid-call")));
}

TEST_F(Verdicts, ALoweredLimitOnSharedMemoryFailsALaunch) {
    folder.write("p.cu", R"(__global__ void k() {}
int main() {
    cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024);
    k<<<1, 1, 1024>>>();
    k<<<1, 1, 1025>>>();
    return cudaGetLastError() != cudaErrorInvalidValue;
})");
    const nlohmann::json report = reportIn(cli({"run", "p.cu", "--json"}));
    EXPECT_EQ(report["program_exit"], 0);
    ASSERT_EQ(report["findings"].size(), 1);
    EXPECT_EQ(report["findings"][0]["sites"][0]["line"], 5);
}

TEST_F(Verdicts, APeerCopyIsOrderedWithEveryStream) {
    folder.write("p.cu", R"(__global__ void k(int* p) { *p += 1; }
int main(int argc, char**) {
    int *a, *b;
    cudaMallocManaged(&a, 4), cudaMallocManaged(&b, 4);
    cudaStream_t before, after;
    cudaStreamCreateWithFlags(&before, cudaStreamNonBlocking);
    k<<<1, 1, 0, before>>>(a);
    cudaStreamDestroy(before);
    argc > 1 ? cudaMemcpyAsync(b, a, 4, cudaMemcpyDeviceToDevice) : cudaMemcpyPeer(b, 0, a, 0, 4);
    cudaStreamCreateWithFlags(&after, cudaStreamNonBlocking);
    k<<<1, 1, 0, after>>>(b);
})");
    EXPECT_EQ(cli({"run", "p.cu"}).status, 0);
    EXPECT_EQ(reportIn(cli({"run", "p.cu", "--json", "--", "plain"}))["findings"].size(), 2);
}

TEST_F(Verdicts, SavingManagedMemoryBeforeTheWaitIsARace) {
    folder.write("p.cu", R"(#include <cstdio>
#include <fstream>
#include <sys/socket.h>
#include <unistd.h>
__global__ void k(int* p) { p[blockIdx.x * 1024 + threadIdx.x] = 1; }
int main(int argc, char** argv) {
    int* p;
    cudaMallocManaged(&p, 16384);
    k<<<4, 1024>>>(p);
    if (argc > 2) cudaDeviceSynchronize();
    if (*argv[1] == 'f') return fwrite(p, 4, 4096, tmpfile()) != 4096;
    if (*argv[1] == 'w') return write(fileno(tmpfile()), p, 16384) != 16384;
    if (*argv[1] == 'p') return pwrite64(fileno(tmpfile()), p, 16384, 0) != 16384;
    if (*argv[1] == 's') return !std::ofstream("out").write((char*)p, 16384);
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    iovec part{p, 16384};
    msghdr message{nullptr, 0, &part, 1};
    if ((*argv[1] == 'm' ? sendmsg(ends[0], &message, 0) : send(ends[0], p, 16384, 0)) != 16384) return 1;
    cudaDeviceSynchronize();
    return recvmsg(ends[1], &message, MSG_WAITALL) != 16384 || p[4095] != 1;
})");
    for (const char* way : {"fwrite", "write", "pwrite64", "stream", "message", "bytes"}) {
        const nlohmann::json report = reportIn(cli({"run", "p.cu", "--json", "--", way}));
        EXPECT_EQ(report["program_exit"], 0) << way;
        ASSERT_EQ(report["findings"].size(), 1) << way;
        EXPECT_EQ(report["findings"][0]["kind"], "race");
        EXPECT_EQ(cli({"run", "p.cu", "--", way, "waits"}).status, 0) << way;
    }
}

TEST_F(Verdicts, AScenarioKeepsTheVariablesThatItsSetUpWrote) {
    folder.write("k.cu", R"(__device__ int factor;
__global__ void prepare() { factor = 7; }
__global__ void answer(int* out) { *out = 7; factor = 9; }
__global__ void use(int* out) { *out = factor; })");
    folder.write("scenario.toml", R"(source = "k.cu"
buffer = [{ name = "out", type = "int32", shape = 1, check = true }]
setup = [{ kernel = "prepare", grid = 1, block = 1 }]
reference = [{ kernel = "answer", grid = 1, block = 1, args = ["out"] }]
variant = [{ id = "v", role = "fix", launch = [{ kernel = "use", grid = 1, block = 1, args = ["out"] }] }])");
    EXPECT_EQ(reportIn(cli({"run", ".", "--json"}))["result"], "right");
}

TEST_F(Verdicts, EveryErrorHasTheWordsOfNvidiasRuntime) {
    const SharedLibrary runtime(
        std::array{(nvccStatus().path.parent_path() / "../lib64/libcudart.so.13").string()});
    if (!runtime.isOpen() || nvccStatus().version != "13.0")
        GTEST_SKIP() << "it needs the runtime of CUDA 13.0";
    const char* (*nameOfError)(int) = nullptr;
    const char* (*textOfError)(int) = nullptr;
    runtime.resolve(nameOfError, "cudaGetErrorName");
    runtime.resolve(textOfError, "cudaGetErrorString");
    for (int code = 0; code <= 10'000; ++code) {
        EXPECT_STREQ(wire::wordsForError(code).name, nameOfError(code));
        EXPECT_STREQ(wire::wordsForError(code).text, textOfError(code));
    }
}

TEST_F(Verdicts, ASourceWhoseKernelsNeverRanIsNamed) {
    folder.write("a.cu", "#include \"c.cuh\"\n__global__ void a();\nint main() { c<1><<<1, 1>>>(); }");
    folder.write("b.cu", "__global__ void b(int* p) { *p = threadIdx.x; }");
    folder.write("c.cuh", "template <int N> __global__ void c() {}");
    EXPECT_THAT(cli({"check", "a.cu", "b.cu"}).out,
                AllOf(HasSubstr("Sources: a.cu, b.cu and c.cuh"), HasSubstr("b.cu is unchecked")));
    const nlohmann::json report = reportIn(cli({"check", "a.cu", "b.cu", "--json"}));
    EXPECT_EQ(report["sources"].size(), 3);
    EXPECT_EQ(report["unchecked_sources"], nlohmann::json{"b.cu"});
    EXPECT_THAT(sarifRules({"a.cu", "b.cu"}), ElementsAre("unchecked-source"));
    EXPECT_THAT(cli({"trials", "a.cu", "b.cu", "--runs", "2"}).out, HasSubstr("b.cu is unchecked"));
    EXPECT_EQ(reportIn(cli({"trials", "a.cu", "b.cu", "--runs", "2", "--json"}))["unchecked_sources"],
              nlohmann::json{"b.cu"});

    folder.write("bob/a.cu", "__global__ void b() {}");
    EXPECT_THAT(cli({"run", "a.cu", "bob/a.cu"}).out, ContainsRegex("bob/a.cu[ \n]+is"));

    folder.write("by_macro.cu", "#define KERNEL(name) __global__ void name() {}\nKERNEL(made)\n");
    folder.write("no_kernel.cu", "#define KERNEL __global__\nvoid host() {}\n");
    EXPECT_EQ(reportIn(cli({"run", "a.cu", "by_macro.cu", "no_kernel.cu", "--json"}))["unchecked_sources"],
              nlohmann::json{"by_macro.cu"});

    folder.write("maker.h", "#define MAKE(name) __global__ void name() {}\n");
    folder.write("by_h\u00e9ader.cu", "#include \"maker.h\"\nMAKE(made)\n");
    folder.write("template.cu", "template <int N> __global__ void unused() {}\n");
    for (const char* command : {"run", "check"})
        EXPECT_THAT(reportIn(cli({command, "a.cu", "by_h\u00e9ader.cu", "template.cu",
                                  "--json"}))["unchecked_sources"],
                    ElementsAre("by_h\u00e9ader.cu", "template.cu"));
}

TEST_F(Verdicts, OnlyTheSameLaunchMakesAFindingANote) {
    // Only the optimized build launches the kernel so that it races.
    folder.write("p.cu", R"(__global__ void k(int* p, int step) { p[threadIdx.x * step] = threadIdx.x; }
int main(int, char** argv) {
    int *p, threads = 2, step = 0;
    cudaMalloc(&p, 8);
#ifdef __CUDACC_DEBUG__
    if (argv[1][0] == 'n') return 0;
    (argv[1][0] == 't' ? threads : step) = 1;
#endif
    k<<<1, threads>>>(p, step);
})");
    for (const char* difference : {"no-launch", "threads", "step"}) {
        const nlohmann::json report = reportIn(cli({"check", "p.cu", "--json", "--", difference}));
        EXPECT_EQ(report["verdict"], "findings") << difference;
        EXPECT_EQ(report["notes"].size(), 0) << difference;
    }
}

TEST_F(Verdicts, OneScheduleIsEnoughUnlessAnAtomicIsActedOn) {
    folder.write("p.cu", R"(__global__ void count(int* p) { atomicAdd(p, 1); }
__global__ void draw(int* p) { p[1 + atomicAdd(p, 1)] = 1; }
int main(int argc, char**) {
    int* p;
    cudaMallocManaged(&p, 256);
    (argc > 1 ? draw : count)<<<2, 2>>>(p);
})");
    EXPECT_EQ(reportIn(cli({"check", "p.cu", "--json"}))["runs"].size(), 2);
    EXPECT_EQ(reportIn(cli({"check", "p.cu", "--json", "--", "draw"}))["runs"].size(), 10);
}

TEST_F(Verdicts, ALargeProgramThatActsOnAnAtomicIsAlsoRunInReverse) {
    folder.write("p.cu", R"(__global__ void draw(int* tickets, const int* table) {
    int sum = 0;
    for (int i = 0; i < 1024; ++i) sum += table[i];
    if (threadIdx.x == 0) tickets[1 + atomicAdd(tickets, 1)] = sum;
    else if (sum != 0) tickets[0] = 0;
}
int main() {
    int *tickets, *table;
    cudaMallocManaged(&tickets, 4096);
    cudaMallocManaged(&table, 4096);
    draw<<<100, 256>>>(tickets, table);
})");
    const nlohmann::json report = reportIn(cli({"check", "p.cu", "--json"}));
    EXPECT_EQ(report["verdict"], "clean");
    std::vector<std::string> schedules;
    for (const nlohmann::json& run : report["runs"])
        schedules.push_back(run["schedule"]);
    EXPECT_THAT(schedules, testing::ElementsAre("staggered", "staggered", "reverse"));
}

} // namespace
} // namespace blockscope
