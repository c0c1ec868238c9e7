#include "gpu/analysis/order/operation_lists.h"

namespace blockscope {
namespace {

constexpr std::size_t kStepsWithoutShortcut = 16;

} // namespace

OperationLists::Link OperationLists::add(const Entry& entry) {
    // Equal neighbours share an entry, so that a `RangeMap` keeps them as one piece.
    if (const Entry& last = m_entries.back();
        last.operation != entry.operation || last.item != entry.item || last.concurrent != entry.concurrent)
        m_entries.push_back(entry);
    return static_cast<Link>(m_entries.size() - 1);
}

OperationLists::Link OperationLists::push(Link list, const Operation& operation, std::uint32_t item) {
    return add({&operation, item, firstConcurrent(list, operation)});
}

void OperationLists::push(RangeMap& lists, ByteRange range, const Operation& operation, std::uint32_t item) {
    std::vector<std::pair<ByteRange, Link>> shared;
    lists.forEachIn(range, [&](ByteRange part, Link list) {
        if (const Link concurrent = firstConcurrent(list, operation); concurrent != 0)
            shared.emplace_back(part, concurrent);
    });
    lists.assign(range, add({&operation, item}));
    for (const auto& [part, concurrent] : shared)
        lists.assign(part, add({&operation, item, concurrent}));
}

bool OperationLists::skipOrdered(Link& link, const Operation& operation, std::size_t steps) const {
    for (; link != 0 && steps > 0; --steps) {
        const StreamPlace& place = *m_entries[link].operation->place;
        if (place.number < operation.clock->settled())
            link = 0;
        else if (place.number == operation.place->number || operation.clock->follows(place))
            link = m_entries[link].concurrent;
        else
            return true;
    }
    return link == 0;
}

OperationLists::Link OperationLists::firstConcurrent(Link list, const Operation& operation) {
    if (skipOrdered(list, operation, kStepsWithoutShortcut))
        return list;
    Shortcut& shortcut = m_shortcuts[list];
    const bool isUsable = shortcut.place != nullptr && operation.clock->holdsAllBefore(*shortcut.place);
    Link end = isUsable ? shortcut.end : list;
    skipOrdered(end, operation, m_entries.size());
    if (!isUsable || end != shortcut.end)
        shortcut = {operation.place, end};
    return end;
}

void OperationLists::clear() {
    m_entries.resize(1);
    if (!m_shortcuts.empty())
        m_shortcuts = {};
}

} // namespace blockscope
