#include "gpu/analysis/explain/value_sources.h"

#include "gpu/analysis/sparse_array.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace blockscope {
namespace {

bool holdsSameBytes(const Event& read, std::size_t readAt, const Event& write, std::size_t writtenAt,
                    std::size_t bytes) {
    const std::array got{read.value, read.value2};
    const std::array put = write.written();
    return std::memcmp(std::as_bytes(std::span(got)).data() + readAt,
                       std::as_bytes(std::span(put)).data() + writtenAt, bytes) == 0;
}

/// About one access in 32, whichever way threads take turns in the log.
bool keepsShortcuts(EventIndex access) {
    return access * 2654435761U >> 27 == 0;
}

} // namespace

ValueSources::ValueSources(const Trace& trace, const std::stop_token& stop)
    : m_trace(trace), m_kernels(trace), m_previous(trace.events.size(), kNoEvent) {
    struct Latest {
        EventIndex access = kNoEvent;
    };
    for (const Launch& launch : trace.launches) {
        SparseArray<Latest> byThread;
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            if (index % 65536 == 0 && stop.stop_requested())
                throw Cancelled();
            if (const Event& event = trace.events[index]; event.isAccess())
                m_previous[index] = std::exchange(byThread[indexOf(event.thread)].access, index);
        }
    }
}

CellEvent ValueSources::cellAt(EventIndex access, std::size_t offsetBytes) const {
    const Event& event = m_trace.events[access];
    return {access, (event.offsetBytes + offsetBytes) / sizeOf(m_trace.buffer(event.buffer).type)};
}

const FlowWalker::Stretch& ValueSources::advance(FlowWalker& walker, Cursor& at) {
    constexpr int kShortWalk = 8;
    const auto markerOf = [&](EventIndex access) {
        return access == kNoEvent ? FlowWalker::kThreadStart
                                  : walker.graph().markerOf(m_trace.events[access].site);
    };
    std::vector<std::uint64_t> passed;
    for (int walked = 0;; ++walked) {
        if (walked >= kShortWalk && keepsShortcuts(at.first)) {
            const std::uint64_t key = std::uint64_t{at.first} << 32 | at.second;
            if (const auto known = m_shortcuts.find(key); known != m_shortcuts.end())
                at = known->second;
            else
                passed.push_back(key);
        }
        const EventIndex earlier = m_previous[at.first];
        const FlowWalker::Stretch& stretch = walker.walk(at.second, markerOf(at.first), markerOf(earlier));
        const Cursor from = std::exchange(at, {earlier, stretch.state});
        if (stretch.tellsNothing())
            continue;
        for (const std::uint64_t key : passed)
            m_shortcuts.emplace(key, from);
        return stretch;
    }
}

ValueSources::Flow ValueSources::flowInto(FlowWalker& walker, EventIndex write, std::size_t element) {
    constexpr std::size_t kMostStretches = 4 * Provenance::kMostReads;
    const FlowGraph& graph = walker.graph();
    const FlowWalker::Stretch* stretch = &walker.start(graph.markerOf(m_trace.events[write].site), element);
    Flow flow;
    Cursor at{write, stretch->state};
    for (std::size_t count = 0;; ++count, stretch = &advance(walker, at)) {
        flow.mayBeFresh |= stretch->mayBeFresh;
        flow.isPartial |= stretch->isPartial;
        for (const FlowWalker::Hit& hit : stretch->hits) {
            const Event& read = m_trace.events[at.first];
            const std::size_t size = graph.accesses[graph.markerOf(read.site)].elementBytes;
            if (read.touchesMemory() && read.reads() &&
                (hit.element + 1U) * size <= m_trace.siteOf(read).sizeBytes)
                flow.reads.push_back({at.first, hit.element * size, size, hit.ways, hit.isCertain});
            else
                flow.isPartial = true;
        }
        if (stretch->state == FlowWalker::kDone)
            return flow;
        if (flow.reads.size() >= Provenance::kMostReads || count == kMostStretches) {
            flow.isPartial = true;
            return flow;
        }
    }
}

