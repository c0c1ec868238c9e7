#pragma once

#include "gpu/device/device_info.h"
#include "gpu/device/progress.h"
#include "gpu/device/shadow/shadow_plan.h"
#include "gpu/device/visits.h"

#include <chrono>
#include <memory>
#include <stop_token>

namespace blockscope {

class AddressSpace;
class Kernel;

enum class DevicePointer : std::uint64_t {};

[[nodiscard]] inline DevicePointer operator+(DevicePointer begin, std::uint64_t offsetBytes) {
    return DevicePointer{indexOf(begin) + offsetBytes};
}

struct LaunchOptions {
    Build build = Build::Optimized;
    std::uint64_t seed = 1;
    /// Simulator only; the device model's default if empty.
    std::optional<Schedule> schedule;
    /// Simulator only: how many cores a summarized launch may use; all if empty. No result depends on it.
    std::optional<std::uint32_t> cores;
    /// GPU only: each warp sleeps a seeded time up to this before each access.
    std::uint32_t jitterNs = 0;
    /// The longest log. A `Recorder` summarizes the launches that do not fit in it.
    std::uint64_t maxEvents = 50'000'000;
    /// The log of a replay that judges suspects. It is made longer only where no fewer cells or blocks can be
    /// logged.
    std::uint64_t replayEvents = 3'000'000;
    /// Of the events that judge suspects, a run keeps about so many, and beyond that only its findings'
    /// examples.
    std::uint64_t suspectEvents = 500'000;
    std::chrono::duration<double> timeout{10};
    /// GPU only: when to give up waiting for the driver's compiler, which `timeout` does not count.
    std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
    /// The device's own size if empty.
    std::optional<std::uint64_t> printfBufferBytes;
    /// By ptxas's count, for a device that cannot tell; 0 if unknown.
    std::uint32_t registersPerThread = 0;
    /// If set, a `Recorder` summarizes a launch that has other blocks, and logs these whole.
    std::optional<BlockRange> loggedBlocks;
    /// False leaves `Buffer::before` and `after` empty, where nothing will compare, draw or save them.
    bool keepsContents = true;
    /// Simulator only. If set, a `Logged` launch makes these moves, and pauses where they run out or at the
    /// first that is not possible.
    std::optional<std::vector<Move>> moves;
    /// Fills `LaunchVisits::paths`.
    bool followsWarps = false;
    LaunchNotice onProgress;
};

enum class LaunchMode : std::uint8_t {
    Logged, ///< Accesses are checked and logged, and a watchdog ends endless loops.
    /// As `Logged`, but accesses go through the shadow check, and only what `ShadowPlan` asks for is logged.
    Summarized,
    Checked, ///< As `Logged`, but only bad accesses, traps and stopped threads are logged.
    Plain,   ///< The kernel as compiled. On a GPU nothing is checked.
};

struct LaunchRequest {
    std::shared_ptr<const Kernel> kernel;
    LaunchConfig config;
    std::vector<Bytes> arguments;
    LaunchMode mode = LaunchMode::Logged;
    LaunchOptions options;
    /// For `Summarized`.
    ShadowPlan shadow;
    /// A `Logged` launch that waits for a write to global memory is then suspended, and is not called hung.
    bool maySuspend = false;
};

enum class Suspension : std::uint8_t {
    None,
    Waiting, ///< It seems to do nothing but poll.
    Stuck,   ///< It would hang if nothing else wrote to memory.
};
class SuspendedLaunch;

/// In these events `site` indexes `Kernel::sites()`, `time` counts from the launch's start, and `buffer` is
/// the number of an allocation or, from `kFirstSharedBuffer` on, of one of `Kernel::sharedVariables()`.
struct LaunchResult {
    LaunchEnd end = LaunchEnd::Finished;
    std::string detail;
    std::vector<Event> events;
    std::uint64_t droppedEvents = 0;
    std::uint64_t lostPrints = 0;
    std::string output;
    /// How long the kernel ran, without compiling it or fetching its log.
    std::chrono::duration<double> elapsed{0};
    /// Set if the launch was given moves. It speaks of this launch alone, and numbers buffers as `events` do.
    std::optional<ManualRun> manual;
    /// For `Summarized`.
    ShadowResult shadow;
    /// For `Logged` and `Summarized`.
    std::optional<LaunchVisits> visits;
    /// Set by `Renumbering::apply`.
    std::uint64_t latestTime = 0;
    /// Unless this is `None` the launch has not ended, and only `events` and `elapsed` hold anything.
    Suspension suspension = Suspension::None;
    /// Set at its first suspension.
    std::shared_ptr<SuspendedLaunch> rest;
};
constexpr std::uint16_t kFirstSharedBuffer = shadow::kFirstShared;

/// A launch whose threads stand still while its device does other work. To destroy it ends them, which must
/// come before `Device::freeAll`.
class SuspendedLaunch {
public:
    SuspendedLaunch() = default;
    SuspendedLaunch(const SuspendedLaunch&) = delete;
    SuspendedLaunch& operator=(const SuspendedLaunch&) = delete;
    virtual ~SuspendedLaunch() = default;

