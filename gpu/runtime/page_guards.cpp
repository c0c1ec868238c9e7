#include "gpu/runtime/page_guards.h"

#include "gpu/analysis/checks/host_statements.h"
#include "gpu/analysis/footprint.h"
#include "gpu/device/kernel.h"
#include "gpu/platform/memory_file.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace blockscope::runtime {
namespace {

using Access = wire::Guard::Access;

/// Each closed range splits a mapping, and the system limits their number.
constexpr std::size_t kMostClosedRanges = 64;
constexpr std::size_t kMostUsersPerBuffer = 512;
/// A loop that takes turns with the parts of a buffer repeats itself within so many operations.
constexpr std::size_t kUsersCompared = 16;

/// A kernel can hand data to host code while it runs, through a flag and ordering at the system's scope.
bool signalsHost(const Site& site) {
    if (site.kind == EventKind::Fence)
        return site.scope == Scope::System;
    return site.kind != EventKind::Load && site.releases() && site.scope == Scope::System;
}

/// The bytes of a buffer that a launch accesses at the sites for which `isWanted` holds. Of a summarized
/// launch it is known only which buffers have such accesses.
IndexSet bytesAtSites(const Trace& trace, const Launch& launch, BufferId buffer,
                      const std::function<bool(const Site&)>& isWanted) {
    for (const SiteUse& use : launch.uses())
        if (use.buffer == buffer && isWanted(trace.sites[indexOf(use.site)]))
            return {0, trace.buffer(buffer).sizeBytes()};
    std::vector<IndexSet::Range> ranges;
    for (const Event& event : trace.eventsOf(launch))
        if (const auto begin = static_cast<std::uint64_t>(event.offsetBytes);
            event.touchesMemory() && event.buffer == buffer && isWanted(trace.siteOf(event)))
            ranges.push_back({begin, begin + trace.siteOf(event).sizeBytes});
    return IndexSet::of(std::move(ranges));
}

/// Few ranges of whole units that hold all of `bytes`.
std::vector<IndexSet::Range> coverOf(const IndexSet& bytes, std::uint64_t unitBytes) {
    std::vector<IndexSet::Range> cover;
    for (const IndexSet::Run& run : bytes.runs()) {
        const std::uint64_t first = run.firstWord * IndexSet::kWordBits + std::countr_zero(run.bits);
        const std::uint64_t last = run.endWord * IndexSet::kWordBits - std::countl_zero(run.bits) - 1;
        const IndexSet::Range units{first / unitBytes * unitBytes, (last / unitBytes + 1) * unitBytes};
        if (!cover.empty() && (units.begin <= cover.back().end || cover.size() == kMostClosedRanges))
            cover.back().end = units.end;
        else
            cover.push_back(units);
    }
    return cover;
}

} // namespace

void PageGuards::watch(BufferId buffer, wire::Range addresses, bool isRegistered) {
    m_watched[buffer] = {addresses, isRegistered};
    m_changed.insert(buffer);
}

void PageGuards::forget(BufferId buffer, std::vector<wire::Guard>& guards) {
    if (isRegistered(buffer))
        guards.push_back({m_watched.at(buffer).addresses, Access::All, true});
    m_watched.erase(buffer);
    m_guarded.erase(buffer);
    m_changed.erase(buffer);
    m_excepted.erase(buffer);
    m_openForNow.erase(buffer);
}

bool PageGuards::isRegistered(BufferId buffer) const {
    const auto watched = m_watched.find(buffer);
    return watched != m_watched.end() && watched->second.isRegistered;
}

std::optional<std::pair<BufferId, std::uint64_t>> PageGuards::findRegistered(wire::Address address) const {
    std::optional<std::pair<BufferId, std::uint64_t>> inPage;
    const std::uint64_t page = address / pageBytes();
    for (const auto& [buffer, watched] : m_watched) {
        const auto [begin, sizeBytes] = watched.addresses;
        if (!watched.isRegistered || page < begin / pageBytes() ||
            page > (begin + sizeBytes - 1) / pageBytes())
            continue;
        if (address - begin < sizeBytes)
            return std::pair(buffer, address - begin);
        inPage = {buffer, sizeBytes};
    }
    return inPage;
}

