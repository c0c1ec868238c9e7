#pragma once

#include "tests/instructions/form_runner.h"

namespace blockscope::instructions {

/// A line, with one example, for each form on which the two differ by more than PTX allows.
[[nodiscard]] std::string differences(const OutputsByForm& simulator, const OutputsByForm& gpu);

} // namespace blockscope::instructions