    /// Lets it go on, and gives the events that are new. Each step of `patience` doubles the time that it may
    /// poll in vain before it is suspended again. With none it runs to its end, which may be a hang.
    [[nodiscard]] virtual LaunchResult resume(std::optional<std::uint32_t> patience,
                                              std::chrono::duration<double> timeout) = 0;
};

/// Something that holds memory and runs kernels: a GPU or the simulator. Use it from one thread at a time.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    [[nodiscard]] virtual const DeviceInfo& info() const = 0;
    /// The smallest step of the times that this device logs.
    [[nodiscard]] virtual std::uint32_t timerTick() = 0;
    /// True once a kernel that cannot be stopped, or a fault, has spoilt the device. Only a new process can
    /// use it again, and this one should end with `std::_Exit`, since a clean exit may wait for that kernel.
    [[nodiscard]] virtual bool isLost() const = 0;

    /// Zero-filled memory. `AddressSpace` numbers the allocations from 0 since the last `freeAll`.
    [[nodiscard]] virtual DevicePointer allocate(std::size_t sizeBytes,
                                                 std::optional<DevicePointer> at = {}) = 0;
    /// Any later access to that allocation is out of bounds.
    virtual void release(DevicePointer allocation) = 0;
    virtual void freeAll() = 0;
    [[nodiscard]] virtual const AddressSpace& addressSpace() const = 0;
    /// Zero-filled memory outside `addressSpace()`, for `Scratch`. `freeAll` leaves it alone.
    [[nodiscard]] virtual DevicePointer allocateScratch(std::size_t sizeBytes) = 0;
    virtual void releaseScratch(DevicePointer scratch) noexcept = 0;

    // These five take scratch memory too.
    virtual void copy(DevicePointer to, DevicePointer from, std::size_t sizeBytes) = 0;
    virtual void clear(DevicePointer begin, std::size_t sizeBytes) = 0;
    virtual void write(DevicePointer to, std::span<const std::byte> from) = 0;
    virtual void read(DevicePointer from, std::span<std::byte> to) = 0;
    /// The members that some 64-bit `words` of a bitmap hold.
    [[nodiscard]] virtual IndexSet readBitmap(DevicePointer bitmap, IndexSet::Range words);

    /// How many blocks of the plain kernel the device holds at once.
    [[nodiscard]] virtual std::uint32_t residentBlocks(const LaunchRequest& request) = 0;
    /// Those of the plain kernel; 0 if unknown.
    [[nodiscard]] virtual std::uint32_t registersPerThread(const LaunchRequest& request) {
        return request.options.registersPerThread;
    }

    /// Runs a launch that is within the limits of `info()`, until it ends or is suspended. Throws `Cancelled`
    /// or `Error`.
    [[nodiscard]] LaunchResult launch(const LaunchRequest& request, const std::stop_token& stop) {
        return run(request, stop);
    }

private:
    [[nodiscard]] virtual LaunchResult run(const LaunchRequest& request, const std::stop_token& stop) = 0;
};

/// The C string at `address`, if that is inside an allocation.
[[nodiscard]] std::optional<std::string> readString(Device& device, std::uint64_t address);

} // namespace blockscope
