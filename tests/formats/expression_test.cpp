#include "gpu/formats/expression.h"

#include "tests/harness/refusal.h"

namespace blockscope {
namespace {

std::int64_t computed(const std::string& text) {
    return Expression(text, "s.toml:3").evaluate({{"n", 7}, {"zero", 0}, {"sm_count", 132}});
}

TEST(Expression, ComputesAsCppIntegersDo) {
    const std::vector<std::pair<const char*, std::int64_t>> cases{
        {"n / 2 * 2", 6},
        {"-n / 2", -3},
        {"-n % 4", -3},
        {"1 + 2 * n", 15},
        {"n - 2 - 1", 4},
        {"n-1", 6},
        {"2 * -n", -14},
        {"(n + 1) * 2", 16},
        {"ceil_div(n, 2)", 4},
        {"ceil_div(8, 2)", 4},
        {"min(n, 3) + max(n, 3)", 10},
        {"n > 1 && n <= 7", 1},
        {"n == 1 || n != 7", 0},
        {"n >= 8 ? 1 : 2", 2},
        {"zero ? n / zero : 5", 5},
        {"2*sm_count", 264},
        {"65536 * 65536 * n", std::int64_t{7} << 32},
        {"zero == n < 3", 1},
    };
    for (const auto& [text, value] : cases)
        EXPECT_EQ(computed(text), value) << text;
}

TEST(Expression, NamesItsPlaceAndWhatIsWrong) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"n / zero", "division by zero"}, {"m + 1", "unknown name 'm'"},
        {"1.5", "whole numbers"},         {"n * 1e15 * 1e15", "too large"},
        {"n +", "cannot compute"},        {"(n", "cannot compute"},
        {"", "cannot compute"},           {"n = 3", "cannot compute"},
        {"n ^ 2", "cannot compute"},      {"1,024", "comma"},
    };
    for (const auto& each : cases)
        EXPECT_THAT(refusalOf([&] { computed(each.first); }),
                    testing::AllOf(testing::StartsWith("s.toml:3"), testing::HasSubstr(each.second)));
}

} // namespace
} // namespace blockscope
