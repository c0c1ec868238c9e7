#include "gpu/analysis/explain/cell_races.h"
#include "gpu/analysis/explain/detail.h"
#include "gpu/analysis/explain/last_writes.h"
#include "gpu/analysis/explain/round_layout.h"
#include "gpu/analysis/sparse_array.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace blockscope {
namespace {

constexpr std::size_t kMostShuffledReads = 4 * std::size_t{kWarpSize};

/// Follows the writes of one scope to their reads, and gives each its round.
class RoundFinder {
public:
    RoundFinder(const Trace& trace, const Provenance& provenance, std::stop_token stop)
        : m_trace(trace), m_provenance(provenance), m_stop(std::move(stop)) {}

    RoundFlow find(const Analysis& analysis, const FlowScope& scope) {
        for (std::uint32_t launch = 0; launch < m_trace.launches.size(); ++launch)
            if (!scope.block || launch == scope.launch)
                addLaunch(analysis, launch, scope.block);
        placeWrites();
        alignLastWrites();
        std::vector<RoundFlow::Arrow> arrows;
        std::set<std::pair<EventIndex, std::size_t>> racing;
        for (const Write& write : m_writes) {
            for (const Read& read : write.reads) {
                const EventIndex racingWrite = racingWriteOf(read);
                if (racingWrite != kNoEvent)
                    racing.emplace(read.access.event, read.access.cell);
                const std::optional<std::uint32_t> seen = valueSeenBy(read);
                if (const std::uint32_t from = seen ? *seen : startValueOf(read); from != write.value)
                    arrows.push_back({.from = from,
                                      .to = write.value,
                                      .read = read.access.event,
                                      .racingWrite = racingWrite,
                                      .isUnproved = read.isUnproved});
            }
        }
        RoundFlow flow = layOutRounds(m_trace, std::move(m_values), std::move(arrows));
        flow.isCut = m_isCut;
        flow.racingReads = racing.size();
        racing.clear();
        for (const RoundFlow::Arrow& arrow : flow.arrows)
            if (arrow.isOfAnotherRound)
                racing.emplace(arrow.read, flow.values[arrow.from].cell);
        flow.readsOfAnotherRound = racing.size();
        return flow;
    }

private:
    struct Read {
        /// For a value that stayed in a register, its write.
        CellEvent access;
        /// The write that it got, if that is known.
        EventIndex seen = kNoEvent;
        bool isUnproved = false;
    };
    struct Write {
        CellEvent access;
        RoundKey round;
        std::uint32_t warpSyncs = 0;
        std::vector<Read> reads;
        bool isComputed = false;
        bool isPartial = false;
        /// Index into `m_values`.
        std::uint32_t value = 0;

        [[nodiscard]] bool uses(const Read& read) const {
            return std::ranges::find(reads, read.access, &Read::access) != reads.end();
        }
    };
    struct Passed {
        std::uint32_t barriers = 0;
        std::uint32_t warpSyncs = 0;
    };
    /// A flow has one copy of each buffer.
    using Cell = std::pair<BufferId, std::size_t>;

    [[nodiscard]] const Event& eventOf(CellEvent access) const { return m_trace.events[access.event]; }
    [[nodiscard]] Cell cellOf(CellEvent access) const { return {eventOf(access).buffer, access.cell}; }

    /// Its first thread.
    [[nodiscard]] std::uint32_t warpOf(EventIndex event) const {
        const std::uint32_t thread = indexOf(m_trace.events[event].thread);
        return thread - thread % m_trace.launches[m_trace.launchIndexOf(event)].threadsPerBlock() % kWarpSize;
    }

    void addLaunch(const Analysis& analysis, std::uint32_t number, std::optional<BlockId> block) {
        const Launch& launch = m_trace.launches[number];
        const std::size_t firstWrite = m_writes.size();
        SparseArray<Passed> passedBy;
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            const Event& event = m_trace.events[index];
            if (isSparse(event) || (block && launch.blockOf(event.thread) != *block))
                continue;
            if (m_stop.stop_requested())
                throw Cancelled();
            Passed& passed = passedBy[indexOf(event.thread)];
            passed.barriers += event.kind == EventKind::Barrier ? 1 : 0;
            passed.warpSyncs += event.kind == EventKind::WarpSync ? 1 : 0;
            if (!event.writes() || !event.touchesMemory() || changesNothing(event) ||
                m_trace.buffer(event.buffer).internal)
                continue;
            if (m_writes.size() >= kMostFlowWrites) {
                m_isCut = true;
                break;
            }
            const ByteRange bytes = extentOf(event, m_trace.siteOf(event));
            const std::size_t cellBytes = sizeOf(m_trace.buffer(event.buffer).type);
            for (std::size_t cell = bytes.begin / cellBytes; cell * cellBytes < bytes.end; ++cell)
                m_writes.push_back(
                    followed({{index, cell}, {number, passed.barriers + 1}, passed.warpSyncs}));
        }
        const std::span<Write> writes = std::span(m_writes).subspan(firstWrite);
        followRegisters(writes);
        findRaces(analysis, writes);
    }

