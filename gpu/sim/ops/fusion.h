#pragma once

#include "gpu/ptx/passes/flat_kernel.h"
#include "gpu/sim/registers.h"

namespace blockscope::sim {

/// Other instructions to run in place of some of a kernel's, by index.
using Replacements = std::unordered_map<std::size_t, ptx::Instruction>;

/// The `fma` that an optimizing `ptxas` makes of each sum with a product, which rounds once instead of twice.
/// It does so if neither names a rounding mode and only such sums use the product; of two, it takes the
/// first.
[[nodiscard]] Replacements fuseProducts(const ptx::FlatKernel& kernel);

/// What the pseudo-modifiers of such an `fma` do to its terms.
class FusedSigns {
public:
    static constexpr std::string_view kMinusProduct = "minus_product";
    static constexpr std::string_view kMinusAddend = "minus_addend";

    explicit FusedSigns(const ptx::Instruction& fma)
        : m_negatesProduct(fma.has(kMinusProduct) ? 1 : 0), m_negatesAddend(fma.has(kMinusAddend) ? 1 : 0) {}

    template <typename T>
    [[nodiscard]] T product(T value) const {
        return negatedIf(m_negatesProduct, value);
    }
    template <typename T>
    [[nodiscard]] T addend(T value) const {
        return negatedIf(m_negatesAddend, value);
    }

private:
    template <typename T>
    static T negatedIf(std::uint32_t negates, T value) {
        return fromBits<T>(toBits(value) ^ BitsOf<T>{negates} << (8 * sizeof(T) - 1));
    }

    std::uint32_t m_negatesProduct;
    std::uint32_t m_negatesAddend;
};

} // namespace blockscope::sim
