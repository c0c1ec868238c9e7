#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// `LaneGroup::values` are known for stores of this size only.
constexpr std::size_t kForeseenValueBytes = 4;

/// "warp 2", "warps 2, 3", "threads 32–47, 50": the set bits of `members`, counted from `first`.
[[nodiscard]] std::string numberedPhrase(std::string_view noun, std::uint32_t members,
                                         std::uint32_t first = 0);

/// "threads 32–47": some lanes of a warp, by their index in the block.
[[nodiscard]] std::string threadsPhrase(std::uint32_t warp, std::uint32_t lanes);

/// "block 0", "block 0, warp 1" or "block 0, thread 33".
[[nodiscard]] std::string moverPhrase(const Move& move);

/// "Block 0, warp 1 cannot go: it has ended."
[[nodiscard]] std::string cannotGo(const Move& move, const std::string& reason);
constexpr std::string_view kWaitsForSmReason =
    "it waits for room on an SM, which only a block that ends can make";

/// What `lanes` of a group that can go will do next, without the line: "read sum", "write 6 to a[3]".
[[nodiscard]] std::string nextDeed(const Trace& trace, const LaneGroup& group, std::uint32_t lanes);

/// The step of one group of a paused run. It names lanes only if the warp has others.
[[nodiscard]] Move stepOf(const Trace& trace, const LaneGroup& group);

/// The lanes that warp `warp` of a block of `threads` threads has.
[[nodiscard]] std::uint32_t lanesOfWarp(std::uint64_t threads, std::uint32_t warp);

} // namespace blockscope
