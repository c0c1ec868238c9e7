#include "widgets/timeline/timeline_stretches.h"

#include "gpu/analysis/order/barrier_phases.h"

#include <algorithm>
#include <unordered_map>

namespace blockscope {
namespace {

struct TrackedThread {
    /// `kNoEvent` before it starts and after it ends.
    EventIndex start = kNoEvent;
    EventIndex last = kNoEvent;
    /// The use of a barrier that it waits in.
    EventIndex phase = kNoEvent;
    /// Its latest reads, newest first, while it has done nothing else. A loop may poll two cells.
    std::array<EventIndex, 2> polls{kNoEvent, kNoEvent};
    bool repeatsForEver = false;
};

struct TrackedPhase {
    std::uint64_t lastArrival = 0;
    bool hasOpened = false;
};

struct TrackedBlock {
    std::uint32_t span = 0;
    std::vector<TrackedThread> threads;
    std::uint32_t ended = 0;
    std::uint64_t lastEnd = 0;
    /// By the barrier's number.
    std::map<std::uint64_t, BarrierPhases> barriers;
    std::unordered_map<EventIndex, TrackedPhase> phases;
};

/// Follows the threads of one launch through its log.
class StretchTracker {
public:
    StretchTracker(const AnalyzedRun& run, std::uint32_t launch, std::vector<Stretch>& found)
        : m_run(run), m_events(run.trace.events), m_launchIndex(launch), m_launch(run.trace.launches[launch]),
          m_found(found) {}

    void note(EventIndex index) {
        const Event& event = m_events[index];
        TrackedBlock* block = blockOf(event);
        if (!block)
            return;
        const std::uint32_t inBlock = m_launch.indexInBlock(event.thread);
        TrackedThread& thread = block->threads[inBlock];
        if (event.kind == EventKind::ThreadStart)
            thread.start = index;
        if (thread.start == kNoEvent)
            return;
        if (thread.phase != kNoEvent)
            leaveBarrier(*block, thread);
        if (event.kind == EventKind::Stopped) {
            thread.repeatsForEver = event.value == 1;
            return;
        }
        m_lastTime = std::max(m_lastTime, event.time);
        thread.last = index;
        if (event.kind != EventKind::Fence)
            notePoll(*block, thread, index);
        if (event.kind == EventKind::Barrier || event.kind == EventKind::BarrierArrive) {
            const EventIndex phase = block->barriers[event.value].arrive(index, inBlock, event.value2);
            std::uint64_t& lastArrival = block->phases[phase].lastArrival;
            lastArrival = std::max(lastArrival, event.time);
            thread.phase = event.kind == EventKind::Barrier ? phase : kNoEvent;
        } else if (event.kind == EventKind::ThreadEnd) {
            endThread(*block, thread, event);
        }
    }

    void finish() {
        for (auto& [id, block] : m_blocks)
            for (TrackedThread& thread : block.threads)
                if (thread.start != kNoEvent)
                    finishUnended(block, thread);
    }

private:
    TrackedBlock* blockOf(const Event& event) {
        const BlockId id = m_launch.blockOf(event.thread);
        if (m_current && m_currentId == id)
            return m_current;
        auto found = m_blocks.find(id);
        if (found == m_blocks.end()) {
            const auto span = spanIndexOf(m_run.analysis, {m_launchIndex, id});
            if (!span || event.kind != EventKind::ThreadStart)
                return nullptr;
            found =
                m_blocks
                    .emplace(id, TrackedBlock{*span, std::vector<TrackedThread>(m_launch.threadsPerBlock())})
                    .first;
        }
        m_currentId = id;
        return m_current = &found->second;
    }

    void add(const TrackedBlock& block, Doing doing, EventIndex from, std::uint64_t until, bool isEndless) {
        const Event& event = m_events[from];
        const std::uint32_t thread = m_launch.indexInBlock(event.thread);
        if (until <= event.time && doing != Doing::Living && !isEndless)
            return;
        const std::uint64_t begin = doing == Doing::Stalled ? lastTimeOfWarp(block, thread) : event.time;
        until = std::max(until, begin);
        std::size_t& newest = m_newest[static_cast<std::size_t>(doing)];
        if (newest < m_found.size() && thread % kWarpSize != 0) {
            Stretch& last = m_found[newest];
            if (last.block == block.span && last.thread + last.threads == thread &&
                last.event + last.threads == from && last.time.begin == begin && last.time.end == until &&
                last.isEndless == isEndless) {
                ++last.threads;
                return;
            }
        }
        newest = m_found.size();
        m_found.push_back({{begin, until}, block.span, from, thread, 1, doing, isEndless});
    }

    void leaveBarrier(TrackedBlock& block, TrackedThread& thread) {
        TrackedPhase& phase = block.phases[thread.phase];
        const Event& arrival = m_events[thread.last];
        if (!std::exchange(phase.hasOpened, true)) {
            block.barriers[arrival.value].close(thread.phase);
            // For a barrier of the whole block, a thread that ends counts as arrived.
            if (arrival.value2 == 0)
                phase.lastArrival = std::max(phase.lastArrival, block.lastEnd);
        }
        add(block, Doing::AtBarrier, thread.last, phase.lastArrival, false);
        thread.phase = kNoEvent;
    }

