#include "gpu/analysis/checks/overlap_races.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/checks/race_checker.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/launch_footprint.h"
#include "gpu/analysis/order/overlap_order.h"
#include "gpu/analysis/sparse_array.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

constexpr std::size_t kGranuleBytes = 4;
/// A transfer of more bytes is remembered once, and not for each granule.
constexpr std::uint64_t kMostGranularBytes = 4096;
/// Of the threads of one launch that use one granule at one site, the last so many are remembered.
constexpr std::ptrdiff_t kMostThreadsPerSite = 8;
/// A copy or memset of up to so many bytes may set or poll a flag.
constexpr std::uint64_t kMostFlagBytes = 16;

class OverlapChecker {
public:
    OverlapChecker(const Trace& trace, std::span<const Operation> operations, const std::stop_token& stop,
                   const std::function<void(const UnorderedPair&)>& report)
        : m_trace(trace), m_operations(operations), m_stop(stop), m_report(report),
          m_order(trace, operations) {
        findSharedBuffers();
    }

    void run() {
        const std::span<const Resumption> resumptions = findResumptions();
        auto next = resumptions.begin();
        for (const Operation& operation : m_operations) {
            for (; next != resumptions.end() &&
                   operation.index >=
                       (operation.transfer != nullptr ? next->transfersBefore : next->launchesBefore);
                 ++next)
                goOn(next->launch);
            m_order.begin(operation);
            if (operation.transfer != nullptr) {
                checkTransfer(operation);
            } else {
                m_launches[operation.index].operation = &operation;
                goOn(operation.index);
            }
        }
        for (; next != resumptions.end(); ++next)
            goOn(next->launch);
    }

private:
    struct Progress {
        const Operation* operation = nullptr;
        std::uint32_t eventsDone = 0;
        /// Where each part of its log ends but the last, and how many parts are done.
        std::vector<std::uint32_t> ends;
        std::size_t partsDone = 0;
    };
    struct Shadow {
        SparseArray<std::vector<Stamp>> granules;
        std::vector<Stamp> largeTransfers;
    };

    void findSharedBuffers() {
        std::map<BufferId, std::uint32_t> firstUsers;
        const auto use = [&](BufferId buffer, const Operation& operation) {
            if (firstUsers.try_emplace(buffer, operation.place->number).first->second !=
                operation.place->number)
                m_shadows[buffer];
        };
        for (const Operation& operation : m_operations) {
            if (operation.transfer != nullptr) {
                use(operation.transfer->buffer, operation);
                continue;
            }
            const Launch& launch = m_trace.launches[operation.index];
            m_launches[operation.index];
            for (const Touch& touch : footprintOf(m_trace, launch).touches)
                use(touch.buffer, operation);
            for (const SiteUse& each : launch.uses()) {
                const Site& site = m_trace.sites[indexOf(each.site)];
                m_mayLackSignals |= site.ordering != Ordering::Weak && site.scope != Scope::Block &&
                                    (site.kind != EventKind::Atomic || site.observes() || site.releases());
            }
        }
    }

    std::span<const Resumption> findResumptions() {
        for (const Resumption& resumption : m_trace.program.value().resumptions)
            if (const auto launch = m_launches.find(resumption.launch); launch != m_launches.end()) {
                launch->second.ends.push_back(resumption.eventsBefore);
                m_resumptions.push_back(resumption);
            }
        return m_resumptions;
    }

    void goOn(std::uint32_t number) {
        Progress& progress = m_launches.at(number);
        const Launch& launch = m_trace.launches[number];
        if (progress.operation == nullptr)
            return;
        const std::size_t part = progress.partsDone++;
        for (const std::uint32_t end = part < progress.ends.size() ? progress.ends[part] : launch.eventCount;
             progress.eventsDone < end; ++progress.eventsDone) {
            if (m_stop.stop_requested())
                throw Cancelled();
            const EventIndex index = launch.firstEvent + progress.eventsDone;
            const Event& event = m_trace.events[index];
            if (launch.summary && !isUserGlobalAccess(m_trace, event))
                continue;
            m_order.enter(*progress.operation, index);
            const auto shadow =
                isUserGlobalAccess(m_trace, event) ? m_shadows.find(event.buffer) : m_shadows.end();
            if (shadow == m_shadows.end())
                m_order.leave();
            else
                checkAccess({progress.operation, {index}}, shadow->second);
        }
    }

