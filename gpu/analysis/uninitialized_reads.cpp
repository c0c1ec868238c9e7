#include "gpu/analysis/uninitialized_reads.h"

#include "gpu/analysis/phrases.h"

#include <algorithm>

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
    if (!anyIsWritten && dependsOnContents(event, m_trace.siteOf(event)))
        memory.suspects.emplace(event.offsetBytes, index);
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
