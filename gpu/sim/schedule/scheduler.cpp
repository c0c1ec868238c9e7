#include "gpu/sim/schedule/scheduler.h"

#include "gpu/device/polling.h"
#include "gpu/sim/schedule/manual_scheduler.h"
#include "gpu/sim/schedule/synchronization.h"
#include "gpu/sim/schedule/warp_queue.h"
#include "gpu/sim/schedule/watchdog.h"
#include "gpu/trace/event_storage.h"

#include <algorithm>
#include <utility>

namespace blockscope::sim {
namespace {

constexpr std::uint64_t kTurnsBetweenChecks = 2048;
/// A launch that has waited before will soon do so again.
constexpr std::uint64_t kTurnsBetweenChecksOnceResumed = 256;

class Scheduler final : public GridRun {
public:
    Scheduler(Execution& execution, std::stop_token stop)
        : m_execution(execution), m_config(execution.request.config), m_stop(std::move(stop)) {
        const ShadowPlan& plan = execution.request.shadow;
        if (!execution.summarizer || !plan.filter)
            return;
        const IndexSet logging = plan.filter->blocks() & IndexSet(0, m_blockCount);
        if (!plan.countedReads && !execution.program.kernel->ordersBlocks()) {
            m_logging = logging;
            m_loggingLeft = logging.count();
        }
        if (plan.mayLeaveOutBlocks && logging.count() < m_blockCount) {
            execution.result.shadow.leftOutBlocks = true;
            logging.forEachRange([this](IndexSet::Range range) {
                for (std::uint64_t block = range.begin; block < range.end; ++block)
                    m_chosen.push_back(static_cast<std::uint32_t>(block));
            });
            m_blockCount = m_chosen.size();
        }
    }

    Suspension run(std::optional<std::uint32_t> patience) override {
        const LaunchRequest& request = m_execution.request;
        const std::uint64_t turnsBetweenChecks =
            m_blocks.empty() ? kTurnsBetweenChecks : kTurnsBetweenChecksOnceResumed;
        m_watchdog = {m_stop, request.options.onProgress};
        if (m_blocks.empty())
            start();
        std::optional<BusyWaitTest> busyWait;
        if (patience) {
            m_watchdog.suspendAfter(std::uint64_t{1} << *patience);
            busyWait.emplace(findPolls(*request.kernel), m_config);
        }
        m_testedEvents = m_execution.result.events.size();
        while (isRunning()) {
            const std::uint64_t turns = m_queue.advance();
            if (turns == 0)
                endInDeadlock();
            m_turns += turns;
            ++m_execution.step;
            replaceFinishedBlocks();
            if (m_turns < std::max<std::uint64_t>(turnsBetweenChecks, 4 * m_queue.warps().size()))
                continue;
            checkProgress();
            if (isRunning() && m_watchdog.suspension() != Suspension::None)
                return m_watchdog.suspension();
            if (isRunning() && busyWait && waitsBusily(*busyWait))
                return Suspension::Waiting;
        }
        return Suspension::None;
    }

private:
    void start() {
        const DeviceInfo& model = m_execution.model;
        const std::uint32_t resident = residentBlocksOf(model, m_execution.request);
        for (std::uint32_t slot = 0; slot < resident && m_started < m_blockCount; ++slot)
            startBlock(m_blocks.emplace_back(
                Block{.sm = static_cast<std::uint16_t>(slot % model.smCount), .slot = slot}));
        if (const auto& moves = m_execution.request.options.moves;
            moves && m_execution.request.mode == LaunchMode::Logged)
            makeMoves(*moves);
    }

    bool waitsBusily(const BusyWaitTest& test) {
        const std::span<const Event> events = m_execution.result.events;
        if (events.size() - m_testedEvents < test.windowEvents())
            return false;
        m_testedEvents = events.size();
        return test.holds(events.last(test.windowEvents()));
    }

    [[nodiscard]] bool isRunning() const { return !m_queue.warps().empty() && !m_execution.hasEnded; }

    [[nodiscard]] std::optional<BlockRange> waitingBlocks() const {
        const auto started = static_cast<std::uint32_t>(m_started);
        const auto last = static_cast<std::uint32_t>(m_config.grid.count() - 1);
        if (started > last)
            return std::nullopt;
        return m_execution.schedule == Schedule::Reverse ? BlockRange{0, last - started}
                                                         : BlockRange{started, last};
    }

