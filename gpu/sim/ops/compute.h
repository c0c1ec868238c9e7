#pragma once

#include "gpu/ptx/syntax/module.h"
#include "gpu/trace/event.h"

#include <bit>
#include <functional>

namespace blockscope::sim {

/// One register across a warp. Only the low bits of its type are meaningful; readers cut off the rest.
using Lanes = std::array<std::uint64_t, kWarpSize>;
using LaneMask = std::uint32_t;
constexpr LaneMask kAllLanes = 0xffffffff;

template <typename Visit>
void forEachLane(LaneMask lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1)
        visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

template <typename T>
[[nodiscard]] T fromBits(std::uint64_t bits) {
    if constexpr (std::is_same_v<T, float>)
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    else if constexpr (std::is_same_v<T, double>)
        return std::bit_cast<double>(bits);
    else if constexpr (std::is_same_v<T, bool>)
        return (bits & 1) != 0;
    else
        return static_cast<T>(bits);
}

/// Signed integers are extended by their sign, as PTX does for a destination wider than its type.
template <typename T>
[[nodiscard]] std::uint64_t toBits(T value) {
    if constexpr (std::is_same_v<T, float>)
        return std::bit_cast<std::uint32_t>(value);
    else if constexpr (std::is_same_v<T, double>)
        return std::bit_cast<std::uint64_t>(value);
    else
        return static_cast<std::uint64_t>(value);
}

constexpr std::size_t kMostOperands = 4;

/// The registers of one instruction in one warp, in the order of its operands. Those that the instruction
/// lacks are a row that nothing reads, or a row of zeros.
struct Operands {
    std::array<Lanes*, kMostOperands> results;
    std::array<const Lanes*, kMostOperands> inputs;
    /// The carry flag of `add.cc` and its kin.
    Lanes* carry;
};

/// An instruction that only computes. An empty one stands for "not supported".
using Compute = std::function<void(const Operands&, LaneMask)>;

/// Applies `function` in each lane to inputs of the types `Inputs`.
template <typename... Inputs, typename Function>
[[nodiscard]] Compute lanewise(Function function) {
    return [function](const Operands& operands, LaneMask lanes) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            Lanes& result = *operands.results[0];
            const auto inputs = operands.inputs;
            const auto computeLane = [&](unsigned lane) {
                result[lane] = toBits(function(fromBits<Inputs>((*inputs[I])[lane])...));
            };
            if (lanes != kAllLanes)
                return forEachLane(lanes, computeLane);
#pragma GCC unroll 4
            for (unsigned lane = 0; lane < kWarpSize; ++lane)
                computeLane(lane);
        }
        (std::index_sequence_for<Inputs...>());
    };
}

/// An integer type of any width, applied to 64 bits.
class IntegerRange {
public:
    explicit IntegerRange(ptx::Type type)
        : m_unusedBits(64U - type.bits), m_isSigned(type.kind == ptx::Type::Kind::Signed) {}

    [[nodiscard]] std::uint64_t wrapped(std::uint64_t bits) const {
        bits <<= m_unusedBits;
        return m_isSigned ? toBits(static_cast<std::int64_t>(bits) >> m_unusedBits) : bits >> m_unusedBits;
    }
    [[nodiscard]] bool isNegative(std::uint64_t wrappedBits) const {
        return m_isSigned && wrappedBits >> 63 != 0;
    }
    [[nodiscard]] std::uint64_t most() const {
        return ~std::uint64_t{0} >> (m_unusedBits + (m_isSigned ? 1 : 0));
    }
    [[nodiscard]] std::int64_t least() const { return m_isSigned ? static_cast<std::int64_t>(~most()) : 0; }

private:
    unsigned m_unusedBits;
    bool m_isSigned;
};

/// Calls `make` with a zero of the integer type of 16 to 64 bits that `type` names. Bits are unsigned.
template <typename Make>
[[nodiscard]] Compute forInteger(ptx::Type type, Make make) {
    const bool isSigned = type.kind == ptx::Type::Kind::Signed;
    if (type.kind > ptx::Type::Kind::Signed)
        return {};
    if (type.bits == 16)
        return isSigned ? make(static_cast<std::int16_t>(0)) : make(static_cast<std::uint16_t>(0));
    if (type.bits == 32)
        return isSigned ? make(static_cast<std::int32_t>(0)) : make(static_cast<std::uint32_t>(0));
    if (type.bits == 64)
        return isSigned ? make(static_cast<std::int64_t>(0)) : make(static_cast<std::uint64_t>(0));
    return {};
}

template <typename Make>
[[nodiscard]] Compute forFloat(ptx::Type type, Make make) {
    if (type.kind != ptx::Type::Kind::Float)
        return {};
    return type.bits == 32 ? make(0.0F) : make(0.0);
}

// Each of these knows one family of instructions. `type` is the instruction's first.
[[nodiscard]] Compute integerCompute(const ptx::Instruction& instruction, ptx::Type type);
[[nodiscard]] Compute bitCompute(const ptx::Instruction& instruction, ptx::Type type);
[[nodiscard]] Compute floatCompute(const ptx::Instruction& instruction, ptx::Type type);
[[nodiscard]] Compute compareCompute(const ptx::Instruction& instruction, ptx::Type type);
[[nodiscard]] Compute convertCompute(const ptx::Instruction& instruction, ptx::Type type);
/// For any instruction that names a 16-bit floating-point type.
[[nodiscard]] Compute halfCompute(const ptx::Instruction& instruction);

} // namespace blockscope::sim
