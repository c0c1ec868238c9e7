#pragma once

#include "gpu/ptx/passes/flat_writer.h"
#include "gpu/ptx/passes/inlined_locals.h"
#include "gpu/ptx/passes/local_objects.h"

namespace blockscope::ptx {

/// What it takes to find the reads of local bytes that the thread has not written.
struct LocalShadows {
    /// Those that need a shadow.
    std::set<std::size_t> objects;
    /// The loads that have to look at one. What those in a toolkit header read counts only once it is used.
    std::set<std::size_t> checkedLoads;
    /// The accesses that have no known object, and may reach a lost array. Only their address can tell.
    std::set<std::size_t> lostAccesses;
    /// By store: the load whose value it copies, and so whose shadow.
    std::map<std::size_t, std::size_t> copies;
};

[[nodiscard]] LocalShadows findLocalShadows(const FlatKernel& kernel, const LocalObjects& locals,
                                            const InlinedLocals& homes, bool isOptimized);

/// Marks all of an object as unwritten. Its shadow lies `distanceBytes` after it.
void emitClearingOfShadow(FlatWriter& writer, const LocalObject& object, std::uint64_t distanceBytes);

} // namespace blockscope::ptx
