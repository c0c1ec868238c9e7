#include "gpu/analysis/order/async_copies.h"

namespace blockscope {

void AsyncCopies::note(EventIndex index, const Event& event, const Site& site) {
    if (event.kind == EventKind::ThreadEnd)
        m_threads.erase(event.thread);
    if (site.async == AsyncRole::None || site.async == AsyncRole::Test)
        return;
    auto& [pending, commits] = m_threads[event.thread];
    if (site.async == AsyncRole::Copy)
        pending.emplace_back(index, commits);
    commits += site.async == AsyncRole::Commit ? 1 : 0;
    for (; site.async == AsyncRole::Wait && !pending.empty() &&
           pending.front().second + site.pendingGroups < commits;
         pending.pop_front())
        m_completions[pending.front().first].wait = index;
    for (auto copy = pending.rbegin(); site.async == AsyncRole::Arrive && copy != pending.rend(); ++copy) {
        EventIndex& arrival = m_completions[copy->first].arrival;
        if (arrival != kNoEvent)
            break;
        arrival = index;
    }
}

AsyncCopies::Completion AsyncCopies::completionOf(EventIndex copy) const {
    const auto found = m_completions.find(copy);
    return found == m_completions.end() ? Completion() : found->second;
}

} // namespace blockscope
