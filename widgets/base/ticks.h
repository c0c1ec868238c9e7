#pragma once

#include <cstdint>

namespace blockscope {

/// The smallest step between ticks that is at least `least`. It is a power of two if `extent` is a multiple
/// of 16, as sizes in CUDA tend to be, and else 1, 2 or 5 times a power of ten.
[[nodiscard]] std::uint64_t tickStep(std::uint64_t extent, double least);

/// Size of the text of ticks, which is the theme's smallest, and the width of one of its characters.
constexpr int kTickPixels = 12;
constexpr double kTickAdvance = 7.2;

} // namespace blockscope
