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

using Rival = StreamShadow::Rival;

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
        if (!operation.hasEarlierRival && !operation.hasLaterRival)
            return;
        const bool isLaunch = operation.transfer == nullptr;
        const LaunchFootprint footprint =
            isLaunch ? footprintOf(m_trace, m_trace.launches[operation.index]) : LaunchFootprint();
        const Horizon horizon(*operation.place);
        const std::uint32_t launchesBefore = isLaunch ? operation.index : operation.transfer->launchesBefore;
        const auto [first, last] = m_options.launches.value_or(std::pair(0U, ~0U));
        m_signals.receive(operation, horizon, footprint);
        if (operation.hasEarlierRival && launchesBefore >= first) {
            if (isLaunch)
                checkLaunch(m_trace.launches[operation.index], footprint, horizon);
            else
                checkTransfer(operation, horizon);
        }
        m_signals.send(footprint);
        if (!operation.hasLaterRival || launchesBefore > last)
            return;
        if (isLaunch)
            m_shadow.addLaunch(operation, footprint);
        else
            m_shadow.addTransfer(operation);
    }

    StreamRaces take() {
        StreamRaces result{m_races.take()};
        for (Finding& race : result.races)
            describeStreamRace(m_trace, race);
        if (const std::vector<Finding> doubts = m_doubts.take(); !doubts.empty())
            result.doubt = describeUndecidedPairs(m_trace, doubts);
        return result;
    }

