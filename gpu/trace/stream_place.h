#pragma once

#include <cstdint>
#include <vector>

namespace blockscope {

/// 0 is the default stream. The others are numbered as the program makes them.
enum class StreamId : std::uint32_t {};

/// The operations of `stream` whose number is below `below`.
struct StreamMark {
    StreamId stream{};
    std::uint32_t below = 0;

    bool operator==(const StreamMark&) const = default;
};

/// Where a launch or a transfer stands among a program's others: what its stream, events and the host's
/// waits put before it. Operations start as the host issues them, unless they follow one that has not ended.
struct StreamPlace {
    StreamId stream{};
    /// Counts launches, transfers and joins as the host issued them. Both halves of one copy share a number.
    std::uint32_t number = 0;
    /// Every operation with a lower number has ended before this one starts.
    std::uint32_t settled = 0;
    /// So have these, and all that they follow in turn. `StreamClocks` works that out.
    std::vector<StreamMark> after;

    bool operator==(const StreamPlace&) const = default;
};

} // namespace blockscope
