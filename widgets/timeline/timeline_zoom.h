#pragma once

#include "widgets/timeline/timeline_picture.h"

namespace blockscope {

/// One of the three ways in which the timeline zooms and pans, as it lies in a picture.
struct TimelineAxis {
    Zoom TimelineFraming::*zoom = nullptr;
    /// Where the visible part starts, and its length, in pixels.
    double start = 0;
    double pixels = 1;
    double narrowest = 1;

    [[nodiscard]] static TimelineAxis ofTime(const TimelinePicture& picture);
    [[nodiscard]] static TimelineAxis ofRows(const TimelinePicture& picture);
    /// The rows' axis if there is no band.
    [[nodiscard]] static TimelineAxis ofAddresses(const TimelinePicture& picture);
    /// That of the rows or of the band at `y`.
    [[nodiscard]] static TimelineAxis at(const TimelinePicture& picture, double y);

    [[nodiscard]] double middle() const { return start + pixels / 2; }
    /// What is at `pixel` stays there.
    [[nodiscard]] TimelineFraming magnified(TimelineFraming framing, double factor, double pixel) const;
    /// The view moves by `distance` pixels towards the axis's end.
    [[nodiscard]] TimelineFraming panned(TimelineFraming framing, double distance) const;
    /// Shows from `first` to `last`, shares of the whole axis, with a margin.
    [[nodiscard]] TimelineFraming around(TimelineFraming framing, double first, double last,
                                         double least) const;
};

[[nodiscard]] bool isZoomed(const TimelineFraming& framing);

/// Closes in on the times, rows and addresses of the picture's case.
[[nodiscard]] TimelineFraming framingOfCase(const TimelinePicture& picture);

/// The same zoom, moved if need be so that `time` is visible.
[[nodiscard]] TimelineFraming framingWithTime(const TimelinePicture& picture, TimelineFraming framing,
                                              std::uint64_t time);

} // namespace blockscope
