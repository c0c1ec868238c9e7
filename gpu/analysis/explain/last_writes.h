#pragma once

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/sync_order.h"
#include "gpu/analysis/sparse_array.h"

#include <bit>
#include <functional>
#include <utility>

namespace blockscope {

// The rules by which a write becomes, and stops being, the last of a cell.

/// Calls `visit` with each cell of which `access` uses a byte.
template <typename Visit>
void forEachCellUsed(const Trace& trace, const Event& access, Visit visit) {
    const std::size_t cellBytes = sizeOf(trace.buffer(access.buffer).type);
    std::size_t previous = std::numeric_limits<std::size_t>::max();
    for (std::uint32_t used = trace.siteOf(access).usedBytes; used != 0; used &= used - 1) {
        const std::size_t cell =
            (static_cast<std::size_t>(access.offsetBytes) + std::countr_zero(used)) / cellBytes;
        if (std::exchange(previous, cell) != cell)
            visit(cell);
    }
}

/// Some bytes of a cell, in their places.
struct CellBits {
    std::uint64_t bits = 0;
    /// All ones in the bytes that `bits` holds.
    std::uint64_t mask = 0;

    /// What `words`, the value that `access` read or wrote, has for `cell`.
    [[nodiscard]] static CellBits of(const Trace& trace, const Event& access, std::size_t cell,
                                     const std::array<std::uint64_t, 2>& words);
    [[nodiscard]] static CellBits writtenBy(const Trace& trace, const Event& write, std::size_t cell) {
        return of(trace, write, cell, write.written());
    }
    [[nodiscard]] static std::uint64_t wholeMask(CellType type) {
        return ~std::uint64_t{0} >> (64 - 8 * sizeOf(type));
    }
};

/// True for a failed compare-and-swap or a maximum that lost, which leave the cell as another thread wrote
/// it.
[[nodiscard]] inline bool changesNothing(const Event& write) {
    return write.kind == EventKind::Atomic && write.value == write.value2;
}

/// For each cell of one copy, the writes that may be its last where the log has no true order, as on a GPU.
class LastWrites {
public:
    /// Drops the writes that happen before `write`, which `order` has entered, and of which it replaces every
    /// byte in `cell`. Calls `onReplaced` with each.
    template <typename Notice>
    void replace(const Trace& trace, std::size_t cell, EventIndex write, const SyncOrder& order,
                 Notice onReplaced) {
        const std::uint64_t mask = CellBits::writtenBy(trace, trace.events[write], cell).mask;
        int survivors = 0;
        for (std::uint32_t* link = &m_first[cell]; *link != 0 && survivors < kMostSurvivorsCompared;) {
            Entry& older = m_entries[*link];
            if ((CellBits::writtenBy(trace, trace.events[older.write], cell).mask & ~mask) == 0 &&
                order.orders(older.write)) {
                onReplaced(older.write);
                const std::uint32_t freed = std::exchange(*link, older.next);
                older.next = std::exchange(m_free, freed);
            } else {
                link = &older.next;
                ++survivors;
            }
        }
    }

    void add(std::size_t cell, EventIndex write);

    /// Calls `visit` with each of the first `cells` cells that has any, and its writes, the newest first.
    void forEachCell(std::size_t cells,
                     const std::function<void(std::size_t, std::vector<EventIndex>&)>& visit) const;

private:
    /// Any beyond these stay, which errs towards "one of N" and keeps a million racing writers from costing a
    /// million steps each.
    static constexpr int kMostSurvivorsCompared = 64;

    struct Entry {
        EventIndex write = kNoEvent;
        std::uint32_t next = 0;
    };

    /// By cell; an index into `m_entries`, whose entry 0 ends a list.
    SparseArray<std::uint32_t> m_first;
    std::vector<Entry> m_entries{1};
    std::uint32_t m_free = 0;
};

} // namespace blockscope
