#include "gpu/analysis/explain/cell_flow.h"
#include "gpu/compile/compiler.h"
#include "gpu/formats/npy.h"
#include "gpu/run/requested_scenario.h"
#include "gpu/run/runner.h"
#include "tests/harness/cli_process.h"
#include "tests/harness/refusal.h"
#include "tests/harness/run_facts.h"
#include "tests/harness/test_folder.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace blockscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string kernelFile(const std::string& name) {
    return testFolder("scenario") / "kernels" / name;
}

RunRequest pasted(const std::string& text) {
    return {.target = "pasted.cu", .backend = Backend::Simulator, .edits = {{"pasted.cu", text}}};
}

Analysis compared(const std::string& file, const std::string& kernel, const std::string& reference,
                  const NamedValues& parameters = {}, Backend backend = Backend::Simulator) {
    RunRequest request{
        .target = kernelFile(file), .variant = kernel, .parameters = parameters, .backend = backend};
    request.reference = reference;
    return analyze(Runner().run(request));
}

RunRequest rowsAndTexture(Backend backend) {
    RunRequest request = pasted(R"(__global__ void k(cudaTextureObject_t image, float** out, int w, int h) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x < w && y < h) out[y][x] = tex2D<float2>(image, x + 1.5f, y + 0.5f).y; })");
    request.backend = backend;
    request.parameters = {{"w", 3}, {"h", 2}};
    request.choices = {{"image.fill", "ramp"}};
    return request;
}

class KernelFiles : public testing::Test {
protected:
    void SetUp() override {
        if (!compilerStatus().available)
            GTEST_SKIP() << "NVRTC was not found";
    }

    TemporaryFolder m_folder;
};

TEST_F(KernelFiles, ATransposedFilterShowsAgainstTheReference) {
    for (const NamedValues& set : {NamedValues(), NamedValues{{"TILE", 4}, {"RADIUS", 2}, {"width", 13}}}) {
        const Analysis right = compared("blur.cu", "tiled", "direct", set);
        EXPECT_EQ(right.result, Result::Right);
        EXPECT_EQ(right.verdict, Verdict::Clean);
        const Analysis wrong = compared("blur.cu", "transposed", "direct", set);
        EXPECT_GT(wrong.wrongCells, wrong.checkedCells * 9 / 10);
        EXPECT_EQ(wrong.verdict, Verdict::Clean);
    }
}

TEST_F(KernelFiles, TheReferenceKeepsItsOwnGrid) {
    // 20 x 14 cells, of which one column of blocks covers 8 x 14.
    EXPECT_EQ(compared("blur.cu", "direct", "direct", {{"grid.x", 1}}).wrongCells, 12 * 14);
}

TEST_F(KernelFiles, ATemplateIsTheReferenceForSumsByBlock) {
    EXPECT_THAT(kindsFoundBy(compared("block_sums.cu", "racy", "sums")), ElementsAre("race"));
    EXPECT_EQ(compared("block_sums.cu", "racy", "sums", {{"block.x", 2}, {"n", 9}}).result, Result::Right);
    EXPECT_EQ(compared("block_sums.cu", "sums", "sums", {{"Threads", 32}}).result, Result::Right);
}

TEST_F(KernelFiles, ALoopByTheGridGoesRoundTwiceAndSharesItsGridWithTheReference) {
    const auto kernel = [](const std::string& name, const std::string& step) {
        return "__global__ void " + name +
               "(const int* in, const int* at, int* sums, int n) { int sum = 0;\n"
               "    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * "
               "blockDim.x) " +
               step + "\n    atomicAdd(&sums[blockIdx.x], sum); }\n";
    };
    RunRequest request = pasted(kernel("good", "sum += in[at[i]];") + kernel("last", "sum = in[at[i]];") +
                                kernel("direct", "sum += in[i];"));
    request.reference = "good";
    for (const char* wrong : {"last", "direct"}) {
        request.variant = wrong;
        EXPECT_EQ(analyze(Runner().run(request)).result, Result::Wrong) << wrong;
    }
    request.variant = "good";
    request.parameters = {{"grid.x", 1}};
    EXPECT_EQ(analyze(Runner().run(request)).result, Result::Right);
}

