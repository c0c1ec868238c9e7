#include "gpu/sim/ops/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace blockscope::sim {

Rounding roundingOf(const ptx::Instruction& instruction) {
    return instruction.has("rz")   ? Rounding::TowardZero
           : instruction.has("rm") ? Rounding::Down
           : instruction.has("rp") ? Rounding::Up
                                   : Rounding::Nearest;
}

float HalfFormat::valueOf(std::uint16_t bits) const {
    if (m_fractionBits == 7)
        return std::bit_cast<float>(std::uint32_t{bits} << 16);
    // Read as a float, the bits have the wrong bias, which the product mends even for a subnormal.
    const std::uint32_t shifted = static_cast<std::uint32_t>(bits & kNan) << 13;
    const float size = (bits & infinity()) == infinity() ? std::bit_cast<float>(shifted | 0x7f800000)
                                                         : std::bit_cast<float>(shifted) * 0x1p112F;
    return (bits & kSign) != 0 ? -size : size;
}

std::uint16_t HalfFormat::bitsOf(double value, Rounding rounding) const {
    if (std::isnan(value))
        return kNan;
    const std::uint16_t sign = std::signbit(value) ? kSign : 0;
    if (std::isinf(value))
        return sign | infinity();
    constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
    const std::uint64_t significand = bits < kHiddenBit ? bits : bits % kHiddenBit + kHiddenBit;
    const int leastExponent = 2 - (1 << (14 - m_fractionBits));
    const int aboveLeast = static_cast<int>(bits >> 52) - 1023 - leastExponent;
    const int shift = std::min(52 - m_fractionBits + std::max(-aboveLeast, 0), 63);
    const std::uint64_t kept = significand >> shift;
    const std::uint64_t dropped = significand - (kept << shift);
    const bool isAwayFromZero = rounding == (sign != 0 ? Rounding::Down : Rounding::Up);
    const bool goesUp = rounding == Rounding::Nearest ? dropped + kept % 2 > std::uint64_t{1} << (shift - 1)
                                                      : isAwayFromZero && dropped != 0;
    // The hidden bit, and a carry out of the fraction, add to the exponent.
    const std::uint64_t size =
        (static_cast<std::uint64_t>(std::max(aboveLeast, 0)) << m_fractionBits) + kept + (goesUp ? 1 : 0);
    const std::uint64_t largest = infinity() - (rounding == Rounding::Nearest || isAwayFromZero ? 0 : 1);
    return static_cast<std::uint16_t>(sign | std::min(size, largest));
}

double sumRoundedToOdd(double a, double b) {
    const double sum = a + b;
    const double partOfB = sum - a;
    const double error = (a - (sum - partOfB)) + (b - partOfB);
    if (!std::isfinite(sum) || error == 0 || std::bit_cast<std::uint64_t>(sum) % 2 == 1)
        return sum;
    return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

} // namespace blockscope::sim
