#pragma once

#include "gpu/analysis/order/surroundings.h"
#include "gpu/analysis/wording/iterations.h"
#include "gpu/analysis/wording/phrases.h"

namespace blockscope {

/// Finds the words, and the edits to try, for two racing accesses of one launch.
class RacePair {
public:
    RacePair(const Trace& trace, SourceStatements& sources, const SurroundingsIndex& index, EventIndex first,
             EventIndex second)
        : m_trace(trace), m_sources(sources), m_launch(trace.launches[trace.launchIndexOf(first)]),
          m_first(first), m_second(second), m_a(trace.events[first]), m_b(trace.events[second]),
          m_aroundA(index.around(m_a)), m_aroundB(index.around(m_b)), m_nestingA(sources.nestingOf(m_a)),
          m_nestingB(sources.nestingOf(m_b)) {}

    void describe(Finding& race, bool isBrief) const;
    /// For a pair that the log has the other way round, and that a lock ordered there.
    void describeInOtherOrder(Finding& race) const;

private:
    struct Explanation {
        /// Follows "nothing orders the two:".
        std::string reason;
        std::string advice;
        std::vector<Fix> proposals;
        /// Sentences that follow the reason, each after a space.
        std::string remark;
    };

    /// A flag that was written after one access and read before the other.
    struct Signal {
        const Event* write = nullptr;
        const Event* read = nullptr;
    };

    [[nodiscard]] bool isSameBlock() const {
        return m_launch.blockOf(m_a.thread) == m_launch.blockOf(m_b.thread);
    }
    [[nodiscard]] bool isSameWarp() const {
        return isSameBlock() &&
               m_launch.indexInBlock(m_a.thread) / kWarpSize == m_launch.indexInBlock(m_b.thread) / kWarpSize;
    }
    [[nodiscard]] std::string lineOf(const Event& event) const { return linePhrase(m_trace, event); }
    [[nodiscard]] const Site& siteOf(const Event& event) const { return m_trace.siteOf(event); }
    [[nodiscard]] bool isFloat() const { return m_trace.buffer(m_a.buffer).type == CellType::Float32; }

    /// "the read at line 14 and the write at line 10"
    [[nodiscard]] std::string pairPhrase() const;
    /// The nearest of `events` that is of `kind` and by the thread of `access`.
    static const Event* own(const Event& access, const std::vector<const Event*>& events, EventKind kind);
    /// True if `read` is of a cell that its own thread, or between blocks its own block, had written from the
    /// same line as `write`: both sides take the cell for theirs, and no barrier would fix that.
    [[nodiscard]] bool readsBack(const Event& read, const Surroundings& around, const Event& write) const;
    [[nodiscard]] Iterations iterations() const;
    /// For accesses that a barrier, or the end of a launch, would keep apart. `lead` goes before the reason,
    /// and `otherwise` before the advice, which then goes on in lower case.
    [[nodiscard]] Explanation explainMissingBarrier(const std::string& lead = {},
                                                    const std::string& otherwise = {}) const;
    [[nodiscard]] Explanation explain() const;
    [[nodiscard]] std::string separateThem() const;
    /// The source may have a barrier between the two accesses that paired up with another.
    [[nodiscard]] std::optional<Explanation> explainDivergence() const;
    /// One of `kind` that might have been meant to keep the accesses apart, in this order or in the other.
    [[nodiscard]] const Event* nearby(EventKind kind) const;
    /// What stands between the accesses of two threads of one block, if anything, and why it does not help.
    [[nodiscard]] std::string obstacleInBlock() const;
    [[nodiscard]] std::string warpReason() const;
    /// Where the two threads are, and why what the code has between them does not help.
    [[nodiscard]] std::string placeReason() const;

    // In race_updates.cpp: threads that compete for a cell.
    /// True if the access is one half of a plain read and write of one cell on one line, as in `x += y`.
    [[nodiscard]] bool isUpdate(const Event& access, const Surroundings& around) const;
    /// True if the two threads write the cell with different instructions of one line in a loop, as the swap
    /// of a sort does. They are meant to take turns, which no atomic would make them.
    [[nodiscard]] bool areTurnsOfLoop() const;
    /// Returns false unless both threads are in an update of the cell that takes several statements.
    bool describeSplitUpdate(Finding& race, bool isBrief) const;
    /// Returns false unless both threads update the cell on one line each.
    bool describeLostUpdate(Finding& race, bool isBrief) const;
    /// Those in which the two threads differ, such as "blockIdx.x".
    [[nodiscard]] std::vector<std::string> differingCoordinates() const;
    /// The atomic that the thread of `load` goes on to make on that cell, with no barrier first; or null.
    [[nodiscard]] const Event* atomicAfter(const Event& load) const;
    /// For a load that decides on an atomic update of the same cell. The threads are meant to compete for
    /// it, so no barrier belongs between them.
    [[nodiscard]] std::optional<Explanation> explainStaleRead() const;

    // In race_handoffs.cpp: threads that pass data through a flag or a lock.
    /// The edit that gives those of `links` that have block scope that of the device.
    [[nodiscard]] std::vector<Fix> widerScopeFor(std::initializer_list<const Event*> links) const;
    [[nodiscard]] Signal findSignal() const;
    /// If a flag was written after the first access and read before the second, names the missing link.
    [[nodiscard]] std::optional<Explanation> explainBrokenHandoff() const;
    [[nodiscard]] std::optional<Explanation> explainSignal(Signal signal, const Event* release,
                                                           const Event* acquire) const;
    [[nodiscard]] Explanation explainMissingFence(Signal signal, const std::string& flag, bool lacksRelease,
                                                  bool lacksAcquire) const;

    const Trace& m_trace;
    SourceStatements& m_sources;
    const Launch& m_launch;
    EventIndex m_first;
    EventIndex m_second;
    const Event& m_a;
    const Event& m_b;
    Surroundings m_aroundA;
    Surroundings m_aroundB;
    Nesting m_nestingA;
    Nesting m_nestingB;
};

} // namespace blockscope
