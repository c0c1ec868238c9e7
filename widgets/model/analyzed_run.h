#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/explain/cell_log.h"
#include "gpu/analysis/explain/detail.h"
#include "widgets/model/late_plain_runs.h"

#include <memory>

namespace blockscope {

/// Whether a trace has just been made, was read from a file, or is a recording that ships with the program.
enum class Origin : std::uint8_t { Live, File, Shipped };

/// A block of one launch.
struct LaunchBlock {
    std::uint32_t launch = 0;
    BlockId block{};

    auto operator<=>(const LaunchBlock&) const = default;
};

/// The block that logged `event`.
[[nodiscard]] LaunchBlock blockOfEvent(const Trace& trace, EventIndex event);

/// Where an access that touches memory starts in its buffer.
[[nodiscard]] std::size_t firstCellOf(const Trace& trace, const Event& access);

/// The launches from `first` to `last`, both included, counted from 0.
struct LaunchRange {
    std::uint32_t first = 0;
    std::uint32_t last = 0;

    bool operator==(const LaunchRange&) const = default;
};

/// What replays have fetched, the oldest first.
using DetailList = std::vector<std::shared_ptr<const Detail>>;

/// What a run did to one buffer.
struct BufferAccesses {
    std::uint64_t accesses = 0;
    /// An atomic is both.
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    /// Those of `accesses` that are in the log.
    std::uint64_t logged = 0;
    /// By cell of a program's buffer that starts as garbage: the host or a launch so far has written it.
    std::vector<bool> filled;
    /// `filled` is not empty, and true of every cell.
    bool isFilled = false;
};

/// A finished trace and what it proves. It never changes, so worker threads may share it.
struct AnalyzedRun {
    Trace trace;
    Analysis analysis;
    Origin origin = Origin::Live;
    /// Set if `trace` holds only some launches of this run. The findings are still all of that run's, in its
    /// order, but their examples keep only the events that are here.
    std::shared_ptr<const AnalyzedRun> cutFrom;
    /// Where `trace.launches` start among the whole run's.
    std::uint32_t firstLaunch = 0;
    /// By buffer.
    std::vector<BufferAccesses> uses;
    /// Set for a whole run with summaries: the run as it was recorded. `trace` is then made for pictures, as
    /// "gpu/analysis/explain/detail.h" says, and has the last of `details` in its log.
    std::shared_ptr<const AnalyzedRun> recorded;
    DetailList details;
    /// Set if any of `trace.launches` is summarized.
    std::optional<SummaryCells> summary;
    SharedAccessIndex sharedAccesses;
    /// If set, it stands for `trace.plainRuns`. It is the one part that is filled in later.
    std::shared_ptr<const LatePlainRuns> latePlainRuns;

    [[nodiscard]] const AnalyzedRun& whole() const { return cutFrom ? *cutFrom : *this; }
    /// Of the whole run; none for a scenario.
    [[nodiscard]] std::span<const Transfer> transfers() const;
    /// Which of the whole run's launches are here; empty if all are.
    [[nodiscard]] std::optional<LaunchRange> launchRange() const;
    /// Where `trace.events` start among the whole run's.
    [[nodiscard]] EventIndex firstEvent() const;
    /// What people call `trace.launches[launch]`: its place in the whole run, from 1.
    [[nodiscard]] std::uint32_t launchNumber(std::uint32_t launch) const { return firstLaunch + launch + 1; }

    /// Empty while they are awaited.
    [[nodiscard]] std::optional<PlainRuns> plainRuns() const;

    /// Fills `uses` and `sharedAccesses`. Throws `Cancelled`.
    void countUses(const std::stop_token& stop);
    /// For a program: as `BufferAccesses::filled`, but just before the first launch here. Throws `Cancelled`.
    [[nodiscard]] std::vector<bool> filledAtStart(BufferId buffer, const std::stop_token& stop) const;
    /// Null for a copy of a shared buffer that its block never touched.
    [[nodiscard]] const CellMap* cellsOf(const BufferCopy& copy) const;
    [[nodiscard]] CellFacts factsOf(const BufferCopy& copy, std::size_t cell) const {
        return factsIn(cellsOf(copy), copy.buffer, cell);
    }
    /// `map` is what `cellsOf` gives for a copy of `buffer`.
    [[nodiscard]] CellFacts factsIn(const CellMap* map, BufferId buffer, std::size_t cell) const;
    /// What the summaries say of the cell's last write, which is nothing if there are none.
    [[nodiscard]] BlockWriter summarizedWriterOf(BufferId buffer, std::size_t cell) const;
    /// The block that wrote the cell last, if the log or a summary proves that.
    [[nodiscard]] std::optional<LaunchBlock> writingBlockOf(BufferId buffer, std::size_t cell,
                                                            const CellFacts& facts) const;
    /// Of the block that a shared copy belongs to. A global one is `Sparse` if any launch is summarized.
    [[nodiscard]] Coverage coverageOf(const BufferCopy& copy) const;
    /// The final contents. Of a shared buffer, only cells with `CellFacts::valueKnown` mean anything.
    [[nodiscard]] std::span<const std::byte> valuesOf(const BufferCopy& copy) const;
    /// False where the final value is garbage or cannot be proved.
    [[nodiscard]] bool knowsValue(BufferId id, std::size_t cell, const CellFacts& facts) const;
    /// The copies of `buffer` that the analysis has, by launch and block.
    [[nodiscard]] std::vector<BufferCopy> copiesOf(BufferId buffer) const;
    /// The copy that an access aimed at; empty if it is no access, or near no buffer.
    [[nodiscard]] std::optional<BufferCopy> copyOf(EventIndex event) const;

    /// Calls `visit(index, event, launch index)` for each access that touched `copy`, in log order.
    /// Throws `Cancelled`.
    template <typename Visitor>
    void forEachAccess(const BufferCopy& copy, const std::stop_token& stop, Visitor visit) const {
        blockscope::forEachAccess(trace, sharedAccesses, copy, stop, visit);
    }
};

using RunPointer = std::shared_ptr<const AnalyzedRun>;

/// As `AnalyzedRun::whole`; null if `run` is.
[[nodiscard]] inline RunPointer wholeOf(const RunPointer& run) {
    return run && run->cutFrom ? run->cutFrom : run;
}

/// Throws `Cancelled`.
[[nodiscard]] RunPointer analyzeRun(Trace trace, Origin origin, const std::stop_token& stop = {},
                                    std::shared_ptr<const LatePlainRuns> latePlainRuns = {});

/// A whole run with summaries, with `details` in place of its own. Throws `Cancelled`.
[[nodiscard]] RunPointer withDetails(const RunPointer& recorded, DetailList details,
                                     const std::stop_token& stop = {});

/// The one of `details` that a trace for pictures has in its log; may be null.
[[nodiscard]] const Detail* loggedDetailOf(const DetailList& details);

/// The user's buffers that are read, the most read first.
[[nodiscard]] std::vector<BufferId> buffersByReads(const AnalyzedRun& run);

/// What a file of a whole run with summaries holds.
[[nodiscard]] Trace recordedTraceOf(const AnalyzedRun& whole);

/// Throws `Cancelled` if a stop was requested.
void throwIfStopped(const std::stop_token& stop);

} // namespace blockscope
