#pragma once

#include "gpu/device/device_info.h"
#include "gpu/device/progress.h"

#include <chrono>
#include <memory>
#include <stop_token>

namespace blockscope {

class AddressSpace;
class Kernel;

enum class DevicePointer : std::uint64_t {};

struct LaunchOptions {
    Build build = Build::Optimized;
    std::uint64_t seed = 1;
    /// Simulator only; the device model's default if empty.
    std::optional<Schedule> schedule;
    /// GPU only: each warp sleeps a seeded time up to this before each access.
    std::uint32_t jitterNs = 0;
    std::uint64_t maxEvents = 50'000'000;
    std::chrono::duration<double> timeout{10};
    /// The device's own size if empty.
    std::optional<std::uint64_t> printfBufferBytes;
    /// If set, a `Logged` launch treats every other block as a `Checked` one does.
    std::optional<BlockRange> loggedBlocks;
    /// False leaves `Buffer::before` and `after` empty, where nothing will compare, draw or save them.
    bool keepsContents = true;
    /// Simulator only. If set, a `Logged` launch makes these moves, and pauses where they run out or at the
    /// first that is not possible.
    std::optional<std::vector<Move>> moves;
    LaunchNotice onProgress;
};

enum class LaunchMode : std::uint8_t {
    Logged,  ///< Accesses are checked and logged, and a watchdog ends endless loops.
    Checked, ///< As `Logged`, but only bad accesses, traps and stopped threads are logged.
    Plain,   ///< The kernel as compiled. On a GPU nothing is checked.
};

struct LaunchRequest {
    std::shared_ptr<const Kernel> kernel;
    LaunchConfig config;
    std::vector<Bytes> arguments;
    LaunchMode mode = LaunchMode::Logged;
    LaunchOptions options;
};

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
};
constexpr std::uint16_t kFirstSharedBuffer = 0x8000;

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
    virtual void write(DevicePointer to, std::span<const std::byte> from) = 0;
    virtual void read(DevicePointer from, std::span<std::byte> to) = 0;

    /// How many blocks of the plain kernel the device holds at once.
    [[nodiscard]] virtual std::uint32_t residentBlocks(const LaunchRequest& request) = 0;
    /// Runs a launch that is within the limits of `info()`, and waits for it. Throws `Cancelled`.
    [[nodiscard]] virtual LaunchResult launch(const LaunchRequest& request, const std::stop_token& stop) = 0;
};

/// The C string at `address`, if that is inside an allocation.
[[nodiscard]] std::optional<std::string> readString(Device& device, std::uint64_t address);

} // namespace blockscope
