#pragma once

#include "gpu/analysis/checks/pending_reads.h"
#include "gpu/analysis/checks/toolkit_calls.h"
#include "gpu/analysis/order/sync_order.h"
#include "gpu/analysis/sparse_array.h"

namespace blockscope {

/// Finds reads of which a byte that is computed with, or else every byte, has no earlier or racing write. A
/// read stays a suspect until its block or launch has ended, and the launch's concurrent operations too,
/// since the write that it races with may come later.
///
/// Call `begin` for each operation in the order issued. After a launch's, call `check` and `endBlock`
/// along its log, and then `endLaunch`.
class UninitializedReads {
public:
    explicit UninitializedReads(const Trace& trace)
        : m_trace(trace), m_groups(trace, FindingKind::UninitializedRead), m_pending(trace) {}

    void begin(const Operation& operation);
    /// Checks the access that `order` has entered.
    void check(EventIndex index, const BufferCopy& copy, const SyncOrder& order);
    /// For a write of a sparse log that is there for the check between streams.
    void noteConcurrentWrite(const Event& write);
    void endBlock(BlockId block, ToolkitCalls& toolkit);
    void endLaunch();
    /// For a pass that ends early: forgets the reads that a later operation might still have initialized.
    void dismissPending() { m_pending.dismissAll(); }
    [[nodiscard]] std::vector<Finding> take();

private:
    struct Suspect {
        /// `kNoEvent` once it is dismissed.
        EventIndex read = kNoEvent;
        std::uint32_t next = 0;
        /// The one before it that is part of the same read in the source.
        std::uint32_t sibling = 0;
        /// The bytes that racing writes must all cover to dismiss it, or 0 if any will do.
        std::uint32_t computedBytes = 0;
    };
    struct Memory {
        /// A bit per byte that a kernel has written.
        SparseArray<std::uint16_t> written;
        RangeMap transferred;
        /// What a transfer or a launch has since filled from unwritten bytes.
        IndexSet copiedUnwritten;
        /// By byte of which stores to bit-fields have set only some bits: the others.
        std::map<std::size_t, std::uint8_t> unsetBits;
        /// Transfers have written all of it.
        bool isFull = false;
        /// Of the current launch, in log order. Lists of them start at `firstSuspect`, by the 4-byte word in
        /// which the read starts, and link by index plus 1.
        std::vector<Suspect> suspects;
        SparseArray<std::uint32_t> firstSuspect;
        std::int32_t widestSuspectBytes = 1;
    };
    /// The loads that make up one read in the source.
    struct SourceRead {
        EventIndex last = kNoEvent;
        bool anyIsWritten = false;
        std::uint32_t lastSuspect = 0;
    };

    [[nodiscard]] bool isChecked(const Buffer& buffer) const;
    void noteTransfer(const Transfer& transfer);
    static void noteUnwrittenCopy(Memory& memory, const IndexSet& unwritten);
    static void noteUnsetBits(Memory& memory, const Event& write, const Site& site);
    void checkBitField(const Memory& memory, EventIndex index);
    void noteWrite(Memory& memory, const Event& write, const Site& site);
    /// As bits of `Site::usedBytes`.
    [[nodiscard]] static std::uint32_t unwrittenBytesOf(Memory& memory, const Event& read, const Site& site);
    void checkRead(Memory& memory, EventIndex index, BlockId block);
    /// Adds a load to its read in the source, and clears or suspects that as a whole.
    void extendSourceRead(Memory& memory, EventIndex load, bool isWritten, BlockId block);
    void addSuspect(Memory& memory, EventIndex read, std::uint32_t sibling = 0);
    void clearSuspects(Memory& memory, const Event& write, const SyncOrder& order) const;

    const Trace& m_trace;
    FindingGroups m_groups;
    PendingReads m_pending;
    PerCopy<Memory> m_memories;
    /// A launch has written global memory without logging where.
    bool m_hasUnknownWrites = false;
    std::set<BufferId> m_writtenBySummary;

    Operation m_operation;
    StreamClock m_clock;
    /// Those of global buffers in which the launch has suspects.
    std::vector<Memory*> m_suspected;
    /// By suspect that is partly written: where in it the first byte lies that is not, or `kUnsetBitField`.
    std::unordered_map<EventIndex, int> m_firstUnwritten;
    /// The latest of each thread of the running blocks.
    std::unordered_map<BlockId, std::map<BufferId, std::vector<SourceRead>>> m_sourceReads;
};

/// The reads that have `kReadsUnwritten`, except on the buffers and lines of the `known` findings.
[[nodiscard]] std::vector<Finding> findMarkedUnwrittenReads(const Trace& trace,
                                                            std::span<const Finding> known);

} // namespace blockscope