    [[nodiscard]] bool writes(const Stamp& stamp) const {
        return stamp.access.isTransfer ? stamp.operation->transfer->writes
                                       : m_trace.events[stamp.access.index].writes();
    }

    /// From the first of the bytes in `range` that both use to the last.
    [[nodiscard]] ByteRange commonBytes(const Stamp& stamp, const Stamp& other, ByteRange range) const {
        ByteRange common{range.end, range.begin};
        for (std::size_t byte = range.begin; byte < range.end; ++byte)
            if (uses(stamp, byte) && uses(other, byte))
                common = common.joined({byte, byte + 1});
        return common;
    }

    [[nodiscard]] bool uses(const Stamp& stamp, std::size_t byte) const {
        if (stamp.access.isTransfer)
            return touches(*stamp.operation->transfer, {byte, byte + 1});
        const Event& event = m_trace.events[stamp.access.index];
        return usedBytesIn(event, m_trace.siteOf(event), {byte, byte + 1}) != 0;
    }

    /// Empty if the two are one's signal to the other.
    [[nodiscard]] std::optional<Severity> severityOf(const Stamp& access, const Operation& transfer) const {
        const Event& event = m_trace.events[access.access.index];
        const Site& site = m_trace.siteOf(event);
        const bool isStrong = site.ordering != Ordering::Weak && site.scope != Scope::Block;
        const bool hasWaited = !m_launches.at(access.operation->index).ends.empty();
        const bool isSmall = transfer.transfer->rowBytes * transfer.transfer->rows <= kMostFlagBytes;
        const bool onlyPolls =
            site.observes() && (event.kind == EventKind::Load || event.value == event.value2);
        bool isSignal = isSmall && (hasWaited || (event.kind == EventKind::Store && site.isAtomic()));
        if (transfer.isHostCode())
            isSignal = (site.scope == Scope::System || m_order.synchronizesWithHost(*access.operation)) &&
                       !transfer.transfer->isPlain;
        else if (transfer.transfer->writes)
            isSignal = site.observes() && (isSmall ? onlyPolls || hasWaited : onlyPolls && hasWaited);
        return isStrong && isSignal ? std::nullopt
                                    : std::optional(severityWithTransfer(site, *transfer.transfer));
    }

    [[nodiscard]] std::optional<Severity> severityOf(const Stamp& a, const Stamp& b) const {
        if (a.access.isTransfer && b.access.isTransfer)
            return a.operation->isHostCode() && b.operation->isHostCode() ? std::nullopt
                                                                          : std::optional(Severity::Error);
        if (a.access.isTransfer || b.access.isTransfer)
            return a.access.isTransfer ? severityOf(b, *a.operation) : severityOf(a, *b.operation);
        return severityIfUnordered(m_trace, m_trace.events[a.access.index], m_trace.events[b.access.index],
                                   false);
    }

    void checkPair(const Stamp& earlier, const Stamp& later, BufferId buffer, ByteRange near) {
        if (earlier.operation->place->number == later.operation->place->number ||
            (!writes(earlier) && !writes(later)))
            return;
        const std::optional<Severity> severity = severityOf(earlier, later);
        if (!severity || m_order.orders(earlier))
            return;
        const ByteRange bytes = commonBytes(earlier, later, near);
        if (bytes.begin >= bytes.end)
            return;
        const auto isEstimated = [](const Stamp& each) {
            return each.access.isTransfer && each.operation->transfer->isEstimated;
        };
        const bool hasUnseenOrder =
            !m_trace.program.value().firstWaits.empty() &&
            (m_order.hostThreadsMayOrder(earlier) ||
             (!earlier.operation->isHostCode() &&
              anyThreadWaitedBetween(m_trace, *earlier.operation->place, *later.operation->place)));
        m_report({earlier.access, later.access, *severity, buffer, bytes,
                  m_mayLackSignals || hasUnseenOrder || isEstimated(earlier) || isEstimated(later)});
    }

