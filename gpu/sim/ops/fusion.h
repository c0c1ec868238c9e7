#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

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
        : m_negatesProduct(fma.has(kMinusProduct)), m_negatesAddend(fma.has(kMinusAddend)) {}

    template <typename T>
    [[nodiscard]] T product(T value) const {
        return m_negatesProduct ? -value : value;
    }
    template <typename T>
    [[nodiscard]] T addend(T value) const {
        return m_negatesAddend ? -value : value;
    }

private:
    bool m_negatesProduct;
    bool m_negatesAddend;
};

} // namespace blockscope::sim
