#include "app/session/trials/kept_traces.h"

#include <algorithm>
#include <set>

namespace blockscope {

TrialWish KeptTraces::wish() const {
    std::uint64_t left = kMostBytes;
    for (const Entry& entry : m_entries)
        left -= std::min<std::uint64_t>(left, entry.trace->size());
    return {m_known, left};
}

void KeptTraces::keep(const TrialOutcome& outcome, Bytes trace, const OutcomeHistogram& histogram) {
    m_entries.push_back({outcome, std::make_shared<const Bytes>(std::move(trace))});
    m_known.clear();
    std::set<std::size_t> served;
    for (Entry& entry : std::exchange(m_entries, {})) {
        const std::size_t bar = histogram.barOf(entry.outcome);
        if (bar == histogram.bars.size() || !served.insert(bar).second)
            continue;
        m_known.push_back(histogram.bars[bar].range);
        m_entries.push_back(std::move(entry));
    }
}

const KeptTraces::Entry* KeptTraces::ofBar(const OutcomeHistogram& histogram, std::size_t bar) const {
    const auto found =
        std::ranges::find(m_entries, bar, [&](const Entry& entry) { return histogram.barOf(entry.outcome); });
    return found == m_entries.end() ? nullptr : &*found;
}

} // namespace blockscope
