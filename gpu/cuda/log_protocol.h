#pragma once

#include "gpu/device/address_space.h"

namespace blockscope::cuda {

/// What an instrumented kernel and the host share besides the log, which is an array of `Event`.
/// Words that different writers write lie in different cache lines.
struct ControlBlock {
    static constexpr std::uint32_t kLocks = 16384;

    /// The next free record. It runs on past the log's capacity, which counts the dropped events.
    alignas(128) std::uint64_t cursor = 0;
    /// Once set, each thread leaves at its next loop, barrier or start. A trap sets it too.
    alignas(128) std::uint32_t stop = 0;
    /// While set, looping threads compare their state with an earlier one.
    std::uint32_t probe = 0;
    /// Set by each thread whose state has changed and, during a probe, in place of each event of a block that
    /// is not logged.
    alignas(128) std::uint32_t progress = 0;
    /// Set by the grid's first thread, since an empty log need not mean that nothing has run.
    std::uint32_t hasStarted = 0;
    /// As `AddressSpace` has them.
    alignas(128) std::array<AddressSpace::Allocation, AddressSpace::kMostAllocations> allocations{};
    std::array<std::uint16_t, AddressSpace::kSlots> owners{};
    /// Held around an atomic or volatile access and its record, so that the log has their true order.
    std::array<std::uint32_t, kLocks> locks{};
};

/// The parameter that the instrumenter adds after the kernel's own.
struct LogArguments {
    std::uint64_t control = 0;
    std::uint64_t log = 0;
    std::uint64_t capacity = 0;
    std::uint64_t addressBase = 0;

    std::uint32_t jitterNs = 0;
    std::uint32_t seed = 0;
    /// The blocks that log all of their events.
    std::uint32_t firstBlock = 0;
    std::uint32_t lastBlock = 0;
};

/// Leaves room for a warp's records past the end without overflowing 32 bits.
constexpr std::uint64_t kLargestLogCapacity = 0xffffff00;

[[nodiscard]] std::unique_ptr<ControlBlock> makeControlBlock(const AddressSpace& space);
[[nodiscard]] LogArguments makeLogArguments(const AddressSpace& space, const LaunchOptions& options,
                                            DevicePointer control, DevicePointer log, std::uint64_t capacity);

/// Why the host told a kernel to stop.
enum class StopCause : std::uint8_t { None, NoProgress, TimeLimit, LogFull };

/// What the host saw of a launch.
struct Stop {
    StopCause cause = StopCause::None;
    /// The records that had been written when the kernel was told to stop.
    std::uint64_t cursor = 0;
    /// False if the kernel is still stuck on the GPU.
    bool hasEnded = true;
};

/// Makes a result of the records that a kernel wrote. `cursor` is the control block's last.
[[nodiscard]] LaunchResult interpretLog(const LaunchRequest& request, std::vector<Event> events,
                                        std::uint64_t cursor, const Stop& stop);

} // namespace blockscope::cuda
