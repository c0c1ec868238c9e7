#include "gpu/analysis/checks/stream_races.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/checks/race_checker.h"
#include "gpu/analysis/checks/stream_shadow.h"
#include "gpu/analysis/order/stream_signals.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/analysis/wording/stream_race_wording.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope {
namespace {

using ConcurrentLayer = StreamShadow::ConcurrentLayer;

/// A copy is a plain access of unknown value. Host code may be plain, volatile or atomic: nothing tells.
Severity severityWithTransfer(const Site& site, const Transfer& transfer) {
    const bool isLoadOfAtomic = site.isAtomic() && !transfer.writes;
    const bool mayBeVolatilePair = transfer.call.empty() && site.ordering == Ordering::Volatile;
    return isLoadOfAtomic || mayBeVolatilePair ? Severity::Warning : Severity::Error;
}

class StreamRaceFinder {
public:
    StreamRaceFinder(const Trace& trace, const StreamRaceOptions& options)
        : m_trace(trace), m_options(options), m_shadow(trace), m_signals(trace),
          m_races(trace, FindingKind::Race), m_doubts(trace, FindingKind::Race) {}

    void visit(const Operation& operation) {
        if (m_options.stop.stop_requested())
            throw Cancelled();
        if (operation.startsAfresh) {
            m_shadow.clear();
            m_signals.clear();
        }
        if (!operation.hasEarlierConcurrent && !operation.hasLaterConcurrent)
            return;
        const bool isLaunch = operation.transfer == nullptr;
        const LaunchFootprint footprint =
            isLaunch ? footprintOf(m_trace, m_trace.launches[operation.index]) : LaunchFootprint();
        const StreamClock clock(*operation.place);
        const std::uint32_t launchesBefore = isLaunch ? operation.index : operation.transfer->launchesBefore;
        const auto [first, last] = m_options.launches.value_or(std::pair(0U, ~0U));
        m_signals.receive(operation, clock, footprint);
        if (operation.hasEarlierConcurrent && launchesBefore >= first) {
            if (isLaunch)
                checkLaunch(m_trace.launches[operation.index], footprint, clock);
            else
                checkTransfer(operation, clock);
        }
        m_signals.send(footprint);
        if (!operation.hasLaterConcurrent || launchesBefore > last)
            return;
        if (isLaunch)
            m_shadow.addLaunch(operation, footprint);
        else
            m_shadow.addTransfer(operation);
    }

    StreamRaces take(bool isPartial) {
        StreamRaces result{.races = m_races.take(), .isPartial = isPartial};
        for (Finding& race : result.races)
            describeStreamRace(m_trace, race);
        if (const std::vector<Finding> doubts = m_doubts.take(); !doubts.empty())
            result.doubt = describeUndecidedPairs(m_trace, doubts);
        return result;
    }

private:
    void checkLaunch(const Launch& launch, const LaunchFootprint& footprint, const StreamClock& clock) {
        std::unordered_map<std::uint32_t, std::vector<ConcurrentLayer>> concurrentByTouch;
        for (const Touch& touch : footprint.touches) {
            const Site& site = m_trace.sites[indexOf(touch.site)];
            std::vector<ConcurrentLayer> concurrentOnes =
                m_shadow.concurrentLayers(touch.buffer, touch.extent, site.kind != EventKind::Load, clock);
            std::erase_if(concurrentOnes, [&](const ConcurrentLayer& concurrent) {
                const Site* other = concurrent.layer->site;
                return other != nullptr && site.isAtomic() && other->isAtomic() &&
                       std::min(site.scope, other->scope) > Scope::Block;
            });
            if (!concurrentOnes.empty())
                concurrentByTouch[touchKeyOf(touch.buffer, touch.site)] = std::move(concurrentOnes);
        }
        const EventIndex end = concurrentByTouch.empty() ? 0 : launch.firstEvent + launch.eventCount;
        for (EventIndex index = launch.firstEvent; index < end; ++index) {
            const Event& event = m_trace.events[index];
            const auto concurrentOnes = event.touchesMemory()
                                            ? concurrentByTouch.find(touchKeyOf(event.buffer, event.site))
                                            : concurrentByTouch.end();
            if (concurrentOnes == concurrentByTouch.end())
                continue;
            if (m_options.stop.stop_requested())
                throw Cancelled();
            for (const ConcurrentLayer& concurrent : concurrentOnes->second)
                concurrent.layer->site != nullptr ? checkAgainstAccesses(index, concurrent)
                                                  : checkAgainstTransfers(index, concurrent);
        }
    }

    void checkAgainstAccesses(EventIndex index, const ConcurrentLayer& concurrent) {
        const Event& event = m_trace.events[index];
        const Site& site = m_trace.siteOf(event);
        const ByteRange extent = extentOf(event, site);
        const int shift = std::countr_zero(concurrent.layer->site->sizeBytes);
        for (std::size_t unit = extent.begin >> shift; unit << shift < extent.end; ++unit) {
            const StreamShadow::Latest latest = concurrent.layer->accesses.at(unit);
            for (const EventIndex other : {latest.newest, latest.unlike}) {
                if (other == kNoEvent || other < concurrent.firstEvent)
                    break;
                const Event& earlier = m_trace.events[other];
                const std::uint32_t bytes =
                    site.usedBytes &
                    shiftedMask(concurrent.layer->site->usedBytes, earlier.offsetBytes - event.offsetBytes);
                const auto severity =
                    bytes != 0 ? severityIfUnordered(m_trace, earlier, event, false) : std::nullopt;
                if (severity && report({other}, {index}, *severity))
                    markBytes(event, bytes, *severity);
                if (severity != Severity::Warning)
                    break;
            }
        }
    }

