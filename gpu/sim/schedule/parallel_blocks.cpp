#include "gpu/sim/schedule/parallel_blocks.h"

#include "gpu/sim/memory/atomic_queue.h"
#include "gpu/sim/schedule/warp_queue.h"
#include "gpu/sim/schedule/watchdog.h"
#include "gpu/sim/shadow/thread_shadow.h"

#include <future>
#include <queue>

namespace blockscope::sim {
namespace {

constexpr std::uint32_t kLongestParallelTurnInstructions = 8192;
constexpr std::uint32_t kParallelTurnsBetweenChecks = 256;
/// A shorter launch is done before another thread would be of use.
constexpr std::chrono::microseconds kTimeBeforeMoreThreads{200};
constexpr std::uint64_t kMostBlocksPerBatch = 64;
constexpr std::uint64_t kBatchesPerThread = 32;
/// A block that polls and makes more requests may be waiting for one that has not started.
constexpr std::uint64_t kMostRequestsOfPollingBlock = 1 << 26;

/// What the threads of one launch share. Blocks are counted in the order in which they start.
struct Grid {
    explicit Grid(Execution& execution)
        : blocks(execution.request.config.grid.count()),
          batchBlocks(std::clamp<std::uint64_t>(
              blocks / (kBatchesPerThread * execution.request.shadow.threads), 1, kMostBlocksPerBatch)),
          isReversed(execution.schedule == Schedule::Reverse),
          isSerial(isReversed || execution.schedule == Schedule::Serial),
          mayWait(execution.program.kernel->mayWaitForBlocks()),
          steps(execution.summarizer->state().blocks != nullptr ? blocks : 0) {}

    [[nodiscard]] std::uint32_t indexOfBlock(std::uint64_t started) const {
        return isReversed ? blocks - 1 - started : started;
    }

    std::uint64_t blocks;
    std::uint64_t batchBlocks;
    bool isReversed;
    bool isSerial;
    bool mayWait;
    /// About how long each block would take under the schedule; 0 if it has not ended. Empty if nobody asks.
    std::vector<std::uint64_t> steps;
    alignas(CacheLine) std::atomic<std::uint64_t> nextBatch = 0;
    std::atomic<std::uint64_t> blocksDone = 0;
    std::atomic<std::uint64_t> allSteps = 0;
    alignas(CacheLine) BatchOrder order;
};

/// Runs batches of blocks on the calling thread until none is left.
class BlockRunner {
public:
    /// `onTurns` is called now and then.
    BlockRunner(Execution& execution, Grid& grid, Watchdog watchdog, std::function<void()> onTurns = {})
        : m_execution(execution), m_grid(grid), m_atomics(grid.order), m_watchdog(std::move(watchdog)),
          m_onTurns(std::move(onTurns)) {
        execution.atomics = &m_atomics;
        execution.followsSchedule = execution.request.shadow.strategy == Strategy::ScheduledBlocks;
    }
    BlockRunner(const BlockRunner&) = delete;
    BlockRunner& operator=(const BlockRunner&) = delete;
    ~BlockRunner() {
        m_execution.atomics = nullptr;
        if (!m_isDone)
            m_grid.order.abandon();
    }

    /// `shadow` is null in the thread that made the launch.
    void run(ThreadShadow* shadow = nullptr) {
        for (std::uint64_t batch = m_grid.nextBatch++; batch * m_grid.batchBlocks < m_grid.blocks;
             batch = m_grid.nextBatch++) {
            m_atomics.startBatch(batch);
            const std::uint64_t first = batch * m_grid.batchBlocks;
            const std::uint64_t end = std::min(m_grid.blocks, first + m_grid.batchBlocks);
            std::uint64_t batchSteps = 0;
            for (std::uint64_t started = first; started < end; ++started) {
                const std::uint64_t steps = runBlock(m_grid.indexOfBlock(started));
                if (mustStop())
                    return;
                batchSteps += steps;
                if (!m_grid.steps.empty())
                    m_grid.steps[started] = steps;
            }
            m_atomics.finishBatch();
            if (shadow != nullptr)
                shadow->notePages();
            m_grid.blocksDone += end - first;
            m_grid.allSteps += batchSteps;
        }
        m_isDone = true;
    }

private:
    [[nodiscard]] bool mustStop() const { return m_execution.hasEnded || m_grid.order.isAbandoned(); }

