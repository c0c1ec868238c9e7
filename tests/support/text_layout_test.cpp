#include "gpu/support/text_layout.h"

namespace blockscope {
namespace {

TEST(TextLayout, SpellsOutWhatATerminalWouldObey) {
    EXPECT_EQ(printable("é → 𝜋"), "é → 𝜋");
    EXPECT_EQ(printable("a\tb"), "a       b");
    EXPECT_EQ(printable("\x1b[2J\r\n\b\x7f"), R"(\x1b[2J\x0d\x0a\x08\x7f)");
    EXPECT_EQ(printable(std::string(1, '\0')), R"(\x00)");
    EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");
    EXPECT_EQ(printable("\xe2\x80\xa8"), R"(\xe2\x80\xa8)");
    EXPECT_EQ(printable("\xc0\x9b \xe9t \xe2\x80"), R"(\xc0\x9b \xe9t \xe2\x80)");
    EXPECT_EQ(wrapped("a\x1b b", 1), " a\\x1b b\n");
}

TEST(TextLayout, ClipsBetweenCharacters) {
    EXPECT_EQ(clipped("ééé", 2), "éé...");
    EXPECT_EQ(clipped("éé", 2), "éé");
}

TEST(TextLayout, QuotesBothEndsOfALongText) {
    std::string text;
    for (int i = 1; i <= 5000; ++i)
        text += std::to_string(i) + "\r\n";
    const std::string quoted = quotedLines(text + std::string(100'000, 'x'));
    EXPECT_THAT(quoted, testing::StartsWith("  | 1\n  | 2\n"));
    EXPECT_THAT(quoted,
                testing::HasSubstr("  | 20\n  ... 4,971 more lines; --json has them all\n  | 4992\n"));
    EXPECT_THAT(quoted, testing::EndsWith("xxx...\n"));
    EXPECT_LT(quoted.size(), 1000);
}

} // namespace
} // namespace blockscope
