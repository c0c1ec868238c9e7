#pragma once

#include "gpu/device/shadow/shadow_state.h"
#include "gpu/sim/memory/local_memory.h"
#include "gpu/sim/program.h"
#include "gpu/support/random.h"

namespace blockscope::sim {

constexpr std::size_t kBarriersPerBlock = 16;

struct Block;

/// What a lane last logged at one folding instruction.
struct Poll {
    std::uint64_t address = 0;
    std::uint64_t value = 0;
    std::uint32_t epoch = ~0U;
};

/// One lane's search for a state that it has been in before, by Brent's method.
struct CycleSearch {
    std::uint64_t savedRegisters = 0;
    std::uint64_t savedLocalMemory = 0;
    std::uint32_t rounds = 0;
    /// The loop that it last went round.
    SiteId loop{};
};

/// The large part of a warp's state. A warp has it only from its first instruction to its last, and then
/// hands it on, so that a grid of mostly idle threads stays in the cache.
struct WarpMemory {
    std::vector<Lanes> rows;
    LocalMemory local;
    std::vector<std::array<Poll, kWarpSize>> polls;
    std::vector<CycleSearch> cycles;
};

/// 32 threads. Each lane has its own program counter; those at the lowest one run together, as the `group`.
struct Warp : WarpMemory {
    Block* block = nullptr;
    const Program* program = nullptr;
    std::uint32_t indexInBlock = 0;
    bool hasStarted = false;
    /// Turns that the whole warp still sits out.
    std::uint32_t idleTurns = 0;

    /// Not up to date for the lanes of `group`, which are at `groupPc`.
    std::array<std::uint32_t, kWarpSize> pc{};
    LaneMask group = 0;
    std::uint32_t groupPc = 0;
    /// The lowest program counter of the other lanes that could run. On reaching it the group is formed anew.
    std::uint32_t rejoinPc = 0;

    LaneMask live = 0;
    /// Lanes that wait have their program counter just past the instruction that they wait in.
    LaneMask atBarrier = 0;
    LaneMask atCollective = 0;
    LaneMask asleep = 0;
    /// Spinning lanes that let the others go first.
    LaneMask yielding = 0;
    std::array<LaneMask, kBarriersPerBlock> waitingAt{};
    /// Those of `waitingAt` that still wait for the rest of this warp to arrive.
    std::array<LaneMask, kBarriersPerBlock> gatheringAt{};
    std::array<std::uint32_t, kWarpSize> sleepTurns{};
    std::uint32_t loopRounds = 0;

    /// Counts each lane's events that were no repeat of an earlier poll.
    std::array<std::uint32_t, kWarpSize> epoch{};
    /// The last poll was folded, so the group is waiting for another thread.
    bool isSpinning = false;

    /// Lanes that went round a loop while nothing happened in the grid, and those of them that repeat.
    LaneMask looping = 0;
    LaneMask repeating = 0;

    /// By hand only: what `unblocked()` was when the warp last went as far as it does unasked.
    LaneMask settled = 0;

    /// In a summarized launch: by lane, and whether any of them logs.
    std::array<shadow::ThreadState, kWarpSize> threads{};
    bool logsAny = false;

    [[nodiscard]] const Lanes& input(Row row) const {
        return (row & kConstantRow) != 0 ? program->constants[row & ~kConstantRow] : rows[row];
    }
    [[nodiscard]] LaneMask unblocked() const { return live & ~atBarrier & ~atCollective; }
    /// The instruction that a waiting lane waits in.
    [[nodiscard]] const Op& waitedIn(unsigned lane) const { return program->ops[pc[lane] - 1]; }

    /// Writes the group's program counter back to its lanes, so that the next step forms a new group.
    void dissolveGroup() {
        forEachLane(group, [this](unsigned lane) { pc[lane] = groupPc; });
        group = 0;
    }
};

struct Barrier {
    std::uint32_t arrivedWarps = 0;
    /// 0 for the whole block.
    std::uint32_t expectedThreads = 0;
    std::uint32_t votes = 0;
    std::uint32_t yesVotes = 0;
};

struct Block {
    std::uint32_t index = 0;
    std::uint16_t sm = 0;
    /// Which of the device's places it has.
    std::uint32_t slot = 0;
    /// In a summarized launch, so that a block can be replayed alone.
    Random random{0};
    Bytes shared;
    std::vector<Warp> warps;
    std::uint32_t liveWarps = 0;
    std::array<Barrier, kBarriersPerBlock> barriers{};
};

} // namespace blockscope::sim