TEST_F(KernelFiles, FieldsOfAStructAreFilledAsTheUserSays) {
    const std::array x{1.F, 10.F, 100.F};
    writeWholeFile(m_folder.pathOf("x.npy"),
                   npyHeader("'<f4'", std::array<std::uint64_t, 1>{3}) +
                       std::string(reinterpret_cast<const char*>(x.data()), sizeof x));
    const RunRequest request{.target = kernelFile("sparse.cu"),
                             .parameters = {{"a.rows", 2}},
                             .choices = {{"a.starts.fill", "0, 1, 3"},
                                         {"a.columns.shape", "a.rows + 1"},
                                         {"a.columns.fill", "2, 0, 1"},
                                         {"a.values.fill", "2"},
                                         {"x.fill", m_folder.pathOf("x.npy")}},
                             .backend = Backend::Simulator};
    const Trace trace = Runner().run(request);
    EXPECT_THAT(finalValues(trace, "y"), ElementsAre(200, 22));
    EXPECT_TRUE(trace.subject.guesses.contains("y.shape"));
    EXPECT_FALSE(trace.subject.guesses.contains("x.fill"));

    saveAsScenario(request, m_folder.pathOf("saved"));
    std::filesystem::remove(m_folder.pathOf("x.npy"));
    const Trace saved = Runner().run({.target = m_folder.pathOf("saved"), .backend = Backend::Simulator});
    EXPECT_EQ(saved.buffers, trace.buffers);
}

TEST_F(KernelFiles, AFaultThatMayComeFromAGuessSaysSo) {
    RunRequest request = pasted("__global__ void k(float* a, int n) {\n"
                                "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                "    if (i <= n) a[i] = 1;\n}");
    const Analysis analysis = analyze(Runner().run(request));
    ASSERT_THAT(kindsFoundBy(analysis), ElementsAre("out-of-bounds"));
    EXPECT_THAT(analysis.findings[0].message, HasSubstr("This may come from a guess: a.shape = n,"));
    request.choices["a.shape"] = "n + 1";
    EXPECT_EQ(analyze(Runner().run(request)).verdict, Verdict::Clean);
}

TEST_F(KernelFiles, ZerosAgainstZerosAreNotRightAndAnUnwrittenZeroIsWrong) {
    RunRequest request =
        pasted("__global__ void none(const int* in, int* out) { if (in[0] < 0) out[0] = 1; }\n"
               "__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }");
    request.reference = "none";
    EXPECT_EQ(analyze(Runner().run(request)).result, Result::Unchecked);
    request.reference = "copy";
    request.choices["in.fill"] = "zeros";
    request.parameters["block.x"] = 128;
    EXPECT_EQ(analyze(Runner().run(request)).wrongCells, 128);
    request.variant = "copy";
    EXPECT_EQ(analyze(Runner().run(request)).result, Result::Unchecked);
}

TEST_F(KernelFiles, HostCodeIsLeftOutAndAnotherFileMayBeTheReference) {
    const std::string head =
        "#include <vector>\r\n#include \"scale.h\"\r\nusing namespace std;\r\nint calls;\r\n";
    const std::string host = "void launch(float* p) { vector<int> v; k<<<1, 1>>>(p, p, 2.f, 1); }\r\n";
    writeWholeFile(m_folder.pathOf("scale.h"), "const int kBias = 3;\nvoid report(int);\ntypedef pthread_t "
                                               "Worker;\nstruct Job { Worker worker; };\n");
    writeWholeFile(m_folder.pathOf("mine.cu"),
                   "\xEF\xBB\xBF" + head +
                       "__global__ void k(float* x, float* y, float a, int n) { int i = threadIdx.x; if (i < "
                       "n) y[i] = a * x[i] + kBias; }\r\n" +
                       host);
    writeWholeFile(m_folder.pathOf("good.cu"),
                   "__global__ void good(float* in, float* out, float f, int size) { if (blockIdx.x < size) "
                   "out[blockIdx.x] = f * in[blockIdx.x] + 3; }");
    const auto run = [&](const std::string& setting) {
        const CliResult result =
            runCli({"run", m_folder.pathOf("mine.cu"), "--backend", "sim", "--kernel", "k", "--json",
                    "--reference", m_folder.pathOf("good.cu"), "--set", "n=7", "--set", setting});
        return nlohmann::json::parse(result.out);
    };
    nlohmann::json right = run("a=0.5");
    EXPECT_EQ(right["result"], "right") << right;
    EXPECT_EQ(right["guesses"]["y.shape"], "n");
    EXPECT_EQ(run("a=2")["result"], "right");
    EXPECT_EQ(run("kBias=4")["wrong_cells"], 7);
    EXPECT_EQ(run("block.x=5")["wrong_cells"], 2);
}

