#include "gpu/source/statements.h"

#include <gmock/gmock.h>

#include <random>

namespace blockscope {
namespace {

TEST(StatementTree, FindsTheStatementsAroundALineFromItsFunctionInwards) {
    const StatementTree tree("namespace n { struct S { int f() { return 1; } };\n"
                             "void g() { auto h = [] {\n"
                             "    do\n"
                             "        if (a) b();\n"
                             "        else c(1,\n"
                             "               2);\n"
                             "    while (d); }; } }");
    const auto textsAround = [&](std::uint32_t line) {
        std::vector<std::string> starts;
        for (const Statement* statement : tree.around(line))
            starts.emplace_back(statement->tokens.front().text);
        return starts;
    };
    EXPECT_THAT(textsAround(4), testing::ElementsAre("{", "do", "if"));
    EXPECT_THAT(textsAround(5), testing::ElementsAre("{", "do", "if", "c"));
    EXPECT_EQ(textsAround(6), textsAround(5));
    EXPECT_THAT(textsAround(8), testing::IsEmpty());
}

TEST(StatementTree, AcceptsAnyText) {
    constexpr std::array kPieces{"{",   "}",      "(",    ")",  ";",  "if ",       "else ",
                                 "do ", "while ", "for ", "x ", "\n", "constexpr "};
    for (std::uint32_t seed = 0; seed < 3000; ++seed) {
        std::mt19937 random(seed);
        std::string text = seed == 0 ? std::string(5000, '{') + ";" : "void f() {";
        for (int i = 0; i < 30; ++i)
            text += kPieces.at(random() % kPieces.size());
        const StatementTree tree(text);
        for (const std::uint32_t line : {1, 2, 3})
            for (const Statement* statement : tree.around(line))
                ASSERT_TRUE(statement->firstLine() <= line && line <= statement->lastLine()) << seed;
    }
}

} // namespace
} // namespace blockscope
