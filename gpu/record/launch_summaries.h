#pragma once

#include "gpu/device/renumbering.h"
#include "gpu/record/concurrent_footprints.h"
#include "gpu/record/memory_history.h"
#include "gpu/record/repeated_launches.h"
#include "gpu/record/suspects.h"
#include "gpu/record/unset_bit_fields.h"

namespace blockscope {

/// A launch as it was given to the device, and where its parts stand in the trace.
struct MadeLaunch {
    /// Its shadow plan is numbered as the trace is.
    LaunchRequest request;
    std::size_t firstSite = 0;
    std::uint64_t firstTime = 0;
    std::vector<BufferId> shared;
};

/// The part of a `Recorder` that checks launches as a stream. It follows what every launch and copy does to
/// global memory, and replays a summarized launch wherever the analysis needs some of its events.
class LaunchSummaries {
public:
    /// What it reads of its recorder.
    struct Run {
        Device& device;
        const Trace& trace;
        const MemoryHistory::Addresses& addresses;
        /// By allocation number.
        const std::vector<BufferId>& allocations;
        const std::map<std::size_t, MadeLaunch>& launches;
        const LaunchOptions& options;
        /// The time that the run's kernels have taken. Replays add to it.
        std::chrono::duration<double>& elapsed;
        std::stop_token stop;
    };

    explicit LaunchSummaries(Run run) : m_run(std::move(run)), m_history(m_run.device, m_run.addresses) {}

    /// Tries a launch with a whole log. If that overflows, it undoes the launch and gives nothing. One that
    /// `overlaps` others is tried even in a run that has outgrown its log.
    [[nodiscard]] std::optional<LaunchResult> tryLogged(const MadeLaunch& made, bool overlaps);
    /// Tries a small launch with a whole log, and undoes it unless it is suspended. A kernel that has been
    /// undone once is not tried again.
    [[nodiscard]] std::optional<LaunchResult> tryWaiting(const MadeLaunch& made);
    /// Undoes the last launch, which was logged whole. Nothing else may have been written since.
    void undoLogged(const MadeLaunch& made);
    /// Makes the trace's next launch as a summarized one, and fills in the plan of `made` and the end and
    /// summary of `launch`. The result has its sparse log, and the trace's numbers. A launch that hangs and
    /// may be suspended is undone, and gives nothing.
    [[nodiscard]] std::optional<LaunchResult> summarize(MadeLaunch& made, Launch& launch);
    /// Fills in what a launch did with unwritten bytes. `summarize` does that for its own.
    void followCopies(const MadeLaunch& made, Launch& launch, const std::map<BufferId, Footprint>& footprints,
                      const LaunchResult& result);
    /// Sets `kReadsUnwritten` in what a launch has just logged, where the analysis could miss such a read: it
    /// takes launches one after another, and knows no writes of summarized ones. Call it before `noteLaunch`.
    void markUnwrittenReads(const Launch& launch, const std::map<BufferId, Footprint>& footprints,
                            std::span<Event> events) const;
    /// See `Recorder::replayAccesses`.
    [[nodiscard]] std::optional<Trace> replayAccesses(std::uint32_t number, std::uint64_t mostEvents);
    /// Call it before a suspended launch goes on, unless `undoLogged` may follow.
    void prepareResumption(const MadeLaunch& made);
    /// Call it each time that a launch of the trace has run, with what it did. `clock` is null in a scenario.
    void noteLaunch(std::uint32_t number, const std::map<BufferId, Footprint>& footprints,
                    const StreamClock* clock, bool mayBeUndone);
    void noteTransfer(const Transfer& transfer, const StreamClock& clock);
    [[nodiscard]] IndexSet unwrittenBytesOf(const Transfer& transfer) const;
    /// Call it before the host writes there.
    void noteHostWrite(BufferId buffer, IndexSet::Range bytes);
    void noteUnknownWrites() {
        m_history.forgetBackups();
        m_repeats.clear();
    }
    /// The host has waited for all operations with a lower `StreamPlace::number`.
    void noteHostWait(std::uint32_t settled);
    void forget(BufferId buffer);

