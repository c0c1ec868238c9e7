#include "gpu/analysis/explain/difference_narrator.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <cmath>

namespace blockscope {

std::map<BufferCell, std::pair<std::size_t, std::size_t>>
DifferenceNarrator::partnersIn(BufferId buffer) const {
    std::map<BufferCell, std::array<CellList, 2>> all;
    for (const std::size_t run : {0, 1})
        for (const auto& [cell, partner] : (run == 0 ? m_pair.own : m_pair.reference).products)
            if (partner.buffer == buffer)
                all[cell].at(run).push_back(partner.cell);
    std::map<BufferCell, std::pair<std::size_t, std::size_t>> partners;
    for (const auto& [cell, lists] : all)
        if (lists[0].size() == 1 && lists[1].size() == 1 &&
            m_pair.own.sources.contains({buffer, lists[0][0]}))
            partners[cell] = {lists[0][0], lists[1][0]};
    return partners;
}

void DifferenceNarrator::tellOfProducts() {
    std::vector<BufferId> buffers;
    for (const auto& [buffer, cells] : m_own)
        buffers.push_back(buffer);
    std::ranges::stable_sort(buffers, {}, [&](BufferId id) { return m_trace.buffer(id).cellCount(); });
    for (const BufferId id : buffers) {
        const Buffer& buffer = m_trace.buffer(id);
        const auto partners = partnersIn(id);
        const auto example = std::ranges::find_if(
            partners, [](const auto& each) { return each.second.first != each.second.second; });
        if (example == partners.end())
            continue;
        const std::size_t own = example->second.first;
        const std::size_t wanted = example->second.second;
        const auto holdsForAll = [&](auto test) {
            return std::ranges::all_of(
                partners, [&](const auto& each) { return test(each.second.first, each.second.second); });
        };
        const bool isTransposed =
            holdsForAll([&](std::size_t a, std::size_t b) { return transposedCell(buffer, a) == b; });
        const bool isReversed =
            holdsForAll([&](std::size_t a, std::size_t b) { return a + b == own + wanted; });
        say("It used the same cells as the reference, but " +
            (isTransposed ? "read " + buffer.name + " with row and column swapped"
             : isReversed ? "read " + buffer.name + " in reverse order"
                          : "in other pairs") +
            ": it multiplied " + nameOfCell(m_trace.buffer(example->first.buffer), example->first.cell) +
            " by " + nameOfCell(buffer, own) + " where the reference took " + nameOfCell(buffer, wanted) +
            ".");
        m_told.clues.cells = Clues::Cells::Others;
        m_told.product = std::array<BufferCell, 3>{{example->first, {id, own}, {id, wanted}}};
        for (const BufferCell place : {BufferCell{id, own}, example->first})
            if (const auto use = m_pair.own.sources.find(place); use != m_pair.own.sources.end())
                m_told.pointTo(
                    siteAt(use->second.staging ? use->second.staging->readAt : use->second.loadedAt).position,
                    "read");
        return pointToLoad(useOf(id, own), id);
    }
}

void DifferenceNarrator::tellOfCounts() {
    for (const auto& [buffer, cells] : m_own) {
        std::map<std::pair<double, double>, CellList> byCounts;
        bool hasEqual = false;
        for (const std::size_t cell : cells) {
            const CellUse& use = useOf(buffer, cell);
            const auto theirs = m_pair.reference.sources.find({buffer, cell});
            if (theirs == m_pair.reference.sources.end() || std::isnan(use.count + theirs->second.count))
                continue;
            hasEqual |= use.count == theirs->second.count;
            if (use.count != theirs->second.count)
                byCounts[{use.count, theirs->second.count}].push_back(cell);
        }
        if (!hasEqual || byCounts.empty() || m_pair.own.isPartial || m_pair.reference.isPartial)
            continue;
        const auto& [counts, some] = *byCounts.begin();
        say("It used " + cellsPhrase(m_trace.buffer(buffer), some) + " " + timesPhrase(counts.first) +
            " where the reference did so " + timesPhrase(counts.second) + ".");
        const CellUse& use = useOf(buffer, some.front());
        m_told.clues.cells = counts.first < counts.second ? Clues::Cells::Fewer : Clues::Cells::More;
        m_told.pointTo(siteAt(use.staging ? use.staging->readAt : use.loadedAt).position, "read");
        return pointToLoad(use, buffer);
    }
}

} // namespace blockscope