void PageGuards::close(BufferId buffer, Closed added) {
    if (added.bytes.isEmpty())
        return;
    Watched& watched = m_watched.at(buffer);
    std::vector<Closed>& closed = watched.closed;
    const auto isBefore = [&](const Closed& other) {
        return other.access == added.access && other.flagsOf.has_value() == added.flagsOf.has_value() &&
               m_order.clockOf(added.user).follows(other.user);
    };
    const auto recent = closed.end() - static_cast<std::ptrdiff_t>(std::min(closed.size(), kUsersCompared));
    closed.erase(std::remove_if(recent, closed.end(),
                                [&](const Closed& other) {
                                    return isBefore(other) && added.bytes.includes(other.bytes);
                                }),
                 closed.end());
    if (closed.size() >= kMostUsersPerBuffer)
        if (const auto last = std::find_if(closed.rbegin(), closed.rend(), isBefore); last != closed.rend()) {
            added.bytes |= last->bytes;
            added.isMerged = true;
            closed.erase(std::next(last).base());
        }
    added.cover = coverOf(added.bytes, watched.isRegistered ? 1 : pageBytes());
    added.issuer = m_order.callerAmongOthers().value_or(0);
    closed.push_back(std::move(added));
    watched.openTime = Watched().openTime;
    m_guarded.insert(buffer);
    m_changed.insert(buffer);
}

void PageGuards::closeAfter(const Trace& trace, const Launch& launch, const Kernel& kernel,
                            const std::map<BufferId, Footprint>& footprints) {
    if (m_watched.empty() || !launch.place)
        return;
    const bool signals = std::ranges::any_of(kernel.sites(), signalsHost);
    // Host code that names neither volatile nor atomics polls no flag.
    const auto isMeantForHost = [&](const Site& site) {
        return (site.ordering == Ordering::Volatile && (signals || m_order.mayHaveUnseenOrder())) ||
               (site.isAtomic() && (signals || site.scope == Scope::System));
    };
    const bool hasFlags = std::ranges::any_of(kernel.sites(), isMeantForHost);
    for (const auto& [buffer, footprint] : footprints) {
        if (!m_watched.contains(buffer))
            continue;
        const IndexSet flags = hasFlags ? bytesAtSites(trace, launch, buffer, isMeantForHost) : IndexSet();
        const IndexSet changed = footprint.changed();
        close(buffer, {*launch.place, Access::None, changed - flags});
        close(buffer, {*launch.place, Access::Read, footprint.read - flags});
        close(buffer, {*launch.place, Access::None, changed & flags, launch.launchedAt, signals});
        close(buffer, {*launch.place, Access::Read, (footprint.read & flags) - changed, launch.launchedAt});
    }
}

void PageGuards::closeAfter(const Transfer& transfer) {
    if (!m_watched.contains(transfer.buffer))
        return;
    IndexSet bytes;
    forEachRow(transfer, [&](ByteRange row) { bytes.append(IndexSet::Range{row.begin, row.end}); });
    close(transfer.buffer, {transfer.place, transfer.writes ? Access::None : Access::Read, std::move(bytes)});
}

void PageGuards::setFunctionRuns(bool runs) {
    m_functionRuns = runs;
    m_changed.insert(m_guarded.begin(), m_guarded.end());
}

void PageGuards::setClosesAll(bool closesAll) {
    if (std::exchange(m_closesAll, closesAll) != closesAll)
        for (const auto& [buffer, watched] : m_watched)
            m_changed.insert(buffer);
}

void PageGuards::addException(BufferId buffer, IndexSet::Range bytes, bool writes) {
    m_watched.at(buffer).exceptions.at(writes ? 1 : 0) |= IndexSet(bytes.begin, bytes.end);
    m_excepted.insert(buffer);
    m_changed.insert(buffer);
}

