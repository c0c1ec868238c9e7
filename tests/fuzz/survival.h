#pragma once

#include "gpu/platform/whole_file.h"
#include "tests/fuzz/feeds.h"
#include "tests/fuzz/mutation.h"
#include "tests/harness/test_folder.h"

#include <gtest/gtest.h>

namespace blockscope::fuzz {

/// Feeds each file of tests/fuzz/inputs/`target`. Those called found-* once broke something, and may be
/// refused. The others must be accepted, and are then fed again after each of `mutations` seeded changes.
inline void expectToSurvive(Feed feed, const std::string& target, std::uint64_t mutations) {
    std::uint64_t accepted = 0;
    std::uint64_t refused = 0;
    for (const auto& entry : std::filesystem::directory_iterator(testFolder("fuzz/inputs") / target)) {
        SCOPED_TRACE(entry.path());
        const std::string input = readWholeFile(entry.path());
        if (entry.path().filename().string().starts_with("found-")) {
            EXPECT_NO_THROW(feed(input));
            continue;
        }
        EXPECT_TRUE(feed(input));
        for (std::uint64_t seed = 1; seed <= mutations; ++seed) {
            Random random(seed);
            const std::string changed = mutated(input, random);
            ASSERT_NO_THROW(++(feed(changed) ? accepted : refused)) << "seed " << seed;
        }
    }
    // Otherwise the changes would test only the lexer, or nothing.
    EXPECT_GT(accepted * 20, refused);
    EXPECT_GT(refused * 20, accepted);
}

} // namespace blockscope::fuzz
