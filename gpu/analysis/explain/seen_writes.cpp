#include "gpu/analysis/explain/seen_writes.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/explain/detail.h"
#include "gpu/analysis/explain/last_writes.h"
#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/sparse_array.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <unordered_map>

namespace blockscope {

/// One read of one cell.
class SeenWrites::Question {
public:
    Question(const SeenWrites& index, CellEvent read)
        : m_index(index), m_trace(index.m_trace), m_read(read), m_event(m_trace.events[read.event]),
          m_buffer(m_trace.buffer(m_event.buffer)), m_number(m_trace.launchIndexOf(read.event)),
          m_launch(m_trace.launches[m_number]), m_isShared(m_buffer.space == MemorySpace::Shared),
          m_bytes(extentOf(m_event, m_trace.siteOf(m_event)).within(bytesOfCell(m_buffer, read.cell))) {}

    [[nodiscard]] SeenWrite answer() const {
        if (m_bytes.begin >= m_bytes.end ||
            (m_isShared ? m_launch.droppedEvents > 0 || isSparse(m_event)
                        : m_number >= m_index.m_firstPartialLaunch[indexOf(m_event.buffer)]))
            return {};
        const Writes earlier = m_isShared ? Writes() : writesIn(lastTransferEnd(), m_launch.firstEvent);
        if (m_trace.run.backend == Backend::Gpu)
            return fromValues(earlier);
        Writes before = writesIn(m_launch.firstEvent, m_read.event);
        before = before.empty() ? earlier : before;
        if (before.empty())
            return unwritten();
        return gave(before.back()) ? SeenWrite{SeenWrite::Kind::Write, before.back().event, 1, true}
                                   : SeenWrite();
    }

private:
    /// Beyond this, asking about every read of a cell would take too long.
    static constexpr std::size_t kMostWritesCompared = 16384;

    [[nodiscard]] Writes writesIn(EventIndex first, EventIndex end) const {
        const std::vector<Write>& all = m_index.m_writes[indexOf(m_event.buffer)];
        const BlockId block = m_isShared ? m_launch.blockOf(m_event.thread) : BlockId{};
        const auto cell = static_cast<std::uint32_t>(m_read.cell);
        const auto from = std::lower_bound(all.begin(), all.end(), Write{block, cell, first});
        return {from, std::lower_bound(from, all.end(), Write{block, cell, end})};
    }

    /// The host's last write of the cell before the read's launch, or null.
    [[nodiscard]] const Transfer* lastTransfer() const {
        const auto found = m_index.m_transfers.find(m_event.buffer);
        if (found == m_index.m_transfers.end())
            return nullptr;
        const std::vector<const Transfer*>& all = found->second;
        auto at = std::ranges::upper_bound(all, m_number, {}, &Transfer::launchesBefore);
        while (at != all.begin())
            if (const Transfer* transfer = *--at; touches(*transfer, m_bytes))
                return transfer;
        return nullptr;
    }

    [[nodiscard]] EventIndex lastTransferEnd() const {
        const Transfer* transfer = lastTransfer();
        return transfer != nullptr ? m_trace.launches[transfer->launchesBefore].firstEvent : 0;
    }

    [[nodiscard]] std::byte readByte(std::size_t offsetBytes) const {
        const std::size_t position = offsetBytes - m_event.offsetBytes;
        return static_cast<std::byte>((position < 8 ? m_event.value : m_event.value2) >> (position % 8 * 8));
    }

    [[nodiscard]] bool covers(const Write& write) const {
        const Event& event = m_trace.events[write.event];
        const ByteRange extent = extentOf(event, m_trace.siteOf(event));
        return extent.begin <= m_bytes.begin && m_bytes.end <= extent.end;
    }

    [[nodiscard]] bool gave(const Write& write) const {
        if (!covers(write))
            return false;
        for (std::size_t offset = m_bytes.begin; offset < m_bytes.end; ++offset)
            if (writtenByte(m_trace.events[write.event], offset) != readByte(offset))
                return false;
        return true;
    }

    /// What the read got, if it was no kernel's write.
    [[nodiscard]] SeenWrite unwritten() const {
        if (m_isShared || (!m_buffer.initialized && lastTransfer() == nullptr))
            return {.kind = SeenWrite::Kind::Nothing, .candidates = 1};
        // A program's host may have written since the contents were kept.
        for (std::size_t offset = m_bytes.begin; offset < m_bytes.end && !m_trace.program; ++offset)
            if (offset < m_buffer.before.size() && m_buffer.before[offset] != readByte(offset))
                return {};
        return {.kind = SeenWrite::Kind::Initial, .candidates = 1};
    }

    /// By program order and whole-block barriers. Release sequences would only rule out more candidates.
    [[nodiscard]] bool precedes(EventIndex first, EventIndex second) const {
        const ThreadId a = m_trace.events[first].thread;
        const ThreadId b = m_trace.events[second].thread;
        return first < second && (a == b || (m_launch.blockOf(a) == m_launch.blockOf(b) &&
                                             m_index.m_epochs[first] < m_index.m_epochs[second]));
    }

    /// Drops the `candidates` that happen before one of `later`. All are of `launch`, in log order.
    void dropOverwritten(std::vector<EventIndex>& candidates, const std::vector<EventIndex>& later,
                         const Launch& launch) const {
        if (candidates.empty() || later.empty() || later.back() <= candidates.front())
            return;
        std::unordered_map<ThreadId, EventIndex> lastOfThread;
        std::unordered_map<BlockId, std::uint32_t> lastEpoch;
        for (const EventIndex write : later) {
            lastOfThread[m_trace.events[write].thread] = write;
            std::uint32_t& epoch = lastEpoch[launch.blockOf(m_trace.events[write].thread)];
            epoch = std::max(epoch, m_index.m_epochs[write]);
        }
        std::erase_if(candidates, [&](EventIndex write) {
            const ThreadId thread = m_trace.events[write].thread;
            return write < lastOfThread[thread] ||
                   m_index.m_epochs[write] < lastEpoch[launch.blockOf(thread)];
        });
    }

