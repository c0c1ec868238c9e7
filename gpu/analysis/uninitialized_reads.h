#pragma once

#include "gpu/analysis/finding_groups.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/sync_order.h"

#include <unordered_map>

namespace blockscope {

/// Finds reads of which no byte has an earlier or a racing write. A read stays a suspect until its block or
/// launch has ended, since the write that it races with may come later in the log.
class UninitializedReads {
public:
    explicit UninitializedReads(const Trace& trace)
        : m_trace(trace), m_groups(trace, FindingKind::UninitializedRead) {}

    /// Checks the access that `order` has entered.
    void check(EventIndex index, const BufferCopy& copy, const SyncOrder& order);
    void endBlock(std::uint32_t launch, BlockId block);
    /// The suspects of a launch that was cut short are dropped: their writes might still have come.
    void endLaunch(bool ranToItsEnd);
    [[nodiscard]] std::vector<Finding> take();

private:
    /// The loads that make up one read in the source.
    struct SourceRead {
        EventIndex last = kNoEvent;
        bool anyIsWritten = false;
        std::vector<EventIndex> suspects;
    };
    struct Memory {
        std::vector<bool> isWritten;
        /// By the offset of the read.
        std::multimap<std::int32_t, EventIndex> suspects;
        /// The latest of each thread; as-written builds only.
        std::unordered_map<ThreadId, SourceRead> sourceReads;
    };

    /// Adds a load to its read in the source, and returns whether any byte of that has been written.
    bool extendSourceRead(Memory& memory, EventIndex load, bool anyIsWritten) const;
    void clearSuspects(Memory& memory, const Event& write, const SyncOrder& order) const;
    void convict(Memory& memory);

    const Trace& m_trace;
    FindingGroups m_groups;
    PerCopy<Memory> m_memories;
};

} // namespace blockscope
