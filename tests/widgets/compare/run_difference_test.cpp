#include "widgets/compare/run_difference.h"

#include "tests/widgets/run_sketch.h"
#include "tests/widgets/user_actions.h"

namespace blockscope::test {
namespace {

using namespace testing;

RunPointer runOfSource(const std::string& source, const std::string& kernel, std::uint32_t blocks = 1) {
    RunSketch sketch;
    sketch.launch(blocks);
    sketch.trace().sources.front().text = source;
    sketch.trace().launches.front().kernel = kernel;
    return sketch.finish();
}

/// "left | right" for each row that really differs.
QStringList realDifferences(const RunDifference& difference) {
    QStringList texts;
    const auto textOf = [](const std::optional<DiffLine>& line) { return line ? line->text.trimmed() : ""; };
    for (const DiffRow& row : difference.rows)
        if (row.difference == Difference::Real)
            texts << textOf(row.sides[0]) + " | " + textOf(row.sides[1]);
    return texts;
}

TEST(RunDifference, FollowsCallsAndVariablesAndLeavesOutOtherKernels) {
    const std::string source = "__device__ int flag;\n"
                               "__device__ int inner() { return flag; }\n"
                               "template <int N> __device__ int outer() { return inner(); }\n"
                               "__global__ void unused() {}\n"
                               "__global__ void one(int* a) {\n    *a = 1;\n}\n"
                               "__global__ void two(int* a) {\n        *a = outer<2>();\n}\n";
    const RunDifference difference =
        differenceOf(*runOfSource(source, "one"), *runOfSource(source, "space::two<4>", 8), nullptr, {});
    EXPECT_THAT(realDifferences(difference),
                ElementsAre("one<<<1, 1>>> | space::two<4><<<8, 1>>>", "*a = 1; | *a = outer<2>();",
                            " | __device__ int flag;", Says("inner() {"), Says("outer() {")));
    EXPECT_EQ(difference.rows.at(1).difference, Difference::Slight);
}

TEST(RunDifference, AnEditOutsideTheKernelIsFoundAndItsWordsAreMarked) {
    const std::string kernel = "__global__ void kernel() {}\n";
    const RunDifference difference =
        differenceOf(*runOfSource("#define TILE 32\n" + kernel, "kernel"),
                     *runOfSource("#define TILE 33\n" + kernel, "kernel"), nullptr, {});
    EXPECT_THAT(realDifferences(difference), ElementsAre("#define TILE 32 | #define TILE 33"));
    EXPECT_THAT(difference.rows.at(1).sides[1].value_or(DiffLine()).changedWords(), ElementsAre("33"));
}

TEST(RunDifference, AChangedLineIsPairedWithItsOwnVersion) {
    const std::vector<DiffRow> rows =
        diffLines({{"own[t] = staged[t];"}}, {{"__syncthreads();"}, {"own[t] = filled[t];"}}, {});
    ASSERT_THAT(rows, SizeIs(2));
    EXPECT_FALSE(rows[0].sides[0].has_value());
    EXPECT_THAT(rows[1].sides[0].value_or(DiffLine()).changedWords(), ElementsAre("staged"));
}

TEST(RunDifference, DoesNotCallSourcesEqualThatItHasNotSeen) {
    const RunDifference difference =
        differenceOf(*runOfSource("", "one"), *runOfSource("", "two"), nullptr, {});
    EXPECT_EQ(difference.summary, "No source to compare. What differs: the launches");
}

} // namespace
} // namespace blockscope::test
