#pragma once

#include "gpu/analysis/checks/example_ranker.h"
#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/checks/toolkit_calls.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/event_table.h"
#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/order/sync_order.h"
#include "gpu/analysis/sparse_array.h"

namespace blockscope {

/// How bad it is if nothing orders two accesses that overlap; empty if that is no race.
[[nodiscard]] std::optional<Severity> severityIfUnordered(const Trace& trace, const Event& a, const Event& b,
                                                          bool isSameBlock);

/// Finds the races of one launch. It misses no access that races with an earlier one, for any pair of sites,
/// except on bytes where so many lines race that their pairs are merged.
class RaceChecker {
public:
    /// `relays` is null if every block was logged.
    RaceChecker(const Trace& trace, const Launch& launch, FindingGroups& races, ToolkitCalls& toolkit,
                const UnloggedRelays* relays);

    /// Checks the access that `order` has entered, and marks the cells that it races on in `cells`, if any.
    void check(EventIndex index, const BufferCopy& copy, const SyncOrder& order, CellMap* cells);
    [[nodiscard]] bool hasRaceOn(BufferId buffer) const { return m_racing.contains(buffer); }
    void dropBlock(std::uint32_t launch, BlockId block);

private:
    /// The accesses of one site to the same bytes, newest first.
    struct History {
        EventIndex newest = kNoEvent;
        /// The next history of the same granule.
        std::uint32_t next = 0;
        /// A bit per byte of the granule.
        std::uint16_t bytes = 0;
        SiteId site{};
        bool isFromOneBlock = true;
    };
    /// Pieces of a buffer that no aligned access straddles.
    struct Granules {
        bool canRace = false;
        /// That of the widest access.
        std::uint8_t sizeBytes = 0;
        /// Where in its first granule the buffer starts: a shared variable is only as aligned as its type.
        std::uint8_t leadBytes = 0;
    };
    struct Shadow {
        /// By granule; an index into `histories`, whose entry 0 stands for none.
        SparseArray<std::uint32_t> first;
        std::vector<History> histories{1};
    };
    struct Links {
        EventIndex previous = kNoEvent;
        /// The newest earlier access of the history that does not happen before this one. Whatever comes
        /// after this access can skip straight there.
        EventIndex unordered = kNoEvent;
        /// The newest earlier access that is unlike this one: an atomic of another release sequence, or a
        /// store of another value.
        EventIndex unlike = kNoEvent;
    };

    /// Moves `at` back over accesses that are ordered, for at most `steps`. False if those did not suffice.
    template <typename PrecedenceOf>
    bool skipOrdered(EventIndex& at, std::size_t steps, PrecedenceOf precedenceOf) const;
    [[nodiscard]] EventIndex newestUnordered(EventIndex from, const SyncOrder& order);
    void append(History& history, EventIndex index, const SyncOrder& order);
    std::optional<Severity> checkAgainst(const History& history, EventIndex index, const SyncOrder& order);

    const Trace& m_trace;
    const Launch& m_launch;
    FindingGroups& m_races;
    ToolkitCalls& m_toolkit;
    const UnloggedRelays* m_relays;
    ExampleRanker m_ranker;
    std::set<BufferId> m_racing;
    /// By buffer.
    SparseArray<Granules> m_granules;
    PerCopy<Shadow> m_shadows;
    /// The access that is being checked goes to shared memory.
    bool m_checksShared = false;
    EventTable<Links> m_links;
    /// For each running block, where a long search from an access leaves what the whole block is after. When
    /// many threads read what many others have updated, only the first of a block has to look at every
    /// update.
    std::map<BlockId, std::unordered_map<EventIndex, EventIndex>> m_shortcuts;
};

} // namespace blockscope
