// What is read from the source alone: edits to try, and the roles of host statements.

#include "gpu/analysis/checks/host_statements.h"
#include "gpu/analysis/wording/atomic_proposals.h"
#include "gpu/analysis/wording/fix_proposals.h"
#include "gpu/analysis/wording/wait_proposals.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace blockscope {
namespace {

/// A function with that body, whose line of interest starts with @.
struct MarkedSource {
    explicit MarkedSource(const std::string& body) {
        std::string text = "#define AT(i) filled[i]\nvoid f() {\n" + body + "\n}\n";
        const std::size_t mark = text.find('@');
        marked = {"f.cu", static_cast<std::uint32_t>(std::ranges::count(text.substr(0, mark), '\n') + 1)};
        trace.sources = {{"f.cu", text.erase(mark, 1)}};
    }

    Trace trace;
    SourcePosition marked;
    SourceStatements sources{trace};
};

std::string atomicFor(const std::string& body, bool isFloat = false) {
    MarkedSource source(body);
    const Nesting write = source.sources.nestingOf(source.marked);
    if (const std::optional<Fix> fix = proposeOneAtomic(write, isFloat))
        return fix->text;
    SourceEdit edit;
    makeAtomic(edit, write, isFloat);
    std::vector<Fix> fixes;
    edit.addTo(fixes);
    return fixes.empty() ? "" : fixes.front().text;
}

TEST(Proposals, AnUpdateOfSeveralStatementsBecomesOneAtomic) {
    for (const auto& [body, fixed] :
         {std::pair{"int old = n[c];\n@n[c] = old + 2;", "int old = atomicAdd(&n[c], 2);\n"},
          {"int v = *n;\nv++;\n@*n = v;", "int v = atomicAdd(n, 1);\nv++;\n"},
          {"out[*n] = v;\n@(*n)++;", "out[atomicAdd(n, 1)] = v;\n"},
          {"@out[q->size++] = v;", "out[atomicAdd(&q->size, 1)] = v;\n"},
          {"if (cost < d[v]) {\n@d[v] = cost;\n}", "atomicMin(&d[v], cost);\n"},
          {"if (*best <= v)\n@*best = v;", "atomicMax(best, v);\n"},
          {"if (v > *best) {\n@*best = v;\n*at = i;\n}", ""},
          {"int old = n[c];\n@n[c] = old * 2;", ""}})
        EXPECT_EQ(atomicFor(body), fixed) << body;
    EXPECT_THAT(atomicFor("@*best = fmaxf(*best, v);", true),
                testing::HasSubstr("atomicCAS((int*)(best), guess"));
}

TEST(Proposals, ABarrierLeavesItsBranch) {
    MarkedSource source("if (t < k) {\n  s[t] += s[t + k];\n  @__syncthreads();\n}");
    std::vector<Fix> fixes;
    proposeBarrierAfterBranch(fixes, source.sources.nestingOf(source.marked));
    EXPECT_EQ(fixes.at(0).text, "  s[t] += s[t + k];\n}\n__syncthreads();\n");
}

TEST(Proposals, ABarrierThatAContinueSkipsGoesToTheStart) {
    MarkedSource source(
        "for (;;) {\n@s[t] = 1;\n__syncthreads();\nx = s[0];\nif (x) continue;\n__syncthreads();\n}");
    const Fix fix = proposeBarriers(source.trace, source.sources.nestingOf(source.marked),
                                    source.sources.nestingOf(SourcePosition{"f.cu", 6}), false, false)
                        .at(0);
    EXPECT_EQ(fix.text, "__syncthreads();\ns[t] = 1;\n");
    EXPECT_THAT(fix.advice, testing::HasSubstr("the continue at line 7 skips the barrier at line 8"));
}

TEST(Proposals, AFreeInAnotherStreamGetsAWait) {
    const MarkedSource source("use<<<1, 1, 0, b>>>(p);\n@cudaFreeAsync(p, a);");
    Finding race{.sites = {{"f.cu", 3}, {"f.cu", 4}}};
    proposeWaitForLifetime(source.trace, race);
    EXPECT_EQ(race.proposals.at(0).text, "cudaDeviceSynchronize();\ncudaFreeAsync(p, a);\n");
}

TEST(Proposals, ALoopThatTestsAResultWaitsAfterItsLaunch) {
    const MarkedSource source("do {\n@relax<<<1, 1>>>(changed);\n} while (*changed);");
    Finding race{.sites = {{"f.cu", 4}, {"f.cu", 5}}};
    proposeWaitForLifetime(source.trace, race);
    EXPECT_EQ(race.proposals.at(0).text, "relax<<<1, 1>>>(changed);\ncudaDeviceSynchronize();\n");
}

TEST(HostStatements, OnlyAReadThatMayRepeatPolls) {
    const auto [poll, test, plain] =
        std::array{HostAccessRole::Flag, HostAccessRole::Test, HostAccessRole::Plain};
    for (const auto& [body, role] :
         {std::pair{"@while (!*flag);", poll},
          {"for (;;) {\n@if (*flag) break;\n}", poll},
          {"for (int i = 0; i < 99; ++i) {\n@if (*flag) break;\n}", poll},
          {"for (int i = 0; i < n; ++i)\n@while (!flags[i]);", poll},
          {"@int seen = *flag;\nwhile (!seen) seen = *flag;", poll},
          {"@seen = __atomic_load_n(flag, 0);", poll},
          {"@if (*flag) use();", test},
          {"@sum += out[7];", plain},
          {"for (int i = 0; i < n; ++i) {\n@sum += out[i];\nif (sum) break;\n}", plain}}) {
        const MarkedSource source(body);
        EXPECT_EQ(roleOfHostAccess(source.trace, std::array{source.marked}, false), role) << body;
    }
}

TEST(HostStatements, ACopiedVariableIsUnsetOnlyIfNothingCanHaveWrittenIt) {
    const std::string copy = "\n@cudaMemcpy(d, h, n, kind);";
    for (const auto& [body, isUnset] :
         {std::pair{"float h[9];" + copy, true},
          {"float *g, *h;\nh = (float*)malloc(n);\nif (!h) return;" + copy + "\nh[0] = 1;", true},
          {"int* h = new int[n];" + copy, true},
          {"int h;\n@cudaMemcpy(d, &h, 4, kind);", true},
          {"float h[9] = {};" + copy, false},
          {"float h[9]{};" + copy, false},
          {"static float h[9];" + copy, false},
          {"Thing h[9];" + copy, false},
          {"int* h = new int[n]();" + copy, false},
          {"int* h = (int*)calloc(n, 4);" + copy, false},
          {"int* h = (int*)malloc(n);\nfill(h);" + copy, false},
          {"int *h, *g;\ng = h = (int*)malloc(n);\nfill(g);" + copy, false},
          {"h = (int*)malloc(n);\nfillGlobals();" + copy, false},
          {"int h[9];\nwhile (go) {\nif (k)" + copy + "\nh[0] = 1;\n}", false},
          {"int filled[9];\nAT(0) = 1;\n@cudaMemcpy(d, filled, 4, kind);", false}}) {
        const MarkedSource source(body);
        EXPECT_EQ(copiesUnsetHostMemory(source.trace, source.marked), isUnset) << body;
    }
}

} // namespace
} // namespace blockscope
