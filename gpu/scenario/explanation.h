#pragma once

#include "gpu/scenario/scenario.h"

namespace blockscope {

/// Fills the scenario's introduction, and each variant's explanation from the section headed `## its-id`.
/// Throws `Error` with `fileName` and the line for a section of no variant.
void readExplanation(const std::string& markdown, const std::string& fileName, Scenario& scenario);

} // namespace blockscope
