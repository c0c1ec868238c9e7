#include "gpu/runtime/page_guards.h"

#include "gpu/runtime/host_memory.h"

#include <utility>

namespace blockscope::runtime {
namespace {

/// Each closed range splits a mapping, and the system limits their number.
constexpr std::size_t kMostClosedRanges = 64;

/// A kernel can hand data to host code while it runs, through a flag and ordering at the system's scope.
bool signalsHost(const Site& site) {
    if (site.kind == EventKind::Fence)
        return site.scope == Scope::System;
    return site.kind != EventKind::Load && site.releases() && site.scope == Scope::System;
}

bool isMeantForHost(const Site& site) {
    return site.ordering == Ordering::Volatile || (site.isAtomic() && site.scope == Scope::System);
}

} // namespace

void PageGuards::close(BufferId buffer, std::uint64_t begin, std::uint64_t end, const StreamPlace& writer) {
    Watched& watched = m_watched.at(buffer);
    const std::uint64_t page = pageBytes();
    const std::uint64_t first = (begin + page - 1) / page * page;
    const std::uint64_t last = (end == watched.addresses.sizeBytes ? end + page - 1 : end) / page * page;
    std::erase_if(watched.closed, [&](const Closed& other) {
        return first <= other.begin && other.end <= last && writer.follows(other.writer);
    });
    if (first >= last || watched.closed.size() >= kMostClosedRanges)
        return;
    watched.closed.push_back({writer, first, last});
    m_guarded.insert(buffer);
    m_changed.insert(buffer);
}

void PageGuards::closeAfter(const Trace& trace, const Launch& launch) {
    if (m_watched.empty() || !launch.place)
        return;
    std::map<BufferId, std::vector<bool>> written;
    for (const Event& event : trace.eventsOf(launch)) {
        const Site& site = trace.siteOf(event);
        if (signalsHost(site))
            return;
        if (!event.writes() || event.wasSkipped() || isMeantForHost(site) ||
            !m_watched.contains(event.buffer))
            continue;
        std::vector<bool>& bytes = written[event.buffer];
        bytes.resize(m_watched[event.buffer].addresses.sizeBytes);
        std::fill_n(bytes.begin() + event.offsetBytes, site.sizeBytes, true);
    }
    for (const auto& [buffer, bytes] : written)
        for (auto end = bytes.begin(); end != bytes.end();) {
            const auto begin = std::find(end, bytes.end(), true);
            end = std::find(begin, bytes.end(), false);
            if (begin != end)
                close(buffer, begin - bytes.begin(), end - bytes.begin(), *launch.place);
        }
}

void PageGuards::closeAfter(const Transfer& transfer) {
    if (transfer.writes && transfer.rows == 1 && m_watched.contains(transfer.buffer))
        close(transfer.buffer, transfer.offsetBytes, transfer.offsetBytes + transfer.rowBytes,
              transfer.place);
}

void PageGuards::openEnded(const StreamOrder& order) {
    std::erase_if(m_guarded, [&](BufferId buffer) {
        const auto watched = m_watched.find(buffer);
        if (watched == m_watched.end())
            return true;
        if (std::erase_if(watched->second.closed,
                          [&](const Closed& each) { return order.hasEnded(each.writer); }) > 0)
            m_changed.insert(buffer);
        return watched->second.closed.empty();
    });
}

bool PageGuards::openAll(BufferId buffer, std::uint64_t offsetBytes) {
    const auto watched = m_watched.find(buffer);
    if (watched == m_watched.end())
        return false;
    m_changed.insert(buffer);
    return std::ranges::any_of(std::exchange(watched->second.closed, {}), [&](const Closed& each) {
        return each.begin <= offsetBytes &&
               offsetBytes < std::min(each.end, watched->second.addresses.sizeBytes);
    });
}

std::vector<wire::Guard> PageGuards::takeChanges() {
    std::vector<wire::Guard> guards;
    for (const BufferId buffer : std::exchange(m_changed, {})) {
        const auto watched = m_watched.find(buffer);
        if (watched == m_watched.end())
            continue;
        const wire::Range& all = watched->second.addresses;
        guards.push_back({all, false});
        for (const Closed& each : watched->second.closed)
            guards.push_back({{all.begin + each.begin, each.end - each.begin}, true});
    }
    return guards;
}

} // namespace blockscope::runtime
