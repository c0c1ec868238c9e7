#pragma once

#include "gpu/ptx/passes/local_objects.h"

namespace blockscope::ptx {

struct LocalPlace {
    /// Index into `FlatKernel::locals`.
    std::size_t variable = 0;
    std::uint64_t offsetBytes = 0;

    auto operator<=>(const LocalPlace&) const = default;
};

/// Sets `Instruction::localPlace`.
void markLocalPlaces(FlatKernel& kernel, const LocalObjects& locals);

/// By instruction: where a load or store lands in local memory. It is given only if every access to those
/// bytes has a place too, so that nothing else can read or write them.
[[nodiscard]] std::vector<std::optional<LocalPlace>> findLocalPlaces(const FlatKernel& kernel);

} // namespace blockscope::ptx