    /// Adds the events between launches, and the buffers' summaries.
    void finish(Trace& trace);

private:
    /// What is logged of a launch for the check between streams.
    struct Shared {
        BufferBytes bytes;
        std::vector<Event> events;
        bool logsEveryCase = true;
        std::string undecided;
    };
    /// What a kernel's launches have shown, and its code did not foretell. See `ShadowPlan`.
    struct Learnt {
        std::map<BufferId, std::uint32_t> writes;
        std::uint32_t tileLanes = kWarpSize;
        /// What its last launch proved to need.
        Strategy strategy = Strategy::Footprints;
        bool needsWords = false;
        bool wasUndone = false;
    };
    /// A kernel, a buffer, and the key of a conflict; or 0 for a read of unwritten memory.
    using SuspectKind = std::tuple<const Kernel*, BufferId, std::uint64_t>;

    [[nodiscard]] static std::set<BufferId> buffersOf(const std::map<BufferId, std::uint32_t>& written);
    [[nodiscard]] Renumbering numbersOf(const MadeLaunch& made) const;
    [[nodiscard]] std::map<BufferId, std::uint32_t> expectedWrites(const LaunchRequest& request) const;
    /// The buffers that it may write with no event or footprint to tell of that.
    [[nodiscard]] std::set<BufferId> tablesWrittenBy(const Kernel& kernel) const;
    void noteTableWrites(const Kernel& kernel, bool mayBeReplayed);
    [[nodiscard]] std::set<BufferId> possibleWrites(const LaunchRequest& request) const;
    [[nodiscard]] LaunchResult launch(const MadeLaunch& made, LaunchRequest request);
    /// Fills in the plan of `made`, and launches it until that plan holds.
    [[nodiscard]] std::optional<LaunchResult> planAndLaunch(MadeLaunch& made, const Launch& launch);
    /// The analysis would dismiss them, and to judge them takes far longer than the launch.
    void dismissLibraryConflicts(const Launch& launch, ShadowResult& shadow) const;
    /// True while even a suspect of a kind that has a finding is replayed.
    [[nodiscard]] bool isWorthJudgingAgain() const;
    [[nodiscard]] std::chrono::duration<double> timeForReplays() const;
    [[nodiscard]] LaunchResult replay(std::uint32_t number, const MadeLaunch& made, const Launch& original,
                                      const LogFilter& filter, std::uint64_t mostEvents);
    /// What is read of the bytes that no earlier operation has written.
    [[nodiscard]] BufferBytes unwrittenReadsOf(const std::map<BufferId, Footprint>& footprints) const;
    [[nodiscard]] Suspects suspectsOf(const Launch& launch, const ShadowResult& shadow) const;
    [[nodiscard]] IndexSet wholeBlocksOf(const Launch& launch, const LaunchResult& result) const;
    [[nodiscard]] std::vector<Event> gatherEvidence(const MadeLaunch& made, Launch& launch,
                                                    const LaunchResult& result);
    void noteWriters(const ShadowResult& shadow);
    void noteFootprints(const std::map<BufferId, Footprint>& footprints, const StreamPlace* place,
                        const StreamClock* clock, const ConcurrentFootprints::Operation& operation);
    void logSharedBytes(std::uint32_t number, const BufferBytes& bytes);
    [[nodiscard]] std::uint32_t originOf(const std::string& name, const SourcePosition& position);

    Run m_run;
    MemoryHistory m_history;
    RepeatedLaunches m_repeats{m_run.device, m_run.trace, m_run.addresses, m_history};
    ConcurrentFootprints m_concurrent;
    UnsetBitFields m_bitFields{m_run.trace};
    /// By buffer that starts as garbage.
    BufferBytes m_initialized;
    std::map<const Kernel*, Learnt> m_learnt;
    std::map<std::size_t, std::uint32_t> m_sampledLaunches;
    std::map<std::pair<std::string, SourcePosition>, std::uint32_t> m_origins;
    /// What has a finding already: suspects, and pairs of origins on a buffer.
    std::set<SuspectKind> m_confirmed;
    std::set<std::tuple<std::uint32_t, std::uint32_t, BufferId>> m_loggedPairs;
    /// By launch.
    std::map<std::uint32_t, Shared> m_shared;
    std::map<BufferId, BufferSummary> m_buffers;
    /// The accesses that replays have made again, and the events that were kept of them.
    std::uint64_t m_replayedAccesses = 0;
    std::uint64_t m_keptEvents = 0;
    std::uint64_t m_followedEvents = 0;
    std::uint64_t m_nextWriterNumber = 1;
    std::size_t m_numberedLaunches = 0;
    std::uint32_t m_settled = 0;
    /// The summarized launches that the host may not have waited for, oldest first.
    std::deque<std::uint32_t> m_pending;
    bool m_hasSummary = false;
    bool m_hasStreams = false;
};

} // namespace blockscope
