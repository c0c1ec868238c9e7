#include "app/session/editor/compile_errors.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/scenario/scenario_edits.h"
#include "gpu/serve/protocol.h"
#include "gpu/support/error.h"
#include "tests/widgets/user_actions.h"
#include "widgets/source/source_line_map.h"
#include "widgets/source/source_ptx.h"
#include "widgets/source/source_statements.h"

namespace blockscope::test {
namespace {

using namespace testing;

TEST(SourceText, ALineThatCouldBeAnyOfSeveralIsMappedToNone) {
    const LineMap lines("a\nx\nb\nx\nc", "new\nb\nx\nchanged\nx\nlast");
    EXPECT_EQ(lines.after(2), 0);
    EXPECT_EQ(lines.after(3), 2);
    EXPECT_EQ(lines.after(4), 3);
    EXPECT_EQ(lines.before(5), 0);
    EXPECT_EQ(lines.after(99), 0);
}

TEST(SourceText, StatementsAreFoundAcrossLinesAndOnlyReadsCountAsReads) {
    const std::vector<SourceToken> tokens = scanSource(R"(template <int N>
__global__ void sum(int* a) { // }
    __shared__ int tile[N + 1];
    for (int i = 0; i < N; i++) a[i] = 0;
    int* p = &a[1];
    a[0] =
        tile[0];
    while (*p == 0) {}
    *p = 1;
})");
    const FunctionBody body = functionBodyAt(tokens, "sum<4>", 2);
    EXPECT_EQ(body.lastLine, 10);
    EXPECT_THAT(body.statements,
                ElementsAre(FieldsAre(4, 4, true, false, 4), FieldsAre(4, 4, false, false, 4),
                            FieldsAre(5, 5, false, false, 5), FieldsAre(6, 7, false, true, 7),
                            FieldsAre(8, 8, true, true, 8), FieldsAre(9, 9, false, false, 9)));
    EXPECT_EQ(functionBodyAt(tokens, "other", 2).lastLine, 0);
}

TEST(SourceText, AFunctionIsUsedIfAKernelThatRanLeadsToIt) {
    const std::vector<SourceToken> tokens = scanSource(R"(__device__ int inner() { return 1; }
__device__ int outer() { return inner(); }
__device__ int other() { return 2; }
// The fix.
__global__ void idle() { other(); }
__global__ void ran() { outer(); }
int main() { idle<<<1, 1>>>(); })");
    EXPECT_THAT(deviceFunctionsIn(tokens, {6}),
                ElementsAre(FieldsAre(1, 1, 1, false, true), FieldsAre(2, 2, 2, false, true),
                            FieldsAre(3, 3, 3, false, false), FieldsAre(4, 5, 5, true, false),
                            FieldsAre(6, 6, 6, true, true)));
}

TEST(SourceText, AMacroWithParametersIsUsedOnlyIfAKernelThatRanNamesIt) {
    const std::vector<SourceToken> tokens = scanSource(R"(#define N (4)
#define USED(x) (x + N)
#define OTHER(x) \
    (x)
__global__ void idle(int* a) { *a = OTHER(1); }
__global__ void ran(int* a) { *a = USED(1); })");
    EXPECT_THAT(deviceFunctionsIn(tokens, {6}),
                ElementsAre(FieldsAre(2, 2, 2, false, true), FieldsAre(3, 3, 4, false, false),
                            FieldsAre(5, 5, 5, true, false), FieldsAre(6, 6, 6, true, true)));
}

TEST(SourceText, AnUnrolledLoopLacksNothingButADeletedOneDoes) {
    Trace trace;
    trace.sources = {{"k.cu", R"(__global__ void k(int* a, int n) {
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++) {
            a[2 * j + i] = 1;
        }
    while (n--) {}
    a[4] = 1;
})"}};
    trace.ptx = R"(.version 6.3
.target sm_75
.address_size 64
.visible .entry k() {
.reg .b64 %rd<2>;
.loc 1 1 0
mov.u64 %rd1, 0;
.loc 1 4 1
st.global.u32 [%rd1], 1;
.loc 1 7 1
st.global.u32 [%rd1+16], 1;
ret;
}
.file 1 "k.cu"
)";
    const PtxListing listing = listPtx(trace, {.kernel = "k", .file = "k.cu", .line = 1});
    EXPECT_EQ(listing.lines.at({"k.cu", 2}).lack, CompiledLine::Lack::None);
    EXPECT_EQ(listing.lines.at({"k.cu", 3}).lack, CompiledLine::Lack::None);
    EXPECT_EQ(listing.lines.at({"k.cu", 6}).lack, CompiledLine::Lack::Instructions);
}

TEST(SourceText, AKernelIsListedFromWhicheverModuleHasIt) {
    const auto moduleWith = [](const std::string& kernel) {
        return ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry " + kernel +
               "()\n{\nret;\n}\n";
    };
    Trace trace{.ptx = moduleWith("first") + moduleWith("second")};
    const PtxListing listing = listPtx(trace, {.kernel = "second"});
    ASSERT_EQ(listing.rows.size(), 2);
    EXPECT_EQ(listing.rows[1].ptxLine, 13);
    EXPECT_THAT(listPtx(trace, {.kernel = "third"}).problem, Says("no PTX of third"));
    trace.ptx = "no PTX at all";
    EXPECT_THAT(listPtx(trace, {.kernel = "first"}).problem, Says("cannot be read"));
}

TEST(SourceText, ErrorsOfBothCompilersAreReadAndWarningsAreNot) {
    EXPECT_THAT(compileErrorsIn("a.cu: does not compile:\n"
                                "a.cu(3): warning #177-D: unused\n"
                                "/my lab (2)/a.cu(12): error: expected a \";\"\n"
                                "      puts(\"a.cu(1): error: quoted\")\n"
                                "/lab/b.h:5:10: fatal error: c.h: No such file or directory\n"
                                "At end of source: error: expected a \"}\"\n"),
                ElementsAre(FieldsAre("/my lab (2)/a.cu", 12, "expected a \";\""),
                            FieldsAre("/lab/b.h", 5, Says("c.h: No such")), FieldsAre("", 0, Says("}"))));
}

TEST(SourceText, SavedTextKeepsItsFilesEncodingAndLineEnds) {
    using namespace std::string_literals;
    EXPECT_EQ(encodeSourceLike("\u00e9\n", "a\nb\n"), "\u00e9\n");
    EXPECT_EQ(encodeSourceLike("\u00e9\n", "\xE4\r\n"), "\xE9\r\n");
    EXPECT_EQ(encodeSourceLike("\u03c0\n", "\xE4\r"), "\u03c0\r");
    EXPECT_EQ(encodeSourceLike("x\n", "\xFF\xFEy\0\r\0\n\0"s), "\xFF\xFEx\0\r\0\n\0"s);
}

TEST(SourceText, EditsTravelInARequestAndMustNameAFileOfTheScenario) {
    protocol::Run run{.id = 1, .request = {.target = "lost-update"}};
    run.request.edits = {{"other.cu", "two\nlines"}};
    const auto decoded = std::get<protocol::ClientMessage>(protocol::decodeClientLine(protocol::encode(run)));
    EXPECT_EQ(std::get<protocol::Run>(decoded).request, run.request);

    const auto scenario = loadScenario("lost-update");
    EXPECT_THROW((void)withEdits(scenario, run.request.edits), Error);
    EXPECT_EQ(withEdits(scenario, {{scenario->source.name, scenario->source.text}})->title, scenario->title);
}

} // namespace
} // namespace blockscope::test