    /// Returns its entry for `Grid::steps`.
    std::uint64_t runBlock(std::uint32_t index) {
        Block& block = m_block.front();
        m_execution.startBlock(block, index);
        const std::uint64_t firstRequest = m_execution.activity;
        if (m_execution.followsSchedule)
            m_queue.add(block);
        for (m_execution.step = 0; block.liveWarps > 0 && !mustStop();) {
            const std::uint64_t turns = m_execution.followsSchedule ? takeStep() : playRound(block);
            if (turns == 0)
                m_execution.end(LaunchEnd::Hung);
            noteTurns(turns);
            if (m_grid.mayWait && m_execution.activity - firstRequest > kMostRequestsOfPollingBlock)
                m_execution.end(LaunchEnd::Hung);
        }
        return m_grid.isSerial ? m_execution.activity - firstRequest : m_execution.step;
    }

    std::uint64_t takeStep() {
        const std::uint64_t turns = m_queue.advance();
        ++m_execution.step;
        return turns;
    }

    /// Runs the block's warps together, in about the time that they would take under the schedule.
    std::uint64_t playRound(Block& block) {
        const std::uint64_t before = m_execution.activity;
        const std::uint64_t firstPhase = block.warps.front().commonPhases;
        const std::uint64_t warps = block.liveWarps;
        if (!m_interpreter.runTogether(block, kLongestParallelTurnInstructions))
            return 0;
        m_execution.step += (m_execution.activity - before + warps - 1) / warps;
        // Each phase waits for the longest of its warps' delays.
        if (m_execution.schedule == Schedule::Staggered && !m_grid.steps.empty())
            m_execution.step += (block.warps.front().commonPhases - firstPhase + 1) * kLongestDelayTurns *
                                    warps / (warps + 1) +
                                block.random() % 4;
        for (Warp& warp : block.warps)
            if (warp.live == 0)
                m_execution.release(warp);
        return warps;
    }

    void noteTurns(std::uint64_t turns) {
        if (m_onTurns)
            m_onTurns();
        if ((m_turns += turns) < kParallelTurnsBetweenChecks)
            return;
        m_turns = 0;
        m_watchdog.check(m_execution, m_block, {.blocksDone = m_grid.blocksDone, .blocks = m_grid.blocks});
    }

    Execution& m_execution;
    Grid& m_grid;
    Interpreter m_interpreter{m_execution};
    WarpQueue m_queue{m_execution, [this](Warp& warp) { m_execution.release(warp); }};
    AtomicQueue m_atomics;
    Watchdog m_watchdog;
    std::function<void()> m_onTurns;
    std::list<Block> m_block{1};
    std::uint64_t m_turns = 0;
    bool m_isDone = false;
};

/// One more host thread. To destroy it waits for it.
class Helper {
public:
    Helper(Execution& first, Grid& grid, const Watchdog& watchdog)
        : m_shadow(first, first.summarizer->state()),
          m_execution(first.model, first.request, first.program, first.memory) {
        m_execution.summarizer.emplace(m_execution, m_shadow.initialState());
        m_running = std::async(std::launch::async, [this, &grid, watchdog] {
            BlockRunner(m_execution, grid, watchdog).run(&m_shadow);
        });
    }

    void wait() { m_running.get(); }
    [[nodiscard]] ThreadShadow& threadShadow() { return m_shadow; }

