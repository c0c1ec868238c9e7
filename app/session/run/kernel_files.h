#pragma once

#include "gpu/run/run_request.h"
#include "gpu/scenario/scenario.h"

namespace blockscope {

/// False if the target is a built-in scenario.
[[nodiscard]] bool namesFiles(const RunRequest& request);

/// True if the target is text that has no file: a bare name, whose text is among the edits.
[[nodiscard]] bool isPasted(const RunRequest& request);

/// True if the target is pasted, or is a file of kernels as it is saved. An unsaved main() changes nothing,
/// since a program runs only from its files.
[[nodiscard]] bool opensAsKernelFile(const RunRequest& request);

/// The scenario of such a request, from which it drops a kernel, reference or guess that an edit has removed.
/// Throws `Error`.
[[nodiscard]] std::shared_ptr<const Scenario> scenarioOfKernelFile(RunRequest& request, bool dropsOutdated);

} // namespace blockscope
