#include "gpu/analysis/checks/stream_races.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/checks/child_races.h"
#include "gpu/analysis/checks/overlap_races.h"
#include "gpu/analysis/checks/race_checker.h"
#include "gpu/analysis/checks/stream_shadow.h"
#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/order/stream_signals.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/analysis/wording/stream_race_wording.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope {
namespace {

using Layer = StreamShadow::Layer;
using Link = OperationLists::Link;

class StreamRaceFinder {
public:
    StreamRaceFinder(const Trace& trace, const StreamRaceOptions& options)
        : m_trace(trace), m_options(options), m_shadow(trace, m_lists), m_signals(trace, m_lists),
          m_races(trace, FindingKind::Race), m_doubts(trace, FindingKind::Race) {}

    /// Takes operations of which none is concurrent with any other than these. Returns true if flags may
    /// order some of their pairs.
    bool checkOneAfterAnother(std::span<const Operation> operations) {
        m_hasSignals = false;
        for (const Operation& operation : operations)
            visit(operation);
        return m_hasSignals;
    }

    void checkAccessByAccess(std::span<const Operation> operations) {
        findUnorderedPairs(m_trace, operations, m_options.stop, [this](const UnorderedPair& pair) {
            if (isWanted(pair.earlier, pair.later) &&
                add(pair.earlier, pair.later, pair.severity, pair.isUndecided))
                mark(pair.buffer, pair.bytes, pair.severity);
        });
    }

    void checkChildLaunches() {
        findChildRaces(m_trace, m_options.stop, [this](const ChildRace& race) {
            if (isWanted({race.inParent}, {race.inChild}) &&
                add({race.inParent}, {race.inChild}, race.severity, race.isUndecided))
                markBytes(m_trace.events[race.inChild], race.bytes, race.severity);
        });
    }

    StreamRaces take(bool isPartial) {
        StreamRaces result{.races = m_races.takeMerged(), .isPartial = isPartial};
        for (Finding& race : result.races)
            if (!describeChildRace(m_trace, race))
                describeStreamRace(m_trace, race);
        if (const std::vector<Finding> doubts = m_doubts.take(); !doubts.empty())
            result.doubt = describeUndecidedPairs(m_trace, doubts);
        return result;
    }

private:
    void visit(const Operation& operation) {
        if (m_options.stop.stop_requested())
            throw Cancelled();
        if (operation.startsAfresh) {
            m_shadow.clear();
            m_signals.clear();
            m_lists.clear();
        }
        if (!operation.hasEarlierConcurrent && !operation.hasLaterConcurrent)
            return;
        const bool isLaunch = operation.transfer == nullptr;
        const LaunchFootprint footprint =
            isLaunch ? footprintOf(m_trace, m_trace.launches[operation.index]) : LaunchFootprint();
        const std::uint32_t launchesBefore = isLaunch ? operation.index : operation.transfer->launchesBefore;
        const auto [first, last] = m_options.launches.value_or(std::pair(0U, ~0U));
        m_signals.receive(operation, footprint);
        if (operation.hasEarlierConcurrent && launchesBefore >= first) {
            if (isLaunch)
                checkLaunch(operation, footprint);
            else
                checkTransfer(operation);
        }
        m_signals.send(footprint);
        if (!operation.hasLaterConcurrent || launchesBefore > last)
            return;
        if (isLaunch)
            m_shadow.addLaunch(operation, footprint);
        else
            m_shadow.addTransfer(operation);
    }

    void checkLaunch(const Operation& operation, const LaunchFootprint& footprint) {
        std::unordered_map<std::uint32_t, std::vector<Layer*>> layersByTouch;
        for (const Touch& touch : footprint.touches) {
            const Site& site = m_trace.sites[indexOf(touch.site)];
            std::vector<Layer*> layers =
                m_shadow.layersNear(touch.buffer, touch.extent, site.kind != EventKind::Load, operation);
            std::erase_if(layers, [&](const Layer* layer) {
                const Site* other = layer->site;
                return other != nullptr && site.isAtomic() && other->isAtomic() &&
                       std::min(site.scope, other->scope) > Scope::Block;
            });
            if (!layers.empty())
                layersByTouch[touchKeyOf(touch.buffer, touch.site)] = std::move(layers);
        }
        const Launch& launch = m_trace.launches[operation.index];
        const EventIndex end = layersByTouch.empty() ? 0 : launch.firstEvent + launch.eventCount;
        for (EventIndex index = launch.firstEvent; index < end; ++index) {
            const Event& event = m_trace.events[index];
            const auto layers = isUserGlobalAccess(m_trace, event)
                                    ? layersByTouch.find(touchKeyOf(event.buffer, event.site))
                                    : layersByTouch.end();
            if (layers != layersByTouch.end())
                checkAccess(operation, index, layers->second);
        }
    }

