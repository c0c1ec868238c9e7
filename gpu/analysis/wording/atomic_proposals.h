#pragma once

#include "gpu/analysis/wording/source_edit.h"

// Edits that make an update of a cell atomic. `isFloat` says that the cell is a `float`, for which CUDA has
// no `atomicMax`.

namespace blockscope {

/// `target = value;` or `target operation= value;`. An increment has no tokens for its value.
struct AssigningStatement {
    Tokens target;
    std::string_view operation;
    Tokens value;
};

[[nodiscard]] std::optional<AssigningStatement> assignmentOf(const Statement& statement);

/// Rewrites `x += y` and its kin, or the `x++` in an expression.
void makeAtomic(SourceEdit& edit, const Nesting& update, bool isFloat);
/// For a write that ends an update of several statements: `if (y > x) x = y;`, `old = x; x = old + y;` or
/// `list[x] = y; ++x;`. The fix has its advice.
[[nodiscard]] std::optional<Fix> proposeOneAtomic(const Nesting& write, bool isFloat);

} // namespace blockscope