TEST_F(KernelFiles, TheGridFollowsASweptSize) {
    const CliResult result = runCli({"trials", kernelFile("block_sums.cu"), "--backend", "sim", "--reference",
                                     "sums", "--runs", "1", "--sweep", "n=512..513", "--json"});
    const nlohmann::json points = nlohmann::json::parse(result.out).at("sweep").at("points");
    EXPECT_EQ(points.at(0).at("blocks"), 4);
    EXPECT_EQ(points.at(1).at("blocks"), 5);
}

TEST_F(KernelFiles, WhatAPastedKernelLacksIsGuessedAndCanBeSet) {
    RunRequest request = pasted(
        "#define GAIN (2.5f)\n"
        "__global__ void k(real* out) {\n"
        "    if (threadIdx.x < N) out[threadIdx.x] = GAIN * mask[MASK_WIDTH - 1] + ALPHA * ceil(N / 2);\n}\n"
        "__global__ void other(int* out, int N) { *out = N; }");
    const Trace guessed = Runner().run(request);
    EXPECT_THAT(guessed.subject.guesses,
                testing::IsSupersetOf({testing::Key("N"), testing::Key("real"), testing::Key("ALPHA"),
                                       testing::Key("mask.fill")}));
    EXPECT_FALSE(guessed.subject.guesses.contains("GAIN"));
    request.parameters = {{"N", 2}, {"ALPHA", 3}};
    request.choices = {{"GAIN", "-0.5"}, {"real", "double"}, {"mask.fill", "ramp"}};
    const Trace trace = Runner().run(request);
    EXPECT_THAT(finalValues(trace, "out"), ElementsAre(1, 1));
    saveAsScenario(request, m_folder.pathOf("saved"));
    EXPECT_EQ(Runner().run({.target = m_folder.pathOf("saved"), .backend = Backend::Simulator}).buffers,
              trace.buffers);
}

TEST_F(KernelFiles, AMissingStructAnIndexMacroAndAnOldShuffleAreGuessed) {
    RunRequest request = pasted("__global__ void k(Matrix m) {\n"
                                "    float own = m.values[IDX(1, threadIdx.x, m.width)];\n"
                                "    m.values[threadIdx.x] = __shfl_xor(own, 1);\n}");
    request.parameters = {{"m.width", 2}, {"block.x", 2}};
    request.choices = {{"m.values.fill", "ramp"}, {"m.values.shape", "4"}};
    EXPECT_THAT(finalValues(Runner().run(request), "m.values"), ElementsAre(3, 2, 2, 3));
}

TEST_F(KernelFiles, WhatAGuessedHeaderDeclaresIsNotGuessedAgain) {
    const Trace trace = Runner().run(pasted(
        "__global__ void k(int* a) { a[threadIdx.x] = tiled_partition<4>(this_thread_block()).size(); }"));
    EXPECT_THAT(finalValues(trace, "a"), testing::Each(4));
}

TEST_F(KernelFiles, ASlipOfTheFingerIsNotGuessed) {
    for (const char* body : {"a[idx] = 1;", "int row = 1; a[Row] = 1;", "COUNT = 1; a[0] = COUNT;"})
        EXPECT_THAT(refusalOf([&] {
                        std::ignore =
                            Runner().run(pasted("__global__ void k(int* a) {" + std::string(body) + "}"));
                    }),
                    HasSubstr("is undefined"));
}

TEST_F(KernelFiles, MayUseLimitsAndTypeTraits) {
    const Trace trace = Runner().run(pasted("#include <limits>\n#include <type_traits>\n"
                                            "__global__ void k(uint* a) { *a = std::is_signed<int>::value + "
                                            "std::numeric_limits<uint8_t>::max(); }"));
    EXPECT_THAT(finalValues(trace, "a"), ElementsAre(256));
}

