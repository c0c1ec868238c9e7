#pragma once

#include "gpu/device/address_space.h"
#include "gpu/device/shadow/shadow_state.h"

namespace blockscope::cuda {

/// What an instrumented kernel and the host share besides the log, which is an array of `Event`.
/// Words that have different writers lie in different cache lines.
struct ControlBlock {
    static constexpr std::uint32_t kLocks = 16384;
    static constexpr std::uint32_t kWarpWaits = 256;

    /// The value of `probe` that makes threads wait at their next poll or look.
    static constexpr std::uint32_t kPark = 2;

    /// The next free record. It runs on past the log's capacity, which counts the dropped events.
    alignas(128) std::uint64_t cursor = 0;
    /// Once set, each thread leaves at its next loop, barrier or start. A trap and a full log set it too.
    alignas(128) std::uint32_t stop = 0;
    /// While set, looping threads compare their state with an earlier one.
    std::uint32_t probe = 0;
    /// Set by each thread whose state has changed.
    alignas(128) std::uint32_t progress = 0;
    /// Set by the grid's first thread, since an empty log need not mean that nothing has run.
    std::uint32_t hasStarted = 0;
    /// Set again and again while `probe` is, by a kernel that can be suspended. It shows that the GPU runs
    /// it.
    std::uint32_t heartbeat = 0;
    /// Lanes that wait in a shuffle, vote or `__syncwarp` for others of its mask. A warp that finds its entry
    /// taken leaves none.
    struct WarpWait {
        /// One of their threads in the low half, and the site in the high; 0 if the entry is free.
        std::uint64_t place = 0;
        std::uint32_t mask = 0;
        std::uint32_t present = 0;
    };
    /// The one after `kWarpWaits` is of lanes that met others in another kind of call.
    alignas(128) std::array<WarpWait, kWarpWaits + 1> warpWaits{};
    /// As in `LogArguments`, for the functions that a summarized kernel calls.
    alignas(128) Event* log = nullptr;
    std::uint64_t logCapacity = 0;
    shadow::State shadow;
    /// As `AddressSpace` has them.
    alignas(128) std::array<AddressSpace::Allocation, AddressSpace::kMostAllocations> allocations{};
    std::array<std::uint16_t, AddressSpace::kSlots> owners{};
    /// Held around an atomic or volatile access and its record, so that the log has their true order.
    std::array<std::uint32_t, kLocks> locks{};
};

} // namespace blockscope::cuda
