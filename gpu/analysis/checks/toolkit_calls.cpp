#include "gpu/analysis/checks/toolkit_calls.h"

#include "gpu/analysis/order/launch_footprint.h"

#include <map>

namespace blockscope {

void ToolkitCalls::findUses() {
    std::map<std::tuple<BufferId, SourcePosition, std::vector<SourcePosition>>, std::size_t> calls;
    for (const Event& event : m_trace.eventsOf(m_launch)) {
        if (!event.touchesMemory() || !m_trace.siteOf(event).isInHeader)
            continue;
        const auto [entry, isNew] = m_indexOfUse.try_emplace(touchKeyOf(event.buffer, event.site));
        if (!isNew)
            continue;
        const Site& site = m_trace.siteOf(event);
        entry->second =
            calls.try_emplace({event.buffer, site.position, site.callers}, calls.size()).first->second;
        if (entry->second == m_uses.size())
            m_uses.push_back({.startsWithStore = event.kind == EventKind::Store});
        Use& use = m_uses[entry->second];
        (event.writes() ? use.writes : use.loads) = true;
        use.hasPlainAccess |= site.ordering == Ordering::Weak;
        use.synchronizes |= site.acquires() || site.releases();
    }
}

const ToolkitCalls::Use& ToolkitCalls::useOf(const Event& access) {
    if (m_uses.empty())
        findUses();
    return m_uses[m_indexOfUse.at(touchKeyOf(access.buffer, access.site))];
}

bool ToolkitCalls::readsOwnScratch(const Event& access) {
    return access.kind == EventKind::Load && m_trace.siteOf(access).isInHeader &&
           m_trace.buffer(access.buffer).space == MemorySpace::Shared && useOf(access).startsWithStore;
}

bool ToolkitCalls::dismissesRace(const Event& a, const Event& b, Severity severity) {
    if (!m_trace.siteOf(a).isInHeader || !m_trace.siteOf(b).isInHeader)
        return false;
    const auto isProtocol = [&](const Use& use) {
        // Stores of one value and volatile flags are how libraries talk among their threads.
        if (severity == Severity::Warning && use.loads && use.writes)
            return true;
        // A library with a barrier of its own beside its data passes the order on to lanes through shuffles.
        return use.synchronizes && use.hasPlainAccess &&
               m_trace.buffer(a.buffer).space == MemorySpace::Shared;
    };
    return isProtocol(useOf(a)) && isProtocol(useOf(b));
}

} // namespace blockscope
