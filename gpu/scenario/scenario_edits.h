#pragma once

#include "gpu/scenario/scenario.h"

namespace blockscope {

/// Starts the explanation of a run whose edited set-up or reference kernels would give other expected values.
constexpr std::string_view kExpectedKeptNotice = "The edit changes the inputs or the reference, but the "
                                                 "expected values are still those of the unedited file. ";

/// `scenario` with other text in its source or headers, by file name. If any text differs, its title and its
/// explanations say so, and with them every trace and picture of it. Throws `Error` for an unknown name.
[[nodiscard]] std::shared_ptr<const Scenario> withEdits(std::shared_ptr<const Scenario> scenario,
                                                        const std::map<std::string, std::string>& edits);

} // namespace blockscope