std::optional<ValueSource> ValueSources::asCopy(const Flow& flow, CellEvent write,
                                                std::size_t elementBytes) const {
    const Event& event = m_trace.events[write.event];
    const std::size_t cellBytes = sizeOf(m_trace.buffer(event.buffer).type);
    const std::size_t writtenAt =
        std::max<std::size_t>(write.cell * cellBytes, event.offsetBytes) - event.offsetBytes;
    const std::size_t inElement = writtenAt % elementBytes;
    const std::size_t bytes = std::min(cellBytes, elementBytes - inElement);
    std::vector<CellEvent> equal;
    bool hasOtherWay = flow.mayBeFresh || flow.isPartial;
    for (const Read& read : flow.reads) {
        const bool isAsWide = read.sizeBytes == elementBytes;
        hasOtherWay |= read.ways != kMoved || !isAsWide;
        if ((read.ways & (kMoved | kResized)) == 0)
            continue;
        for (std::size_t at = isAsWide ? inElement : 0; at + bytes <= read.sizeBytes;
             at += isAsWide ? elementBytes : bytes) {
            if (!holdsSameBytes(m_trace.events[read.event], read.offsetBytes + at, event, writtenAt, bytes))
                continue;
            const CellEvent cell = cellAt(read.event, read.offsetBytes + at);
            const bool isAlone = flow.reads.size() == 1 && !flow.isPartial;
            if (read.isCertain && isAsWide && (read.ways == kMoved || (isAlone && read.ways < kComputed)))
                return ValueSource{Derivation::Copied, {cell}};
            equal.push_back(cell);
        }
    }
    if (equal.empty())
        return std::nullopt;
    // Where every path copies some read, and only one gave this value, it was that one.
    return ValueSource{equal.size() == 1 && !hasOtherWay ? Derivation::Copied : Derivation::SameValue,
                       {equal.front()}};
}

ValueSource ValueSources::asComputation(const Flow& flow, std::size_t elementBytes) const {
    ValueSource source{.how = Derivation::Computed, .isPartial = flow.isPartial};
    for (const Read& read : flow.reads) {
        // It could only have been copied, and its value is another.
        if (read.ways == kMoved && read.sizeBytes == elementBytes)
            continue;
        source.reads.push_back(cellAt(read.event, read.offsetBytes));
        if (!read.isCertain)
            source.how = Derivation::MaybeComputed;
    }
    if (source.reads.empty())
        source.how = flow.mayBeFresh && !flow.isPartial ? Derivation::Fresh : Derivation::Unknown;
    return source;
}

ValueSource ValueSources::sourceOf(CellEvent write) {
    const Event& event = m_trace.events[write.event];
    if (!event.writes() || !event.touchesMemory() ||
        m_trace.launches[m_trace.launchIndexOf(write.event)].droppedEvents > 0)
        return {};
    FlowWalker* walker = m_kernels.walkerFor(write.event);
    if (walker == nullptr || walker->graph().markerOf(event.site) == FlowGraph::kNoMarker)
        return {};
    const FlowGraph::Access& access = walker->graph().accesses[walker->graph().markerOf(event.site)];
    const std::size_t cellBytes = sizeOf(m_trace.buffer(event.buffer).type);
    const std::size_t writtenAt =
        std::max<std::size_t>(write.cell * cellBytes, event.offsetBytes) - event.offsetBytes;
    if (access.elementBytes == 0 || writtenAt >= m_trace.siteOf(event).sizeBytes ||
        access.elementBytes > m_trace.siteOf(event).sizeBytes)
        return {};
    Flow flow = flowInto(*walker, write.event, writtenAt / access.elementBytes);
    // A cell that is wider than the elements is made of several.
    flow.isPartial |= cellBytes > access.elementBytes;
    if (access.updates)
        flow.reads.insert(flow.reads.begin(), {write.event, writtenAt, access.elementBytes, kComputed, true});
    if (std::optional<ValueSource> copy = asCopy(flow, write, access.elementBytes)) {
        copy->how = cellBytes > access.elementBytes ? Derivation::SameValue : copy->how;
        return *std::move(copy);
    }
    ValueSource source = asComputation(flow, access.elementBytes);
    source.isPartial |= source.reads.size() > Provenance::kMostReads;
    source.reads.resize(std::min(source.reads.size(), Provenance::kMostReads));
    return source;
}

} // namespace blockscope
