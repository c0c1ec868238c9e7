#pragma once

#include "gpu/analysis/wording/source_edit.h"

// Edits that may remove a race, the likeliest first. They are read from the source, so only a rerun proves
// one.

namespace blockscope {

/// For two accesses of one block. `isOneIteration` says that no turn of a loop lies between them.
[[nodiscard]] std::vector<Fix> proposeBarriers(const Trace& trace, Nesting a, Nesting b, bool isSameWarp,
                                               bool isOneIteration);

/// For a barrier that only the threads in one branch reach.
void proposeBarrierAfterBranch(std::vector<Fix>& fixes, const Nesting& barrier);

/// For an access, and the write of a flag that is to publish it.
void addReleaseFence(SourceEdit& edit, const Nesting& access, const Nesting& signal,
                     const std::string& fence = "__threadfence();");
/// For the read of a flag, and an access that is to come after it. Returns where the fence goes, if anywhere:
/// "before line 17".
std::string addAcquireFence(SourceEdit& edit, const Trace& trace, const Nesting& signal,
                            const Nesting& access, const std::string& fence = "__threadfence();");
/// Turns the statement's `atomicAdd_block`, `__threadfence_block` and their kin into those of the device.
void widenScope(SourceEdit& edit, const Nesting& statement);

/// The index of the cell that the statement updates, if it is a plain sum of products that holds all of
/// `coordinates`, such as "threadIdx.x". Threads that differ in just those are then meant to have cells of
/// their own.
[[nodiscard]] std::optional<std::string> ownCellIndex(const Nesting& update,
                                                      const std::vector<std::string>& coordinates);

/// True for `__syncthreads();` and its kin, and between lanes for `__syncwarp();`.
[[nodiscard]] bool isBarrier(const Statement& statement, bool isSameWarp);
/// "line 14", with the file where the trace has several.
[[nodiscard]] std::string linePhrase(const Trace& trace, const StatementPlace& place, std::uint32_t line);

} // namespace blockscope
