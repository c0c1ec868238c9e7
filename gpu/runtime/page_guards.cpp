#include "gpu/runtime/page_guards.h"

#include "gpu/device/kernel.h"
#include "gpu/platform/memory_file.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace blockscope::runtime {
namespace {

using Access = wire::Guard::Access;

/// Each closed range splits a mapping, and the system limits their number.
constexpr std::ptrdiff_t kMostClosedRanges = 64;

/// A kernel can hand data to host code while it runs, through a flag and ordering at the system's scope.
bool signalsHost(const Site& site) {
    if (site.kind == EventKind::Fence)
        return site.scope == Scope::System;
    return site.kind != EventKind::Load && site.releases() && site.scope == Scope::System;
}

bool isMeantForHost(const Site& site) {
    return site.ordering == Ordering::Volatile || (site.isAtomic() && site.scope == Scope::System);
}

/// What host code may do to bytes that the device reads or writes.
Access accessBeside(bool deviceWrites) {
    return deviceWrites ? Access::None : Access::Read;
}

} // namespace

void PageGuards::close(BufferId buffer, Closed bytes) {
    Watched& watched = m_watched.at(buffer);
    const std::uint64_t page = pageBytes();
    bytes.begin = (bytes.begin + page - 1) / page * page;
    bytes.end = (bytes.end == watched.addresses.sizeBytes ? bytes.end + page - 1 : bytes.end) / page * page;
    std::erase_if(watched.closed, [&](const Closed& other) {
        return bytes.begin <= other.begin && other.end <= bytes.end && bytes.access <= other.access &&
               m_order.clockOf(bytes.user).follows(other.user);
    });
    if (bytes.begin >= bytes.end ||
        std::ranges::count(watched.closed, bytes.access, &Closed::access) >= kMostClosedRanges)
        return;
    watched.closed.push_back(std::move(bytes));
    m_guarded.insert(buffer);
    m_changed.insert(buffer);
}

void PageGuards::closeAfter(const Trace& trace, const Launch& launch, const Kernel& kernel,
                            const std::map<BufferId, Footprint>& footprints) {
    if (m_watched.empty() || !launch.place || std::ranges::any_of(kernel.sites(), signalsHost))
        return;
    // Of a summarized launch it is known only which buffers have such accesses.
    std::map<BufferId, std::vector<IndexSet::Range>> meantForHost;
    for (const SiteUse& use : launch.uses())
        if (m_watched.contains(use.buffer) && isMeantForHost(trace.sites[indexOf(use.site)]))
            meantForHost[use.buffer].push_back({0, trace.buffer(use.buffer).sizeBytes()});
    for (const Event& event : std::ranges::any_of(kernel.sites(), isMeantForHost) ? trace.eventsOf(launch)
                                                                                  : std::span<const Event>())
        if (const auto begin = static_cast<std::uint64_t>(event.offsetBytes);
            event.touchesMemory() && m_watched.contains(event.buffer) && isMeantForHost(trace.siteOf(event)))
            meantForHost[event.buffer].push_back({begin, begin + trace.siteOf(event).sizeBytes});
    for (const auto& entry : footprints) {
        const BufferId buffer = entry.first;
        if (!m_watched.contains(buffer))
            continue;
        const IndexSet open = IndexSet::of(std::move(meantForHost[buffer]));
        for (const bool writes : {true, false})
            ((writes ? entry.second.changed() : entry.second.read) - open)
                .forEachRange([&](IndexSet::Range range) {
                    if (range.end - range.begin >= pageBytes() ||
                        range.end == m_watched.at(buffer).addresses.sizeBytes)
                        close(buffer, {*launch.place, accessBeside(writes), range.begin, range.end});
                });
    }
}

void PageGuards::closeAfter(const Transfer& transfer) {
    if (transfer.rows == 1 && m_watched.contains(transfer.buffer))
        close(transfer.buffer, {transfer.place, accessBeside(transfer.writes), transfer.offsetBytes,
                                transfer.offsetBytes + transfer.rowBytes});
}

void PageGuards::openEnded() {
    std::erase_if(m_guarded, [&](BufferId buffer) {
        const auto watched = m_watched.find(buffer);
        if (watched == m_watched.end())
            return true;
        if (std::erase_if(watched->second.closed,
                          [&](const Closed& each) { return m_order.hasEnded(each.user); }) > 0)
            m_changed.insert(buffer);
        return watched->second.closed.empty();
    });
}

bool PageGuards::openAfterFault(BufferId buffer, std::uint64_t offsetBytes) {
    const auto watched = m_watched.find(buffer);
    if (watched == m_watched.end() || std::ranges::none_of(watched->second.closed, [&](const Closed& each) {
            return each.begin <= offsetBytes && offsetBytes < each.end;
        }))
        return false;
    watched->second.closed.clear();
    m_changed.insert(buffer);
    return offsetBytes < watched->second.addresses.sizeBytes;
}

void PageGuards::addProtections(BufferId buffer, std::vector<wire::Guard>& guards) const {
    const auto watched = m_watched.find(buffer);
    if (watched == m_watched.end())
        return;
    for (const Access access : {Access::Read, Access::None})
        for (const Closed& each : watched->second.closed)
            if (each.access == access)
                guards.push_back(
                    {{watched->second.addresses.begin + each.begin, each.end - each.begin}, access});
}

} // namespace blockscope::runtime
