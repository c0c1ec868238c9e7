#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope::sim {

enum class Rounding : std::uint8_t { Nearest, TowardZero, Down, Up };
[[nodiscard]] Rounding roundingOf(const ptx::Instruction& instruction);

[[nodiscard]] inline bool isHalf(ptx::Type type) {
    return type.kind == ptx::Type::Kind::Half || type.kind == ptx::Type::Kind::BFloat;
}

/// One of the two floating-point formats of 16 bits: `.f16` or `.bf16`.
class HalfFormat {
public:
    static constexpr std::uint16_t kSign = 0x8000;
    /// Every NaN that a GPU computes has these bits.
    static constexpr std::uint16_t kNan = 0x7fff;

    explicit HalfFormat(ptx::Type::Kind kind) : m_fractionBits(kind == ptx::Type::Kind::Half ? 10 : 7) {}

    /// Exact.
    [[nodiscard]] float valueOf(std::uint16_t bits) const;
    [[nodiscard]] std::uint16_t bitsOf(double value, Rounding rounding = Rounding::Nearest) const;
    [[nodiscard]] std::uint16_t infinity() const { return kNan >> m_fractionBits << m_fractionBits; }
    [[nodiscard]] std::uint16_t flushed(std::uint16_t bits) const {
        return (bits & infinity()) == 0 ? bits & kSign : bits;
    }

private:
    int m_fractionBits;
};

/// `a + b`, made odd if it is not exact, so that rounding it once more gives what rounding the exact sum
/// would.
[[nodiscard]] double sumRoundedToOdd(double a, double b);

} // namespace blockscope::sim
