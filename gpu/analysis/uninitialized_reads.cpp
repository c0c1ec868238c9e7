#include "gpu/analysis/uninitialized_reads.h"

#include "gpu/analysis/phrases.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// An exchange whose result is dropped is a store: what the cell held does not matter.
bool dependsOnContents(const Event& access, const Site& site) {
    return access.kind == EventKind::Load ||
           (access.kind == EventKind::Atomic &&
            (site.resultIsUsed || site.instruction.find(".exch") == std::string::npos));
}

} // namespace

void UninitializedReads::check(EventIndex index, const BufferCopy& copy, const SyncOrder& order) {
    const Event& event = m_trace.events[index];
    const Buffer& buffer = m_trace.buffer(event.buffer);
    if (buffer.initialized)
        return;
    Memory& memory = m_memories[copy];
    if (memory.isWritten.empty())
        memory.isWritten.resize(buffer.sizeBytes());
    bool anyIsWritten = false;
    forEachByte(event, m_trace.siteOf(event).usedBytes, [&](std::size_t offset) {
        anyIsWritten |= memory.isWritten[offset];
        if (event.writes())
            memory.isWritten[offset] = true;
    });
    if (event.writes() && !memory.suspects.empty())
        clearSuspects(memory, event, order);
    if (event.kind == EventKind::Load && m_trace.run.build == Build::AsWritten)
        anyIsWritten = extendSourceRead(memory, index, anyIsWritten);
    if (!anyIsWritten && dependsOnContents(event, m_trace.siteOf(event)))
        memory.suspects.emplace(event.offsetBytes, index);
}

/// A struct is copied piece by piece, its padding too, by successive loads that share a line and a column.
/// In an optimized build those could as well be the rounds of an unrolled loop.
bool UninitializedReads::extendSourceRead(Memory& memory, EventIndex load, bool anyIsWritten) const {
    const Event& event = m_trace.events[load];
    const Site& site = m_trace.siteOf(event);
    SourceRead& read = memory.sourceReads[event.thread];
    const Event* last = read.last == kNoEvent ? nullptr : &m_trace.events[read.last];
    if (last == nullptr || last->site >= event.site || site.position.line == 0 ||
        std::abs(event.offsetBytes - last->offsetBytes) > kAccessReachBytes + 1 ||
        m_trace.siteOf(*last).position != site.position || m_trace.siteOf(*last).callers != site.callers)
        read = {};
    read.last = load;
    read.anyIsWritten |= anyIsWritten;
    if (!read.anyIsWritten) {
        read.suspects.push_back(load);
        return false;
    }
    for (const EventIndex excused : std::exchange(read.suspects, {})) {
        auto [suspect, end] = memory.suspects.equal_range(m_trace.events[excused].offsetBytes);
        while (suspect != end)
            suspect = suspect->second == excused ? memory.suspects.erase(suspect) : std::next(suspect);
    }
    return true;
}

void UninitializedReads::clearSuspects(Memory& memory, const Event& write, const SyncOrder& order) const {
    const Site& site = m_trace.siteOf(write);
    auto suspect = memory.suspects.lower_bound(write.offsetBytes - kAccessReachBytes);
    while (suspect != memory.suspects.end() && suspect->first - write.offsetBytes < site.sizeBytes) {
        const Event& read = m_trace.events[suspect->second];
        // Atomics that add to garbage do not initialize it for each other.
        const bool bothUpdate = read.kind == EventKind::Atomic && dependsOnContents(write, site);
        const bool races = masksOverlap(site.usedBytes, m_trace.siteOf(read).usedBytes,
                                        read.offsetBytes - write.offsetBytes) &&
                           !bothUpdate && !order.orders(suspect->second);
        suspect = races ? memory.suspects.erase(suspect) : std::next(suspect);
    }
}

void UninitializedReads::convict(Memory& memory) {
    for (const auto& [span, read] : memory.suspects)
        m_groups.add(read);
    memory.suspects.clear();
    memory.sourceReads.clear();
}

void UninitializedReads::endBlock(std::uint32_t launch, BlockId block) {
    m_memories.dropBlock(m_trace, launch, block,
                         [this](const BufferCopy&, Memory& memory) { convict(memory); });
}

void UninitializedReads::endLaunch(bool ranToItsEnd) {
    for (auto& [copy, memory] : m_memories.all()) {
        if (!ranToItsEnd)
            memory.suspects.clear();
        convict(memory);
    }
}

std::vector<Finding> UninitializedReads::take() {
    std::vector<Finding> findings = m_groups.take();
    for (Finding& finding : findings) {
        const Buffer& buffer = m_trace.buffer(m_trace.events[finding.example[0]].buffer);
        const bool isShared = buffer.space == MemorySpace::Shared;
        finding.title = "Uninitialized read of " + buffer.name;
        finding.message = capitalized(accessPhrase(m_trace, finding.example[0])) +
                          ", which nothing has written" +
                          (isShared ? " in that block: shared memory starts with whatever was there before."
                                    : ": a new allocation holds whatever was there before.");
        finding.advice = isShared
                             ? "Write every cell before it is read, or read only those that were written."
                             : "Clear or fill the buffer before the launch.";
    }
    return findings;
}

} // namespace blockscope
