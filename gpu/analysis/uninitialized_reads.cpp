#include "gpu/analysis/uninitialized_reads.h"

#include "gpu/analysis/phrases.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::int32_t kSuspectSpanBytes = 16;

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
    if (event.reads() && !anyIsWritten)
        memory.suspects.emplace(event.offsetBytes / kSuspectSpanBytes, index);
}

void UninitializedReads::clearSuspects(Memory& memory, const Event& write, const SyncOrder& order) const {
    const auto bytesOfSpan = [&](const Event& access) {
        return m_trace.siteOf(access).usedBytes << access.offsetBytes % kSuspectSpanBytes;
    };
    auto [suspect, end] = memory.suspects.equal_range(write.offsetBytes / kSuspectSpanBytes);
    while (suspect != end) {
        const Event& read = m_trace.events[suspect->second];
        // Atomics that add to garbage do not initialize it for each other.
        const bool bothUpdate = read.kind == EventKind::Atomic && write.kind == EventKind::Atomic;
        const bool races =
            (bytesOfSpan(read) & bytesOfSpan(write)) != 0 && !bothUpdate && !order.orders(suspect->second);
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