    /// True if whatever races with `earlier` later on races with `later` too, at the same lines.
    [[nodiscard]] bool replaces(const Stamp& later, const Stamp& earlier, ByteRange granule) const {
        if (later.access.isTransfer != earlier.access.isTransfer)
            return false;
        if (!later.access.isTransfer) {
            const Event& now = m_trace.events[later.access.index];
            const Event& before = m_trace.events[earlier.access.index];
            return now.site == before.site && now.offsetBytes == before.offsetBytes &&
                   (later.operation == earlier.operation ? now.thread == before.thread
                                                         : m_order.orders(earlier));
        }
        const Transfer& now = *later.operation->transfer;
        const Transfer& before = *earlier.operation->transfer;
        for (std::size_t byte = granule.begin; byte < granule.end; ++byte)
            if (uses(earlier, byte) && !uses(later, byte))
                return false;
        return now.writes == before.writes && now.position == before.position && m_order.orders(earlier);
    }

    [[nodiscard]] bool storeOtherValues(const Stamp& a, const Stamp& b) const {
        return !a.access.isTransfer && m_trace.events[a.access.index].kind == EventKind::Store &&
               m_trace.events[a.access.index].written() != m_trace.events[b.access.index].written();
    }

    void checkGranule(const Stamp& stamp, BufferId buffer, Shadow& shadow, std::size_t index) {
        const ByteRange granule{index * kGranuleBytes, (index + 1) * kGranuleBytes};
        std::vector<Stamp>& users = shadow.granules[index];
        for (const Stamp& user : users)
            checkPair(user, stamp, buffer, granule);
        // Two stores of one value give only a warning, so the last store of another value stays.
        bool keepsOtherValue = false;
        for (std::size_t i = users.size(); i-- > 0;)
            if (replaces(stamp, users[i], granule) &&
                (!storeOtherValues(stamp, users[i]) || std::exchange(keepsOtherValue, true)))
                users.erase(users.begin() + static_cast<std::ptrdiff_t>(i));
        const auto isAlike = [&](const Stamp& user) {
            return user.operation == stamp.operation && !stamp.access.isTransfer &&
                   m_trace.events[user.access.index].site == m_trace.events[stamp.access.index].site;
        };
        if (std::ranges::count_if(users, isAlike) >= kMostThreadsPerSite)
            users.erase(std::ranges::find_if(users, isAlike));
    }

    void checkAccess(Stamp stamp, Shadow& shadow) {
        const Event& event = m_trace.events[stamp.access.index];
        const ByteRange extent = extentOf(event, m_trace.siteOf(event));
        const std::size_t first = extent.begin / kGranuleBytes;
        for (const Stamp& transfer : shadow.largeTransfers)
            if (extentOf(*transfer.operation->transfer).overlaps(extent))
                checkPair(transfer, stamp, event.buffer, extent);
        for (std::size_t index = first; index * kGranuleBytes < extent.end; ++index)
            checkGranule(stamp, event.buffer, shadow, index);
        stamp = m_order.leave();
        for (std::size_t index = first; index * kGranuleBytes < extent.end; ++index)
            shadow.granules[index].push_back(stamp);
    }

    void checkAgainstLargeTransfers(const Stamp& stamp, const Shadow& shadow) {
        const Transfer& transfer = *stamp.operation->transfer;
        for (const Stamp& other : shadow.largeTransfers) {
            const ByteRange extent = extentOf(*other.operation->transfer);
            if (extent.overlaps(extentOf(transfer)) && !m_order.orders(other))
                forEachRow(transfer, [&](ByteRange row) {
                    if (const ByteRange both = row.within(extent); both.begin < both.end)
                        checkPair(
                            other, stamp, transfer.buffer,
                            {both.begin, std::min<std::size_t>(both.end, both.begin + kMostGranularBytes)});
                });
        }
    }

