#pragma once

#include "widgets/timeline/timeline_picture.h"

namespace blockscope {

/// What is outside the focus is faded by this much.
constexpr double kUnfocusedFade = 0.76;
/// A wait at a barrier is filled with its color faded by this much.
constexpr double kWaitFade = 0.45;

/// The height that the rows would like; they make do with less.
[[nodiscard]] int wantedRowsHeight(const TimelineRequest& request);

/// Fills `area` with lines. Where they are too thin to name or scrolled away, the rows of the case and the
/// focus are pinned above them if it `mayPin`. Adds their names to `labels`.
[[nodiscard]] RowsPicture layOutRows(const TimelineRequest& request, const QRect& area, bool brief,
                                     bool mayPin, std::vector<AxisLabel>& labels);

/// Calls `visit(index into lines)` for each line that shows one of `threads` threads from `first` on.
template <typename Visitor>
void forEachLineOf(const RowsPicture& rows, const RowMap& map, RowThread first, std::uint32_t threads,
                   Visitor visit) {
    const std::uint64_t top = map.rowOf(first);
    const std::uint64_t bottom = map.rowOf({first.block, first.thread + threads - 1});
    for (std::size_t line = 0; line < rows.pinnedCount; ++line)
        if (const RowLine& pin = rows.lines[line];
            pin.pinned && pin.pinned->block == first.block && pin.row >= top && pin.row <= bottom)
            visit(line);
    for (std::uint64_t group = top / rows.rowsPerLine; group <= bottom / rows.rowsPerLine; ++group)
        if (const auto line = rows.scrolledLineOf(group * rows.rowsPerLine))
            visit(*line);
}

/// The pinned line of `owner` if there is one, and else its place among the others, which may be out of view.
[[nodiscard]] QRectF lineBoxOf(const RowsPicture& rows, const RowMap& map, RowThread owner);

} // namespace blockscope
