#include "widgets/sm_rows.h"

#include <cmath>
#include <numeric>

namespace blockscope {
namespace {

/// Idle SMs are part of the story on a small device, and only a waste of height on a large one.
constexpr std::uint32_t kMostSmsShownIdle = 4;

struct Seating {
    /// Indices into `Analysis::blocks`, by start.
    std::vector<std::size_t> order;
    /// By block.
    std::vector<int> subRows;
    /// By SM, when each of its sub-rows becomes free.
    std::map<std::uint16_t, std::vector<std::uint64_t>> freeAt;
};

Seating seatBlocks(const std::vector<BlockSpan>& blocks) {
    Seating seating{std::vector<std::size_t>(blocks.size()), std::vector<int>(blocks.size())};
    std::iota(seating.order.begin(), seating.order.end(), 0);
    std::ranges::stable_sort(seating.order, {}, [&blocks](std::size_t i) { return blocks[i].time.begin; });
    for (const std::size_t i : seating.order) {
        const TimeSpan time = blocks[i].time;
        auto& seats = seating.freeAt[blocks[i].sm];
        auto seat = std::ranges::find_if(seats, [time](std::uint64_t free) { return free <= time.begin; });
        if (seat == seats.end())
            seat = seats.emplace(seat);
        *seat = std::max(time.end, time.begin + 1);
        seating.subRows[i] = static_cast<int>(seat - seats.begin());
    }
    return seating;
}

std::vector<QRectF> waitBoxes(const BlockSpan& block, const TimeScale& scale, const QRectF& bar) {
    std::vector<QRectF> boxes;
    for (const TimeSpan& wait : block.barrierWaits) {
        const double left = scale.xOf(wait.begin);
        const double width = scale.xOf(wait.end) - left;
        if (!boxes.empty() && left < boxes.back().left() + 2)
            boxes.back().setWidth(boxes.back().width() + width);
        else
            boxes.emplace_back(left, bar.top(), std::max(width, bar.height() >= 4 ? 1.0 : 0.0), bar.height());
    }
    return boxes;
}

} // namespace

SmRows layOutSmRows(const AnalyzedRun& run, const TimeScale& scale, const QRect& room) {
    const std::vector<BlockSpan>& blocks = run.analysis.blocks;
    Seating seating = seatBlocks(blocks);
    if (run.trace.run.smCount <= kMostSmsShownIdle)
        for (std::uint32_t sm = 0; sm < run.trace.run.smCount; ++sm)
            seating.freeAt.try_emplace(static_cast<std::uint16_t>(sm));

    SmRows rows{room};
    for (const auto& [sm, seats] : seating.freeAt) {
        rows.sms.push_back(sm);
        rows.subRows = std::max(rows.subRows, static_cast<int>(seats.size()));
    }
    const int smCount = std::max(1, static_cast<int>(rows.sms.size()));
    const int wanted = smCount * std::max(smCount > 2 ? 19 : 27, rows.subRows * 15);
    rows.area.setHeight(std::max(1, std::min(room.height(), wanted)));
    const double pitch = static_cast<double>(rows.area.height()) / smCount;
    const double subPitch = (pitch - (pitch >= 12 ? 3 : pitch >= 4 ? 1 : 0)) / rows.subRows;

    const BlockColors colors(run);
    std::vector<double> coveredUntil(rows.area.height() + 1);
    for (const std::size_t i : seating.order) {
        const BlockSpan& block = blocks[i];
        const auto row = std::ranges::lower_bound(rows.sms, block.sm) - rows.sms.begin();
        const double exactTop = static_cast<double>(row) * pitch + seating.subRows[i] * subPitch;
        const int top = static_cast<int>(exactTop);
        const int height = static_cast<int>(exactTop + subPitch) - top - (subPitch >= 5 && rows.subRows > 1);
        const double left = std::floor(scale.xOf(block.time.begin));
        const double right = std::max(left + 1, std::floor(scale.xOf(block.time.end)));
        if (right <= coveredUntil[top])
            continue;
        coveredUntil[top] = right;
        const double width = right - left;
        const QRectF box(left, room.top() + top, width >= 6 ? width - 1 : width, std::max(1, height));
        rows.bars.push_back(
            {box, colors.colorOf({block.launch, block.block}), i, waitBoxes(block, scale, box)});
    }
    return rows;
}

} // namespace blockscope
