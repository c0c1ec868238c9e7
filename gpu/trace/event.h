#pragma once

#include "gpu/support/enum_names.h"

#include <array>
#include <cstdint>
#include <limits>

namespace blockscope {

constexpr std::uint32_t kWarpSize = 32;

/// Linear index of a block in its grid: x runs fastest.
enum class BlockId : std::uint32_t {};
/// Linear index of a thread in its launch: block * threads per block + index in the block.
enum class ThreadId : std::uint32_t {};
/// Index into `Trace::buffers`.
enum class BufferId : std::uint16_t {};
/// Index into `Trace::sites`.
enum class SiteId : std::uint16_t {};
/// Index into `Trace::events`.
using EventIndex = std::uint32_t;

constexpr BufferId kNoBuffer{std::numeric_limits<std::uint16_t>::max()};
constexpr EventIndex kNoEvent = std::numeric_limits<EventIndex>::max();

enum class EventKind : std::uint8_t {
    Load,    ///< `value` and `value2` hold the bytes read, low half first.
    Store,   ///< `value` and `value2` hold the bytes written.
    Atomic,  ///< `value` was read and `value2` written.
    Barrier, ///< Arrives and waits. `value` is the barrier's number, `value2` its thread count or 0 for all.
    BarrierArrive, ///< As `Barrier`, without waiting.
    WarpSync,      ///< `value` is the mask of lanes.
    Fence,
    ThreadStart,
    ThreadEnd,
    Print,   ///< A call of printf.
    Trap,    ///< The thread trapped or failed an assertion, and ended.
    Stopped, ///< The watchdog ended the thread in a loop. `value` is 1 if it was proved to repeat for ever.
    Fault,   ///< A check that was added to the kernel failed. The site's instruction says which.
};
template <>
struct EnumNames<EventKind> {
    static constexpr std::array kNames{"load",      "store",   "atomic",       "barrier",    "barrier-arrive",
                                       "warp-sync", "fence",   "thread-start", "thread-end", "print",
                                       "trap",      "stopped", "fault"};
};

/// Bits of `Event::flags`.
constexpr std::uint8_t kOutOfBounds = 1;   ///< The access was skipped; a load gave 0.
constexpr std::uint8_t kMisaligned = 2;    ///< The access was skipped; a load gave 0.
constexpr std::uint8_t kStartsRequest = 4; ///< First of the consecutive events that one warp issued together.
/// A read of bytes that nothing had written when it was made, though a concurrent launch may have since.
constexpr std::uint8_t kReadsUnwritten = 128;
/// Only in a GPU's whole log: these lanes had to wait for their turn, and others of their request are
/// earlier. A sparse log has another use for this bit.
constexpr std::uint8_t kResumesRequest = 32;
// The others stand only in a sparse log, whose events come from up to three executions of their launch.
/// Logged to judge the launch's own suspects. The check between streams leaves it out.
constexpr std::uint8_t kWithinLaunch = 8;
/// Logged because a concurrent launch or copy touches the same bytes. Only the check between streams takes
/// it.
constexpr std::uint8_t kBetweenLaunches = 16;
/// A read of bytes that nothing wrote before the launch. The log has every write that could dismiss it.
constexpr std::uint8_t kMayReadUnwritten = 32;
/// One of two successive arrivals that met in one barrier from different places.
constexpr std::uint8_t kDiverges = 64;
static_assert(kOutOfBounds + kMisaligned + kStartsRequest + kReadsUnwritten + kWithinLaunch +
                      kBetweenLaunches + kMayReadUnwritten + kDiverges ==
                  0xff,
              "Each has a bit of its own, and none is left");

struct Event {
    /// Since the run's first launch, in `RunInfo::timeUnit`. For drawing only: it proves no order.
    std::uint64_t time = 0;
    std::uint64_t value = 0;
    std::uint64_t value2 = 0;
    ThreadId thread{};
    /// In a sparse log: how many whole-block barriers the thread has passed. Else 0.
    std::uint32_t phase = 0;
    /// From the buffer's start; outside the buffer if `kOutOfBounds` is set.
    std::int64_t offsetBytes = 0;
    SiteId site{};
    /// `kNoBuffer` if this is no access, or an access near no buffer; then `value` is the address.
    BufferId buffer = kNoBuffer;
    std::uint16_t sm = 0;
    EventKind kind = EventKind::Load;
    std::uint8_t flags = 0;

    [[nodiscard]] bool isAccess() const { return kind <= EventKind::Atomic; }
    [[nodiscard]] bool wasSkipped() const { return (flags & (kOutOfBounds | kMisaligned)) != 0; }
    [[nodiscard]] bool isBadAccess() const { return wasSkipped() || kind == EventKind::Fault; }
    /// What a sparse log holds unasked, and in no order with its other events.
    [[nodiscard]] bool isTrouble() const {
        return wasSkipped() || kind >= EventKind::Print || (flags & kDiverges) != 0;
    }
    /// Trouble that neither stops its thread nor concerns another.
    [[nodiscard]] bool isThreadsOwnFault() const { return wasSkipped() || kind == EventKind::Fault; }
    /// An access that really touched memory.
    [[nodiscard]] bool touchesMemory() const { return isAccess() && !wasSkipped(); }
    [[nodiscard]] bool writes() const { return kind == EventKind::Store || kind == EventKind::Atomic; }
    [[nodiscard]] bool reads() const { return kind == EventKind::Load || kind == EventKind::Atomic; }
    /// The bytes that a store or an atomic wrote, lowest first.
    [[nodiscard]] std::array<std::uint64_t, 2> written() const {
        return kind == EventKind::Atomic ? std::array<std::uint64_t, 2>{value2, 0}
                                         : std::array{value, value2};
    }

    bool operator==(const Event&) const = default;
};
static_assert(sizeof(Event) == 48, "Event is written to disk; raise kTraceVersion when it changes");

} // namespace blockscope
