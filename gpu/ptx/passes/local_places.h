#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

struct LocalPlace {
    /// Index into `FlatKernel::locals`.
    std::size_t variable = 0;
    std::uint64_t offsetBytes = 0;

    auto operator<=>(const LocalPlace&) const = default;
};

/// By instruction: where a load or store lands in local memory. It is given only if every access to those
/// bytes has a place too, so that nothing else can read or write them.
[[nodiscard]] std::vector<std::optional<LocalPlace>> findLocalPlaces(const FlatKernel& kernel);

} // namespace blockscope::ptx
