#include "gpu/analysis/order/partial_log.h"

namespace blockscope {

bool hasUnloggedBlocks(const Trace& trace, const Launch& launch) {
    const std::optional<BlockRange>& logged = trace.run.loggedBlocks;
    return logged && !launch.summary && launch.end != LaunchEnd::Refused &&
           (logged->first > 0 || logged->last < launch.config.grid.count() - 1);
}

bool logsEveryWrite(const Trace& trace, const Launch& launch) {
    return (launch.end == LaunchEnd::Finished || launch.end == LaunchEnd::Refused) &&
           launch.droppedEvents == 0 && !launch.summary && !hasUnloggedBlocks(trace, launch);
}

bool isInOrder(const Trace& trace, const Launch& launch, const Event& event) {
    return launch.summary ? !event.isTrouble() && (event.flags & kBetweenLaunches) == 0
                          : isLogged(trace, launch, event.thread);
}

bool isLogged(const Trace& trace, const Launch& launch, ThreadId thread) {
    return !trace.run.loggedBlocks || trace.run.loggedBlocks->holds(launch.blockOf(thread));
}

bool UnloggedRelays::reachesOtherBlocks(const Event& event) const {
    const Site& site = m_trace.siteOf(event);
    if (site.ordering == Ordering::Weak || site.scope == Scope::Block)
        return false;
    return event.kind == EventKind::Fence ||
           (event.touchesMemory() && m_trace.buffer(event.buffer).space == MemorySpace::Global);
}

void UnloggedRelays::note(EventIndex index) {
    const Event& event = m_trace.events[index];
    if (!reachesOtherBlocks(event))
        return;
    const Site& site = m_trace.siteOf(event);
    Ends& ends = m_ends[m_launch.blockOf(event.thread)];
    if (site.releases())
        ends.fenced = index + 1;
    if (event.writes())
        ends.released = ends.fenced;
    if (site.observes())
        ends.observed = index + 1;
    if (site.acquires())
        ends.acquired = ends.observed;
}

UnloggedRelays::Ends UnloggedRelays::endsOf(const Event& event) const {
    const auto ends = m_ends.find(m_launch.blockOf(event.thread));
    return ends == m_ends.end() ? Ends{} : ends->second;
}

bool UnloggedRelays::mayOrder(EventIndex earlier, EventIndex later) const {
    if (m_ends.empty())
        return false;
    const Event& first = m_trace.events[earlier];
    const bool mayHaveLeft =
        endsOf(first).released > earlier || (first.writes() && reachesOtherBlocks(first));
    return mayHaveLeft && endsOf(m_trace.events[later]).acquired > earlier + 1;
}

} // namespace blockscope