    void addTo(Execution& first) {
        if (m_execution.hasEnded)
            first.end(m_execution.result.end);
        ShadowResult& found = first.result.shadow;
        found.needsWords |= m_execution.result.shadow.needsWords;
        found.neededStrategy = std::max(found.neededStrategy, m_execution.result.shadow.neededStrategy);
        m_shadow.addTo(first.summarizer->state(), m_execution.summarizer->state());
        first.visits.add(m_execution.visits);
        first.result.events.insert(first.result.events.end(), m_execution.result.events.begin(),
                                   m_execution.result.events.end());
    }

private:
    ThreadShadow m_shadow;
    Execution m_execution;
    std::future<void> m_running;
};

/// Gives the blocks the places and times that the device would have for them.
void noteBlockLives(Execution& execution, const Grid& grid) {
    const std::uint64_t resident =
        std::min<std::uint64_t>(grid.blocks, residentBlocksOf(execution.model, execution.request));
    Summarizer& summarizer = *execution.summarizer;
    if (grid.steps.empty()) {
        summarizer.noteBlockStart(0, 0, 0);
        summarizer.noteBlockEnd(0, grid.allSteps / (grid.isSerial ? 1 : resident));
        return;
    }
    // When each place is free, and its number.
    using Place = std::pair<std::uint64_t, std::uint32_t>;
    std::priority_queue<Place, std::vector<Place>, std::greater<>> places;
    for (std::uint32_t place = 0; place < resident; ++place)
        places.emplace(0, place);
    std::uint64_t lastEnd = 0;
    for (std::uint64_t started = 0; started < grid.blocks; ++started) {
        if (grid.steps[started] == 0)
            continue;
        const auto [begin, place] = places.top();
        places.pop();
        lastEnd = (grid.isSerial ? lastEnd : begin) + grid.steps[started];
        summarizer.noteBlockStart(grid.indexOfBlock(started), place % execution.model.smCount, begin);
        summarizer.noteBlockEnd(grid.indexOfBlock(started), lastEnd);
        places.emplace(lastEnd, place);
    }
}

/// Keeps the first faults of each kind, as one thread would have, and puts each event into its block's life.
void mergeLogs(Execution& execution, const Grid& grid) {
    std::vector<Event>& events = execution.result.events;
    const std::uint64_t threads = execution.request.config.block.count();
    std::ranges::stable_sort(events, {}, [&](const Event& event) {
        return event.isTrouble()
                   ? std::pair<int, std::uint64_t>(1, grid.indexOfBlock(indexOf(event.thread) / threads))
                   : std::pair<int, std::uint64_t>(0, indexOf(event.thread));
    });
    std::map<std::tuple<SiteId, BufferId, bool>, std::uint64_t> counts;
    std::erase_if(events, [&](const Event& event) {
        return event.isTrouble() && ++counts[{event.site, event.buffer, (event.flags & kOutOfBounds) != 0}] >
                                        shadow::kMostTroubleLogged;
    });
    const shadow::BlockTimes* const lives = execution.summarizer->state().blocks;
    for (Event& event : events) {
        const shadow::BlockTimes life =
            lives != nullptr ? lives[indexOf(event.thread) / threads] : shadow::BlockTimes();
        event.time = std::min(life.begin + event.time, life.end);
        event.sm = static_cast<std::uint16_t>(life.sm);
    }
}

} // namespace

void runBlocksInParallel(Execution& execution, const std::stop_token& stop) {
    Grid grid(execution);
    const Watchdog silent(stop, {});
    std::list<Helper> helpers;
    std::uint64_t unstarted = std::min<std::uint64_t>(execution.request.shadow.threads, grid.blocks) - 1;
    const auto startHelpers = [&, from = std::chrono::steady_clock::now() + kTimeBeforeMoreThreads] {
        for (; unstarted > 0 && std::chrono::steady_clock::now() > from; --unstarted)
            helpers.emplace_back(execution, grid, silent);
    };
    BlockRunner(execution, grid, {stop, execution.request.options.onProgress}, startHelpers).run();
    for (Helper& helper : helpers)
        helper.wait();
    std::vector<ThreadShadow*> shadows;
    for (Helper& helper : helpers) {
        helper.addTo(execution);
        shadows.push_back(&helper.threadShadow());
    }
    if (!ThreadShadow::addFootprints(execution.summarizer->state(), shadows))
        execution.escalateTo(Strategy::ScheduledGrid);
    LaunchResult& result = execution.result;
    if (result.shadow.mustBeRepeated() || (execution.hasEnded && result.end != LaunchEnd::TimedOut)) {
        result = {.shadow = {.neededStrategy = result.shadow.mustBeRepeated() ? result.shadow.neededStrategy
                                                                              : Strategy::ScheduledGrid,
                             .needsWords = result.shadow.needsWords}};
        return;
    }
    noteBlockLives(execution, grid);
    mergeLogs(execution, grid);
}

} // namespace blockscope::sim
