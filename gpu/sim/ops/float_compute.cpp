#include "gpu/sim/ops/float_rules.h"

#include <cfenv>

namespace blockscope::sim {
namespace {

template <typename T, typename Function>
Compute unary(FloatRules rules, Function function) {
    return lanewise<T>([=](T a) { return rules.result(static_cast<T>(function(rules.input(a)))); });
}

template <typename T, typename Function>
Compute binary(FloatRules rules, Function function) {
    return lanewise<T, T>(
        [=](T a, T b) { return rules.result<T>(function(rules.input(a), rules.input(b))); });
}

/// `.ftz` judges a product as if exponents had no lower limit. So it also flushes one that reaches the least
/// normal number only because subnormals are rounded more coarsely.
template <typename T>
Compute flushingProduct(FloatRules rules) {
    return binary<T>(rules, [](T a, T b) {
        constexpr T kLeast = std::numeric_limits<T>::min();
        const T product = a * b;
        const bool isTiny = std::abs(product) == kLeast && std::abs(2 * a * b) < 2 * kLeast;
        return isTiny ? std::copysign(T{0}, product) : product;
    });
}

/// The approximate instructions are computed exactly, which is within their documented error.
template <typename T>
Compute function(const std::string& opcode, FloatRules rules) {
    if (opcode == "sqrt")
        return unary<T>(rules, [](T a) { return std::sqrt(a); });
    if (opcode == "rcp")
        return unary<T>(rules, [](T a) { return 1 / a; });
    static const std::map<std::string_view, double (*)(double)> approximate{{"rsqrt", [](double a) { return 1 / std::sqrt(a); }},
                                                                            {"sin", [](double a) { return std::sin(a); }},
                                                                            {"cos", [](double a) { return std::cos(a); }},
                                                                            {"lg2", [](double a) { return std::log2(a); }},
                                                                            {"ex2", [](double a) { return std::exp2(a); }},
                                                                            {"tanh", [](double a) { return std::tanh(a); }}};
    const auto found = approximate.find(opcode);
    return found == approximate.end() ? Compute() : unary<T>(rules, found->second);
}

template <typename T>
Compute floatArithmetic(const ptx::Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    const FloatRules rules(instruction);
    if (opcode == "add")
        return binary<T>(rules, std::plus<>());
    if (opcode == "sub")
        return binary<T>(rules, std::minus<>());
    if (opcode == "mul")
        return instruction.has("ftz") ? flushingProduct<T>(rules) : binary<T>(rules, std::multiplies<>());
    // div.approx multiplies by the reciprocal, which is flushed to zero for the largest divisors.
    if (opcode == "div" && instruction.has("approx"))
        return binary<T>(
            rules, [](T a, T b) { return std::abs(b) > T{0x1p126} ? a * std::copysign(T{0}, b) : a / b; });
    if (opcode == "div")
        return binary<T>(rules, std::divides<>());
    if (opcode == "fma" || opcode == "mad")
        return lanewise<T, T, T>([=, signs = FusedSigns(instruction)](T a, T b, T c) {
            return rules.result(
                std::fma(signs.product(rules.input(a)), rules.input(b), signs.addend(rules.input(c))));
        });
    if ((opcode == "min" || opcode == "max") && !instruction.has("abs") && instruction.operands.size() == 3)
        return binary<T>(rules, Extreme(instruction));
    if (opcode == "abs")
        return unary<T>(rules, [](T a) { return std::abs(a); });
    if (opcode == "neg")
        return unary<T>(rules, std::negate<>());
    if (opcode == "copysign")
        return lanewise<T, T>([](T sign, T magnitude) { return std::copysign(magnitude, sign); });
    // The flushing double-precision approximations read only the high word, even of a NaN.
    if (std::is_same_v<T, double> && instruction.has("ftz") && (opcode == "rcp" || opcode == "rsqrt"))
        return unary<T>(rules, [isRoot = opcode == "rsqrt"](T a) {
            const T high = fromBits<T>(toBits(a) >> 32 << 32);
            return 1 / (isRoot ? std::sqrt(high) : high);
        });
    return function<T>(opcode, rules);
}

} // namespace

Compute withRounding(const ptx::Instruction& instruction, Compute compute) {
    const int mode = instruction.has("rz")   ? FE_TOWARDZERO
                     : instruction.has("rm") ? FE_DOWNWARD
                     : instruction.has("rp") ? FE_UPWARD
                                             : FE_TONEAREST;
    if (mode == FE_TONEAREST || !compute)
        return compute;
    // The compiler cannot see through `compute`, so it cannot move the arithmetic past the change of mode.
    return [mode, compute = std::move(compute)](const Operands& operands, LaneMask lanes) {
        std::fesetround(mode);
        compute(operands, lanes);
        std::fesetround(FE_TONEAREST);
    };
}

Compute floatCompute(const ptx::Instruction& instruction, ptx::Type type) {
    return withRounding(
        instruction, forFloat(type, [&](auto zero) { return floatArithmetic<decltype(zero)>(instruction); }));
}

} // namespace blockscope::sim
