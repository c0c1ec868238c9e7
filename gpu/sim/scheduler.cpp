#include "gpu/sim/scheduler.h"

#include "gpu/sim/hang_detector.h"
#include "gpu/sim/interpreter.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <deque>

namespace blockscope::sim {
namespace {

/// Ends the turn of a warp that makes no access, so that it cannot keep the others from running.
constexpr std::uint32_t kLongestTurnInstructions = 512;
/// A serial schedule moves on after this many turns in a row, in case the warp waits in a way not recognized.
constexpr std::uint32_t kLongestSerialTurns = 20000;
constexpr std::uint64_t kTurnsBetweenChecks = 2048;
/// A widened load may read this far past the bytes that were checked.
constexpr std::size_t kSharedPaddingBytes = 16;

class Scheduler {
public:
    Scheduler(Execution& execution, std::stop_token stop)
        : m_execution(execution), m_config(execution.request.config), m_stop(std::move(stop)),
          m_sharedBytes(execution.program.kernel->staticSharedBytes() + m_config.dynamicSharedBytes) {}

    void run() {
        const DeviceInfo& model = m_execution.model;
        const std::uint32_t resident = model.residentBlocks(m_config.block.count(), m_sharedBytes);
        for (std::uint32_t slot = 0; slot < resident && m_started < m_config.grid.count(); ++slot)
            startBlock(static_cast<std::uint16_t>(slot % model.smCount));
        while (!m_blocks.empty() && !m_execution.hasEnded) {
            if (!advance())
                m_execution.end(LaunchEnd::Hung);
            ++m_execution.step;
            if (m_hasFinishedBlock)
                replaceFinishedBlocks();
            if (m_turns >= std::max<std::uint64_t>(kTurnsBetweenChecks, 4 * m_queue.size()))
                checkProgress();
        }
    }

private:
    [[nodiscard]] bool isLogged(BlockId block) const {
        const auto& chosen = m_execution.request.options.loggedBlocks;
        return m_execution.request.mode == LaunchMode::Logged && (!chosen || chosen->holds(block));
    }

    void startBlock(std::uint16_t sm) {
        const bool isReversed = m_execution.schedule == Schedule::Reverse;
        const auto index =
            static_cast<std::uint32_t>(isReversed ? m_config.grid.count() - 1 - m_started : m_started);
        const auto warps = static_cast<std::uint32_t>((m_config.block.count() + kWarpSize - 1) / kWarpSize);
        ++m_started;
        Block& block = m_blocks.emplace_back(Block{.index = index,
                                                   .sm = sm,
                                                   .isLogged = isLogged(BlockId{index}),
                                                   .shared = Bytes(m_sharedBytes + kSharedPaddingBytes),
                                                   .warps = std::vector<Warp>(warps),
                                                   .liveWarps = warps});
        for (std::uint32_t i = 0; i < warps; ++i) {
            const std::uint32_t number = isReversed ? warps - 1 - i : i;
            startWarp(block, number);
            m_queue.push_back(&block.warps[number]);
        }
    }

    void startWarp(Block& block, std::uint32_t number) {
        const Program& program = m_execution.program;
        Warp& warp = block.warps[number];
        warp.block = &block;
        warp.program = &program;
        warp.indexInBlock = number;
        warp.rows.resize(program.rowCount);
        warp.local.resize(std::size_t{program.localBytes} * kWarpSize);
        warp.polls.resize(program.pollCount);
        warp.live =
            kAllLanes >>
            (kWarpSize - std::min<std::uint64_t>(kWarpSize, m_config.block.count() - number * kWarpSize));
        ThreadPlace place{
            .config = m_config, .block = block.index, .sm = block.sm, .smCount = m_execution.model.smCount};
        forEachLane(warp.live, [&](unsigned lane) {
            place.indexInBlock = number * kWarpSize + lane;
            for (const auto& [read, row] : program.specials)
                warp.rows[row][lane] = read(place);
        });
        m_execution.stagger(warp);
    }

    void replaceFinishedBlocks() {
        m_hasFinishedBlock = false;
        std::erase_if(m_queue, [](const Warp* warp) { return warp->block->liveWarps == 0; });
        for (auto block = m_blocks.begin(); block != m_blocks.end();) {
            if (block->liveWarps == 0 && m_started < m_config.grid.count())
                startBlock(block->sm);
            block = block->liveWarps == 0 ? m_blocks.erase(block) : std::next(block);
        }
    }

    Turn turnOf(Warp& warp) {
        ++m_turns;
        const Turn turn = takeTurn(m_execution, warp,
                                   m_execution.schedule == Schedule::Lockstep ? 1 : kLongestTurnInstructions);
        m_hasFinishedBlock |= warp.block->liveWarps == 0;
        return turn;
    }

    /// Takes one step of time. Returns false if no warp could run.
    bool advance() {
        const auto canRun = [](const Warp* warp) { return warp->unblocked() != 0; };
        const auto first = std::ranges::find_if(m_queue, canRun);
        if (first == m_queue.end())
            return false;
        if (m_execution.schedule == Schedule::Staggered || m_execution.schedule == Schedule::Lockstep) {
            for (auto warp = first; warp != m_queue.end() && !m_execution.hasEnded; ++warp)
                turnOf(**warp);
        } else if (m_execution.schedule == Schedule::Random) {
            const auto pick = std::find_if(m_queue.begin() + m_execution.random.below(m_queue.size()),
                                           m_queue.end(), canRun);
            turnOf(**(pick == m_queue.end() ? first : pick));
        } else if (Warp* warp = *first;
                   turnOf(*warp) == Turn::Waited || ++m_turnsInARow == kLongestSerialTurns) {
            m_turnsInARow = 0;
            m_queue.erase(first);
            m_queue.push_back(warp);
        } else if (warp->unblocked() == 0) {
            m_turnsInARow = 0;
        }
        return true;
    }

    void checkProgress() {
        m_turns = 0;
        if (m_stop.stop_requested())
            throw Cancelled();
        if (std::chrono::steady_clock::now() - m_begin > m_execution.request.options.timeout)
            stopLoopingThreads(m_execution, m_blocks, LaunchEnd::TimedOut);
        else
            m_hangDetector.check(m_execution, m_blocks);
    }

    Execution& m_execution;
    const LaunchConfig& m_config;
    std::stop_token m_stop;
    std::uint64_t m_sharedBytes;
    std::chrono::steady_clock::time_point m_begin = std::chrono::steady_clock::now();
    std::list<Block> m_blocks;
    /// The warps of the resident blocks, in the order in which they get turns.
    std::deque<Warp*> m_queue;
    HangDetector m_hangDetector;
    std::uint64_t m_started = 0;
    std::uint64_t m_turns = 0;
    std::uint32_t m_turnsInARow = 0;
    bool m_hasFinishedBlock = false;
};

} // namespace

void runGrid(Execution& execution, const std::stop_token& stop) {
    Scheduler(execution, stop).run();
}

} // namespace blockscope::sim
