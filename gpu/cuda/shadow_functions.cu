// The functions that a summarized kernel calls on a GPU. `regenerate-ptx` compiles them to
// resources/kernels/shadow_functions.ptx, which the instrumenter puts before the kernel.
#include "gpu/cuda/log_layout.h"
#include "gpu/device/shadow/shadow_check.h"

namespace {

using namespace blockscope;
using namespace blockscope::shadow;
using cuda::ControlBlock;

template <typename To, typename From>
BLOCKSCOPE_SHADOW To bitCast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

BLOCKSCOPE_SHADOW State& stateIn(ControlBlock* control) {
    __builtin_assume(__isGlobal(control));
    return control->shadow;
}

BLOCKSCOPE_SHADOW std::uint32_t smNumber() {
    std::uint32_t sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

BLOCKSCOPE_SHADOW std::uint64_t now() {
    std::uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

BLOCKSCOPE_SHADOW std::uint32_t blockNumber() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

BLOCKSCOPE_SHADOW std::uint32_t indexInBlock() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

BLOCKSCOPE_SHADOW bool isFirstOf(std::uint32_t lanes, std::uint32_t lane) {
    return (lanes & ((1U << lane) - 1)) == 0;
}

/// Logs an event beside the one that the kernel's own code logs.
struct Log {
    ControlBlock* control;
    std::uint32_t thread;

    BLOCKSCOPE_SHADOW void operator()(Event event) const {
        const std::uint64_t place = fetchAdd(control->cursor, 1);
        event.time = now();
        event.thread = ThreadId{thread};
        event.sm = static_cast<std::uint16_t>(smNumber());
        event.flags |= kStartsRequest;
        if (place < control->logCapacity)
            control->log[place] = event;
    }
};

/// `lanes` go on as the one request that they came as.
BLOCKSCOPE_SHADOW std::uint64_t answer(ThreadState state, bool logsEvent, std::uint32_t lanes) {
    __syncwarp(lanes);
    return (bitCast<std::uint64_t>(state) & ~(kLogsEventBit | kRequestLogsBit)) | (logsEvent ? kLogsEventBit : 0) |
           (__any_sync(lanes, logsEvent) ? kRequestLogsBit : 0);
}

BLOCKSCOPE_SHADOW std::uint64_t stopLaunch(ControlBlock* control) {
    *static_cast<volatile std::uint32_t*>(&control->stop) = 1;
    return kLeavesBit;
}

/// `costOfRequest` for shared memory. `sameAddress` are the lanes that have this lane's address.
BLOCKSCOPE_SHADOW void countPasses(std::uint32_t lanes, std::uint32_t lane, std::uint32_t sameAddress,
                                   std::uint32_t offsetBytes, const SiteFacts& site, std::uint32_t& cost,
                                   std::uint32_t& idealCost) {
    const std::uint32_t sizeBytes = site.sizeBytes;
    const std::uint32_t unitShift = sizeBytes <= 4 ? 2 : sizeBytes == 8 ? 3 : 4;
    const std::uint32_t lanesPerPhase = 128 >> unitShift;
    const std::uint32_t firstPhase = ~0U >> (kWarpSize - lanesPerPhase);
    const std::uint32_t ownPhase = firstPhase << (lane & ~(lanesPerPhase - 1));
    const std::uint32_t unit = offsetBytes >> unitShift;
    const std::uint32_t sameUnit = sizeBytes < 4 ? __match_any_sync(lanes, unit) : sameAddress;
    const std::uint32_t askers = __ballot_sync(lanes, site.kind == EventKind::Atomic || isFirstOf(sameUnit & ownPhase, lane));
    std::uint32_t sameBank = askers & ownPhase;
    for (std::uint32_t bit = 1; bit < lanesPerPhase; bit *= 2) {
        const std::uint32_t set = __ballot_sync(lanes, (unit & bit) != 0);
        sameBank &= (unit & bit) != 0 ? set : ~set;
    }
    cost = 0;
    for (int pass = 0;; ++pass) {
        const std::uint32_t waiting = __ballot_sync(lanes, __popc(sameBank) > pass);
        if (waiting == 0)
            return;
        for (std::uint32_t shift = 0; shift < kWarpSize; shift += lanesPerPhase)
            cost += (waiting >> shift & firstPhase) != 0 ? 1 : 0;
        idealCost = pass == 0 ? cost : idealCost;
    }
}

/// Only replays call it, so it stays out of the others' way.
extern "C" __device__ __noinline__ void bsCountReads(const BufferState& bytes, std::uint64_t offsetBytes, std::uint32_t usedBytes,
                                                     std::uint32_t readers) {
    forEachCell(offsetBytes, usedBytes, bytes.cellShift, [&](std::uint64_t cell) { fetchAdd(bytes.readCounts[cell], readers); });
}

/// All of `lanes` make a sound access to one buffer.
BLOCKSCOPE_SHADOW void checkRequest(State& state, const Thread& thread, UseEntry& use, const SiteFacts& site,
                                    std::uint32_t lanes, std::uint32_t buffer, std::uint64_t offsetBytes) {
    const std::uint32_t lane = thread.indexInBlock % kWarpSize;
    std::uint32_t cost = 0;
    std::uint32_t idealCost = 0;
    std::uint32_t sameAddress = 0;
    if (isShared(buffer)) {
        sameAddress = __match_any_sync(lanes, static_cast<std::uint32_t>(offsetBytes));
        countPasses(lanes, lane, sameAddress, static_cast<std::uint32_t>(offsetBytes), site, cost, idealCost);
    } else {
        const std::uint32_t sameSector = __match_any_sync(lanes, static_cast<std::uint32_t>(offsetBytes / 32));
        sameAddress = sameSector;
        for (std::uint32_t bit = site.sizeBytes; bit < 32; bit *= 2) {
            const std::uint32_t set = __ballot_sync(lanes, (offsetBytes & bit) != 0);
            sameAddress &= (offsetBytes & bit) != 0 ? set : ~set;
        }
        const std::uint32_t sameTurn =
            site.kind == EventKind::Atomic ? __match_any_sync(lanes, __popc(sameAddress & ((1U << lane) - 1))) : lanes;
        cost = __popc(__ballot_sync(lanes, isFirstOf(sameSector & sameTurn, lane)));
        idealCost = (__popc(__ballot_sync(lanes, isFirstOf(sameAddress, lane))) * site.sizeBytes + 31) / 32;
    }
    if (isFirstOf(lanes, lane))
        countRequests(countsOf(state, use, smNumber()), 1, __popc(lanes), cost, idealCost);
    if (!isFirstOf(sameAddress, lane))
        return;
    BufferState& bytes = stateOf(state, buffer);
    if (!isShared(buffer)) {
        markPages(use, offsetBytes, offsetBytes);
        markFootprint(bytes, site, offsetBytes / 32, std::uint32_t{site.usedBytesOrPlace} << offsetBytes % 32);
        if (bytes.readCounts != nullptr && site.kind != EventKind::Store)
            bsCountReads(bytes, offsetBytes, site.usedBytesOrPlace, __popc(sameAddress));
    }
    if (bytes.words != nullptr)
        checkAccess(state, accessOf(state, thread, site, buffer), thread.id - lane + 31 - __clz(sameAddress), buffer,
                    wordsOf(state, buffer, thread.slot), bytes.granuleShift, offsetBytes, site.usedBytesOrPlace);
}

} // namespace

/// Gives the block a slot, and returns it; or all ones if the launch is stopping.
extern "C" __device__ __noinline__ std::uint32_t bsTakeSlot(ControlBlock* control) {
    State& state = stateIn(control);
    const std::uint32_t holder = blockNumber() + 1;
    const std::uint32_t first = holder % state.slotCount;
    if (indexInBlock() == 0) {
        // There are twice as many slots as resident blocks.
        for (std::uint32_t slot = first; compareAndSwap(state.blockSlots[slot].holder, 0U, holder) != 0 && loadLatest(control->stop) == 0;)
            slot = (slot + 1) % state.slotCount;
        startBlock(state, holder - 1, smNumber(), now());
    }
    __barrier_sync(0);
    for (std::uint32_t slot = first; loadLatest(control->stop) == 0; slot = (slot + 1) % state.slotCount)
        if (loadLatest(state.blockSlots[slot].holder) == holder)
            return slot;
    return ~0U;
}

extern "C" __device__ __noinline__ std::uint64_t bsStartThread(ControlBlock* control) {
    return bitCast<std::uint64_t>(startOfThread(stateIn(control), blockNumber(), blockIdx.x * blockDim.x + threadIdx.x,
                                                blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z | threadIdx.z));
}

// These two take the thread's `ThreadState`, and return its next.

/// Above the buffer stand the access's `Event::flags`.
extern "C" __device__ __noinline__ std::uint64_t bsAccess(ControlBlock* control, std::uint64_t threadState,
                                                          std::uint32_t id, std::uint32_t slot, std::uint64_t siteFacts,
                                                          std::uint64_t offsetBytes, std::uint32_t bufferAndFlags) {
    State& state = stateIn(control);
    Thread thread{id, indexInBlock(), slot, bitCast<ThreadState>(threadState)};
    const auto site = bitCast<SiteFacts>(siteFacts);
    const std::uint32_t buffer = bufferAndFlags & 0xffff;
    const std::uint32_t flags = bufferAndFlags >> 16;
    // With the lane's own bit added, ptxas no longer takes the mask to be the same in all lanes that run together.
    // Two groups that came apart may merge in here, and one would then leave its own lanes waiting for ever.
    const std::uint32_t active = __activemask() | 1U << thread.indexInBlock % kWarpSize;
    UseEntry* use = useOf(state, site.site, buffer);
    const bool stops = use == nullptr || (flags == 0 && !isExpected(stateOf(state, buffer), site));
    if (__any_sync(active, stops))
        return stopLaunch(control);
    // Lanes from different sites may have met in here.
    const std::uint32_t lanes = __match_any_sync(active, flags == 0 ? site.site << 16 | buffer : 0);
    bool logs = false;
    if (flags != 0) {
        logs = noteTrouble(*use, flags == kOutOfBounds ? Trouble::OutOfBounds : Trouble::Misaligned) ||
               (thread.state.logs & kLogsAll) != 0;
    } else {
        checkRequest(state, thread, *use, site, lanes, buffer, offsetBytes);
        if (state.signatures != nullptr && isShared(buffer))
            fetchAdd(state.signatures[blockNumber()], signatureOf(thread.indexInBlock, thread.state.phase, site, offsetBytes));
        if (thread.state.logs != 0)
            logs = wantsAccess(state, thread, *use, site, buffer, offsetBytes,
                               (blockIdx.y * blockDim.y + threadIdx.y) * kSampledSide + blockIdx.x * blockDim.x + threadIdx.x,
                               Log{control, id});
    }
    return answer(thread.state, logs, active);
}

extern "C" __device__ __noinline__ std::uint64_t bsEvent(ControlBlock* control, std::uint64_t threadState,
                                                         std::uint32_t id, std::uint32_t slot, std::uint64_t siteFacts,
                                                         std::uint64_t value, std::uint32_t value2) {
    State& state = stateIn(control);
    Thread thread{id, indexInBlock(), slot, bitCast<ThreadState>(threadState)};
    const auto site = bitCast<SiteFacts>(siteFacts);
    // Lanes from different sites may have met in here.
    const std::uint32_t lanes = __match_any_sync(__activemask(), site.site);
    const bool isFirst = isFirstOf(lanes, thread.indexInBlock % kWarpSize);
    if (isFirst && site.kind == EventKind::Barrier && value2 == 0)
        checkArrival(state, thread, site, Log{control, id});
    if (site.kind == EventKind::WarpSync) {
        // This waits for the lanes that the kernel is about to wait for, and must not wait for others.
        const bool mayLeaveOut = (thread.state.logs & (kLogsSynchronization | kLogsAll)) == kLogsSynchronization;
        const std::uint32_t quietLanes = mayLeaveOut ? __ballot_sync(value | 1U << thread.indexInBlock % kWarpSize, thread.state.hasLoggedInPhase == 0) : 0;
        const bool logs = noteEvent(state, thread, site, value, value2, quietLanes, Log{control, id});
        return answer(thread.state, logs, mayLeaveOut ? 1U << thread.indexInBlock % kWarpSize : lanes);
    }
    if (state.signatures != nullptr && site.kind == EventKind::Fence)
        fetchAdd(state.signatures[blockNumber()], signatureOf(thread.indexInBlock, thread.state.phase, site, 0));
    const bool logs = noteEvent(state, thread, site, value, value2, 0, Log{control, id});
    if (isFirst && site.kind == EventKind::ThreadEnd &&
        fetchAdd(state.blockSlots[slot].endedThreads, __popc(lanes)) + __popc(lanes) == state.threadsPerBlock) {
        endBlock(state, blockNumber(), now());
        // One store, so that the next holder finds the count at 0.
        *reinterpret_cast<volatile std::uint64_t*>(&state.blockSlots[slot]) = 0;
    }
    return answer(thread.state, logs, lanes);
}