    /// Pauses the launch, unless it ends first or a move leaves the rest of it to the schedule.
    void makeMoves(std::span<const Move> moves) {
        ManualScheduler manual(m_execution, m_blocks, m_stop);
        ManualRun& played = m_execution.result.manual.emplace();
        for (const Move& move : moves) {
            if (!isRunning())
                return;
            const bool handsOver = move.reach >= Reach::EndOfLaunch;
            played.refusal = handsOver ? "" : manual.refusalOf(move, waitingBlocks());
            if (!played.refusal.empty())
                break;
            ++played.movesMade;
            played.lastMoveEvent = static_cast<EventIndex>(m_execution.result.events.size());
            if (handsOver)
                return;
            manual.make(move);
            retireEndedWarps();
            if (!m_queue.warps().empty() && std::ranges::none_of(m_queue.warps(), WarpQueue::canRun))
                endInDeadlock();
        }
        if (!isRunning())
            return;
        played.groups = manual.groups();
        played.waitingBlocks = waitingBlocks();
        m_execution.end(LaunchEnd::Paused);
    }

    void endInDeadlock() {
        m_execution.end(LaunchEnd::Hung);
        for (Warp* warp : m_queue.warps())
            logWaitingCollectives(m_execution, *warp);
    }

    /// A move may end many warps at once, all of one block, which must count as finished only once.
    void retireEndedWarps() {
        for (Warp* warp : m_queue.warps())
            if (warp->live == 0 && (m_finished.empty() || m_finished.back() != warp->block))
                retire(*warp);
        std::erase_if(m_queue.warps(), [](const Warp* warp) { return warp->live == 0; });
        replaceFinishedBlocks();
    }

    void retire(Warp& warp) {
        m_execution.release(warp);
        if (warp.block->liveWarps != 0)
            return;
        m_finished.push_back(warp.block);
        ++m_blocksDone;
        if (m_execution.summarizer)
            m_execution.summarizer->noteBlockEnd(warp.block->index, m_execution.step);
        if (m_logging.contains(warp.block->index) && --m_loggingLeft == 0)
            m_execution.end(LaunchEnd::Finished);
    }

    void startBlock(Block& block) {
        const bool isReversed = m_execution.schedule == Schedule::Reverse;
        const auto index = static_cast<std::uint32_t>(isReversed ? m_blockCount - 1 - m_started : m_started);
        ++m_started;
        m_execution.startBlock(block, m_chosen.empty() ? index : m_chosen[index]);
        if (m_execution.summarizer)
            m_execution.summarizer->noteBlockStart(block.index, block.sm, m_execution.step);
        m_queue.add(block);
    }

    void replaceFinishedBlocks() {
        for (Block* block : m_finished)
            if (m_started < m_blockCount)
                startBlock(*block);
        m_finished.clear();
    }

    /// Goes by the blocks that have started. Where it errs, only detail is lost, of a run that keeps none.
    [[nodiscard]] bool willOverflowLog() const {
        constexpr std::uint64_t kMargin = 8;
        const LaunchRequest& request = m_execution.request;
        const std::uint64_t events = m_execution.result.events.size();
        return request.mode == LaunchMode::Logged && !request.options.keepsContents && !request.maySuspend &&
               events > request.options.maxEvents / kMargin &&
               events / m_started * m_blockCount / 2 > request.options.maxEvents;
    }

    void checkProgress() {
        m_turns = 0;
        if (willOverflowLog())
            m_execution.end(LaunchEnd::LogFull);
        m_pager.keepAhead(m_execution.result.events);
        m_watchdog.check(m_execution, m_blocks, {.blocksDone = m_blocksDone, .blocks = m_blockCount});
    }

    Execution& m_execution;
    const LaunchConfig& m_config;
    std::stop_token m_stop;
    /// Of the blocks to run. `m_chosen` names them, unless they are all.
    std::uint64_t m_blockCount = m_config.grid.count();
    std::vector<std::uint32_t> m_chosen;
    std::uint64_t m_blocksDone = 0;
    /// A replay ends with the last of the blocks that log, and so many of them have not ended.
    IndexSet m_logging;
    std::uint64_t m_loggingLeft = 0;
    /// One for each place on the device. A new block takes that of a finished one.
    std::list<Block> m_blocks;
    WarpQueue m_queue{m_execution, [this](Warp& warp) { retire(warp); }};
    Watchdog m_watchdog{m_stop, m_execution.request.options.onProgress};
    LogPager m_pager;
    std::uint64_t m_started = 0;
    std::uint64_t m_turns = 0;
    std::size_t m_testedEvents = 0;
    std::vector<Block*> m_finished;
};

} // namespace

std::unique_ptr<GridRun> makeGridRun(Execution& execution, const std::stop_token& stop) {
    return std::make_unique<Scheduler>(execution, stop);
}

} // namespace blockscope::sim