    void checkTransfer(const Operation& operation) {
        if (m_stop.stop_requested())
            throw Cancelled();
        const Transfer& transfer = *operation.transfer;
        const Stamp stamp{&operation, {operation.index, true}};
        m_order.enter(operation);
        if (const auto found = m_shadows.find(transfer.buffer); found != m_shadows.end()) {
            Shadow& shadow = found->second;
            const bool isLarge =
                transfer.rowBytes * transfer.rows > kMostGranularBytes && !operation.isHostCode();
            checkAgainstLargeTransfers(stamp, shadow);
            forEachRow(transfer, [&](ByteRange row) {
                const std::size_t end = (row.end + kGranuleBytes - 1) / kGranuleBytes;
                if (isLarge)
                    return shadow.granules.forEachIn(
                        row.begin / kGranuleBytes, end,
                        [&](std::size_t index, const std::vector<Stamp>& users) {
                            for (const Stamp& user : users)
                                checkPair(user, stamp, transfer.buffer,
                                          {index * kGranuleBytes, (index + 1) * kGranuleBytes});
                        });
                for (std::size_t index = row.begin / kGranuleBytes; index < end; ++index) {
                    checkGranule(stamp, transfer.buffer, shadow, index);
                    shadow.granules[index].push_back(stamp);
                }
            });
            if (isLarge)
                remember(stamp, shadow.largeTransfers);
        }
        m_order.leave();
    }

    void remember(const Stamp& stamp, std::vector<Stamp>& largeTransfers) const {
        const auto shapeOf = [](const Transfer& each) {
            return std::tie(each.position, each.writes, each.offsetBytes, each.rowBytes, each.rows,
                            each.pitchBytes);
        };
        std::erase_if(largeTransfers, [&](const Stamp& other) {
            return shapeOf(*other.operation->transfer) == shapeOf(*stamp.operation->transfer) &&
                   m_order.orders(other);
        });
        largeTransfers.push_back(stamp);
    }

    const Trace& m_trace;
    std::span<const Operation> m_operations;
    const std::stop_token& m_stop;
    const std::function<void(const UnorderedPair&)>& m_report;
    OverlapOrder m_order;
    std::map<std::uint32_t, Progress> m_launches;
    std::vector<Resumption> m_resumptions;
    /// Of the buffers that several operations use.
    std::map<BufferId, Shadow> m_shadows;
    /// A summarized launch has flags or fences, which its sparse log may lack.
    bool m_mayLackSignals = false;
};

} // namespace

Severity severityWithTransfer(const Site& site, const Transfer& transfer) {
    const bool isLoadOfAtomic = site.isAtomic() && !transfer.writes;
    const bool mayBeVolatilePair = transfer.call.empty() && site.ordering == Ordering::Volatile;
    return isLoadOfAtomic || mayBeVolatilePair ? Severity::Warning : Severity::Error;
}

bool anyOverlap(const Trace& trace, std::span<const Operation> operations) {
    if (!trace.program || operations.size() < 2)
        return false;
    const auto wasSuspended = [&](const Operation& operation) {
        return operation.transfer != nullptr ? operation.transfer->isFollowed
                                             : trace.program->wasResumed(operation.index);
    };
    return std::ranges::any_of(operations, wasSuspended) ||
           !std::ranges::is_sorted(operations, {}, [](const Operation& each) { return each.place->number; });
}

void findUnorderedPairs(const Trace& trace, std::span<const Operation> operations,
                        const std::stop_token& stop,
                        const std::function<void(const UnorderedPair&)>& report) {
    OverlapChecker(trace, operations, stop, report).run();
}

} // namespace blockscope
