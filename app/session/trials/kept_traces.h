#pragma once

#include "gpu/run/outcome_histogram.h"

#include <memory>

namespace blockscope {

/// One real trace for each bar of a histogram, for runs that no seed brings back.
class KeptTraces {
public:
    struct Entry {
        TrialOutcome outcome;
        std::shared_ptr<const Bytes> trace;
    };

    static constexpr std::uint64_t kMostBytes = std::uint64_t{512} << 20;

    /// What a server is to send next.
    [[nodiscard]] TrialWish wish() const;
    /// `histogram` counts this run already. Of bars that have merged, one trace stays.
    void keep(const TrialOutcome& outcome, Bytes trace, const OutcomeHistogram& histogram);
    /// Null if the bar has none.
    [[nodiscard]] const Entry* ofBar(const OutcomeHistogram& histogram, std::size_t bar) const;

private:
    std::vector<Entry> m_entries;
    std::vector<OutcomeRange> m_known;
};

} // namespace blockscope
