#pragma once

#include "gpu/scenario/inference/kernel_guess.h"

#include <algorithm>

namespace blockscope::indexing {

using Renaming = std::map<std::string, std::string>;

/// Null if the kernel has none of that name.
template <typename Guessed>
auto* sliderOf(Guessed& kernel, const std::string& id) {
    const auto found = std::ranges::find(kernel.sliders, id, &KernelGuess::Slider::id);
    return found == kernel.sliders.end() ? nullptr : &*found;
}

[[nodiscard]] bool isWholeNumber(const std::string& text);

/// For each argument of `other`, that of `kernel`: the one of its name, or else the next that is left.
[[nodiscard]] Renaming matchedArguments(const KernelGuess& kernel, const KernelGuess& other);

/// Gives `kernel` the sizes of `other`, so that the two can be compared, where it can work with them.
void shareSizes(KernelGuess& kernel, const KernelGuess& other);

} // namespace blockscope::indexing
