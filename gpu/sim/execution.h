#pragma once

#include "gpu/device/address_space.h"
#include "gpu/platform/zeroed_bytes.h"
#include "gpu/sim/memory/printf_buffer.h"
#include "gpu/sim/memory/request_shape.h"
#include "gpu/sim/shadow/summarizer.h"
#include "gpu/sim/visit_counter.h"
#include "gpu/sim/warp.h"
#include "gpu/support/random.h"

namespace blockscope::sim {

/// Device memory, by allocation number.
struct GlobalMemory {
    AddressSpace space;
    std::vector<ZeroedBytes> allocations;
    /// All zeros, for the next launch's `ThreadShadow`s. Fresh pages would cost as much as a short launch.
    std::vector<ZeroedBytes> spareBitmaps;
};

class AtomicQueue;

/// Under the staggered schedule.
constexpr std::uint32_t kLongestDelayTurns = 15;

/// How many blocks of the launch the model holds at once.
[[nodiscard]] std::uint32_t residentBlocksOf(const DeviceInfo& model, const LaunchRequest& request);

/// Where a shared variable lies in a block's memory.
struct SharedPlace {
    std::uint32_t offsetBytes = 0;
    std::uint32_t sizeBytes = 0;
};

/// What the warps of one launch share; or, where its blocks run in parallel, those of one host thread.
struct Execution {
    Execution(const DeviceInfo& deviceModel, const LaunchRequest& launch, const Program& code,
              GlobalMemory& buffers);
    Execution(const Execution&) = delete;
    Execution& operator=(const Execution&) = delete;

    const DeviceInfo& model;
    const LaunchRequest& request;
    const Program& program;
    GlobalMemory& memory;
    Schedule schedule;
    Random random;
    PrintfBuffer prints;
    Bytes parameters;
    /// The program's, as its prologues have filled them.
    RowStorage constants;
    /// In the order of `Kernel::sharedVariables()`.
    std::vector<SharedPlace> sharedPlaces;

    std::uint64_t step = 0;
    /// Counts the requests that would be logged, in any mode. While it stands still, memory does too.
    std::uint64_t activity = 0;
    /// Set while the grid is quiet: loops then look for a repeating state.
    bool looksForCycles = false;
    /// False lets a warp skip that work in a loop that does more than poll. A log may then have a repeat
    /// more.
    bool tracksEveryPoll;
    bool hasEnded = false;
    /// Set where blocks run in parallel. Whatever the order of the blocks has a bearing on then ends the
    /// launch.
    AtomicQueue* atomics = nullptr;
    /// False lets each warp run from barrier to barrier: an access then ends no turn.
    bool followsSchedule = true;
    LaunchResult result;
    std::optional<Summarizer> summarizer;
    RequestShapes shapes;
    VisitCounter visits{program};
    /// By site.
    std::vector<LastRequest> lastRequests;

    /// Ends a launch whose blocks run in parallel, so that it is made again with `strategy`.
    void escalateTo(Strategy strategy) {
        result.shadow.neededStrategy = std::max(result.shadow.neededStrategy, strategy);
        end(LaunchEnd::LogFull);
    }
    [[nodiscard]] bool isParallel() const { return atomics != nullptr; }

    /// Makes `block` that of `index`, with all of its warps at their start.
    void startBlock(Block& block, std::uint32_t index);
    /// Gives the warp its memory and its special registers.
    void equip(Warp& warp);
    /// Takes that back from a warp that has ended.
    void release(Warp& warp);

    /// Fills in the time, thread and SM, and logs the event.
    void append(const Warp& warp, unsigned lane, Event event);
    /// Does so if the launch's mode wants it. A summarized launch has been asked already about a sound
    /// access.
    void log(Warp& warp, unsigned lane, Event event);
    /// Logs a request that is no access, with the same values for each of `lanes`.
    void logEach(Warp& warp, LaneMask lanes, SiteId site, std::uint64_t value = 0, std::uint64_t value2 = 0);

    /// For a request that cannot fold.
    void noteProgress(Warp& warp, LaneMask lanes) {
        ++activity;
        warp.hasProgressed = true;
        if (warp.tracksPolls)
            warp.advanceEpochs(lanes);
    }
    /// For a request that is not compared with the last at its instruction.
    void noteUnfolded(Warp& warp, const Op& op, LaneMask lanes) {
        if (op.folds && !warp.tracksPolls)
            ++activity;
        else
            noteProgress(warp, lanes);
    }
    /// For a request of a warp that `tracksPolls`, at an instruction that folds. Returns the lanes that must
    /// be logged: all but those that repeat their last poll there, and have done nothing new since.
    LaneMask foldPolls(Warp& warp, const Op& op, LaneMask lanes, const Lanes& addresses, const Lanes& values,
                       LaneMask changingMemory);

    /// The first call wins.
    void end(LaunchEnd how, std::string detail = {});
    /// "file.cu:12"
    [[nodiscard]] std::string placeOf(const Op& op) const;
    /// Makes the warp sit out a seeded time, if the schedule asks for that.
    void stagger(Warp& warp);

private:
    void run(const Prologue& prologue, const ThreadPlace& place);

    std::vector<std::unique_ptr<WarpMemory>> m_spareMemory;
    /// By warp of a block, then in the order of `Program::threadSpecials`.
    std::vector<LanesOf<std::uint32_t>> m_threadSpecials;
    void (*m_fillRegisters)(const Warp&, const LanesOf<std::uint32_t>*);
    void (*m_restartWarps)(const Execution&, Block&);
};

inline LaneMask Execution::foldPolls(Warp& warp, const Op& op, LaneMask lanes, const Lanes& addresses,
                                     const Lanes& values, LaneMask changingMemory) {
    if (warp.memory->polls.empty())
        warp.memory->polls.resize(program.pollCount);
    Polls& last = warp.memory->polls[op.poll];
    const LaneMask repeats = ~changingMemory & lanesWhere([&](unsigned lane) {
        return ((last.addresses[lane] ^ addresses[lane]) | (last.values[lane] ^ values[lane])) == 0;
    });
    const LaneMask logged =
        lanes &
        ~(repeats & lanesWhere([&](unsigned lane) { return last.epochs[lane] == warp.epochs[lane] + 1; }));
    warp.isSpinning |= logged != lanes;
    if (logged == 0)
        return 0;
    ++activity;
    // A repeat that is logged leaves the epoch alone, or two polls in one loop would keep each other alive.
    warp.advanceEpochs(logged & ~repeats);
    setLanes(last.addresses, logged, [&](unsigned lane) { return addresses[lane]; });
    setLanes(last.values, logged, [&](unsigned lane) { return values[lane]; });
    setLanes(last.epochs, logged, [&](unsigned lane) { return warp.epochs[lane] + 1; });
    return logged;
}

} // namespace blockscope::sim
