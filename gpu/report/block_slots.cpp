#include "gpu/report/block_slots.h"

#include <algorithm>
#include <numeric>

namespace blockscope {

BlockSlots::BlockSlots(const Trace& trace, const Analysis& analysis) : m_stayIndexes(trace.launches.size()) {
    gatherStays(trace);
    // A block that never ended keeps its place until the launch does.
    for (const BlockSpan& span : analysis.blocks) {
        // Most blocks of a summarized launch have no event.
        const auto [entry, isNew] = m_stayIndexes[span.launch].try_emplace(span.block, m_stays.size());
        if (isNew)
            m_stays.push_back({span.launch, span.block, span.sm, span.time});
        TimeSpan& time = m_stays[entry->second].time;
        time = {std::min(time.begin, span.time.begin), std::max(time.end, span.time.end + 1)};
    }
    assignSlots(trace);
}

const BlockSlots::Stay& BlockSlots::stayOf(std::uint32_t launch, BlockId block) const {
    return m_stays[m_stayIndexes[launch].at(block)];
}

void BlockSlots::gatherStays(const Trace& trace) {
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        Stay* stay = nullptr;
        for (const Event& event : trace.eventsOf(launch)) {
            if (const BlockId block = launch.blockOf(event.thread); stay == nullptr || stay->block != block) {
                const auto [entry, isNew] = m_stayIndexes[number].try_emplace(block, m_stays.size());
                if (isNew)
                    m_stays.push_back({number, block, event.sm, {event.time, event.time}});
                stay = &m_stays[entry->second];
            }
            stay->time = {std::min(stay->time.begin, event.time), std::max(stay->time.end, event.time + 1)};
        }
    }
}

void BlockSlots::assignSlots(const Trace& trace) {
    std::vector<std::size_t> order(m_stays.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](std::size_t index) {
        const Stay& stay = m_stays[index];
        return std::tuple(stay.sm, stay.time.begin, stay.block);
    });
    // For each slot of the current SM.
    std::vector<std::uint64_t> freeFrom;
    for (const std::size_t index : order) {
        Stay& stay = m_stays[index];
        if (!m_slots.empty() && m_slots.back().sm != stay.sm)
            freeFrom.clear();
        const auto number = static_cast<std::uint32_t>(
            std::ranges::find_if(freeFrom, [&stay](std::uint64_t time) { return time <= stay.time.begin; }) -
            freeFrom.begin());
        if (number == freeFrom.size()) {
            freeFrom.emplace_back();
            m_slots.push_back({.sm = stay.sm, .number = number, .onlyBlock = stay.block});
        }
        freeFrom[number] = stay.time.end;
        stay.slot = static_cast<std::uint32_t>(m_slots.size() - freeFrom.size()) + number;
        Slot& slot = m_slots[stay.slot];
        slot.warps =
            std::max(slot.warps, (trace.launches[stay.launch].threadsPerBlock() + kWarpSize - 1) / kWarpSize);
        if (slot.onlyBlock != stay.block)
            slot.onlyBlock.reset();
    }
}

} // namespace blockscope
