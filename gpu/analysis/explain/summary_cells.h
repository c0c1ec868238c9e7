#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/range_map.h"

#include <functional>

namespace blockscope {

/// True if the summary of `launch` counts accesses to `buffer`, or with `onlyWrites`, stores or atomics.
[[nodiscard]] bool summaryTouches(const Trace& trace, const Launch& launch, BufferId buffer, bool onlyWrites);

/// Who wrote a cell last, to the block.
struct BlockWriter {
    enum class Kind : std::uint8_t {
        /// None of the launches in question.
        None,
        /// They did, and then the host.
        Host,
        Block,
        /// Several blocks, in no proved order.
        Several,
        /// A later write has taken the answer's place in the summary.
        Unknown,
    };

    Kind kind = Kind::None;
    /// Counted from the first launch in question.
    std::uint32_t launch = 0;
    BlockId block{};
};

/// What a run's summaries prove about its global cells after some of its launches. The summaries cover all
/// launches together, so they say less about an early one. It must not outlive its trace.
class SummaryCells {
public:
    /// Of the launches from `first` up to `end`. With `endsWithRun`, what the host did after them counts too.
    SummaryCells(const Trace& whole, std::span<const Finding> findings, std::uint32_t first,
                 std::uint32_t end, bool endsWithRun);

    [[nodiscard]] BlockWriter writerOf(BufferId buffer, ByteRange bytes) const;
    /// How many of the launches in question are summarized and write `buffer`.
    [[nodiscard]] std::uint32_t writingLaunches(BufferId buffer) const {
        return m_buffers[indexOf(buffer)].writersWithin;
    }
    /// Calls `visit` with bytes that a summarized launch before `end` is proved to have written.
    void forEachWritten(BufferId buffer, const std::function<void(ByteRange)>& visit) const;

    /// False if these launches have no finding of a race on `buffer`.
    [[nodiscard]] bool hasRaces(BufferId buffer) const { return m_buffers[indexOf(buffer)].race.has_value(); }
    /// A race of these launches that the summary holds, beyond those in the log.
    [[nodiscard]] std::optional<Severity> raceOn(BufferId buffer, ByteRange bytes) const;
    /// The bytes race, but the summary does not say in which launch.
    [[nodiscard]] bool mayRace(BufferId buffer, ByteRange bytes) const;

    /// Takes back the writers in `cells` that the sparse logs of `shown`, a trace of these launches, do not
    /// prove.
    void dropUnprovedWriters(const Trace& shown, std::map<BufferCopy, CellMap>& cells) const;

private:
    struct Facts {
        const BufferSummary* summary = nullptr;
        std::uint32_t writersWithin = 0;
        bool isWrittenBefore = false;
        bool isWrittenAfter = false;
        /// The worst of the findings on the buffer in these launches.
        std::optional<Severity> race;
        bool racesElsewhere = false;
    };

    std::uint32_t m_first;
    std::uint32_t m_end;
    bool m_endsWithRun;
    WriterNumbers m_numbers;
    std::vector<Facts> m_buffers;
};

/// The blocks of a trace, by launch and block: those of `logged` where the log is whole, and else those of
/// the summary.
[[nodiscard]] std::vector<BlockSpan> withSummarizedBlocks(const Trace& trace, std::vector<BlockSpan> logged);

} // namespace blockscope
