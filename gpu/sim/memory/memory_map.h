#pragma once

#include <cstdint>

namespace blockscope::sim {

// The simulator's generic addresses, beside those of `AddressSpace`. None of them is a host address.
constexpr std::uint64_t kSharedWindow = std::uint64_t{0x70} << 40;
constexpr std::uint64_t kLocalWindow = std::uint64_t{0x71} << 40;
/// The shared address of a block's first byte. As on a GPU it is not 0, so `s[-1]` is still shared memory.
constexpr std::uint32_t kSharedStart = 1024;

[[nodiscard]] constexpr bool isInWindow(std::uint64_t address, std::uint64_t window) {
    return (address - window) >> 32 == 0;
}

} // namespace blockscope::sim
