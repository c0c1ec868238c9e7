#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace blockscope::instructions {

/// Every form runs in one block of this many threads, each with inputs of its own.
constexpr std::size_t kCases = 512;

/// What an operand holds, which decides its width and its edge cases.
enum class Domain : std::uint8_t {
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Predicate,
    BitCount,       ///< A shift, a position or a length: mostly near the width of a register.
    ShuffleControl, ///< The segment mask and the clamp of `shfl`.
    Repeating32,    ///< Few values, and only one in some warps.
    Repeating64,
    Half,
    HalfPair,
    BFloat,
    BFloatPair,
};

/// The bits of infinity in each 16-bit part; 0 for a domain that has no such parts.
[[nodiscard]] std::uint64_t halfInfinityOf(Domain domain);

[[nodiscard]] unsigned bitsOf(Domain domain);

/// The values that one operand takes, case by case.
struct Column {
    Domain domain = Domain::Int32;
    /// Which input of the instruction it is.
    std::size_t position = 0;

    /// The first two positions pair each of a domain's 16 main edge cases with each. Further edge cases and
    /// seeded values follow.
    [[nodiscard]] const std::vector<std::uint64_t>& values() const;

    auto operator<=>(const Column&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

} // namespace blockscope::instructions
