#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <compare>

namespace blockscope {

/// Where a pointer came from: 8 bytes of a kernel's parameter, or a constant.
struct PointerSource {
    static constexpr std::uint32_t kConstant = ~0U;

    std::uint32_t parameter = kConstant;
    /// The offset in the parameter, or the constant.
    std::uint64_t number = 0;

    auto
    operator<=>(const PointerSource&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

/// What a kernel's code says about the global memory that it writes.
struct WriteTargets {
    /// Each with the size of the narrowest write through it. Some are no pointers, but sizes or indexes.
    std::map<PointerSource, std::uint32_t> sources;
    /// It may write through other pointers too, such as one that it loads.
    bool mayWriteAnywhere = false;
};

/// `writes` has the size of each instruction that may write global memory, by its index.
[[nodiscard]] WriteTargets findWriteTargets(const ptx::FlatKernel& kernel,
                                            const std::map<std::size_t, std::uint32_t>& writes);

} // namespace blockscope
