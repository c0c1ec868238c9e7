#include "gpu/formats/toml_comments.h"

#include <gtest/gtest.h>

namespace blockscope {
namespace {

constexpr FormerToml kCommentedToml{R"(# Week 3
title = 'Races'  # short

# First
[[step]]
text = """
# no comment, and no
[[step]]"""
n = 0x10 # sixteen

# Second
[[ step ]]
list = [1, # one
        2]
n = 2 # two
# The end)",
                                    R"(title = "Races"

[[step]]
text = "# no comment, and no\n[[step]]"
n = 16

[[step]]
list = [1, 2]
n = 2
)"};

TEST(TomlComments, AnUnchangedFileStaysAsItWasTyped) {
    EXPECT_EQ(withCommentsKept(kCommentedToml.asWritten, kCommentedToml, "[[step]]"),
              std::string(kCommentedToml.asTyped) + "\n");
}

TEST(TomlComments, FollowTheirTablesAndKeysThroughMovesAndChanges) {
    const std::string written = R"(title = "Bugs"

[[step]]
list = [1, 2]
n = 3

[[step]]
text = "# no comment, and no\n[[step]]"

[[step]]
fresh = true
)";
    EXPECT_EQ(withCommentsKept(written, kCommentedToml, "[[step]]"), R"(# Week 3
title = "Bugs" # short

# Second
[[ step ]]
list = [1, # one
        2]
n = 3 # two

# First
[[step]]
text = """
# no comment, and no
[[step]]"""
# sixteen

[[step]]
fresh = true
# The end
)");
}

TEST(TomlComments, OutliveTheirTablesAndInlineOnes) {
    EXPECT_EQ(
        withCommentsKept("title = \"Races\"\n", kCommentedToml, "[[step]]"),
        "# Week 3\ntitle = 'Races'  # short\n\n# First\n# sixteen\n\n# Second\n# one\n# two\n# The end\n");
    EXPECT_EQ(withCommentsKept("[[step]]\nn = 1\n", {"step = [{n = 1}] # inline\n", "[[step]]\nn = 1\n"},
                               "[[step]]"),
              "# inline\n[[step]]\nn = 1\n");
}

} // namespace
} // namespace blockscope
