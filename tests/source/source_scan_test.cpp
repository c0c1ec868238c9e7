#include "gpu/source/source_scan.h"

#include "gpu/platform/text_encoding.h"
#include "gpu/source/includes.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using namespace std::string_literals;

TEST(SourceScan, FindsADefinitionOfMain) {
    for (const std::string& text :
         {"int main() {}"s, "int\nmain (int argc,\n char** argv) // start\n{"s, "auto main() -> int {}"s,
          "int main() try {} catch (...) {}"s, "#if 0\n#else\nint main(void) {}\n#endif"s,
          "char q = '\"'; int n = 1'000; int main() {}"s, "#error don't\r\nint main()\r\n{}"s,
          "\xFF\xFEm\0a\0i\0n\0(\0)\0{\0"s})
        EXPECT_TRUE(definesMain(text)) << text;
}

TEST(SourceScan, IsNotMisledByWhatOnlyLooksLikeMain) {
    for (const char* text :
         {"", "// int main() {}", "/* int main() {} */", "// \\\nint main() {}",
          "puts(\"\\\" int main() {\");", "auto s = R\"x()\"\nint main() {})x\";", "int main();",
          "int domain() {}", "int Job::main() {}", "#if 0\n#ifdef A\n#endif\nint main() {}\n#endif",
          "#define START int main() {", "/* int main() {", "int main("})
        EXPECT_FALSE(definesMain(text)) << text;
}

TEST(SourceScan, ListsIncludedNames) {
    EXPECT_THAT(
        includedNames("#include <a/b.h>\n # include \"c d.h\"\n// #include <no>\n#if __has_include(<e>)\n"),
        testing::ElementsAre("a/b.h", "c d.h", "e"));
}

TEST(SourceText, EveryEncodingGivesTheSameText) {
    for (const std::string& bytes :
         {"a \u00E9\u20AC\n\nb"s, "\xEF\xBB\xBF"s + "a \u00E9\u20AC\r\n\r\nb", "a \xE9\x80\r\rb"s,
          "\xFF\xFE"s + "a\0 \0\xE9\0\xAC\x20\r\0\n\0\n\0b\0"s, "\xFE\xFF\0a\0 \0\xE9\x20\xAC\0\n\0\n\0b"s})
        EXPECT_EQ(decodeSource(bytes), "a \u00E9\u20AC\n\nb");
    EXPECT_EQ(decodeSource("a\x81z"), "a\uFFFDz");
}

} // namespace
} // namespace blockscope
