#include "gpu/sim/ops/compute.h"

#include <algorithm>

namespace blockscope::sim {
namespace {

using Word = std::uint32_t;
using Wide = std::uint64_t;

Wide lowOnes(unsigned count) {
    return count >= 64 ? ~Wide{0} : (Wide{1} << count) - 1;
}

template <typename Bits>
Compute logic(const std::string& opcode) {
    if (opcode == "and")
        return rowwise<Bits, Bits>(std::bit_and<Bits>());
    if (opcode == "or")
        return rowwise<Bits, Bits>(std::bit_or<Bits>());
    if (opcode == "xor")
        return rowwise<Bits, Bits>(std::bit_xor<Bits>());
    if (opcode == "not")
        return rowwise<Bits>([](Bits a) { return static_cast<Bits>(a ^ static_cast<Bits>(-1)); });
    return {};
}

template <typename Bits>
Compute shiftLeft(Bits /*zero*/) {
    return rowwise<Bits, Word>(
        [](Bits a, Word n) { return a << n % (8 * sizeof a) & onesIf<Bits>(n < 8 * sizeof a); });
}

Compute lookUpTruthTable() {
    return lanewise<Word, Word, Word, Word>([](Word a, Word b, Word c, Word table) {
        Word result = 0;
        for (unsigned row = 0; row < 8; ++row)
            if ((table >> row & 1) != 0)
                result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
        return result;
    });
}

/// A count of bits under `.clamp` or `.wrap`.
Word withinWord(Word count, bool clamps) {
    return clamps ? std::min(count, 32U) : count & 31;
}

Compute funnelShift(const ptx::Instruction& instruction) {
    const Word amountMask = instruction.has("clamp") ? ~Word{0} : 31;
    const Word leftMask = onesIf<Word>(instruction.has("l"));
    return rowwise<Word, Word, Word>([=](Word low, Word high, Word amount) {
        const Word shift = std::min(amount & amountMask, 32U);
        return static_cast<Word>((Wide{high} << 32 | low) >>
                                 ((shift & ~leftMask) | ((32 - shift) & leftMask)));
    });
}

Word permuteBytes(Word low, Word high, Word selectors) {
    Word result = 0;
    for (unsigned i = 0; i < 4; ++i) {
        const Word selector = selectors >> (4 * i);
        const Word byte = static_cast<Word>((Wide{high} << 32 | low) >> (8 * (selector & 7))) & 0xff;
        result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * i);
    }
    return result;
}

/// With a mode, the low two bits of the third input choose among four fixed selections.
Compute permute(const ptx::Instruction& instruction) {
    static const std::map<std::string_view, std::array<Word, 4>> modes{
        {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}}, {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
        {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}}, {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
        {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}}, {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}}};
    for (const std::string& modifier : instruction.modifiers)
        if (const auto mode = modes.find(modifier); mode != modes.end())
            return lanewise<Word, Word, Word>([selections = mode->second](Word low, Word high, Word choice) {
                return permuteBytes(low, high, selections[choice & 3]);
            });
    return rowwise<Word, Word, Word>(
        [](Word low, Word high, Word selectors) { return permuteBytes(low, high, selectors); });
}

template <typename T>
Wide extractField(T value, Word start, Word length) {
    constexpr Word kWidth = sizeof(T) * 8;
    start &= 0xff;
    length &= 0xff;
    const Word kept = start >= kWidth ? 0 : std::min(length, kWidth - start);
    const Wide field = kept == 0 ? 0 : toBits(value) >> start & lowOnes(kept);
    const bool isNegative = std::is_signed_v<T> && length > 0 &&
                            (toBits(value) >> std::min(start + length - 1, kWidth - 1) & 1) != 0;
    return isNegative ? field | ~lowOnes(kept) : field;
}

Wide insertField(Wide field, Wide into, Word start, Word length) {
    start &= 0xff;
    if (start >= 64)
        return into;
    const Wide mask = lowOnes(length & 0xff) << start;
    return (into & ~mask) | (field << start & mask);
}

/// The position of the `offset`th set bit from `base` on, upwards or downwards.
Word findSetBit(Word mask, Word base, std::int32_t offset) {
    if (offset == 0)
        return base < 32 && (mask >> base & 1) != 0 ? base : ~Word{0};
    const int step = offset > 0 ? 1 : -1;
    for (; base < 32; base += step) {
        offset -= (mask >> base & 1) != 0 ? step : 0;
        if (offset == 0)
            return base;
    }
    return ~Word{0};
}

template <typename T>
Compute onBitsOf(const ptx::Instruction& instruction) {
    using Unsigned = std::make_unsigned_t<T>;
    constexpr Word kWidth = sizeof(T) * 8;
    const std::string& opcode = instruction.opcode;
    if (opcode == "shr")
        return rowwise<T, Word>([](T a, Word n) {
            return static_cast<BitsOf<T>>(a >> (n < kWidth ? n : kWidth - 1)) &
                   onesIf<BitsOf<T>>(std::is_signed_v<T> || n < kWidth);
        });
    if (opcode == "cnot")
        return lanewise<Unsigned>([](Unsigned a) { return a == 0; });
    if (opcode == "popc")
        return rowwise<Unsigned>([](Unsigned a) { return std::popcount(a); });
    if (opcode == "clz")
        return lanewise<Unsigned>([](Unsigned a) { return std::countl_zero(a); });
    if (opcode == "bfe")
        return lanewise<T, Word, Word>(extractField<T>);
    if (opcode == "szext")
        return lanewise<T, Word>([clamps = instruction.has("clamp")](T a, Word length) {
            return extractField(a, 0, withinWord(length, clamps));
        });
    if (opcode == "brev")
        return lanewise<Wide>([](Wide a) {
            Wide reversed = 0;
            for (Word bit = 0; bit < kWidth; ++bit)
                reversed = reversed << 1 | (a >> bit & 1);
            return reversed;
        });
    if (opcode != "bfind")
        return {};
    return lanewise<Unsigned>([asShift = instruction.has("shiftamt")](Unsigned a) {
        const bool isNegative = std::is_signed_v<T> && a >> (kWidth - 1) != 0;
        const auto zeros = static_cast<Word>(std::countl_zero(static_cast<Unsigned>(isNegative ? ~a : a)));
        return zeros == kWidth ? ~Word{0} : asShift ? zeros : kWidth - 1 - zeros;
    });
}

} // namespace

Compute bitCompute(const ptx::Instruction& instruction, ptx::Type type) {
    const std::string& opcode = instruction.opcode;
    if (opcode == "lop3")
        return instruction.modifiers.size() > 1 ? Compute() : lookUpTruthTable();
    if (Compute compute = type.kind == ptx::Type::Kind::Predicate
                              ? logic<bool>(opcode)
                              : forBits(type, [&](auto zero) { return logic<decltype(zero)>(opcode); }))
        return compute;
    if (opcode == "shl")
        return forBits(type, [](auto zero) { return shiftLeft(zero); });
    if (opcode == "shf")
        return funnelShift(instruction);
    if (opcode == "prmt")
        return permute(instruction);
    if (opcode == "bmsk")
        return lanewise<Word, Word>([clamps = instruction.has("clamp")](Word start, Word length) {
            return lowOnes(withinWord(length, clamps)) << withinWord(start, clamps);
        });
    if (opcode == "fns")
        return lanewise<Word, Word, std::int32_t>(findSetBit);
    if (opcode == "bfi")
        return lanewise<Wide, Wide, Word, Word>(insertField);
    return forInteger(type, [&](auto zero) { return onBitsOf<decltype(zero)>(instruction); });
}

} // namespace blockscope::sim
