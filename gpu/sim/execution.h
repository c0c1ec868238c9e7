#pragma once

#include "gpu/device/address_space.h"
#include "gpu/platform/zeroed_bytes.h"
#include "gpu/sim/memory/printf_buffer.h"
#include "gpu/sim/summarizer.h"
#include "gpu/sim/warp.h"
#include "gpu/support/random.h"

namespace blockscope::sim {

/// Device memory, by allocation number.
struct GlobalMemory {
    AddressSpace space;
    std::vector<ZeroedBytes> allocations;
};

/// What all warps of one launch share.
struct Execution {
    const DeviceInfo& model;
    const LaunchRequest& request;
    const Program& program;
    GlobalMemory& memory;
    Schedule schedule;
    Random random;
    PrintfBuffer prints;
    Bytes parameters;

    std::uint64_t step = 0;
    /// Counts what would be logged, in any mode. While it stands still, memory does too.
    std::uint64_t activity = 0;
    /// Set while the grid is quiet: loops then look for a repeating state.
    bool looksForCycles = false;
    bool hasEnded = false;
    LaunchResult result;
    std::vector<WarpMemory> spareMemory;
    std::optional<Summarizer> summarizer;

    /// Gives the warp its memory, cleared, and its special registers.
    void equip(Warp& warp);

    [[nodiscard]] std::uint32_t firstThreadOf(const Warp& warp) const {
        return warp.block->index * static_cast<std::uint32_t>(request.config.block.count()) +
               warp.indexInBlock * kWarpSize;
    }

    /// Fills in the time, thread and SM, and logs the event.
    void append(const Warp& warp, unsigned lane, Event event);
    /// Does so if the launch's mode wants it. A summarized launch has been asked already about a sound
    /// access.
    void log(Warp& warp, unsigned lane, Event event);
    /// Logs an event without an address or a value for each of `lanes`.
    void logEach(Warp& warp, LaneMask lanes, SiteId site, std::uint64_t value = 0);
    /// True if the lane repeats its last poll at `op`, and has done nothing new since. If not, it must be
    /// logged.
    [[nodiscard]] static bool foldsPoll(Warp& warp, unsigned lane, const Op& op, Poll seen,
                                        bool changesMemory);
    /// The first call wins.
    void end(LaunchEnd how, std::string detail = {});
    /// "file.cu:12"
    [[nodiscard]] std::string placeOf(const Op& op) const;
    /// Makes the warp sit out a seeded time, if the schedule asks for that.
    void stagger(Warp& warp);
};

inline bool Execution::foldsPoll(Warp& warp, unsigned lane, const Op& op, Poll seen, bool changesMemory) {
    std::uint32_t& epoch = warp.epoch[lane];
    if (!op.facts->folds) {
        ++epoch;
        return false;
    }
    Poll& last = warp.polls[op.poll][lane];
    const bool isRepeat = last.address == seen.address && last.value == seen.value && !changesMemory;
    if (isRepeat && last.epoch == epoch) {
        warp.isSpinning = true;
        return true;
    }
    // A repeat that is logged leaves the epoch alone, or two polls in one loop would keep each other alive.
    epoch += isRepeat ? 0 : 1;
    last = {seen.address, seen.value, epoch};
    return false;
}

} // namespace blockscope::sim