void PageGuards::endExceptions() {
    for (const BufferId buffer : std::exchange(m_excepted, {})) {
        m_watched.at(buffer).exceptions = {};
        m_changed.insert(buffer);
    }
}

bool PageGuards::isSuspended(const Closed& closed) const {
    return m_functionRuns && m_order.hostFunctionFollows(closed.user);
}

void PageGuards::openIf(const std::function<bool(const Closed&)>& isOver) {
    std::erase_if(m_guarded, [&](BufferId buffer) {
        std::vector<Closed>& closed = m_watched.at(buffer).closed;
        if (std::erase_if(closed, isOver) > 0)
            m_changed.insert(buffer);
        return closed.empty();
    });
}

/// Pages open for all threads at once. Where threads may order each other unseen, the first wait has to do.
bool PageGuards::staysClosedForOthers(const Watched& watched) const {
    return m_order.callerAmongOthers() && !m_order.mayHaveUnseenOrder() && !watched.isRegistered;
}

/// A library's own threads order each other unseen.
bool PageGuards::openAwaited(BufferId buffer, bool isUsersCode) {
    Watched& watched = m_watched.at(buffer);
    const auto isAwaited = [&](const Closed& each) {
        return m_order.hasEnded(each.user) || (!isUsersCode && each.wasAwaited);
    };
    bool opens = !staysClosedForOthers(watched) && std::erase_if(watched.closed, isAwaited) > 0;
    for (Closed& each : watched.closed)
        if (isAwaited(each) && !std::exchange(each.isOpenForNow, true)) {
            opens = true;
            if (m_openForNow.try_emplace(buffer, std::chrono::steady_clock::now() + watched.openTime).second)
                watched.openTime *= 2;
        }
    if (opens)
        m_changed.insert(buffer);
    return opens;
}

bool PageGuards::openIfFlag(BufferId buffer, Closed& flags, std::uint64_t offsetBytes,
                            const wire::Fault& fault, const Trace& trace,
                            std::span<const SourcePosition> stack) {
    const HostAccessRole role = fault.isUpdate
                                    ? HostAccessRole::Flag
                                    : roleOfHostAccess(trace, stack, fault.writes, flags.flagsOf.value());
    if (role == HostAccessRole::Plain || (role == HostAccessRole::Test && !flags.signals))
        return false;
    if (flags.signals) {
        openIf([this, signaller = flags.user](const Closed& each) {
            return each.user.number == signaller.number || m_order.clockOf(signaller).follows(each.user);
        });
        return true;
    }
    // Polls and atomics may go on over many cells, which would each take a fault.
    const bool isLoneWrite = fault.writes && !fault.isUpdate;
    flags.bytes = isLoneWrite ? flags.bytes - IndexSet(offsetBytes, offsetBytes + sizeof(int)) : IndexSet();
    if (flags.bytes.isEmpty())
        flags.cover.clear();
    m_changed.insert(buffer);
    return true;
}