TEST_F(KernelFiles, WhatOnlyTheHostNeedsMayBeMissingOrBeyondTheCompiler) {
    const std::string head = "#include <cublas_v2.h>\n#include <thrust/sort.h>\n#include \"../course.h\"\n";
    const Trace trace = Runner().run(pasted(head + R"(
        #ifndef __CUDACC__
        #define __global__
        #endif
        constexpr int twice(int x) { return 2 * x; }
        struct Counter {
            int* cell;
            Counter() : cell{nullptr} { CHECK(cudaMalloc(&cell, 4)); }
        public:
            void print(std::ostream& out) const;
            void set(int value);
        };
        __device__ void Counter::set(int value) { *cell = value; }
        namespace lab { template <int N = 3> __global__ void k(Counter c) { constexpr int v = twice(N); c.set(v); } })"));
    EXPECT_THAT(finalValues(trace, "c.cell"), ElementsAre(6));
    EXPECT_THAT(trace.subject.explanation, HasSubstr("without ../course.h"));
    EXPECT_THAT(
        refusalOf([&] { std::ignore = Runner().run(pasted(head + "__global__ void k() { help(); }")); }),
        HasSubstr("includes ../course.h, which cannot be found"));
}

TEST_F(KernelFiles, TheFaultyLineComesFirst) {
    const std::string good = R"(__global__ void k(const float* a, const float* b, float* sums, int n) {
        __shared__ float part[32];
        float sum = 0;
        int i = blockIdx.x * 32 + threadIdx.x;
        while (i < n) {
            float term = a[i] + b[i];
            sum += fmaxf(term, 0.f);
            i += 32 * gridDim.x;
        }
        part[threadIdx.x] = sum;
        __syncthreads();
        for (int half = 16; half > 0; half /= 2) {
            if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
            __syncthreads();
        }
        if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
    })";
    m_folder.write("good.cu", good);
    const std::vector<std::tuple<std::string, std::string, std::uint32_t, bool>> faults{
        {"32 * gridDim.x", "32", 8, false},
        {"= part[0]", "= sum", 16, false},
        {"+ b[i]", "+ a[i]", 6, false},
        {"+ b[i]", "* b[i]", 6, false},
        {"x < half", "x < half - 1", 13, true}};
    for (const auto& [right, wrong, line, isInOneFile] : faults) {
        std::string text = good;
        text.replace(text.find(right), right.size(), wrong);
        RunRequest request =
            pasted(isInOneFile ? text + "\n__global__ void good" + good.substr(good.find('(')) : text);
        request.reference = isInOneFile ? "good" : m_folder.pathOf("good.cu");
        request.parameters = {{"n", 500}, {"grid.x", 4}};
        const Trace trace = Runner().run(request);
        const CellFlow flow = explainWrongResult(trace, analyze(trace), Replays::Allowed).value();
        EXPECT_EQ(flow.sites.at(0).line, line) << wrong << ": " << flow.sentence;
    }
}

TEST_F(KernelFiles, RowsBehindPointersAndTexturesAreFilled) {
    RunRequest request = rowsAndTexture(Backend::Simulator);
    const Trace trace = Runner().run(request);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Clean);
    EXPECT_THAT(finalValues(trace, "out"), ElementsAre(3, 5, 5, 9, 11, 11));
    saveAsScenario(request, m_folder.pathOf("saved"));
    EXPECT_EQ(Runner().run({.target = m_folder.pathOf("saved"), .backend = Backend::Simulator}).buffers,
              trace.buffers);
}

TEST_F(KernelFiles, UnionsBasesStructsBehindPointersAndPaddingArePassed) {
    RunRequest request = pasted(R"(#define RADIUS 1
        struct Pair { union { struct { int x, y; }; int both[2]; }; };
        struct Sized { int n; };
        struct List : Sized { int* cells; };
        __global__ void k(Pair pair, List* list, const Pair* pairs, const int* in) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            list->cells[i] = 100 * pair.both[1] + 10 * pairs[i].y + in[i - RADIUS] + in[i + RADIUS] + list->n; })");
    request.parameters = {{"grid.x", 1}, {"block.x", 2}, {"pair.y", 7}, {"list.n", 2}};
    request.choices = {{"in.fill", "ramp"}, {"pairs.fill", "ramp"}};
    const Trace trace = Runner().run(request);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Clean);
    EXPECT_THAT(finalValues(trace, "list.cells"), ElementsAre(714, 736));
    saveAsScenario(request, m_folder.pathOf("saved"));
    EXPECT_EQ(Runner().run({.target = m_folder.pathOf("saved"), .backend = Backend::Simulator}).buffers,
              trace.buffers);
}

