#pragma once

#include "gpu/record/launch_hook.h"
#include "gpu/trace/trace.h"

// What reaches host code need not be a program's answer: the host may add up partial sums, read one cell of
// an array that was reduced in place, or change a layout. A second run, with other values in those cells,
// shows what depends on them.

namespace blockscope {

/// Runs the program again, and leaves no files.
using Rerun = std::function<Trace(const LaunchHook&)>;

/// How a program's kernels made one of its outputs.
struct OutputRole {
    /// A cell for each block, warp or thread, of far more cells of input.
    bool holdsPartials = false;
    /// It holds the terms of a reduction and its steps, each of which was read once.
    bool isReducedInPlace = false;
    /// The launch that wrote it last also read it.
    bool isReadByWriter = false;
    /// That launch had one block.
    bool isOfOneBlock = false;

    [[nodiscard]] bool isIntermediate() const { return holdsPartials || isReducedInPlace; }
};

/// `cells` is the number of those that kernels wrote and the host got.
[[nodiscard]] OutputRole roleOf(const Trace& trace, BufferId buffer, std::uint64_t cells);

enum class CellChange : std::uint8_t {
    Replace, ///< With extreme values, which alter a sum, a minimum and a maximum.
    Rotate,  ///< Each takes the value of the next, which alters no checksum.
};

/// For another run of the program of `trace`: changes `cells` after the last launch that writes `buffer`.
/// They count in `type`.
[[nodiscard]] LaunchHook changeOfCells(const Trace& trace, BufferId buffer, CellType type, IndexSet cells,
                                       CellChange change);

} // namespace blockscope