    void checkAgainstTransfers(EventIndex index, const ConcurrentLayer& concurrent) {
        const Event& event = m_trace.events[index];
        const Site& site = m_trace.siteOf(event);
        concurrent.layer->transfers.forEachIn(
            extentOf(event, site), [&](ByteRange part, std::uint32_t other) {
                const Transfer& transfer = transferOf(m_trace, other);
                const std::uint32_t bytes = usedBytesIn(event, site, part);
                const Severity severity = severityWithTransfer(site, transfer);
                if (bytes != 0 && transfer.place.number >= concurrent.firstNumber &&
                    report({other, true}, {index}, severity))
                    markBytes(event, bytes, severity);
            });
    }

    void checkTransfer(const Operation& operation, const StreamClock& clock) {
        const Transfer& transfer = *operation.transfer;
        for (const ConcurrentLayer& concurrent :
             m_shadow.concurrentLayers(transfer.buffer, extentOf(transfer), transfer.writes, clock))
            forEachRow(transfer, [&](ByteRange row) {
                if (row.overlaps(concurrent.layer->extent))
                    checkRow(operation, row.within(concurrent.layer->extent), concurrent);
            });
    }

    void checkRow(const Operation& operation, ByteRange row, const ConcurrentLayer& concurrent) {
        const Transfer& transfer = *operation.transfer;
        const AccessRef self{operation.index, true};
        const Site* site = concurrent.layer->site;
        if (site == nullptr)
            return concurrent.layer->transfers.forEachIn(row, [&](ByteRange part, std::uint32_t other) {
                // The two halves of one copy share their number.
                const std::uint32_t number = transferOf(m_trace, other).place.number;
                if (number >= concurrent.firstNumber && number != transfer.place.number &&
                    report({other, true}, self, Severity::Error))
                    mark(transfer.buffer, part, Severity::Error);
            });
        const Severity severity = severityWithTransfer(*site, transfer);
        const bool mayBeAtomicPair =
            operation.isHostCode() && site->isAtomic() && site->scope == Scope::System;
        concurrent.layer->accesses.forEachIn(
            row.begin / site->sizeBytes, (row.end - 1) / site->sizeBytes + 1,
            [&](std::size_t, const StreamShadow::Latest& latest) {
                if (latest.newest == kNoEvent || latest.newest < concurrent.firstEvent)
                    return;
                const Event& access = m_trace.events[latest.newest];
                const std::uint32_t bytes = usedBytesIn(access, *site, row);
                if (bytes != 0 && report({latest.newest}, self, severity, mayBeAtomicPair))
                    markBytes(access, bytes, severity);
            });
    }

    [[nodiscard]] bool isWanted(AccessRef access) const {
        if (!m_options.launches)
            return true;
        const std::uint32_t launch = access.isTransfer ? 0 : m_trace.launchIndexOf(access.index);
        return !access.isTransfer && m_options.launches->first <= launch &&
               launch <= m_options.launches->second;
    }

    [[nodiscard]] bool isOnWantedBytes(AccessRef access) const {
        if (!m_options.only)
            return true;
        const auto [buffer, bytes] = *m_options.only;
        if (access.isTransfer) {
            const Transfer& transfer = transferOf(m_trace, access.index);
            return transfer.buffer == buffer && touches(transfer, bytes);
        }
        const Event& event = m_trace.events[access.index];
        return event.buffer == buffer && usedBytesIn(event, m_trace.siteOf(event), bytes) != 0;
    }

    /// Returns true if the pair is a race.
    bool report(AccessRef earlier, AccessRef later, Severity severity, bool isUndecided = false) {
        if ((!isWanted(earlier) && !isWanted(later)) || !isOnWantedBytes(earlier) || !isOnWantedBytes(later))
            return false;
        isUndecided = isUndecided || m_signals.mayOrder(earlier, later);
        (isUndecided ? m_doubts : m_races).add(earlier, later, severity);
        return !isUndecided;
    }

    void mark(BufferId buffer, ByteRange bytes, Severity severity) {
        if (m_options.cells != nullptr)
            markRace(m_options.cells->at({buffer}), m_trace.buffer(buffer), bytes, severity);
    }

    void markBytes(const Event& access, std::uint32_t bytes, Severity severity) {
        if (m_options.cells != nullptr)
            markRace(m_options.cells->at({access.buffer}), m_trace.buffer(access.buffer), access, bytes,
                     severity);
    }

    const Trace& m_trace;
    const StreamRaceOptions& m_options;
    StreamShadow m_shadow;
    StreamSignals m_signals;
    FindingGroups m_races;
    FindingGroups m_doubts;
};

} // namespace

StreamRaces findStreamRaces(const Trace& trace, std::span<const Operation> operations,
                            const StreamRaceOptions& options) {
    if (std::ranges::none_of(operations, &Operation::hasEarlierConcurrent))
        return {};
    StreamRaceFinder finder(trace, options);
    try {
        for (const Operation& operation : operations)
            finder.visit(operation);
    } catch (const Cancelled&) {
        if (options.onStop == OnStop::Throw)
            throw;
        return finder.take(true);
    }
    return finder.take(false);
}

} // namespace blockscope
