#include "gpu/sim/memory/memory_access.h"

#include "gpu/sim/memory/memory_map.h"
#include "gpu/sim/request_log.h"

namespace blockscope::sim {
namespace {

using Payload = std::array<std::uint64_t, 2>;

/// Where an access lands.
struct Target {
    /// Null if the access is out of bounds.
    std::byte* bytes = nullptr;
    BufferId buffer = kNoBuffer;
    std::int64_t offsetBytes = 0;
};

Target globalTarget(Execution& execution, std::uint64_t address, std::uint32_t sizeBytes) {
    GlobalMemory& memory = execution.memory;
    const auto place = memory.space.locate(address);
    if (!place)
        return {};
    std::byte* bytes = memory.space.holds(*place, sizeBytes)
                           ? memory.allocations[place->allocation].data() + place->offsetBytes
                           : nullptr;
    return {bytes, static_cast<BufferId>(place->allocation), place->offsetBytes};
}

/// A bad address is charged to the variable that it was derived from, or else to the nearest below it.
Target sharedTarget(Execution& execution, Block& block, const Op& op, std::uint32_t address,
                    std::uint32_t sizeBytes) {
    const std::vector<SharedVariable>& variables = execution.program.kernel->sharedVariables();
    if (variables.empty())
        return {};
    const auto offsetIn = [&](std::size_t variable) {
        return address - kSharedStart - variables[variable].offsetBytes;
    };
    std::size_t chosen = op.facts->sharedVariable.value_or(0);
    for (std::size_t other = 1; other < variables.size() && !op.facts->sharedVariable; ++other)
        chosen = offsetIn(other) < offsetIn(chosen) ? other : chosen;
    const bool fits =
        std::uint64_t{offsetIn(chosen)} + sizeBytes <= variables[chosen].sizeBytes(execution.request.config);
    return {fits ? block.shared.data() + (address - kSharedStart) : nullptr,
            static_cast<BufferId>(kFirstSharedBuffer + chosen), static_cast<std::int32_t>(offsetIn(chosen))};
}

std::uint64_t addressOfLane(const Warp& warp, const Op& op, unsigned lane) {
    return (warp.input(op.address)[lane] + op.addressOffset) & op.addressMask;
}

/// It goes to the thread's local memory or to a parameter.
bool isPrivateAccess(const Op& op, std::uint64_t address) {
    return op.site == nullptr || (op.space == ptx::Space::Generic && !op.facts->sharedVariable &&
                                  isInWindow(address, kLocalWindow));
}

bool isSharedAccess(const Op& op, std::uint64_t address) {
    return op.space == ptx::Space::Shared || op.facts->sharedVariable ||
           (op.space == ptx::Space::Generic && isInWindow(address, kSharedWindow));
}

Target loggedTarget(Execution& execution, Block& block, const Op& op, std::uint64_t address, bool isShared) {
    return isShared ? sharedTarget(execution, block, op, static_cast<std::uint32_t>(address),
                                   neededBytes(*op.site))
                    : globalTarget(execution, address, neededBytes(*op.site));
}

/// A copy of a known size is one machine instruction.
void copyBytes(void* to, const void* from, std::size_t sizeBytes) {
    if (sizeBytes == 4)
        std::memcpy(to, from, 4);
    else if (sizeBytes == 8)
        std::memcpy(to, from, 8);
    else
        std::memcpy(to, from, sizeBytes);
}

/// Executes the access on `bytes`, and returns an event's two values. With no bytes, a read gives 0.
Payload transfer(Warp& warp, const Op& op, unsigned lane, std::byte* bytes, MemorySpace space) {
    const std::size_t size = op.elementBytes;
    const unsigned unusedBits = 64 - 8 * op.elementBytes;
    Payload payload{};
    auto* const packed = reinterpret_cast<std::byte*>(payload.data());
    if (op.kind == OpKind::Store) {
        for (std::size_t i = 0; i < op.elements; ++i)
            copyBytes(packed + i * size, &warp.input(op.inputs[i])[lane], size);
        if (bytes != nullptr)
            copyBytes(bytes, packed, size * op.elements);
        return payload;
    }
    if (bytes != nullptr)
        copyBytes(packed, bytes, size * op.elements);
    if (op.kind == OpKind::Atomic && bytes != nullptr) {
        payload[1] =
            op.update(payload[0], warp.input(op.inputs[0])[lane], warp.input(op.inputs[1])[lane], space)
                << unusedBits >>
            unusedBits;
        copyBytes(bytes, &payload[1], size);
    }
    for (std::size_t i = 0; i < op.elements; ++i) {
        const std::uint64_t high = payload[i * size / 8] >> (i * size % 8 * 8) << unusedBits;
        warp.rows[op.results[i]][lane] =
            op.isSigned ? toBits(static_cast<std::int64_t>(high) >> unusedBits) : high >> unusedBits;
    }
    return payload;
}

void accessPrivate(Execution& execution, Warp& warp, const Op& op, unsigned lane, std::uint64_t offset) {
    const bool isParameter = op.space == ptx::Space::Parameter;
    const std::size_t roomBytes = isParameter ? execution.parameters.size() : execution.program.localBytes;
    const std::size_t sizeBytes = std::size_t{op.elementBytes} * op.elements;
    if (offset < roomBytes && sizeBytes <= roomBytes - offset)
        transfer(warp, op, lane,
                 isParameter ? &execution.parameters[offset] : warp.local.at(lane, offset, sizeBytes),
                 MemorySpace::Global);
    else
        execution.end(LaunchEnd::Trapped,
                      "an access at " + execution.placeOf(op) + " left the thread's local memory");
}

void accessTable(Execution& execution, Warp& warp, const Op& op, unsigned lane, std::uint64_t address) {
    const Target target = globalTarget(execution, address, std::uint32_t{op.elementBytes} * op.elements);
    transfer(warp, op, lane, target.bytes, MemorySpace::Global);
    if (target.bytes == nullptr)
        execution.end(LaunchEnd::Trapped,
                      "an access at " + execution.placeOf(op) + " left a table of the toolkit");
}

/// Memory whose accesses need no event.
struct QuietMemory {
    std::uint64_t address = 0;
    std::byte* bytes = nullptr;
    std::size_t sizeBytes = 0;
    /// 0 if all lanes see the same.
    std::size_t laneStepBytes = 0;
};

QuietMemory quietMemoryOf(Execution& execution, Warp& warp, const Op& op, std::uint64_t someAddress) {
    if (op.facts->isInTable) {
        const auto place = execution.memory.space.locate(someAddress);
        if (!place)
            return {};
        const ZeroedBytes& table = execution.memory.allocations[place->allocation];
        return {someAddress - place->offsetBytes, table.data(), table.size()};
    }
    if (op.space == ptx::Space::Parameter)
        return {0, execution.parameters.data(), execution.parameters.size()};
    const bool isGeneric = op.space == ptx::Space::Generic;
    if (op.site != nullptr &&
        (!isGeneric || op.facts->sharedVariable || !isInWindow(someAddress, kLocalWindow)))
        return {};
    const std::size_t laneBytes = warp.local.of(0).size();
    return {isGeneric ? kLocalWindow : 0, warp.local.at(0, 0, 0),
            std::min<std::size_t>(laneBytes, execution.program.localBytes), laneBytes};
}

/// The short way for most of what unoptimized code does: one `T` to or from quiet memory. Returns the lanes
/// that are left.
template <typename T>
LaneMask accessQuietly(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    const Lanes& addresses = warp.input(op.address);
    const std::int64_t addressOffset = op.addressOffset;
    const QuietMemory memory =
        quietMemoryOf(execution, warp, op, addresses[std::countr_zero(lanes)] + addressOffset);
    if (memory.sizeBytes < sizeof(T))
        return lanes;
    const bool isStore = op.kind == OpKind::Store;
    const Lanes& inputs = warp.input(op.inputs[0]);
    Lanes& results = warp.rows[op.results[0]];
    LaneMask left = 0;
    forEachLane(lanes, [&, memory](unsigned lane) {
        const std::uint64_t offset = addresses[lane] + addressOffset - memory.address;
        auto value = static_cast<T>(inputs[lane]);
        if (offset > memory.sizeBytes - sizeof(T)) {
            left |= 1U << lane;
        } else if (std::byte* cell = memory.bytes + lane * memory.laneStepBytes + offset; isStore) {
            std::memcpy(cell, &value, sizeof(T));
        } else {
            std::memcpy(&value, cell, sizeof(T));
            results[lane] = toBits(value);
        }
    });
    return left;
}

/// The part of one buffer that all lanes of a sound request touch.
struct CommonTarget {
    /// Of the lowest address.
    Target target;
    std::uint64_t address = 0;
    MemorySpace space = MemorySpace::Global;
};

/// A buffer's addresses have no gaps, so the lowest and the highest speak for those between. Empty if any
/// lane faults or goes elsewhere.
std::optional<CommonTarget> commonTargetOf(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    if (op.site == nullptr || op.facts->isInTable)
        return std::nullopt;
    std::uint64_t lowest = ~std::uint64_t{0};
    std::uint64_t highest = 0;
    std::uint64_t anyBits = 0;
    const Lanes& addresses = warp.input(op.address);
    forEachLane(lanes, [&](unsigned lane) {
        const std::uint64_t address = (addresses[lane] + op.addressOffset) & op.addressMask;
        lowest = std::min(lowest, address);
        highest = std::max(highest, address);
        anyBits |= address;
    });
    if ((anyBits & (op.site->sizeBytes - 1U)) != 0 || isPrivateAccess(op, lowest))
        return std::nullopt;
    const bool isShared = isSharedAccess(op, lowest);
    const Target low = loggedTarget(execution, *warp.block, op, lowest, isShared);
    const Target high = highest == lowest ? low : loggedTarget(execution, *warp.block, op, highest, isShared);
    if (low.bytes == nullptr || high.bytes == nullptr || low.buffer != high.buffer ||
        toBits(high.offsetBytes - low.offsetBytes) != highest - lowest)
        return std::nullopt;
    return CommonTarget{low, lowest, isShared ? MemorySpace::Shared : MemorySpace::Global};
}

/// `transferLane` does as `transfer` does, for a lane and its bytes.
template <typename TransferLane>
void accessCommonTarget(Execution& execution, Warp& warp, const Op& op, LaneMask lanes, CommonTarget common,
                        TransferLane transferLane) {
    const Lanes& addresses = warp.input(op.address);
    LaneMask wanted = kAllLanes;
    if (execution.summarizer) {
        Lanes offsets;
        std::size_t count = 0;
        forEachLane(lanes, [&](unsigned lane) {
            offsets[count++] = ((addresses[lane] + op.addressOffset) & op.addressMask) - common.address +
                               common.target.offsetBytes;
        });
        wanted = execution.summarizer->noteAccesses(warp, *op.facts->site, lanes, common.target.buffer,
                                                    {offsets.data(), count});
        if (execution.hasEnded)
            return;
    }
    RequestLog events(execution, warp, *op.facts->site, op.site->kind, common.target.buffer, wanted);
    for (; lanes != 0; lanes &= lanes - 1) {
        const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
        const std::uint64_t address = (addresses[lane] + op.addressOffset) & op.addressMask;
        const auto distance = static_cast<std::int64_t>(address - common.address);
        const Payload payload = transferLane(lane, common.target.bytes + distance);
        if (!Execution::foldsPoll(warp, lane, op, {address, payload[0]},
                                  op.kind == OpKind::Atomic && payload[0] != payload[1]))
            events.add(lane, payload[0], payload[1], common.target.offsetBytes + distance);
    }
}

/// The short way for nearly every logged request. Nearly all of those load one word.
void accessTogether(Execution& execution, Warp& warp, const Op& op, LaneMask lanes, CommonTarget common) {
    if (op.kind != OpKind::Load || op.elements != 1 || op.elementBytes != 4)
        return accessCommonTarget(execution, warp, op, lanes, common, [&](unsigned lane, std::byte* bytes) {
            return transfer(warp, op, lane, bytes, common.space);
        });
    Lanes& results = warp.rows[op.results[0]];
    accessCommonTarget(execution, warp, op, lanes, common, [&](unsigned lane, const std::byte* bytes) {
        std::uint32_t word = 0;
        std::memcpy(&word, bytes, sizeof(word));
        results[lane] = op.isSigned ? toBits(static_cast<std::int32_t>(word)) : word;
        return Payload{word, 0};
    });
}

} // namespace

namespace {

/// Puts the sound accesses of a request through the shadow check, buffer by buffer. Returns those to log.
LaneMask summarizeByBuffer(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    std::map<BufferId, std::pair<LaneMask, std::vector<std::uint64_t>>> parts;
    forEachLane(op.facts->isInTable ? 0 : lanesLeavingThread(warp, op, lanes), [&](unsigned lane) {
        const std::uint64_t address = addressOfLane(warp, op, lane);
        const Target target = loggedTarget(execution, *warp.block, op, address, isSharedAccess(op, address));
        if (target.bytes == nullptr || (address & (op.site->sizeBytes - 1U)) != 0)
            return;
        parts[target.buffer].first |= 1U << lane;
        parts[target.buffer].second.push_back(target.offsetBytes);
    });
    LaneMask wanted = 0;
    for (const auto& [buffer, part] : parts)
        wanted |= execution.summarizer->noteAccesses(warp, *op.facts->site, part.first, buffer, part.second);
    return wanted;
}

} // namespace

bool accessMemory(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    if (op.kind != OpKind::Atomic && op.elements == 1 && op.elementBytes >= 4)
        lanes = op.elementBytes == 8 ? accessQuietly<std::uint64_t>(execution, warp, op, lanes)
                : op.isSigned        ? accessQuietly<std::int32_t>(execution, warp, op, lanes)
                                     : accessQuietly<std::uint32_t>(execution, warp, op, lanes);
    if (lanes == 0)
        return false;
    if (const auto common = commonTargetOf(execution, warp, op, lanes)) {
        accessTogether(execution, warp, op, lanes, *common);
        return true;
    }
    const bool isGeneric = op.space == ptx::Space::Generic;
    const LaneMask wanted = execution.summarizer ? summarizeByBuffer(execution, warp, op, lanes) : kAllLanes;
    if (execution.hasEnded)
        return true;
    std::uint8_t startsRequest = kStartsRequest;
    bool isVisible = false;
    forEachLane(lanes, [&](unsigned lane) {
        const std::uint64_t address = addressOfLane(warp, op, lane);
        if (op.facts->isInTable)
            return accessTable(execution, warp, op, lane, address);
        if (isPrivateAccess(op, address))
            return accessPrivate(execution, warp, op, lane, isGeneric ? address - kLocalWindow : address);
        isVisible = true;
        const bool isShared = isSharedAccess(op, address);
        const Target target = loggedTarget(execution, *warp.block, op, address, isShared);
        const std::uint8_t fault = target.bytes == nullptr                      ? kOutOfBounds
                                   : (address & (op.site->sizeBytes - 1U)) != 0 ? kMisaligned
                                                                                : 0;
        Payload payload = transfer(warp, op, lane, fault == 0 ? target.bytes : nullptr,
                                   isShared ? MemorySpace::Shared : MemorySpace::Global);
        if (Execution::foldsPoll(warp, lane, op, {address, payload[0]},
                                 op.kind == OpKind::Atomic && payload[0] != payload[1]))
            return;
        if (fault == 0 && (wanted >> lane & 1) == 0) {
            ++execution.activity;
            return;
        }
        if (target.buffer == kNoBuffer)
            payload[0] = address;

        execution.log(warp, lane,
                      {.value = payload[0],
                       .value2 = payload[1],
                       .offsetBytes = target.offsetBytes,
                       .site = *op.facts->site,
                       .buffer = target.buffer,
                       .kind = op.site->kind,
                       .flags = static_cast<std::uint8_t>(fault | startsRequest)});
        startsRequest = 0;
    });
    return isVisible;
}

LaneMask lanesLeavingThread(const Warp& warp, const Op& op, LaneMask lanes) {
    LaneMask leaving = 0;
    forEachLane(lanes, [&](unsigned lane) {
        leaving |= isPrivateAccess(op, addressOfLane(warp, op, lane)) ? 0 : 1U << lane;
    });
    return leaving;
}

ForeseenAccess foreseeAccess(Execution& execution, const Warp& warp, const Op& op, unsigned lane) {
    const std::uint64_t address = addressOfLane(warp, op, lane);
    const Target target = loggedTarget(execution, *warp.block, op, address, isSharedAccess(op, address));
    ForeseenAccess access{target.buffer, target.offsetBytes};
    if (op.facts->folds && target.bytes != nullptr && address % op.elementBytes == 0) {
        std::uint64_t value = 0;
        copyBytes(&value, target.bytes, op.elementBytes);
        const Poll& last = warp.polls[op.poll][lane];
        access.repeatsPoll = last.address == address && last.value == value && last.epoch == warp.epoch[lane];
    }
    return access;
}

std::span<const std::byte> bytesAt(const Execution& execution, const Warp& warp, unsigned lane,
                                   std::uint64_t address) {
    const auto from = [](std::span<const std::byte> memory, std::uint64_t offset) {
        return memory.subspan(std::min<std::uint64_t>(offset, memory.size()));
    };
    if (isInWindow(address, kLocalWindow))
        return from(warp.local.of(lane), address - kLocalWindow);
    if (isInWindow(address, kSharedWindow))
        return from(warp.block->shared, address - kSharedWindow - kSharedStart);
    const auto place = execution.memory.space.locate(address);
    return place ? from(execution.memory.allocations[place->allocation].span(), toBits(place->offsetBytes))
                 : std::span<const std::byte>();
}

} // namespace blockscope::sim