TEST_F(KernelFiles, SizesStartAsThoseOfAnNpyFile) {
    m_folder.write("image.npy",
                   npyHeader("'<f4'", std::array<std::uint64_t, 2>{3, 5}) + std::string(60, '\x40'));
    RunRequest request{.target = kernelFile("blur.cu"), .backend = Backend::Simulator};
    request.choices = {{"image.fill", m_folder.pathOf("image.npy")}};
    const Trace trace = Runner().run(request);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Clean);
    EXPECT_THAT(trace.buffer(trace.findBuffer("out").value()).shape, ElementsAre(3, 5));
}

TEST_F(KernelFiles, SayWhatIsWrongAndWhatToDo) {
    const std::string good = "__global__ void good(int* a, int n) { a[0] = n; }\n";
    const auto refusal = [](const RunRequest& request) {
        return refusalOf([&] { std::ignore = Runner().run(request); });
    };
    EXPECT_THAT(refusal(pasted("void f() {}")), HasSubstr("pasted.cu: has no kernel and no main()"));
    EXPECT_THAT(refusal(pasted("\n__global__ void k(int* a) { a[0] = b; }")),
                HasSubstr("pasted.cu(2): error"));
    EXPECT_THAT(refusal(pasted("__global__ void k(int* a { a[0] = 1; }")), HasSubstr("does not compile"));
    RunRequest request = pasted(good + "__global__ void rows(float*** m) { m[0][0][0] = 1; }");
    EXPECT_EQ(Runner().run(request).launches.size(), 1);
    request.variant = "rows";
    EXPECT_THAT(
        refusal(request),
        HasSubstr("pasted.cu:2: cannot fill argument 'm' of kernel 'rows': it has three levels of pointers"));
    request.variant = "god";
    EXPECT_THAT(refusal(request), HasSubstr("unknown kernel 'god'"));
    for (const auto& [key, value, message] : {std::array{"a.shape", "m", "--set a.shape: unknown name 'm'"},
                                              std::array{"a.fil", "ramp", "unknown guess 'a.fil'"},
                                              std::array{"n", "1.5", "cannot read '1.5'"}}) {
        request = pasted(good);
        request.choices[key] = value;
        EXPECT_THAT(refusal(request), HasSubstr(message));
    }
}

TEST(KernelFileOrProgram, GoesByMainWhereverItStands) {
    const TemporaryFolder folder;
    writeWholeFile(folder.pathOf("a.cu"), "// int main() {}\n#include \"b.h\"\n");
    EXPECT_TRUE(RunRequest{folder.pathOf("a.cu")}.isKernelFile());
    writeWholeFile(folder.pathOf("b.h"), "int main() {}");
    EXPECT_TRUE(RunRequest{folder.pathOf("a.cu")}.isProgram());
}

using GpuKernelFiles = NeedsGpu<>;

TEST_F(GpuKernelFiles, GiveTheSimulatorsResults) {
    EXPECT_THAT(finalValues(Runner().run(rowsAndTexture(Backend::Gpu)), "out"),
                ElementsAre(3, 5, 5, 9, 11, 11));
    EXPECT_EQ(compared("blur.cu", "tiled", "direct", {}, Backend::Gpu).result, Result::Right);
    EXPECT_EQ(compared("blur.cu", "transposed", "direct", {}, Backend::Gpu).wrongCells,
              compared("blur.cu", "transposed", "direct").wrongCells);
    EXPECT_THAT(kindsFoundBy(compared("block_sums.cu", "racy", "sums", {}, Backend::Gpu)),
                ElementsAre("race"));
    EXPECT_EQ(compared("sparse.cu", "multiply", "multiply", {}, Backend::Gpu).result, Result::Right);
}

} // namespace
} // namespace blockscope
