#include "gpu/sim/memory/memory_map.h"
#include "gpu/sim/ops/float_rules.h"

#include <algorithm>

namespace blockscope::sim {
namespace {

Compute integerToInteger(IntegerRange to, IntegerRange from, bool saturates) {
    return lanewise<std::uint64_t>([=](std::uint64_t bits) {
        bits = from.wrapped(bits);
        if (!saturates)
            return to.wrapped(bits);
        return from.isNegative(bits) ? toBits(std::max(static_cast<std::int64_t>(bits), to.least()))
                                     : std::min(bits, to.most());
    });
}

template <typename To>
Compute integerToFloat(IntegerRange from, FloatRules rules) {
    return lanewise<std::uint64_t>([=](std::uint64_t bits) {
        bits = from.wrapped(bits);
        // A long double holds any 64-bit integer exactly, so there is one rounding, in the current mode.
        const auto exact = from.isNegative(bits) ? static_cast<long double>(static_cast<std::int64_t>(bits))
                                                 : static_cast<long double>(bits);
        return bits == 0 ? To{0} : rules.result(static_cast<To>(exact));
    });
}

template <typename From>
Compute floatToInteger(const ptx::Instruction& instruction, ptx::Type type) {
    // A NaN gives 0, or the top bit alone where either type has 64 bits.
    const IntegerRange to(type);
    const std::uint64_t forNan =
        sizeof(From) == 8 || type.bits == 64 ? to.wrapped(std::uint64_t{1} << (type.bits - 1)) : 0;
    return lanewise<From>(
        [=, rules = FloatRules(instruction), round = wholeNumberRounding(instruction)](From value) {
            const double whole = round(rules.input(value));
            if (std::isnan(whole))
                return forNan;
            if (whole >= static_cast<double>(to.most()))
                return to.most();
            if (whole <= static_cast<double>(to.least()))
                return toBits(to.least());
            return whole < 0 ? toBits(static_cast<std::int64_t>(whole)) : static_cast<std::uint64_t>(whole);
        });
}

Compute conversion(const ptx::Instruction& instruction, ptx::Type to, ptx::Type from) {
    const bool toFloat = to.kind == ptx::Type::Kind::Float;
    const FloatRules rules(instruction);
    if (to.kind > ptx::Type::Kind::Float || from.kind > ptx::Type::Kind::Float || to.bits > 64 ||
        from.bits > 64)
        return {};
    if (from.kind != ptx::Type::Kind::Float && !toFloat)
        return integerToInteger(IntegerRange(to), IntegerRange(from), instruction.has("sat"));
    if (from.kind != ptx::Type::Kind::Float)
        return forFloat(to,
                        [&](auto zero) { return integerToFloat<decltype(zero)>(IntegerRange(from), rules); });
    return forFloat(from, [&](auto fromZero) {
        using From = decltype(fromZero);
        if (!toFloat)
            return floatToInteger<From>(instruction, to);
        return forFloat(to, [&](auto toZero) {
            return lanewise<From>([rules, round = wholeNumberRounding(instruction)](From value) {
                return rules.result(static_cast<decltype(toZero)>(round(rules.input(value))));
            });
        });
    });
}

/// mov, which also joins a vector of narrow registers into a wide one, or splits one.
Compute move(const ptx::Instruction& instruction, ptx::Type type) {
    const std::size_t results = instruction.operands[0].items.size();
    const std::size_t inputs = instruction.operands[1].items.size();
    if (type.bits > 64 || instruction.vectorLength() > 1)
        return {};
    if (results == 0 && inputs == 0)
        return lanewise<std::uint64_t>(
            [flip = toBits(instruction.operands[1].negated)](std::uint64_t bits) { return bits ^ flip; });
    const std::size_t partBits = type.bits / std::max(results, inputs);
    const std::uint64_t partMask = ~std::uint64_t{0} >> (64 - std::max<std::size_t>(partBits, 1));
    return [=](const Operands& operands, LaneMask lanes) {
        forEachLane(lanes, [&](unsigned lane) {
            std::uint64_t whole = inputs == 0 ? (*operands.inputs[0])[lane] : 0;
            for (std::size_t i = 0; i < inputs; ++i)
                whole |= ((*operands.inputs[i])[lane] & partMask) << (i * partBits);
            for (std::size_t i = 0; i < std::max<std::size_t>(results, 1); ++i)
                (*operands.results[i])[lane] = whole >> (i * partBits);
        });
    };
}

Compute addressConversion(const ptx::Instruction& instruction) {
    const ptx::Space space = ptx::spaceOf(instruction);
    // `flatten` leaves no pointer to a parameter.
    if (space == ptx::Space::Parameter && instruction.opcode == "isspacep")
        return lanewise<bool>([](bool) { return false; });
    if (space != ptx::Space::Global && space != ptx::Space::Shared && space != ptx::Space::Local)
        return {};
    const std::uint64_t window = space == ptx::Space::Shared  ? kSharedWindow
                                 : space == ptx::Space::Local ? kLocalWindow
                                                              : 0;
    if (instruction.opcode == "cvta")
        return lanewise<std::uint64_t>([shift = instruction.has("to") ? 0 - window : window](
                                           std::uint64_t address) { return address + shift; });
    return lanewise<std::uint64_t>([window](std::uint64_t address) {
        return window != 0 ? isInWindow(address, window)
                           : !isInWindow(address, kSharedWindow) && !isInWindow(address, kLocalWindow);
    });
}

} // namespace

RoundToWhole wholeNumberRounding(const ptx::Instruction& instruction) {
    if (instruction.has("rni"))
        return [](double x) { return std::nearbyint(x); };
    if (instruction.has("rzi"))
        return [](double x) { return std::trunc(x); };
    if (instruction.has("rmi"))
        return [](double x) { return std::floor(x); };
    if (instruction.has("rpi"))
        return [](double x) { return std::ceil(x); };
    return [](double x) { return x; };
}

Compute convertCompute(const ptx::Instruction& instruction, ptx::Type type) {
    const std::string& opcode = instruction.opcode;
    if (instruction.operands.size() != 2)
        return {};
    if (opcode == "mov")
        return move(instruction, type);
    if (opcode == "cvta" || opcode == "isspacep")
        return addressConversion(instruction);
    if (const std::vector<ptx::Type> types = instruction.types(); opcode == "cvt" && types.size() == 2)
        return withRounding(instruction, conversion(instruction, types[0], types[1]));
    return {};
}

} // namespace blockscope::sim