    void checkAccess(const Operation& operation, EventIndex index, const std::vector<Layer*>& layers) {
        if (m_options.stop.stop_requested())
            throw Cancelled();
        for (Layer* layer : layers) {
            // Both lines are listed already, and their pair would only be merged with the others.
            if (layer->hasRaced && m_races.racesWithManyLines({index}))
                continue;
            const std::uint64_t racesBefore = m_raceCount;
            layer->site != nullptr ? checkAgainstAccesses(operation, index, *layer)
                                   : checkAgainstTransfers(operation, index, *layer);
            layer->hasRaced = layer->hasRaced || m_raceCount > racesBefore;
        }
    }

    /// Returns how bad the pair is if nothing orders it.
    std::optional<Severity> checkPair(EventIndex other, EventIndex index) {
        const Event& earlier = m_trace.events[other];
        const Event& event = m_trace.events[index];
        const std::uint32_t bytes =
            m_trace.siteOf(event).usedBytes &
            shiftedMask(m_trace.siteOf(earlier).usedBytes,
                        static_cast<std::int32_t>(earlier.offsetBytes - event.offsetBytes));
        const auto severity = bytes != 0 ? severityIfUnordered(m_trace, earlier, event, false) : std::nullopt;
        if (severity && report({other}, {index}, *severity))
            markBytes(event, bytes, *severity);
        return severity;
    }

    void checkAgainstAccesses(const Operation& operation, EventIndex index, Layer& layer) {
        const Event& event = m_trace.events[index];
        const Site& site = m_trace.siteOf(event);
        const ByteRange extent = extentOf(event, site);
        const int shift = std::countr_zero(layer.site->sizeBytes);
        for (std::size_t unit = extent.begin >> shift; unit << shift < extent.end; ++unit) {
            const Link newest = m_lists.firstConcurrent(layer.accesses.at(unit), operation);
            std::optional<Severity> worst;
            m_lists.forEachConcurrent(newest, operation, [&](EventIndex other) {
                worst = std::max(worst, checkPair(other, index));
            });
            // Two stores of one value give a warning, and an older store of another value makes it an error.
            const bool valuesMatter = event.kind == EventKind::Store &&
                                      std::min(site.ordering, layer.site->ordering) == Ordering::Weak;
            for (Link link = newest; valuesMatter && worst == Severity::Warning;) {
                link = m_lists.firstConcurrent(m_lists[link].unlike, operation);
                worst = link == 0 ? std::nullopt : checkPair(m_lists[link].item, index);
            }
        }
    }

    void checkAgainstTransfers(const Operation& operation, EventIndex index, const Layer& layer) {
        const Event& event = m_trace.events[index];
        const Site& site = m_trace.siteOf(event);
        layer.transfers.forEachIn(extentOf(event, site), [&](ByteRange part, Link list) {
            const std::uint32_t bytes = usedBytesIn(event, site, part);
            m_lists.forEachConcurrent(bytes != 0 ? list : 0, operation, [&](std::uint32_t other) {
                const Severity severity = severityWithTransfer(site, transferOf(m_trace, other));
                if (report({other, true}, {index}, severity))
                    markBytes(event, bytes, severity);
            });
        });
    }

    void checkTransfer(const Operation& operation) {
        const Transfer& transfer = *operation.transfer;
        for (const Layer* layer :
             m_shadow.layersNear(transfer.buffer, extentOf(transfer), transfer.writes, operation))
            forEachRow(transfer, [&](ByteRange row) {
                if (row.overlaps(layer->extent))
                    checkRow(operation, row.within(layer->extent), *layer);
            });
    }

