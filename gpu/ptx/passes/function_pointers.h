#pragma once

#include "gpu/ptx/syntax/module.h"

// A flat kernel has no functions left to point at. A pointer to one is a number instead, and a call through
// it compares that number with each function that it could stand for.

namespace blockscope::ptx {

/// The value of a pointer to `function`, which belongs to `module`. It is the same in every kernel.
[[nodiscard]] std::uint64_t pointerTo(const Module& module, const Function& function);

/// The defined device functions whose address some instruction or initializer takes.
[[nodiscard]] std::vector<const Function*> findPointedAtFunctions(const Module& module);

} // namespace blockscope::ptx
