#include "gpu/device/device_info.h"

#include <algorithm>

namespace blockscope {

std::uint32_t DeviceInfo::reservedSharedBytes() const {
    return computeCapability < 80 ? 0 : std::min(1024U, sharedBytesPerSm - sharedBytesPerBlockOptIn);
}

std::uint32_t DeviceInfo::residentBlocks(std::uint64_t blockThreads, std::uint64_t blockSharedBytes) const {
    // An SM hands out whole warps.
    const std::uint64_t warps = std::max<std::uint64_t>(1, (blockThreads + kWarpSize - 1) / kWarpSize);
    std::uint64_t perSm = std::min<std::uint64_t>(blocksPerSm, threadsPerSm / kWarpSize / warps);
    if (blockSharedBytes > 0)
        perSm = std::min(perSm, sharedBytesPerSm / (blockSharedBytes + reservedSharedBytes()));
    return static_cast<std::uint32_t>(perSm * smCount);
}

} // namespace blockscope
