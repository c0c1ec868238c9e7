#include "gpu/analysis/explain/usual_mistakes.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using Cells = Clues::Cells;

std::vector<std::uint32_t> linesOf(const std::string& code, Cells cells) {
    const std::string text =
        "void k() { int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;\n" + code + "\n}";
    const StatementTree tree(text);
    std::vector<std::uint32_t> lines;
    for (const FindingSite& site : linesLikeMistakes(*tree.around(2).front(), {.cells = cells}))
        lines.push_back(site.line);
    return lines;
}

TEST(UsualMistakes, AreFoundAndTheirFixedTwinsAreNot) {
    const std::vector<std::tuple<Cells, std::string, std::string, std::string>> cases{
        {Cells::Fewer, "for (int j = 0; j < @; ++j) sum += a[j];", "n - 1", "n"},
        {Cells::Fewer, "for (int j = @; j < n; ++j) sum += a[j];", "1", "0"},
        {Cells::Fewer, "for (int j = @; j < n - 1; ++j) sum += a[j];", "0", "1"},
        {Cells::Fewer, "for (int d = 16; d > @; d /= 2) s[t] += s[t + d];", "1", "0"},
        {Cells::Fewer, "for (int j = -R; j @ R; j++) sum += a[i + j];", "<", "<="},
        {Cells::More, "for (int j = 0; j @ n; j++) sum += a[j];", "<=", "<"},
        {Cells::Fewer, "if (@i < n - 1) a[i] = 0;", "", "i > 0 && "},
        {Cells::Fewer, "if (i @ 0 && i < n) a[i] = 0;", ">", ">="},
        {Cells::More, "if (i @ n) return;", ">", ">="},
        {Cells::Fewer, "for (int d = 1; d < n; d *= 2) if (t @ d) b[t] += a[t - d];", ">", ">="},
        {Cells::Others, "int j{blockIdx.y @ + threadIdx.y};", "", "* blockDim.y"},
        {Cells::Others, "int j = blockIdx.y * blockDim.@ + threadIdx.y;", "x", "y"},
        {Cells::Fewer, "int j = blockIdx.x * blockDim.x; b[i] = a[j @];", "", "+ t"},
        {Cells::More, "for (int j = i; j < n; j += blockDim.x @) sum += a[j];", "", "* gridDim.x"},
        {Cells::Fewer, "for (int j = 0; j < n; ++j) s[t] @ a[j];", "=", "+="},
        {Cells::Fewer, "for (int d = 16; d > 0; d /= 2) v @ __shfl_down_sync(m, v, d);", "=", "+="},
        {Cells::Fewer, "s[t] += s[t @];", "", "+ 1"},
        {Cells::Same, "float sum = @; for (int j = 0; j < n; ++j) sum += a[j];", "1.0f", "0.0f"}};
    for (const auto& [cells, code, wrong, right] : cases) {
        const auto with = [&text = code](const std::string& part) {
            return std::string(text).replace(text.find('@'), 1, part);
        };
        EXPECT_THAT(linesOf(with(wrong), cells), testing::ElementsAre(2)) << with(wrong);
        EXPECT_THAT(linesOf(with(right), cells), testing::IsEmpty()) << with(right);
    }
}

TEST(UsualMistakes, AreLeftOutIfTheyWouldHaveAnotherEffect) {
    EXPECT_THAT(linesOf("for (int j = 1; j < n; ++j) sum += a[j];", Cells::More), testing::IsEmpty());
}

} // namespace
} // namespace blockscope
