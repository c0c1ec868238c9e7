#pragma once

#include "gpu/analysis/order/operations.h"
#include "gpu/analysis/range_map.h"

namespace blockscope {

/// Lists of what operations did to some memory, newest first, whatever their streams. They answer "which of
/// these is concurrent with that operation" without a look at each stream.
///
/// An entry links past all that happens before it. That loses nothing: whoever is concurrent with one of
/// those is concurrent with the entry too. The operations must outlive the lists.
class OperationLists {
public:
    /// Names an entry, and so the list that starts with it. 0 is the empty list.
    using Link = std::uint32_t;
    struct Entry {
        const Operation* operation = nullptr;
        /// The caller's: an event, a transfer or a signal.
        std::uint32_t item = 0;
        /// The newest earlier entry that does not happen before this one.
        Link concurrent = 0;
        /// The caller's too: the newest earlier store of another value.
        Link unlike = 0;
        bool wasVisited = false;
    };

    [[nodiscard]] Entry& operator[](Link link) { return m_entries[link]; }

    [[nodiscard]] Link push(Link list, const Operation& operation, std::uint32_t item);
    /// Pushes onto the list of each byte in `range`.
    void push(RangeMap& lists, ByteRange range, const Operation& operation, std::uint32_t item);

    /// The first entry of `list` that is concurrent with `operation`, or 0.
    [[nodiscard]] Link firstConcurrent(Link list, const Operation& operation);

    /// Calls `visit` with the items of the entries that are concurrent with `operation`, oldest first. Beyond
    /// the newest few, it leaves out those that an earlier call has visited and all before them, so that n
    /// racing operations cost n steps and not n * n. It returns false if it left any out.
    template <typename Visit>
    bool forEachConcurrent(Link list, const Operation& operation, Visit visit) {
        m_found.clear();
        Link link = firstConcurrent(list, operation);
        for (; link != 0 && (m_found.size() < kAlwaysVisited || !m_entries[link].wasVisited);
             link = firstConcurrent(m_entries[link].concurrent, operation)) {
            m_entries[link].wasVisited = true;
            m_found.push_back(m_entries[link].item);
        }
        std::for_each(m_found.rbegin(), m_found.rend(), visit);
        return link == 0;
    }

    void clear();

private:
    static constexpr std::size_t kAlwaysVisited = 4;

    /// Where a long search ended, for the operation at `place` and for any that waits for as much.
    struct Shortcut {
        const StreamPlace* place = nullptr;
        Link end = 0;
    };

    Link add(const Entry& entry);
    /// Moves `link` past entries that happen before `operation`, for at most `steps`. False if those did not
    /// suffice.
    bool skipOrdered(Link& link, const Operation& operation, std::size_t steps) const;

    std::vector<Entry> m_entries{1};
    std::unordered_map<Link, Shortcut> m_shortcuts;
    std::vector<std::uint32_t> m_found;
};

} // namespace blockscope
