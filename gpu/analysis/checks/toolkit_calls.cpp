#include "gpu/analysis/checks/toolkit_calls.h"

#include "gpu/analysis/order/launch_footprint.h"

#include <algorithm>
#include <map>
#include <utility>

namespace blockscope {

void ToolkitCalls::findUses() {
    if (std::exchange(m_hasUses, true))
        return;
    std::map<std::tuple<BufferId, SourcePosition, std::vector<SourcePosition>>, std::size_t> calls;
    const auto note = [&](SiteId id, BufferId buffer) {
        const Site& site = m_trace.sites[indexOf(id)];
        // A site with no line of the user's has been given the place of the launch.
        if (!site.isInHeader || site.position != m_launch.launchedAt)
            m_ofUser.insert(buffer);
        else if (site.observes())
            m_polled.insert(buffer);
        if (!site.isInHeader)
            return;
        const auto [entry, isNew] = m_indexOfUse.try_emplace(touchKeyOf(buffer, id));
        if (!isNew)
            return;
        entry->second = calls.try_emplace({buffer, site.position, site.callers}, calls.size()).first->second;
        if (entry->second == m_uses.size())
            m_uses.push_back({.startsWithStore = site.kind == EventKind::Store});
        Use& use = m_uses[entry->second];
        (site.writes() ? use.writes : use.loads) = true;
        use.hasPlainAccess |= site.ordering == Ordering::Weak;
        use.synchronizes |= site.acquires() || site.releases();
    };
    // A summary has no order in time, and gives its sites in that of the code.
    for (const SiteUse& use : m_launch.uses())
        if (use.requests > 0)
            note(use.site, use.buffer);
    for (const Event& event : m_trace.eventsOf(m_launch))
        if (event.touchesMemory())
            note(event.site, event.buffer);
}

const ToolkitCalls::Use& ToolkitCalls::useOf(const Event& access) {
    findUses();
    return m_uses[m_indexOfUse.at(touchKeyOf(access.buffer, access.site))];
}

bool ToolkitCalls::isLibraryScratch(BufferId buffer) {
    if (m_launch.line != 0)
        return false;
    findUses();
    return !m_ofUser.contains(buffer) &&
           (m_trace.buffer(buffer).space == MemorySpace::Shared || m_polled.contains(buffer));
}

bool ToolkitCalls::readsOwnScratch(const Event& access) {
    return m_trace.siteOf(access).isInHeader && m_trace.buffer(access.buffer).space == MemorySpace::Shared &&
           (isLibraryScratch(access.buffer) ||
            (access.kind == EventKind::Load && useOf(access).startsWithStore));
}

bool ToolkitCalls::isSafeInPlace(const Event& a, const Event& b) {
    const Event& load = a.writes() ? b : a;
    const Event& store = a.writes() ? a : b;
    const auto pollsAnother = [&](BufferId buffer) { return buffer != a.buffer && isLibraryScratch(buffer); };
    if (m_launch.line != 0 || load.writes() || m_ofUser.contains(a.buffer) ||
        std::ranges::none_of(m_polled, pollsAnother))
        return false;
    // A block learns where to write from the blocks before it, which have read their input by then.
    const BlockId writer = m_launch.blockOf(store.thread);
    if (m_launch.blockOf(load.thread) <= writer)
        return m_launch.blockOf(load.thread) < writer;
    // A later block reads the last item of this one, which is written only if it stays as it is.
    if (m_loads.empty())
        for (const Event& event : m_trace.eventsOf(m_launch))
            if (event.kind == EventKind::Load && m_trace.buffer(event.buffer).space == MemorySpace::Global)
                m_loads.emplace(m_launch.blockOf(event.thread), event.buffer, event.offsetBytes, event.value,
                                event.value2);
    return m_loads.contains({writer, store.buffer, store.offsetBytes, store.value, store.value2});
}

bool ToolkitCalls::dismissesRace(const Event& a, const Event& b, Severity severity) {
    if (!m_trace.siteOf(a).isInHeader || !m_trace.siteOf(b).isInHeader)
        return false;
    if (isLibraryScratch(a.buffer) || isSafeInPlace(a, b))
        return true;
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