PageGuards::Ruling PageGuards::judge(BufferId buffer, std::uint64_t offsetBytes, const wire::Fault& fault,
                                     const Trace& trace, std::span<const SourcePosition> stack) {
    const auto found = m_watched.find(buffer);
    if (found == m_watched.end() || (!m_order.isInHostFunction() && openAwaited(buffer, !stack.empty())))
        return {};
    Watched& watched = found->second;
    const auto forbids = [&](const Closed& each) {
        return (fault.writes || each.access == Access::None) && !m_order.hasEnded(each.user) &&
               !isSuspended(each);
    };
    // The newest user comes first: a flag that it set covers those before it.
    const auto other = std::find_if(watched.closed.rbegin(), watched.closed.rend(), [&](const Closed& each) {
        return each.bytes.contains(offsetBytes) && forbids(each);
    });
    if (other != watched.closed.rend() && other->flagsOf &&
        openIfFlag(buffer, *other, offsetBytes, fault, trace, stack))
        return {};
    const Access page = watched.covers[0].contains(offsetBytes)   ? Access::None
                        : watched.covers[1].contains(offsetBytes) ? Access::Read
                                                                  : Access::All;
    Ruling ruling;
    if (other != watched.closed.rend()) {
        ruling = {.isRace = true, .givesUp = other->isMerged};
    } else if (page != Access::All && !fault.canStep) {
        ruling.givesUp = true;
    } else if (page != Access::All) {
        const std::uint64_t begin = offsetBytes / pageBytes() * pageBytes();
        IndexSet allowed(begin, begin + pageBytes());
        for (const Closed& each : watched.closed)
            if (each.bytes.intersects({begin, begin + pageBytes()}) && forbids(each))
                allowed = allowed - each.bytes;
        allowed.forEachRange([&](IndexSet::Range range) {
            if (range.begin <= offsetBytes && offsetBytes < range.end)
                ruling = {.page = page,
                          .alike = {watched.addresses.begin + range.begin, range.end - range.begin}};
        });
    }
    if (ruling.isRace || ruling.givesUp) {
        watched.closed.clear();
        m_changed.insert(buffer);
    }
    return ruling;
}

bool PageGuards::updateCovers(Watched& watched) const {
    std::array<std::vector<IndexSet::Range>, 2> ranges;
    for (const Closed& each : watched.closed)
        if (!isSuspended(each) && !each.isOpenForNow)
            std::ranges::copy(each.cover, std::back_inserter(ranges.at(indexOf(each.access))));
    std::array covers{IndexSet::of(std::move(ranges[0])), IndexSet::of(std::move(ranges[1]))};
    if (const auto& [forReads, forAll] = watched.exceptions; m_closesAll)
        covers = {IndexSet(0, watched.addresses.sizeBytes) - forReads - forAll, forReads - forAll};
    return std::exchange(watched.covers, covers) != covers;
}

std::vector<BufferId> PageGuards::update() {
    for (const BufferId buffer : m_order.isInHostFunction() ? std::set<BufferId>() : m_guarded) {
        Watched& watched = m_watched.at(buffer);
        for (Closed& each : watched.closed)
            each.wasAwaited = each.wasAwaited || m_order.hasEnded(each.user);
        // Another's wait leaves them closed until a thread that has waited comes.
        if (!staysClosedForOthers(watched) && std::erase_if(watched.closed, [this](const Closed& each) {
                                                  return m_order.hasEnded(each.user) &&
                                                         m_order.callerAmongOthers().value_or(each.issuer) ==
                                                             each.issuer;
                                              }) > 0)
            m_changed.insert(buffer);
        if (watched.closed.empty())
            m_guarded.erase(buffer);
    }
    std::erase_if(m_openForNow, [this](const auto& open) {
        if (std::chrono::steady_clock::now() < open.second)
            return false;
        for (Closed& each : m_watched.at(open.first).closed)
            each.isOpenForNow = false;
        m_changed.insert(open.first);
        return true;
    });
    std::vector<BufferId> changed;
    for (const BufferId buffer : std::exchange(m_changed, {}))
        if (updateCovers(m_watched.at(buffer)))
            changed.push_back(buffer);
    return changed;
}

void PageGuards::addProtections(BufferId buffer, std::vector<wire::Guard>& guards) const {
    const auto found = m_watched.find(buffer);
    if (found == m_watched.end())
        return;
    const Watched& watched = found->second;
    if (watched.isRegistered)
        guards.push_back({watched.addresses, Access::All, true});
    for (const Access access : {Access::Read, Access::None})
        for (const IndexSet::Range range :
             coverOf(watched.covers.at(indexOf(access)), watched.isRegistered ? 1 : pageBytes()))
            guards.push_back({{watched.addresses.begin + range.begin, range.end - range.begin},
                              access,
                              watched.isRegistered});
}

} // namespace blockscope::runtime
