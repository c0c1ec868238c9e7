#pragma once

#include "gpu/sim/ops/compute.h"
#include "gpu/sim/ops/fusion.h"

#include <cmath>

namespace blockscope::sim {

template <typename T>
[[nodiscard]] T flushedToZero(T value) {
    return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(T{0}, value) : value;
}

/// What `.ftz` and `.sat` do to an instruction's inputs and result.
class FloatRules {
public:
    explicit FloatRules(const ptx::Instruction& instruction)
        : m_flushes(instruction.has("ftz")), m_flushesDoubles(m_flushes && instruction.opcode != "cvt"),
          m_saturates(instruction.has("sat")) {}

    template <typename T>
    [[nodiscard]] T input(T value) const {
        return (std::is_same_v<T, float> ? m_flushes : m_flushesDoubles) ? flushedToZero(value) : value;
    }

    template <typename T>
    [[nodiscard]] T result(T value) const {
        if (m_saturates)
            return value > 0 ? std::min(input(value), T{1}) : T{0};
        // Every single-precision NaN that a GPU computes has these bits.
        if (std::is_same_v<T, float> && std::isnan(value))
            return fromBits<T>(0x7fffffff);
        return input(value);
    }

private:
    bool m_flushes;
    bool m_flushesDoubles;
    bool m_saturates;
};

/// min and max. A number beats a NaN, unless the instruction has `.NaN`, and -0 is below +0.
class Extreme {
public:
    explicit Extreme(const ptx::Instruction& instruction)
        : m_wantsLeast(instruction.opcode == "min"), m_keepsNan(instruction.has("NaN")) {}

    template <typename T>
    [[nodiscard]] T operator()(T a, T b) const {
        if (std::isnan(a) || std::isnan(b))
            return std::isnan(a) == m_keepsNan ? a : b;
        const bool aIsLess = a < b || (a == b && std::signbit(a));
        return aIsLess == m_wantsLeast ? a : b;
    }

private:
    bool m_wantsLeast;
    bool m_keepsNan;
};

using RoundToWhole = double (*)(double);
/// `.rni`, `.rzi`, `.rmi` or `.rpi`; without one, the value is kept.
[[nodiscard]] RoundToWhole wholeNumberRounding(const ptx::Instruction& instruction);

/// Runs `compute` under the rounding mode that `instruction` names: `.rz`, `.rm` or `.rp`.
[[nodiscard]] Compute withRounding(const ptx::Instruction& instruction, Compute compute);

} // namespace blockscope::sim