    void checkRow(const Operation& operation, ByteRange row, const Layer& layer) {
        const Transfer& transfer = *operation.transfer;
        const AccessRef self{operation.index, true};
        const Site* site = layer.site;
        if (site == nullptr)
            return layer.transfers.forEachIn(row, [&](ByteRange part, Link list) {
                m_lists.forEachConcurrent(list, operation, [&](std::uint32_t other) {
                    if (report({other, true}, self, Severity::Error))
                        mark(transfer.buffer, part, Severity::Error);
                });
            });
        const Severity severity = severityWithTransfer(*site, transfer);
        const bool mayBeAtomicPair =
            operation.isHostCode() && !transfer.isPlain && site->isAtomic() && site->scope == Scope::System;
        layer.accesses.forEachIn(row.begin / site->sizeBytes, (row.end - 1) / site->sizeBytes + 1,
                                 [&](std::size_t, Link list) {
                                     m_lists.forEachConcurrent(list, operation, [&](EventIndex other) {
                                         const Event& access = m_trace.events[other];
                                         const std::uint32_t bytes = usedBytesIn(access, *site, row);
                                         if (bytes != 0 && report({other}, self, severity, mayBeAtomicPair))
                                             markBytes(access, bytes, severity);
                                     });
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

    [[nodiscard]] bool isWanted(AccessRef earlier, AccessRef later) const {
        return (isWanted(earlier) || isWanted(later)) && isOnWantedBytes(earlier) && isOnWantedBytes(later);
    }

    /// These two return true if the pair is a race.
    bool report(AccessRef earlier, AccessRef later, Severity severity, bool isUndecided = false) {
        const bool mayBeSignalled = m_signals.mayOrder(earlier, later);
        m_hasSignals = m_hasSignals || mayBeSignalled;
        return isWanted(earlier, later) &&
               add(earlier, later, severity,
                   isUndecided || mayBeSignalled ||
                       anyThreadWaitedBetween(m_trace, placeOf(m_trace, earlier), placeOf(m_trace, later)));
    }

    bool add(AccessRef earlier, AccessRef later, Severity severity, bool isUndecided) {
        (isUndecided ? m_doubts : m_races).add(earlier, later, severity);
        m_raceCount += isUndecided ? 0 : 1;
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
    OperationLists m_lists;
    StreamShadow m_shadow;
    StreamSignals m_signals;
    FindingGroups m_races;
    FindingGroups m_doubts;
    std::uint64_t m_raceCount = 0;
    bool m_hasSignals = false;
};

/// True if the log has all that they did.
bool isLoggedWhole(const Trace& trace, std::span<const Operation> operations) {
    return std::ranges::all_of(operations, [&](const Operation& operation) {
        return operation.transfer != nullptr ? !operation.isHostCode()
                                             : logsEveryWrite(trace, trace.launches[operation.index]);
    });
}

} // namespace

StreamRaces findStreamRaces(const Trace& trace, std::span<const Operation> operations,
                            const StreamRaceOptions& options) {
    if (std::ranges::none_of(operations, &Operation::hasEarlierConcurrent) &&
        (!trace.program || trace.program->childLaunches.empty()))
        return {};
    // To go access by access is slow, so it is done only where operations overlap or signal to each other.
    std::vector<std::pair<std::span<const Operation>, bool>> groups;
    for (auto begin = operations.begin(); begin != operations.end();) {
        const auto end = std::find_if(begin + 1, operations.end(),
                                      [](const Operation& each) { return each.startsAfresh; });
        groups.emplace_back(std::span(begin, end), anyOverlap(trace, {begin, end}));
        begin = end;
    }
    std::optional<StreamRaceFinder> finder(std::in_place, trace, options);
    try {
        bool hasSignals = false;
        for (auto& [group, isByAccess] : groups)
            if (isByAccess)
                finder->checkAccessByAccess(group);
            else if (finder->checkOneAfterAnother(group) && isLoggedWhole(trace, group))
                hasSignals = isByAccess = true;
        if (hasSignals) {
            finder.emplace(trace, options);
            for (const auto& [group, isByAccess] : groups)
                isByAccess ? finder->checkAccessByAccess(group) : void(finder->checkOneAfterAnother(group));
        }
        finder->checkChildLaunches();
    } catch (const Cancelled&) {
        if (options.onStop == OnStop::Throw)
            throw;
        return finder->take(true);
    }
    return finder->take(false);
}

} // namespace blockscope
