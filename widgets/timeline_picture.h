#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/block_colors.h"

namespace blockscope {

/// Maps times to the widget's x, leaving room at both ends for the mark of the first and last access.
struct TimeScale {
    static constexpr double kInset = 9;

    double left = 0;
    double width = 1;
    std::uint64_t end = 1;
    /// Further room at the right, for notes.
    double spare = 0;
    /// Below `end`.
    std::uint64_t begin = 0;

    [[nodiscard]] double pixelsPerUnit() const {
        return (width - spare - 2 * kInset) / static_cast<double>(end - begin);
    }
    /// A block that never ended runs on to the right edge.
    [[nodiscard]] double xOf(std::uint64_t time) const {
        return left + kInset + static_cast<double>(std::clamp(time, begin, end) - begin) * pixelsPerUnit();
    }
};

constexpr int kThinnestNamedBar = 11;

struct BlockBar {
    QRectF box;
    QColor color;
    /// Index into `Analysis::blocks`.
    std::size_t span = 0;
    std::vector<QRectF> barrierWaits;
};

/// The blocks' lives: a row per SM, and in it a sub-row per block that is resident at once.
struct SmRows {
    QRect area;
    /// From the top.
    std::vector<std::uint16_t> sms;
    int subRows = 1;
    std::vector<BlockBar> bars;
};

/// A row under the SMs for the blocks that waited in vain for one.
struct BlockQueue {
    QRect area;
    std::uint64_t blocks = 0;
};

/// One access, or all of a block's reads or writes that fall on the same few pixels.
struct AccessMark {
    QRectF box;
    QColor color;
    /// `Filled` for writes, `Hollow` for reads, `HalfFilled` for atomics or both.
    Mark shape = Mark::Filled;
    /// `kNoEvent` if it may stand for several.
    EventIndex event = kNoEvent;
};

/// Up to this many marks in a band are kept apart and get a note each.
constexpr std::size_t kMostNotedMarks = 16;

/// The accesses to one buffer: addresses run downwards, time to the right.
struct AccessBand {
    BufferCopy copy;
    QRect area;
    std::vector<AccessMark> marks;
};

struct LaunchStart {
    std::uint32_t launch = 0;
    double x = 0;
};

/// The example of a finding, on the plot.
struct Callout {
    /// Its one or two accesses, the host's among them, in the order in which they were made.
    /// They are drawn over whatever shares their pixels.
    std::vector<AccessMark> marks;
    QString label;
    Tone tone = Tone::Bad;
    /// The first really came before the second. Times on a GPU never show that.
    bool ordered = false;
};

/// A run reduced to what a given number of pixels can show. All boxes are in the widget's pixels.
struct TimelinePicture {
    RunPointer run;
    TimeScale scale;
    SmRows rows;
    BlockQueue neverStarted;
    std::vector<AccessBand> bands;
    /// None if the run has one launch; at most one in a few pixels.
    std::vector<LaunchStart> launchStarts;
    Callout callout;
    std::vector<Chip> legend;
};

struct TimelineRequest {
    RunPointer run;
    std::optional<BufferCopy> copy;
    /// Index into `Analysis::findings`; ignored if there is no such finding.
    std::size_t finding = 0;
    QSize size;
};

/// Shows the accesses to the requested buffer and to the finding's. Throws `Cancelled`.
[[nodiscard]] TimelinePicture reduceTimeline(const TimelineRequest& request,
                                             const std::stop_token& stop = {});

} // namespace blockscope