private:
    void checkLaunch(const Launch& launch, const LaunchFootprint& footprint, const Horizon& horizon) {
        std::unordered_map<std::uint32_t, std::vector<Rival>> rivalsByTouch;
        for (const Touch& touch : footprint.touches) {
            const Site& site = m_trace.sites[indexOf(touch.site)];
            std::vector<Rival> rivals =
                m_shadow.rivalsOf(touch.buffer, touch.extent, site.kind != EventKind::Load, horizon);
            std::erase_if(rivals, [&](const Rival& rival) {
                const Site* other = rival.layer->site;
                return other != nullptr && site.isAtomic() && other->isAtomic() &&
                       std::min(site.scope, other->scope) > Scope::Block;
            });
            if (!rivals.empty())
                rivalsByTouch[touchKeyOf(touch.buffer, touch.site)] = std::move(rivals);
        }
        const EventIndex end = rivalsByTouch.empty() ? 0 : launch.firstEvent + launch.eventCount;
        for (EventIndex index = launch.firstEvent; index < end; ++index) {
            const Event& event = m_trace.events[index];
            const auto rivals = event.touchesMemory()
                                    ? rivalsByTouch.find(touchKeyOf(event.buffer, event.site))
                                    : rivalsByTouch.end();
            if (rivals == rivalsByTouch.end())
                continue;
            if (m_options.stop.stop_requested())
                throw Cancelled();
            for (const Rival& rival : rivals->second)
                rival.layer->site != nullptr ? checkAgainstAccesses(index, rival)
                                             : checkAgainstTransfers(index, rival);
        }
    }

    void checkAgainstAccesses(EventIndex index, const Rival& rival) {
        const Event& event = m_trace.events[index];
        const Site& site = m_trace.siteOf(event);
        const ByteRange extent = extentOf(event, site);
        const int shift = std::countr_zero(rival.layer->site->sizeBytes);
        for (std::size_t unit = extent.begin >> shift; unit << shift < extent.end; ++unit) {
            const StreamShadow::Latest latest = rival.layer->accesses.at(unit);
            for (const EventIndex other : {latest.newest, latest.unlike}) {
                if (other == kNoEvent || other < rival.firstEvent)
                    break;
                const Event& earlier = m_trace.events[other];
                const std::uint32_t bytes =
                    site.usedBytes &
                    shiftedMask(rival.layer->site->usedBytes, earlier.offsetBytes - event.offsetBytes);
                const auto severity =
                    bytes != 0 ? severityIfUnordered(m_trace, earlier, event, false) : std::nullopt;
                if (severity && report({other}, {index}, *severity))
                    markBytes(event, bytes, *severity);
                if (severity != Severity::Warning)
                    break;
            }
        }
    }

    void checkAgainstTransfers(EventIndex index, const Rival& rival) {
        const Event& event = m_trace.events[index];
        const Site& site = m_trace.siteOf(event);
        rival.layer->transfers.forEachIn(extentOf(event, site), [&](ByteRange part, std::uint32_t other) {
            const Transfer& transfer = transferOf(m_trace, other);
            const std::uint32_t bytes = usedBytesIn(event, site, part);
            const Severity severity = severityWithTransfer(site, transfer);
            if (bytes != 0 && transfer.place.number >= rival.firstNumber &&
                report({other, true}, {index}, severity))
                markBytes(event, bytes, severity);
        });
    }

    void checkTransfer(const Operation& operation, const Horizon& horizon) {
        const Transfer& transfer = *operation.transfer;
        for (const Rival& rival :
             m_shadow.rivalsOf(transfer.buffer, extentOf(transfer), transfer.writes, horizon))
            forEachRow(transfer, [&](ByteRange row) {
                if (row.overlaps(rival.layer->extent))
                    checkRow(operation, row.within(rival.layer->extent), rival);
            });
    }

    void checkRow(const Operation& operation, ByteRange row, const Rival& rival) {
        const Transfer& transfer = *operation.transfer;
        const Party self{operation.index, true};
        const Site* site = rival.layer->site;
        if (site == nullptr)
            return rival.layer->transfers.forEachIn(row, [&](ByteRange part, std::uint32_t other) {
                // The two halves of one copy share their number.
                const std::uint32_t number = transferOf(m_trace, other).place.number;
                if (number >= rival.firstNumber && number != transfer.place.number &&
                    report({other, true}, self, Severity::Error))
                    mark(transfer.buffer, part, Severity::Error);
            });
        const Severity severity = severityWithTransfer(*site, transfer);
        const bool mayBeAtomicPair =
            operation.isHostCode() && site->isAtomic() && site->scope == Scope::System;
        rival.layer->accesses.forEachIn(row.begin / site->sizeBytes, (row.end - 1) / site->sizeBytes + 1,
                                        [&](std::size_t, const StreamShadow::Latest& latest) {
                                            if (latest.newest == kNoEvent || latest.newest < rival.firstEvent)
                                                return;
                                            const Event& access = m_trace.events[latest.newest];
                                            const std::uint32_t bytes = usedBytesIn(access, *site, row);
                                            if (bytes != 0 &&
                                                report({latest.newest}, self, severity, mayBeAtomicPair))
                                                markBytes(access, bytes, severity);
                                        });
    }

    [[nodiscard]] bool isWanted(Party party) const {
        if (!m_options.launches)
            return true;
        const std::uint32_t launch = party.isTransfer ? 0 : m_trace.launchIndexOf(party.index);
        return !party.isTransfer && m_options.launches->first <= launch &&
               launch <= m_options.launches->second;
    }

    [[nodiscard]] bool isOnWantedBytes(Party party) const {
        if (!m_options.only)
            return true;
        const auto [buffer, bytes] = *m_options.only;
        if (party.isTransfer) {
            const Transfer& transfer = transferOf(m_trace, party.index);
            return transfer.buffer == buffer && touches(transfer, bytes);
        }
        const Event& access = m_trace.events[party.index];
        return access.buffer == buffer && usedBytesIn(access, m_trace.siteOf(access), bytes) != 0;
    }

    /// Returns true if the pair is a race.
    bool report(Party earlier, Party later, Severity severity, bool isUndecided = false) {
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
    if (std::ranges::none_of(operations, &Operation::hasEarlierRival))
        return {};
    StreamRaceFinder finder(trace, options);
    for (const Operation& operation : operations)
        finder.visit(operation);
    return finder.take();
}

} // namespace blockscope
