#include "gpu/trace/move_wording.h"

#include <algorithm>
#include <bit>

namespace blockscope {
namespace {

constexpr int kMostRunsNamed = 4;

/// Those of a group's per-lane `values` that belong to `lanes`.
template <typename Value>
std::vector<Value> ofLanes(const std::vector<Value>& values, const LaneGroup& group, std::uint32_t lanes) {
    std::vector<Value> chosen;
    std::uint32_t rest = group.lanes;
    for (std::size_t i = 0; i < values.size() && rest != 0; ++i, rest &= rest - 1)
        if ((lanes >> std::countr_zero(rest) & 1) != 0)
            chosen.push_back(values[i]);
    return chosen;
}

std::string cellsAhead(const Trace& trace, const LaneGroup& group, std::uint32_t lanes) {
    if (group.buffer == kNoBuffer)
        return "an address in no buffer";
    const Buffer& buffer = trace.buffer(group.buffer);
    // Blockscope's own variables have names such as "$grid_barrier".
    if (buffer.internal && buffer.name.starts_with('$')) {
        std::string words = "the " + buffer.name.substr(1);
        std::ranges::replace(words, '_', ' ');
        return words;
    }
    const auto cellBytes = static_cast<std::int64_t>(sizeOf(buffer.type));
    std::vector<std::int64_t> cells;
    for (const std::int64_t offset : ofLanes(group.offsetsBytes, group, lanes))
        cells.push_back((offset - (offset < 0 ? cellBytes - 1 : 0)) / cellBytes);
    std::ranges::sort(cells);
    cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
    if (cells.empty() || (buffer.cellCount() == 1 && cells == std::vector<std::int64_t>{0}))
        return buffer.name;
    std::string text;
    int runs = 0;
    for (std::size_t first = 0, end = 1; first < cells.size(); first = end++) {
        while (end < cells.size() && cells[end] == cells[end - 1] + 1)
            ++end;
        if (++runs > 2)
            return buffer.name + "[" + text + ", …]";
        text += (first > 0 ? ", " : "") + std::to_string(cells[first]) +
                (end > first + 1 ? ".." + std::to_string(cells[end - 1]) : "");
    }
    return buffer.name + "[" + text + "]";
}

/// "6 to ", if all of `lanes` store the same.
std::string valueAhead(const Trace& trace, const LaneGroup& group, std::uint32_t lanes) {
    const std::vector<std::uint64_t> values = ofLanes(group.values, group, lanes);
    const auto differs = [&](std::uint64_t value) { return value != values.front(); };
    if (values.empty() || group.buffer == kNoBuffer ||
        sizeOf(trace.buffer(group.buffer).type) != kForeseenValueBytes ||
        std::ranges::any_of(values, differs))
        return {};
    return cellText(trace.buffer(group.buffer).type, std::as_bytes(std::span(values)), 0) + " to ";
}

} // namespace

std::string numberedPhrase(std::string_view noun, std::uint32_t members, std::uint32_t first) {
    std::string text = std::string(noun) + (std::has_single_bit(members) ? " " : "s ");
    for (int runs = 0; members != 0; ++runs) {
        if (runs == kMostRunsNamed)
            return text + ", …";
        const int low = std::countr_zero(members);
        const int high = low + std::countr_one(members >> low) - 1;
        text += (runs > 0 ? ", " : "") + std::to_string(first + low);
        if (high > low)
            text += (high == low + 1 ? ", " : "–") + std::to_string(first + high);
        members &= ~std::uint32_t{1} << high;
    }
    return text;
}

std::string threadsPhrase(std::uint32_t warp, std::uint32_t lanes) {
    return numberedPhrase("thread", lanes, warp * kWarpSize);
}

std::string moverPhrase(const Move& move) {
    std::string block = "block " + std::to_string(indexOf(move.block));
    if (!move.warp)
        return block;
    return block + ", " +
           (move.lanes == 0 ? "warp " + std::to_string(*move.warp) : threadsPhrase(*move.warp, move.lanes));
}

std::string cannotGo(const Move& move, const std::string& reason) {
    return "B" + moverPhrase(move).substr(1) + " cannot go: " + reason + ".";
}

std::string nextDeed(const Trace& trace, const LaneGroup& group, std::uint32_t lanes) {
    if (!group.next)
        return group.state == GroupState::Looping ? "loop without touching memory" : "go on";
    const std::string again = group.state == GroupState::Spinning ? " again" : "";
    switch (*group.next) {
    case EventKind::Load:
        return "read " + cellsAhead(trace, group, lanes) + again;
    case EventKind::Store:
        return "write " + valueAhead(trace, group, lanes) + cellsAhead(trace, group, lanes);
    case EventKind::Atomic:
        return "atomic on " + cellsAhead(trace, group, lanes) + again;
    case EventKind::Barrier:
    case EventKind::BarrierArrive:
        return "arrive at the barrier";
    case EventKind::WarpSync:
        return "arrive at __syncwarp";
    case EventKind::Fence:
        return "pass a fence";
    case EventKind::Print:
        return "print";
    case EventKind::Trap:
        return "trap";
    case EventKind::ThreadEnd:
        return "end";
    default:
        return "go on";
    }
}

Move stepOf(const Trace& trace, const LaneGroup& group) {
    const bool isWhole = group.lanes == lanesOfWarp(trace.launches.back().threadsPerBlock(), group.warp);
    return {.block = group.block, .warp = group.warp, .lanes = isWhole ? 0 : group.lanes};
}

std::uint32_t lanesOfWarp(std::uint64_t threads, std::uint32_t warp) {
    const std::uint64_t before = std::uint64_t{warp} * kWarpSize;
    return before >= threads ? 0 : ~0U >> (kWarpSize - std::min<std::uint64_t>(kWarpSize, threads - before));
}

} // namespace blockscope
