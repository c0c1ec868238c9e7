#pragma once

#include "gpu/device/shadow/shadow_word.h"
#include "gpu/trace/event.h"

// The memory that a summarized launch works on, as both back ends lay it out. All of it starts as zeros.

namespace blockscope::shadow {

/// Buffers are numbered as allocations are, and shared variables from here on.
constexpr std::uint32_t kFirstShared = 0x8000;

/// What the check needs to know of a site. The GPU's code gets it as one 64-bit constant.
struct SiteFacts {
    std::uint16_t site = 0;
    /// Of a barrier: the first site at the same place in the source, or 0 if the kernel has but one place.
    std::uint16_t usedBytesOrPlace = 0;
    EventKind kind = EventKind::Load;
    std::uint8_t sizeBytes = 0;
    Use useInBlock : 2 = Use::None;
    Use useInGrid : 2 = Use::None;
    bool isNonCoherent : 1 = false;
    std::uint8_t spareBits : 3 = 0;
    /// It may help to order other accesses, in a way that the shadow word does not follow.
    bool synchronizes = false;
};
static_assert(sizeof(SiteFacts) == sizeof(std::uint64_t));

/// Of one allocation or shared variable. Each bitmap has a bit for each byte.
struct BufferState {
    /// One for each granule; null unless the launch is expected to write the buffer. A granule is as large as
    /// the narrowest write, so any access to it overlaps any write of it.
    std::uint64_t* words = nullptr;
    /// Global only: read before the launch wrote it, written, and written by atomics of device scope.
    std::uint32_t* read = nullptr;
    std::uint32_t* written = nullptr;
    std::uint32_t* atomic = nullptr;
    std::uint32_t* conflicts = nullptr;
    /// The bytes whose accesses are logged; may be null.
    const std::uint32_t* watched = nullptr;
    /// By cell: how often it is read; may be null.
    std::uint32_t* readCounts = nullptr;
    std::uint32_t cellShift = 0;
    std::uint32_t granuleShift = 0;
    /// The sizes, as bits, of writes that found no shadow or too coarse a one. They stop the launch.
    std::uint32_t unexpectedWrites = 0;
};

/// Why an event is logged although nobody asked for it.
enum class Trouble : std::uint8_t { OutOfBounds, Misaligned, Divergence, PrintOrFault };
constexpr std::uint32_t kTroubleKinds = 4;
/// So many of each kind, site and buffer are logged, and the others only counted.
constexpr std::uint64_t kMostTroubleLogged = 64;
constexpr unsigned kPageShift = 12;

/// An entry of the hash table of what each site did to each buffer.
struct UseEntry {
    /// The site above the buffer. No site 0 gets here.
    std::uint32_t key = 0;
    /// The complement of the lowest page that was touched, and one more than the highest.
    std::uint32_t lowPage = 0;
    std::uint32_t endPage = 0;
    std::uint64_t trouble[kTroubleKinds] = {};
};

/// One stripe of an entry's counts. The last three are mostly 0, and then cost no update.
struct UseCounts {
    std::uint64_t requests = 0;
    std::uint64_t idleLanes = 0;
    std::uint64_t idealCostAboveOne = 0;
    std::uint64_t costAboveIdeal = 0;
};

/// The first conflict of its kind.
struct Conflict {
    /// Of the site, the buffer and `Word::site`.
    std::uint64_t key = 0;
    std::uint64_t offsetBytes = 0;
    std::uint32_t thread = 0;
    std::uint32_t otherThread = 0;
    std::uint32_t granuleBytes = 0;