    /// A thread need not read back what it wrote: it may keep a running sum, or the optimizer does. A write
    /// then has all the reads of the earlier one, whose value stands in for them. `writes` are of one launch.
    void followRegisters(std::span<Write> writes) const {
        std::map<std::pair<ThreadId, Cell>, const Write*> latestOfCell;
        std::map<ThreadId, const Write*> latestShared;
        std::vector<std::pair<Write*, const Write*>> links;
        for (Write& write : writes) {
            const Event& event = eventOf(write.access);
            const Write* before = std::exchange(latestOfCell[{event.thread, cellOf(write.access)}], &write);
            if (m_trace.buffer(event.buffer).space == MemorySpace::Shared)
                latestShared[event.thread] = &write;
            else if (const Write* shared = latestShared[event.thread];
                     shared != nullptr && isCopy(write, *shared))
                before = shared;
            if (before == nullptr)
                continue;
            const auto common =
                std::ranges::count_if(before->reads, [&](const Read& read) { return write.uses(read); });
            // A long list has lost its earliest reads.
            if (common > 0 &&
                (common == std::ssize(before->reads) || write.reads.size() >= Provenance::kMostReads))
                links.emplace_back(&write, before);
        }
        // The latest first, so that each is compared with a whole list.
        for (auto link = links.rbegin(); link != links.rend(); ++link) {
            const auto [write, before] = *link;
            const bool copies = isCopy(*write, *before);
            std::erase_if(write->reads, [earlier = before](const Read& read) { return earlier->uses(read); });
            write->reads.push_back({before->access, before->access.event, !copies});
            write->isComputed &= !copies;
            write->isPartial &= write->reads.size() >= Provenance::kMostReads;
        }
    }

    [[nodiscard]] bool isCopy(const Write& write, const Write& of) const {
        return bitsWritten(write.access) == bitsWritten(of.access) &&
               std::ranges::equal(write.reads, of.reads, {}, &Read::access, &Read::access);
    }

    [[nodiscard]] Write followed(Write write) const {
        ValueSource source = m_provenance.sourceOf(write.access);
        // What is missing from a short list came through shuffles.
        if (source.isPartial && source.reads.size() < Provenance::kMostReads) {
            const Operands operands = m_provenance.operandsOf(write.access);
            const std::size_t count = std::min(operands.reads.size(), kMostShuffledReads);
            source = {.how = count == 0 ? Derivation::Fresh
                             : std::ranges::all_of(operands.reads, &Operands::Read::isCertain)
                                 ? Derivation::Computed
                                 : Derivation::MaybeComputed,
                      .isPartial = operands.isPartial || count < operands.reads.size()};
            for (const Operands::Read& operand : std::span(operands.reads).first(count))
                source.reads.push_back(operand.read);
        }
        // To add 0 is no work.
        write.isComputed =
            source.how >= Derivation::Computed && (source.reads.size() != 1 || source.isPartial ||
                                                   bitsRead(source.reads[0]) != bitsWritten(write.access));
        write.isPartial = source.isPartial || source.how == Derivation::Unknown;
        for (const CellEvent read : source.reads) {
            const SeenWrite seen = m_provenance.writeSeenBy(read);
            if (!m_trace.buffer(eventOf(read).buffer).internal)
                write.reads.push_back({read, seen.write,
                                       source.how == Derivation::MaybeComputed ||
                                           source.how == Derivation::SameValue ||
                                           seen.kind == SeenWrite::Kind::OneOf});
        }
        return write;
    }

