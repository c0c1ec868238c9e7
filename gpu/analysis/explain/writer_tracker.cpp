#include "gpu/analysis/explain/writer_tracker.h"

#include "gpu/analysis/order/partial_log.h"

#include <algorithm>

namespace blockscope {
namespace {

template <typename Key>
std::uint32_t countDistinct(std::vector<Key> keys) {
    std::ranges::sort(keys);
    return static_cast<std::uint32_t>(std::unique(keys.begin(), keys.end()) - keys.begin());
}

} // namespace

ByteRange WriterTracker::bytesInCell(const Event& write, std::size_t cell) const {
    const std::size_t cellBytes = sizeOf(m_trace.buffer(write.buffer).type);
    const auto begin = static_cast<std::size_t>(write.offsetBytes);
    return {std::max(begin, cell * cellBytes),
            std::min(begin + m_trace.siteOf(write).sizeBytes, (cell + 1) * cellBytes)};
}

void WriterTracker::noteWrite(EventIndex index, const BufferCopy& copy, const SyncOrder& order,
                              CellMap& cells) {
    const Event& event = m_trace.events[index];
    if (changesNothing(event))
        return;
    const Site& site = m_trace.siteOf(event);
    const std::size_t cellBytes = sizeOf(m_trace.buffer(event.buffer).type);
    const std::size_t lastCell = (event.offsetBytes + std::bit_width(site.usedBytes | 1U) - 1) / cellBytes;
    const bool hasTrueOrder = m_trace.run.backend == Backend::Simulator;
    if (hasTrueOrder && !cells.values.empty())
        forEachByte(event, site.usedBytes,
                    [&](std::size_t offset) { cells.values[offset] = writtenByte(event, offset); });
    for (std::size_t cell = (event.offsetBytes + std::countr_zero(site.usedBytes)) / cellBytes;
         cell <= lastCell; ++cell) {
        if (hasTrueOrder) {
            cells.cells[cell] = {index, 1, 1, cells.cells[cell].race, !cells.values.empty()};
        } else {
            LastWrites& candidates = m_candidates[copy];
            candidates.replace(m_trace, cell, index, order, [](EventIndex) {});
            if (matchesFinalBuffer(event, cell))
                candidates.add(cell, index);
        }
    }
}

void WriterTracker::settle(const std::vector<EventIndex>& writes, std::size_t cell, CellMap& cells) const {
    CellFacts& facts = cells.cells[cell];
    facts.writer = writes.front();
    facts.candidates = facts.candidateBlocks = 1;
    if (writes.size() > 1) {
        std::vector<std::pair<std::uint32_t, ThreadId>> threads;
        std::vector<std::pair<std::uint32_t, BlockId>> blocks;
        for (const EventIndex write : writes) {
            const std::uint32_t launch = m_trace.launchIndexOf(write);
            threads.emplace_back(launch, m_trace.events[write].thread);
            blocks.emplace_back(launch, m_trace.launches[launch].blockOf(m_trace.events[write].thread));
        }
        facts.candidates = countDistinct(std::move(threads));
        facts.candidateBlocks = countDistinct(std::move(blocks));
    }
    if (cells.values.empty())
        return;
    facts.valueKnown = true;
    unsigned filled = 0;
    for (const EventIndex write : writes) {
        const ByteRange bytes = bytesInCell(m_trace.events[write], cell);
        for (std::size_t offset = bytes.begin; offset < bytes.end; ++offset) {
            const std::byte value = writtenByte(m_trace.events[write], offset);
            facts.valueKnown &= (filled >> offset % 8 & 1) == 0 || cells.values[offset] == value;
            filled |= 1U << offset % 8;
            cells.values[offset] = value;
        }
    }
}

bool WriterTracker::matchesFinalBuffer(const Event& write, std::size_t cell) const {
    const Bytes& after = m_trace.buffer(write.buffer).after;
    const ByteRange bytes = bytesInCell(write, cell);
    for (std::size_t offset = bytes.begin; offset < bytes.end && !after.empty(); ++offset)
        if (writtenByte(write, offset) != after[offset])
            return false;
    return true;
}

void WriterTracker::findUnloggedWrites() {
    for (const Launch& launch : m_trace.launches)
        if (!launch.summary && hasUnloggedBlocks(m_trace, launch))
            m_firstProvable = launch.firstEvent + launch.eventCount;
    if (!m_trace.program)
        return;
    for (const Transfer& transfer : m_trace.program->transfers) {
        if (!transfer.writes || transfer.isOutOfBounds)
            continue;
        const EventIndex next = transfer.launchesBefore < m_trace.launches.size()
                                    ? m_trace.launches[transfer.launchesBefore].firstEvent
                                    : kNoEvent;
        RangeMap& ranges = m_transferred[transfer.buffer];
        forEachRow(transfer, [&](ByteRange row) { ranges.assign(row, next); });
    }
}

/// Host code that writes managed memory is not logged, and shows only in the final buffer.
bool WriterTracker::isProved(EventIndex write, std::size_t cell) const {
    const Event& event = m_trace.events[write];
    const Buffer& buffer = m_trace.buffer(event.buffer);
    if (buffer.space == MemorySpace::Shared)
        return true;
    if (write < m_firstProvable || !matchesFinalBuffer(event, cell))
        return false;
    const auto transferred = m_transferred.find(event.buffer);
    const std::size_t cellBytes = sizeOf(buffer.type);
    return transferred == m_transferred.end() ||
           !transferred->second.anyIn({cell * cellBytes, (cell + 1) * cellBytes},
                                      [&](ByteRange, EventIndex next) { return write < next; });
}

void WriterTracker::finish(std::map<BufferCopy, CellMap>& cells) {
    findUnloggedWrites();
    if (m_trace.run.backend == Backend::Simulator && (m_trace.program || m_firstProvable > 0))
        for (auto& [copy, map] : cells)
            if (map.values.empty())
                map.cells.forEachKept([this](std::size_t cell, CellFacts& facts) {
                    if (facts.candidates > 0 && !isProved(facts.writer, cell))
                        facts = {.race = facts.race};
                });
    for (const auto& [copy, candidates] : m_candidates.all()) {
        CellMap& map = cells.at(copy);
        candidates.forEachCell(map.cells.size(), [&](std::size_t cell, std::vector<EventIndex>& writes) {
            std::erase_if(writes, [&](EventIndex write) { return !isProved(write, cell); });
            if (!writes.empty())
                settle(writes, cell, map);
        });
    }
}

} // namespace blockscope