    void notePoll(const TrackedBlock& block, TrackedThread& thread, EventIndex index) {
        const Event& event = m_events[index];
        for (const EventIndex poll : thread.polls) {
            if (poll == kNoEvent)
                break;
            const Event& earlier = m_events[poll];
            if (earlier.site == event.site && earlier.buffer == event.buffer &&
                earlier.offsetBytes == event.offsetBytes && earlier.value != event.value) {
                add(block, Doing::Spinning, poll, event.time, false);
                break;
            }
        }
        const bool onlyReads = event.touchesMemory() && event.reads() &&
                               (event.kind == EventKind::Load || event.value == event.value2);
        if (!onlyReads)
            thread.polls = {kNoEvent, kNoEvent};
        else if (thread.polls[0] != kNoEvent && m_events[thread.polls[0]].site == event.site)
            thread.polls[0] = index;
        else
            thread.polls = {index, thread.polls[0]};
    }

    void endThread(TrackedBlock& block, TrackedThread& thread, const Event& end) {
        add(block, Doing::Living, std::exchange(thread.start, kNoEvent), end.time, false);
        block.lastEnd = std::max(block.lastEnd, end.time);
        if (++block.ended == block.threads.size()) {
            m_blocks.erase(m_currentId);
            m_current = nullptr;
        }
    }

    void finishUnended(TrackedBlock& block, TrackedThread& thread) {
        const EventKind last = m_events[thread.last].kind;
        if (last == EventKind::Trap)
            return add(block, Doing::Living, thread.start, m_events[thread.last].time, false);
        const bool hangs = m_launch.end == LaunchEnd::Hung;
        add(block, Doing::Living, thread.start, m_lastTime, hangs);
        if (thread.phase != kNoEvent && block.phases[thread.phase].hasOpened)
            leaveBarrier(block, thread);
        if (thread.phase != kNoEvent && !hangs)
            add(block, Doing::AtBarrier, thread.last, block.phases[thread.phase].lastArrival, false);
        else if (hangs && thread.repeatsForEver)
            add(block, Doing::Spinning, thread.polls[0] == kNoEvent ? thread.last : thread.polls[0],
                m_lastTime, true);
        else if (hangs && (thread.phase != kNoEvent || last == EventKind::WarpSync))
            add(block, Doing::AtBarrier, thread.last, m_lastTime, true);
        else if (hangs)
            add(block, Doing::Stalled, thread.last, m_lastTime, true);
    }

    /// A stalled thread may have run along with its warp until the last thing that the warp did.
    [[nodiscard]] std::uint64_t lastTimeOfWarp(const TrackedBlock& block, std::uint32_t thread) const {
        const std::size_t first = std::size_t{thread} / kWarpSize * kWarpSize;
        std::uint64_t time = 0;
        for (std::size_t lane = first; lane < std::min(block.threads.size(), first + kWarpSize); ++lane)
            if (block.threads[lane].last != kNoEvent)
                time = std::max(time, m_events[block.threads[lane].last].time);
        return time;
    }

    static constexpr std::size_t kNoStretch = std::numeric_limits<std::size_t>::max();

    const AnalyzedRun& m_run;
    const std::vector<Event>& m_events;
    std::uint32_t m_launchIndex;
    const Launch& m_launch;
    std::vector<Stretch>& m_found;
    /// By `Doing`, the stretch that the next thread may join.
    std::array<std::size_t, 4> m_newest{kNoStretch, kNoStretch, kNoStretch, kNoStretch};
    /// Those that have started and not ended.
    std::map<BlockId, TrackedBlock> m_blocks;
    TrackedBlock* m_current = nullptr;
    BlockId m_currentId{};
    std::uint64_t m_lastTime = 0;
};

} // namespace

std::optional<std::uint32_t> spanIndexOf(const Analysis& analysis, LaunchBlock block) {
    const auto found =
        std::partition_point(analysis.blocks.begin(), analysis.blocks.end(), [block](const BlockSpan& span) {
            return span.launch < block.launch || (span.launch == block.launch && span.block < block.block);
        });
    if (found == analysis.blocks.end() || found->launch != block.launch || found->block != block.block)
        return std::nullopt;
    return static_cast<std::uint32_t>(found - analysis.blocks.begin());
}

std::vector<Stretch> findStretches(const AnalyzedRun& run, const std::stop_token& stop) {
    std::vector<Stretch> found;
    for (std::uint32_t number = 0; number < run.trace.launches.size(); ++number) {
        const Launch& launch = run.trace.launches[number];
        StretchTracker tracker(run, number, found);
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            if (index % 65536 == 0)
                throwIfStopped(stop);
            if (!isSparse(run.trace.events[index]))
                tracker.note(index);
        }
        tracker.finish();
    }
    return found;
}

} // namespace blockscope