    /// `writes` are of one launch.
    void findRaces(const Analysis& analysis, std::span<Write> writes) {
        constexpr std::size_t kMostPairsOfCell = 1 << 20;
        std::set<BufferId> racy;
        for (const Finding& finding : analysis.findings)
            if (finding.kind == FindingKind::Race && finding.buffer)
                racy.insert(*finding.buffer);
        std::map<Cell, std::size_t> writesOfCell;
        for (const Write& write : writes)
            ++writesOfCell[cellOf(write.access)];
        std::map<Cell, std::size_t> pairsOfCell;
        std::vector<CellEvent> asked;
        for (Write& write : writes) {
            std::erase_if(write.reads, [&](const Read& read) {
                const Cell cell = cellOf(read.access);
                if (!racy.contains(cell.first) || eventOf(read.access).kind != EventKind::Load)
                    return false;
                // Each read is compared with each write of its cell, and one that is not must not pass as
                // ordered.
                if ((pairsOfCell[cell] += writesOfCell[cell]) > kMostPairsOfCell)
                    return m_isCut = true;
                asked.push_back(read.access);
                return false;
            });
        }
        forEachRacingWrite(m_trace, asked, m_stop, [&](const RacingWrite& race) {
            m_racingWrites.try_emplace({asked[race.access].event, asked[race.access].cell}, race.write);
        });
    }

    [[nodiscard]] EventIndex racingWriteOf(const Read& read) const {
        const auto found = m_racingWrites.find({read.access.event, read.access.cell});
        return found == m_racingWrites.end() ? kNoEvent : found->second;
    }

    [[nodiscard]] std::optional<std::uint32_t> valueSeenBy(const Read& read) const {
        const auto found = m_valueOfWrite.find({read.seen, read.access.cell});
        return found == m_valueOfWrite.end() ? std::nullopt : std::optional(found->second);
    }

    std::uint32_t addValue(CellEvent access, RoundKey round, std::uint32_t warpSyncs = 0) {
        const Event& event = eventOf(access);
        const std::uint32_t launch = m_trace.launchIndexOf(access.event);
        m_values.push_back({{.cell = access.cell},
                            copyOf(m_trace, event, launch, m_trace.launches[launch].blockOf(event.thread)),
                            round,
                            warpSyncs});
        m_uses.emplace_back();
        return static_cast<std::uint32_t>(m_values.size() - 1);
    }

    /// Empty if the access covers only a part of its cell.
    [[nodiscard]] std::optional<std::uint64_t> bitsIn(CellEvent access,
                                                      const std::array<std::uint64_t, 2>& words) const {
        const CellBits part = CellBits::of(m_trace, eventOf(access), access.cell, words);
        const bool isWhole = part.mask == CellBits::wholeMask(m_trace.buffer(eventOf(access).buffer).type);
        return isWhole ? std::optional(part.bits) : std::nullopt;
    }
    [[nodiscard]] std::optional<std::uint64_t> bitsRead(CellEvent read) const {
        return bitsIn(read, {eventOf(read).value, eventOf(read).value2});
    }
    [[nodiscard]] std::optional<std::uint64_t> bitsWritten(CellEvent write) const {
        return bitsIn(write, eventOf(write).written());
    }

    /// What a read got that no write of the flow gave it.
    std::uint32_t startValueOf(const Read& read) {
        const std::optional<std::uint64_t> bits = bitsRead(read.access);
        const RoundKey round{m_trace.launchIndexOf(read.access.event)};
        const auto [start, isNew] = m_startValues.try_emplace(cellOf(read.access));
        // The host may change a cell between launches.
        if (isNew || (m_values[start->second].value.bits != bits && m_values[start->second].round != round)) {
            const auto first = m_firstValues.find(start->first);
            const bool wasWritten = first != m_firstValues.end() && m_values[first->second].round < round;
            start->second =
                addValue(read.access, isNew && !wasWritten ? RoundKey{m_writes.front().round.launch} : round);
            m_values.back().value.bits = bits;
        } else if (m_values[start->second].value.bits != bits) {
            m_values[start->second].value.bits.reset();
        }
        return start->second;
    }

    /// The round of a write, and what it follows.
    struct Placement {
        RoundKey round;
        std::vector<std::uint32_t> used;
        /// The value of its cell that it goes into, as with atomics and racing writes.
        std::optional<std::uint32_t> joined;
    };

    /// A write comes after the values that it is ordered to use, and after its cell's last one. A racing read
    /// of another thread's value does not count: it belongs where the program meant it to be.
    [[nodiscard]] Placement placementOf(const Write& write, RoundKey earliest) const {
        Placement placement{std::max(write.round, earliest)};
        const auto follow = [&](std::uint32_t value) {
            RoundKey next = m_values[value].round;
            ++next.step;
            placement.round = std::max(placement.round, next);
            placement.used.push_back(value);
        };
        const Event& event = eventOf(write.access);
        for (const Read& read : write.reads) {
            const std::optional<std::uint32_t> value = valueSeenBy(read);
            if (!value || read.access.event == write.access.event)
                continue;
            if (racingWriteOf(read) == kNoEvent || m_trace.events[read.seen].thread == event.thread)
                follow(*value);
            else if (m_values[*value].round < earliest && warpOf(read.seen) == warpOf(write.access.event))
                placement.used.push_back(*value);
        }
        const auto latest = m_latestValues.find(cellOf(write.access));
        if (latest == m_latestValues.end())
            return placement;
        const RoundValue& before = m_values[latest->second];
        const Event& other = m_trace.events[before.value.write];
        if (before.round >= placement.round && !m_uses[latest->second] &&
            (other.thread != event.thread ||
             (other.kind == EventKind::Atomic && event.kind == EventKind::Atomic)))
            placement.joined = latest->second;
        else
            follow(latest->second);
        return placement;
    }