    [[nodiscard]] constexpr SiteId site() const { return static_cast<SiteId>(key >> 16 & 0xffff); }
    [[nodiscard]] constexpr BufferId buffer() const { return static_cast<BufferId>(key & 0xffff); }
};
constexpr std::uint32_t kConflictEntries = 1024;
/// Conflicts are counted up to about this many.
constexpr std::uint32_t kMostConflictsCounted = 1 << 22;

/// What belongs to a block while it is resident.
struct Slot {
    /// The block plus 1, or 0.
    std::uint32_t holder = 0;
    std::uint32_t endedThreads = 0;
    /// The first arrival of the latest barrier phase: its thread, phase and site.
    std::uint64_t arrival = 0;
};

/// `BlockLife`, with the device's own times.
struct BlockTimes {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint32_t sm = 0;
    std::uint32_t state = 0;
};

// What a block logs, as bits.
constexpr std::uint8_t kLogsWatchedGlobal = 1;
constexpr std::uint8_t kLogsWatchedShared = 2;
constexpr std::uint8_t kLogsSynchronization = 4;
constexpr std::uint8_t kLogsAll = 8;
/// Of a thread: it is among the first in x and y, whose first accesses show a buffer's rows.
constexpr std::uint8_t kLogsSamples = 16;
constexpr std::uint32_t kSampledSide = 8;
constexpr std::uint8_t kSamplesPerSite = 4;

struct State {
    /// By allocation number, and in the order of `Kernel::sharedVariables()`.
    BufferState* global = nullptr;
    BufferState* shared = nullptr;
    std::uint64_t sharedWordsPerSlot = 0;
    UseEntry* uses = nullptr;
    /// By entry of `uses`, then stripe.
    UseCounts* counts = nullptr;
    /// By entry of `uses`, then sampled thread; may be null.
    std::uint8_t* samples = nullptr;
    /// One less than the numbers of entries and of stripes, which are powers of two.
    std::uint32_t useMask = 0;
    std::uint32_t stripeMask = 0;
    Conflict* conflicts = nullptr;
    /// A bit for each block with a conflict in shared memory.
    std::uint32_t* conflictBlocks = nullptr;
    Slot* blockSlots = nullptr;
    std::uint32_t slotCount = 0;
    std::uint32_t threadsPerBlock = 0;
    /// By block. Either may be null.
    BlockTimes* blocks = nullptr;
    const std::uint8_t* blockLogs = nullptr;
    /// By block: a hash of which thread touches what in shared memory, and waits where, in which phase. Null
    /// unless the kernel copies asynchronously.
    std::uint64_t* signatures = nullptr;
    /// As in `ShadowPlan`.
    std::uint32_t tileLanes = 0;
    bool countsWarpPhases = false;

    // What the launch writes lies apart from what all of its threads read.
    alignas(128) std::uint64_t blocksDone = 0;
    /// The complement of the earliest time, and the latest.
    std::uint64_t lowTime = 0;
    std::uint64_t endTime = 0;
    alignas(128) std::uint32_t conflictCount = 0;
    /// A counted barrier was executed, or a `__syncwarp` of other lanes than those of a tile.
    std::uint32_t hasPartialBarriers = 0;
    /// The sizes, as bits, of smaller tiles that had a `__syncwarp`.
    std::uint32_t smallerTiles = 0;
    std::uint32_t usesAreFull = 0;
};

/// What a thread carries from one event to the next. The GPU keeps it in one 64-bit register.
struct ThreadState {
    /// The whole-block barriers that it has passed.
    std::uint32_t phase = 0;
    /// The site of the last of them, if its arrival there is not in the log.
    std::uint16_t unloggedBarrier = 0;
    std::uint8_t warpPhase : 6 = 0;
    std::uint8_t hasLoggedInPhase : 1 = 0;
    /// This and the last two are how the GPU's functions answer: log the present event.
    std::uint8_t logsEvent : 1 = 0;
    /// The `kLogs` bits.
    std::uint8_t logs : 6 = 0;
    /// Some lane of the request logs its event.
    std::uint8_t requestLogs : 1 = 0;
    /// End the thread at once.
    std::uint8_t leaves : 1 = 0;
};
static_assert(sizeof(ThreadState) == sizeof(std::uint64_t));
constexpr std::uint64_t kLogsEventBit = std::uint64_t{1} << 55;
constexpr std::uint64_t kRequestLogsBit = std::uint64_t{1} << 62;
constexpr std::uint64_t kLeavesBit = std::uint64_t{1} << 63;

} // namespace blockscope::shadow
