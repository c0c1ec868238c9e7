#pragma once

#include "gpu/analysis/analysis.h"

#include <gtest/gtest.h>
#include <set>

namespace blockscope::proof {

/// Takes the pairs that merged races stand for out of `truth`, whose keys are a kind, a buffer and two lines.
/// Those in `claimed` stay. Each line of a merged race must be in such a pair.
template <typename Groups>
void eraseMergedPairs(const Analysis& analysis, const Groups& claimed, Groups& truth) {
    const Groups all = truth;
    for (const Finding& finding : analysis.findings) {
        if (!finding.isMerged())
            continue;
        std::set<std::uint32_t> lines;
        for (const FindingSite& site : finding.sites)
            lines.insert(site.line);
        std::set<std::uint32_t> racing;
        for (const auto& [key, group] : all) {
            const auto& [kind, buffer, low, high] = key;
            const auto& [severity, count] = group;
            if (kind != FindingKind::Race || buffer != finding.buffer || !lines.contains(low) ||
                !lines.contains(high) || claimed.contains(key) || severity > finding.severity)
                continue;
            racing.insert({low, high});
            truth.erase(key);
        }
        EXPECT_EQ(racing, lines);
    }
}

} // namespace blockscope::proof