    /// Adds the writes of one launch that the read may have got. Returns true if one of them has replaced
    /// whatever the launch found.
    bool addCandidates(std::vector<EventIndex>& all, Writes writes, const Launch& launch) const {
        const bool isOwn = &launch == &m_launch;
        std::vector<EventIndex> candidates;
        std::vector<EventIndex> before;
        for (const Write& write : writes) {
            if (!isOwn || precedes(write.event, m_read.event))
                before.push_back(write.event);
            if (gave(write) && write.event != m_read.event && !(isOwn && precedes(m_read.event, write.event)))
                candidates.push_back(write.event);
        }
        dropOverwritten(candidates, before, launch);
        all.insert(all.end(), candidates.begin(), candidates.end());
        return !before.empty();
    }

    [[nodiscard]] SeenWrite fromValues(Writes earlier) const {
        const Writes own = writesIn(m_launch.firstEvent, m_launch.firstEvent + m_launch.eventCount);
        const Launch& last =
            earlier.empty() ? m_launch : m_trace.launches[m_trace.launchIndexOf(earlier.back().event)];
        earlier = earlier.empty() ? earlier : writesIn(last.firstEvent, m_launch.firstEvent);
        const auto isWhole = [this](const Write& write) { return covers(write); };
        if (own.size() + earlier.size() > kMostWritesCompared || !std::ranges::all_of(own, isWhole) ||
            !std::ranges::all_of(earlier, isWhole))
            return {};
        std::vector<EventIndex> candidates;
        const bool isReplaced =
            addCandidates(candidates, own, m_launch) || addCandidates(candidates, earlier, last);
        const SeenWrite initial = isReplaced ? SeenWrite() : unwritten();
        if (candidates.empty())
            return initial;
        const auto count = static_cast<std::uint32_t>(candidates.size()) + initial.candidates;
        const auto blockOf = [this](EventIndex write) {
            const std::uint32_t launch = m_trace.launchIndexOf(write);
            return std::pair(launch, m_trace.launches[launch].blockOf(m_trace.events[write].thread));
        };
        const auto first = blockOf(candidates.front());
        const bool isOneBlock =
            initial.candidates == 0 &&
            std::ranges::all_of(candidates, [&](EventIndex write) { return blockOf(write) == first; });
        return {count == 1 ? SeenWrite::Kind::Write : SeenWrite::Kind::OneOf, candidates.front(), count,
                isOneBlock};
    }

    const SeenWrites& m_index;
    const Trace& m_trace;
    CellEvent m_read;
    const Event& m_event;
    const Buffer& m_buffer;
    std::uint32_t m_number;
    const Launch& m_launch;
    bool m_isShared;
    ByteRange m_bytes;
};

SeenWrites::SeenWrites(const Trace& trace, const std::stop_token& stop)
    : m_trace(trace), m_writes(trace.buffers.size()),
      m_epochs(trace.run.backend == Backend::Gpu ? trace.events.size() : 0),
      m_firstPartialLaunch(trace.buffers.size(), ~0U) {
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        const bool isPartial =
            !launch.summary && (launch.droppedEvents > 0 || hasUnloggedBlocks(trace, launch));
        for (std::size_t id = 0; (isPartial || launch.summary) && id < trace.buffers.size(); ++id)
            if (m_firstPartialLaunch[id] > number &&
                (isPartial || summaryTouches(trace, launch, static_cast<BufferId>(id), true)))
                m_firstPartialLaunch[id] = number;
        SparseArray<std::uint32_t> barriersPassed;
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            if (index % 65536 == 0 && stop.stop_requested())
                throw Cancelled();
            const Event& event = trace.events[index];
            if (!m_epochs.empty() && event.kind == EventKind::Barrier && event.value2 == 0)
                ++barriersPassed[indexOf(event.thread)];
            if (!m_epochs.empty())
                m_epochs[index] = barriersPassed.at(indexOf(event.thread));
            if (!event.writes() || !event.touchesMemory() || changesNothing(event))
                continue;
            const Buffer& buffer = trace.buffer(event.buffer);
            const BlockId block = copyOf(trace, event, number, launch.blockOf(event.thread)).block;
            const ByteRange extent = extentOf(event, trace.siteOf(event));
            const std::size_t cellBytes = sizeOf(buffer.type);
            for (std::size_t cell = extent.begin / cellBytes; cell * cellBytes < extent.end; ++cell)
                m_writes[indexOf(event.buffer)].push_back({block, static_cast<std::uint32_t>(cell), index});
        }
    }
    for (std::vector<Write>& writes : m_writes) {
        if (stop.stop_requested())
            throw Cancelled();
        std::sort(writes.begin(), writes.end());
    }
    if (trace.program)
        for (const Transfer& transfer : trace.program->transfers)
            if (transfer.writes && !transfer.isOutOfBounds)
                m_transfers[transfer.buffer].push_back(&transfer);
}

SeenWrite SeenWrites::seenBy(CellEvent read) const {
    const Event& event = m_trace.events[read.event];
    return event.reads() && event.touchesMemory() ? Question(*this, read).answer() : SeenWrite();
}

} // namespace blockscope
