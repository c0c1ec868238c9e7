#pragma once

#include "gpu/platform/pages.h"

namespace blockscope {

/// From this size on, an array has pages of its own, fresh from the system.
constexpr std::size_t kLargeArrayBytes = 32 << 20;

/// Reserves room in a vector or a string that is about to be filled. A large one gets huge pages, since a
/// fault for each small page takes longer than the filling.
template <typename Array>
void reserveLarge(Array& array, std::size_t count) {
    if (count <= array.capacity())
        return;
    array.reserve(count);
    if (const auto room = std::as_writable_bytes(std::span(array.data(), count));
        room.size() >= kLargeArrayBytes)
        adviseOnPages(room, PageAdvice::UseHugePages);
}

} // namespace blockscope
