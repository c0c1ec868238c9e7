#pragma once

#include "gpu/device/shadow/shadow_state.h"

#include <type_traits>
#include <utility>

// What each event of a summarized launch does to its `State`. The simulator and the GPU both compile this
// file; each adds only how a warp's lanes work together.

namespace blockscope::shadow {

#ifdef __CUDACC__
template <typename T>
using Native = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

/// Sees what other threads have done, in this block or in all. An ordinary load may see an older value.
template <typename T>
BLOCKSCOPE_SHADOW T loadLatest(const T& cell, bool isOfBlock = false) {
    if constexpr (sizeof(T) == 8) {
        T value;
        if (isOfBlock) {
            asm volatile("ld.relaxed.cta.global.u64 %0, [%1];" : "=l"(value) : "l"(&cell));
            return value;
        }
    }
    return *static_cast<const volatile T*>(&cell);
}

template <typename T>
BLOCKSCOPE_SHADOW Native<T>* inGlobal(T& cell) {
    __builtin_assume(__isGlobal(&cell));
    return reinterpret_cast<Native<T>*>(&cell);
}

template <typename T>
BLOCKSCOPE_SHADOW T compareAndSwap(T& cell, T expected, T value) {
    return atomicCAS(inGlobal(cell), expected, value);
}

template <typename T>
BLOCKSCOPE_SHADOW T fetchAdd(T& cell, std::type_identity_t<T> value) {
    return atomicAdd(inGlobal(cell), value);
}

template <typename T>
BLOCKSCOPE_SHADOW void raiseTo(T& cell, T value) {
    if (cell < value)
        atomicMax(inGlobal(cell), value);
}

BLOCKSCOPE_SHADOW void setBits(std::uint32_t& cell, std::uint32_t bits) {
    if ((cell & bits) != bits)
        atomicOr(inGlobal(cell), bits);
}
#else
// Each host thread of the simulator has its own state, but for the words of global memory.
template <typename T>
BLOCKSCOPE_SHADOW T loadLatest(const T& cell, bool /*isOfBlock*/ = false) {
    return cell;
}

template <typename T>
BLOCKSCOPE_SHADOW T compareAndSwap(T& cell, T expected, T value) {
    return cell == expected ? std::exchange(cell, value) : cell;
}

template <typename T>
BLOCKSCOPE_SHADOW T fetchAdd(T& cell, std::type_identity_t<T> value) {
    return std::exchange(cell, cell + value);
}

template <typename T>
BLOCKSCOPE_SHADOW void raiseTo(T& cell, T value) {
    cell = cell < value ? value : cell;
}

BLOCKSCOPE_SHADOW void setBits(std::uint32_t& cell, std::uint32_t bits) {
    cell |= bits;
}
#endif

constexpr std::uint32_t kMostProbes = 64;

struct Thread {
    std::uint32_t id = 0;
    std::uint32_t indexInBlock = 0;
    std::uint32_t slot = 0;
    ThreadState state;
};

BLOCKSCOPE_SHADOW bool isShared(std::uint32_t buffer) {
    return buffer >= kFirstShared;
}

BLOCKSCOPE_SHADOW BufferState& stateOf(const State& state, std::uint32_t buffer) {
    return isShared(buffer) ? state.shared[buffer - kFirstShared] : state.global[buffer];
}

/// `bytes` has a bit for each byte from `offsetBytes` on. Only in shared memory can they span two words.
BLOCKSCOPE_SHADOW void markBytes(std::uint32_t* bitmap, std::uint64_t offsetBytes, std::uint32_t bytes) {
    const std::uint64_t bits = std::uint64_t{bytes} << offsetBytes % 32;
    setBits(bitmap[offsetBytes / 32], static_cast<std::uint32_t>(bits));
    if (bits >> 32 != 0)
        setBits(bitmap[offsetBytes / 32 + 1], static_cast<std::uint32_t>(bits >> 32));
}

/// Calls `visit` once with each cell that has any of an access's used bytes.
template <typename Visit>
BLOCKSCOPE_SHADOW void forEachCell(std::uint64_t offsetBytes, std::uint32_t usedBytes,
                                   std::uint32_t cellShift, Visit visit) {
    for (std::uint64_t last = ~std::uint64_t{0}; usedBytes != 0; usedBytes >>= 1, ++offsetBytes)
        if ((usedBytes & 1) != 0 && offsetBytes >> cellShift != last)
            visit(last = offsetBytes >> cellShift);
}

BLOCKSCOPE_SHADOW bool isAnyMarked(const std::uint32_t* bitmap, std::uint64_t offsetBytes,
                                   std::uint32_t bytes) {
    const std::uint64_t bits = std::uint64_t{bytes} << offsetBytes % 32;
    return (bitmap[offsetBytes / 32] & bits) != 0 ||
           (bits >> 32 != 0 && (bitmap[offsetBytes / 32 + 1] & bits >> 32) != 0);
}

/// Null if the table is full, which must stop the launch.
BLOCKSCOPE_SHADOW UseEntry* useOf(State& state, std::uint32_t site, std::uint32_t buffer) {
    const std::uint32_t key = site << 16 | buffer;
    const std::uint32_t first = key * 0x9e3779b1U >> 12;
    for (std::uint32_t probe = 0; probe < kMostProbes; ++probe) {
        UseEntry& entry = state.uses[(first + probe) & state.useMask];
        std::uint32_t found = entry.key;
        if (found == 0)
            found = compareAndSwap(entry.key, 0U, key);
        if (found == key || found == 0)
            return &entry;
    }
    state.usesAreFull = 1;
    return nullptr;
}

/// `stripe` may be any number. It keeps warps from all waiting for one counter.
BLOCKSCOPE_SHADOW UseCounts& countsOf(const State& state, const UseEntry& use, std::uint32_t stripe) {
    return state.counts[(&use - state.uses) * (state.stripeMask + 1) + (stripe & state.stripeMask)];
}

/// The last three are of each request.
BLOCKSCOPE_SHADOW void countRequests(UseCounts& counts, std::uint32_t requests, std::uint32_t lanes,
                                     std::uint32_t cost, std::uint32_t idealCost) {
    fetchAdd(counts.requests, requests);
    if (lanes != kWarpSize)
        fetchAdd(counts.idleLanes, requests * (kWarpSize - lanes));
    if (idealCost != 1)
        fetchAdd(counts.idealCostAboveOne, requests * (idealCost - 1));
    if (cost != idealCost)
        fetchAdd(counts.costAboveIdeal, requests * (cost - idealCost));
}

/// Counts it. Returns true if it is among the first of its kind, which are logged.
BLOCKSCOPE_SHADOW bool noteTrouble(UseEntry& use, Trouble trouble) {
    return fetchAdd(use.trouble[static_cast<std::uint32_t>(trouble)], 1) < kMostTroubleLogged;
}

/// False if the access must not be made, and the launch must stop, because the buffer has no shadow for it.
BLOCKSCOPE_SHADOW bool isExpected(BufferState& buffer, const SiteFacts& site) {
    if (site.kind == EventKind::Load ||
        (buffer.words != nullptr && site.sizeBytes >> buffer.granuleShift != 0))
        return true;
    setBits(buffer.unexpectedWrites, site.sizeBytes);
    return false;
}

/// Notes the lowest and the highest offset of a request to global memory.
BLOCKSCOPE_SHADOW void markPages(UseEntry& use, std::uint64_t lowestBytes, std::uint64_t highestBytes) {
    raiseTo(use.lowPage, ~static_cast<std::uint32_t>(lowestBytes >> kPageShift));
    raiseTo(use.endPage, static_cast<std::uint32_t>(highestBytes >> kPageShift) + 1);
}

/// Which of a buffer's bitmaps an access marks.
struct FootprintMarks {
    bool read = false;
    bool written = false;
    bool atomic = false;
};

BLOCKSCOPE_SHADOW FootprintMarks marksOf(const SiteFacts& site) {
    const bool isAtomicWrite = site.kind != EventKind::Load && site.useInGrid == Use::Atomic;
    return {site.kind != EventKind::Store && !isAtomicWrite, site.kind != EventKind::Load && !isAtomicWrite,
            isAtomicWrite};
}

/// Notes that bytes of global memory are used: `bits` of that `word` of its bitmaps.
BLOCKSCOPE_SHADOW void markFootprint(const BufferState& buffer, const SiteFacts& site, std::uint64_t word,
                                     std::uint32_t bits) {
    const FootprintMarks marks = marksOf(site);
    if (marks.read || marks.atomic)
        setBits((marks.atomic ? buffer.atomic : buffer.read)[word],
                buffer.words != nullptr ? bits & ~loadLatest(buffer.written[word]) : bits);
    if (marks.written)
        setBits(buffer.written[word], bits);
}

BLOCKSCOPE_SHADOW Access accessOf(const State& state, const Thread& thread, const SiteFacts& site,
                                  std::uint32_t buffer) {
    return {thread.id,
            thread.id - thread.indexInBlock,
            state.threadsPerBlock,
            state.tileLanes,
            thread.state.phase % kPhaseModulus,
            thread.state.warpPhase,
            site.site,
            site.useInBlock,
            site.useInGrid,
            isShared(buffer),
            site.kind != EventKind::Store,
            site.isNonCoherent};
}

/// Marks and counts the conflict of the granule that starts at `offsetBytes`.
BLOCKSCOPE_SHADOW void markConflict(State& state, const BufferState& bytes, std::uint64_t offsetBytes) {
    markBytes(bytes.conflicts, offsetBytes, (1U << (1U << bytes.granuleShift)) - 1);
    if (loadLatest(state.conflictCount) < kMostConflictsCounted)
        fetchAdd(state.conflictCount, 1);
}

/// Does so too, and keeps it as an example if it is the first of its kind.
BLOCKSCOPE_SHADOW void noteConflict(State& state, const Access& access, std::uint32_t buffer,
                                    std::uint64_t offsetBytes, const Word& before) {
    const BufferState& bytes = stateOf(state, buffer);
    markConflict(state, bytes, offsetBytes);
    if (access.isShared)
        markBytes(state.conflictBlocks, access.thread / access.threadsPerBlock, 1);
    const bool hasOther =
        before.users != Users::Nobody && (!access.isShared || access.isInBlock(before.owner));
    const std::uint64_t key =
        std::uint64_t{hasOther ? before.site : kSiteModulus} << 32 | access.site << 16 | buffer;
    const auto first = static_cast<std::uint32_t>(key * 0x9e3779b97f4a7c15 >> 40);
    for (std::uint32_t probe = 0; probe < kMostProbes; ++probe) {
        Conflict& entry = state.conflicts[(first + probe) % kConflictEntries];
        std::uint64_t found = entry.key;
        if (found == 0 && (found = compareAndSwap(entry.key, std::uint64_t{0}, key)) == 0) {
            entry.offsetBytes = offsetBytes;
            entry.granuleBytes = 1U << bytes.granuleShift;
            entry.thread = access.thread;
            entry.otherThread = hasOther ? before.owner : access.thread;
        }
        if (found == key || found == 0)
            return;
    }
}

/// Puts an access through the shadow words of its bytes. `words` are the buffer's, or those of the block's
/// copy. Where more lanes of the request have this address, `otherThread` is one of them, and stands for all.
/// Returns true if it has noted a conflict.
BLOCKSCOPE_SHADOW bool checkAccess(State& state, Access access, std::uint32_t otherThread,
                                   std::uint32_t buffer, std::uint64_t* words, std::uint32_t granuleShift,
                                   std::uint64_t offsetBytes, std::uint32_t usedBytes) {
    const std::uint32_t thread = access.thread;
    const std::uint32_t granuleBytes = 1U << granuleShift;
    bool hasConflict = false;
    std::uint32_t left = usedBytes << (offsetBytes & (granuleBytes - 1));
    for (std::uint64_t granule = offsetBytes >> granuleShift; left != 0; ++granule, left >>= granuleBytes) {
        if ((left & ((1U << granuleBytes) - 1)) == 0)
            continue;
        for (std::uint64_t bits = loadLatest(words[granule], access.isShared);;) {
            Word word = Word::unpacked(bits);
            access.thread = thread;
            bool conflicts = word.note(access);
            if (otherThread != thread) {
                access.thread = otherThread;
                conflicts = word.note(access) || conflicts;
            }
            const std::uint64_t before = bits;
            if (word.packed() != before &&
                (bits = compareAndSwap(words[granule], before, word.packed())) != before)
                continue;
            if (conflicts)
                noteConflict(state, access, buffer, granule << granuleShift, Word::unpacked(before));
            hasConflict |= conflicts;
            break;
        }
    }
    return hasConflict;
}

BLOCKSCOPE_SHADOW std::uint64_t* wordsOf(const State& state, std::uint32_t buffer, std::uint32_t slot) {
    return stateOf(state, buffer).words + (isShared(buffer) ? slot * state.sharedWordsPerSlot : 0);
}

/// Adds an access to shared memory or a fence to `State::signatures`. Atomics that synchronize stay out,
/// since how many there are depends on the schedule.
BLOCKSCOPE_SHADOW std::uint64_t signatureOf(std::uint32_t indexInBlock, std::uint32_t phase,
                                            const SiteFacts& site, std::uint32_t offsetBytes) {
    const std::uint64_t bits =
        (std::uint64_t{phase} << 48 | std::uint64_t{site.site} << 32 | indexInBlock << 20) ^ offsetBytes;
    const std::uint64_t mixed = bits * 0x9e3779b97f4a7c15;
    return site.synchronizes && site.kind != EventKind::Fence ? 0
                                                              : (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
}

/// A sparse log has a thread's barriers only next to its other events, where the words of a finding need
/// them.
template <typename Log>
BLOCKSCOPE_SHADOW void prepareToLog(Thread& thread, Log log) {
    if (thread.state.unloggedBarrier != 0)
        log(Event{.phase = thread.state.phase - 1,
                  .site = SiteId{thread.state.unloggedBarrier},
                  .kind = EventKind::Barrier});
    thread.state.unloggedBarrier = 0;
    thread.state.hasLoggedInPhase = 1;
}

/// True if a sound access is to be logged. `sample` is the thread's number among those that log samples.
template <typename Log>
BLOCKSCOPE_SHADOW bool wantsAccess(State& state, Thread& thread, const UseEntry& use, const SiteFacts& site,
                                   std::uint32_t buffer, std::uint64_t offsetBytes, std::uint32_t sample,
                                   Log log) {
    const std::uint32_t logs = thread.state.logs;
    if ((logs & kLogsSamples) != 0) {
        std::uint8_t& taken = state.samples[(&use - state.uses) * kSampledSide * kSampledSide + sample];
        return taken < kSamplesPerSite && ++taken != 0;
    }
    const std::uint32_t* watched = stateOf(state, buffer).watched;
    const bool isWanted = (logs & kLogsAll) != 0 ||
                          ((logs & kLogsSynchronization) != 0 && site.synchronizes) ||
                          ((logs & (isShared(buffer) ? kLogsWatchedShared : kLogsWatchedGlobal)) != 0 &&
                           watched != nullptr && isAnyMarked(watched, offsetBytes, site.usedBytesOrPlace));
    if (isWanted)
        prepareToLog(thread, log);
    return isWanted;
}

/// Compares an arrival at a whole-block barrier with the first of its phase. One lane of each request is
/// enough. A divergence is logged as one event, with the first arrival's thread and site in `value`.
template <typename Log>
BLOCKSCOPE_SHADOW void checkArrival(State& state, const Thread& thread, const SiteFacts& site, Log log) {
    constexpr std::uint64_t kReported = 0xffff;
    if (site.usedBytesOrPlace == 0)
        return;
    std::uint64_t& first = state.blockSlots[thread.slot].arrival;
    const std::uint64_t own =
        std::uint64_t{thread.id} << 32 | thread.state.phase << 16 | site.usedBytesOrPlace;
    for (std::uint64_t seen = loadLatest(first, true);;) {
        const bool isOfPhase = (seen & 0xffff) != 0 && ((seen ^ own) & 0xffff0000) == 0 &&
                               static_cast<std::uint32_t>(seen >> 32) - (thread.id - thread.indexInBlock) <
                                   state.threadsPerBlock;
        if (isOfPhase && ((seen & 0xffff) == site.usedBytesOrPlace || (seen & 0xffff) == kReported))
            return;
        const std::uint64_t before = seen;
        if ((seen = compareAndSwap(first, before, isOfPhase ? before | kReported : own)) != before)
            continue;
        if (!isOfPhase)
            return;
        UseEntry* use = useOf(state, site.site, static_cast<std::uint32_t>(kNoBuffer));
        if (use != nullptr && noteTrouble(*use, Trouble::Divergence))
            log(Event{.value = before,
                      .phase = thread.state.phase,
                      .site = SiteId{site.site},
                      .kind = EventKind::Barrier,
                      .flags = kDiverges});
        return;
    }
}

/// The mask of the aligned tile of `size` lanes that has `lane`.
BLOCKSCOPE_SHADOW std::uint32_t tileOf(std::uint32_t lane, std::uint32_t size) {
    return ~0U >> (kWarpSize - size) << (lane & ~(size - 1));
}

/// Returns false if the `__syncwarp` has nothing to pass on that a sparse log shows.
BLOCKSCOPE_SHADOW bool noteWarpSync(State& state, Thread& thread, std::uint32_t mask,
                                    std::uint32_t quietLanes) {
    const std::uint32_t lane = thread.indexInBlock % kWarpSize;
    const std::uint32_t lanes = state.threadsPerBlock - (thread.indexInBlock - lane);
    const std::uint32_t present = lanes < kWarpSize ? (1U << lanes) - 1 : ~0U;
    const std::uint32_t tile = tileOf(lane, state.tileLanes) & present;
    mask &= present;
    if (state.countsWarpPhases && (tile & ~mask) == 0)
        thread.state.warpPhase = (thread.state.warpPhase + 1U) % kWarpPhaseModulus;
    if (!state.countsWarpPhases || mask != tile) {
        setBits(state.hasPartialBarriers, 1);
        for (std::uint32_t size = 2; size < state.tileLanes; size *= 2)
            if (mask == tileOf(lane, size))
                setBits(state.smallerTiles, size);
    }
    return (mask & ~quietLanes) != 0;
}

/// For any event but an access, with its two values. `quietLanes` are lanes known to take part in a
/// `__syncwarp` that have logged nothing since their last barrier. Returns true if it is to be logged.
template <typename Log>
BLOCKSCOPE_SHADOW bool noteEvent(State& state, Thread& thread, const SiteFacts& site, std::uint64_t value,
                                 std::uint64_t value2, std::uint32_t quietLanes, Log log) {
    ThreadState& own = thread.state;
    const bool logsAll = (own.logs & kLogsAll) != 0;
    if (site.kind == EventKind::Barrier && value2 == 0) {
        const bool isWanted = logsAll || own.hasLoggedInPhase != 0;
        own.unloggedBarrier = isWanted ? 0 : site.site;
        own.hasLoggedInPhase = 0;
        ++own.phase;
        return isWanted;
    }
    if (site.kind == EventKind::Trap || site.kind == EventKind::Stopped)
        return true;
    if (site.kind == EventKind::Print || site.kind == EventKind::Fault) {
        UseEntry* use = useOf(state, site.site, static_cast<std::uint32_t>(kNoBuffer));
        return (use != nullptr && noteTrouble(*use, Trouble::PrintOrFault)) || logsAll;
    }
    bool mayOrder = site.synchronizes;
    if (site.kind == EventKind::WarpSync)
        mayOrder = noteWarpSync(state, thread, static_cast<std::uint32_t>(value), quietLanes);
    else if (site.kind == EventKind::ThreadEnd)
        mayOrder = mayOrder && own.hasLoggedInPhase != 0;
    else if (site.kind == EventKind::Barrier || site.kind == EventKind::BarrierArrive)
        setBits(state.hasPartialBarriers, 1);
    const bool isWanted = logsAll || ((own.logs & kLogsSynchronization) != 0 && mayOrder);
    if (isWanted)
        prepareToLog(thread, log);
    return isWanted;
}

/// `x` and `y` count across the grid. `z` is 0 only for threads in the first plane of it.
BLOCKSCOPE_SHADOW ThreadState startOfThread(const State& state, std::uint32_t block, std::uint32_t x,
                                            std::uint32_t y, std::uint32_t z) {
    ThreadState start;
    if (state.blockLogs != nullptr)
        start.logs = state.blockLogs[block];
    else if (state.samples != nullptr && x < kSampledSide && y < kSampledSide && z == 0)
        start.logs = kLogsSamples;
    return start;
}

BLOCKSCOPE_SHADOW void startBlock(State& state, std::uint32_t block, std::uint32_t sm, std::uint64_t time) {
    raiseTo(state.lowTime, ~time);
    if (state.blocks != nullptr)
        state.blocks[block] = {time, time, sm, 1};
}

BLOCKSCOPE_SHADOW void endBlock(State& state, std::uint32_t block, std::uint64_t time) {
    raiseTo(state.endTime, time);
    fetchAdd(state.blocksDone, 1);
    if (state.blocks != nullptr) {
        state.blocks[block].end = time;
        state.blocks[block].state = 2;
    }
}

} // namespace blockscope::shadow
