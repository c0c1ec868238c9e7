#pragma once

#include <cstdint>
#include <span>

namespace blockscope {

/// The size of the system's pages.
[[nodiscard]] std::uint64_t pageBytes();

enum class PageAdvice : std::uint8_t {
    UseHugePages,
    /// To get fresh pages from the system takes longer than to fill them. Linux can do it ahead since 5.14.
    Fetch,
    /// Their contents are lost.
    Release,
};

/// Only for the whole pages among `bytes`. No caller may depend on its success.
void adviseOnPages(std::span<std::byte> bytes, PageAdvice advice);

/// The largest allocation that costs nothing until it is used. 0 under a limit on addresses, as marking
/// servers set.
[[nodiscard]] std::uint64_t bytesWorthReserving();

} // namespace blockscope