    /// Nothing else tells the round of a write whose reads race, so it takes that of its warp's request.
    void placeWrites() {
        const auto requestOf = [this](const Write& write) {
            const Event& event = eventOf(write.access);
            return std::tuple(write.round, event.site, event.time, warpOf(write.access.event));
        };
        const auto races = [this](const Read& read) { return racingWriteOf(read) != kNoEvent; };
        for (auto write = m_writes.begin(); write != m_writes.end();) {
            RoundKey latest;
            auto end = write;
            for (; end != m_writes.end() && requestOf(*end) == requestOf(*write); ++end)
                latest = m_racingWrites.empty() ? latest : std::max(latest, placementOf(*end, {}).round);
            for (; write != end; ++write)
                place(*write,
                      placementOf(*write, std::ranges::any_of(write->reads, races) ? latest : RoundKey()));
        }
    }

    void place(Write& write, const Placement& placement) {
        const auto& [round, used, joined] = placement;
        for (const std::uint32_t value : used)
            m_uses[value] = std::min(m_uses[value].value_or(round), round);
        write.value = joined ? *joined : addValue(write.access, round, write.warpSyncs);
        m_latestValues[cellOf(write.access)] = write.value;
        m_firstValues.try_emplace(cellOf(write.access), write.value);
        m_valueOfWrite[{write.access.event, write.access.cell}] = write.value;

        RoundFlow::Value& value = m_values[write.value].value;
        value.write = write.access.event;
        // Only the simulator's log tells which of several writes was the last.
        value.bits = ++value.writes == 1 || m_trace.run.backend == Backend::Simulator
                         ? bitsWritten(write.access)
                         : std::nullopt;
        value.isComputed |= write.isComputed;
        value.isPartial |= write.isPartial;
    }

    /// What one instruction writes goes into one row, although some threads had less to do before it.
    void alignLastWrites() {
        using Instance = std::tuple<std::uint32_t, std::uint32_t, SiteId, std::uint32_t>;
        std::map<Instance, std::pair<EventIndex, std::uint32_t>> repeats;
        std::map<Instance, RoundKey> lastRounds;
        std::vector<const RoundKey*> wanted;
        wanted.reserve(m_writes.size());
        for (const Write& write : m_writes) {
            const Event& event = eventOf(write.access);
            auto& [latest, count] =
                repeats[{write.round.launch, write.round.phase, event.site, indexOf(event.thread)}];
            count += std::exchange(latest, write.access.event) != write.access.event ? 1 : 0;
            RoundKey& last = lastRounds[{write.round.launch, write.round.phase, event.site, count}];
            last = std::max(last, m_values[write.value].round);
            wanted.push_back(&last);
        }
        for (std::size_t each = 0; each < m_writes.size(); ++each)
            if (const std::uint32_t value = m_writes[each].value;
                !m_uses[value] || *m_uses[value] > *wanted[each])
                m_values[value].round = std::max(m_values[value].round, *wanted[each]);
    }

    const Trace& m_trace;
    const Provenance& m_provenance;
    std::stop_token m_stop;
    /// In log order.
    std::vector<Write> m_writes;
    bool m_isCut = false;
    /// These two are by event and cell.
    std::map<std::pair<EventIndex, std::size_t>, EventIndex> m_racingWrites;
    std::map<std::pair<EventIndex, std::size_t>, std::uint32_t> m_valueOfWrite;
    std::vector<RoundValue> m_values;
    /// By value: the first round that must follow it.
    std::vector<std::optional<RoundKey>> m_uses;
    std::map<Cell, std::uint32_t> m_startValues;
    std::map<Cell, std::uint32_t> m_firstValues;
    std::map<Cell, std::uint32_t> m_latestValues;
};

} // namespace

RoundFlow findRoundsInLog(const Trace& trace, const Analysis& analysis, const Provenance& provenance,
                          const FlowScope& scope, const std::stop_token& stop) {
    return RoundFinder(trace, provenance, stop).find(analysis, scope);
}

} // namespace blockscope
