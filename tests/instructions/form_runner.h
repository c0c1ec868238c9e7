#pragma once

#include "gpu/device/device.h"
#include "tests/instructions/forms.h"

#include <map>

namespace blockscope::instructions {

/// What one form computed: `kCases` values for its first result, then as many for the next.
using Outputs = std::vector<std::uint64_t>;
using OutputsByForm = std::map<std::string, Outputs>;

/// `allForms()`, cut into as many as one kernel holds.
[[nodiscard]] std::vector<std::span<const Form>> batches();

/// A module whose one kernel runs `forms`. Each thread touches only its own cells.
[[nodiscard]] std::string ptxOf(std::span<const Form> forms);

[[nodiscard]] OutputsByForm runAllForms(Device& device);

} // namespace blockscope::instructions
