#include "widgets/timeline/timeline_zoom.h"

#include <algorithm>

namespace blockscope {
namespace {

double wholeTimeOf(const TimelinePicture& picture) {
    return (picture.scale.last - picture.scale.first) / picture.request.framing.time.width();
}

double shareOfTime(const TimelinePicture& picture, std::uint64_t time) {
    return picture.request.framing.time.from +
           (static_cast<double>(time) - picture.scale.first) / wholeTimeOf(picture);
}

TimelineAxis axisOfBand(const TimelinePicture& picture, const AccessBand& band) {
    std::size_t mostCells = 1;
    for (const AccessBand& each : picture.bands)
        mostCells = std::max(mostCells, picture.request.run().trace.buffer(each.copy.buffer).cellCount());
    return {&TimelineFraming::addresses, static_cast<double>(band.area.top()),
            static_cast<double>(band.area.height()), 2 / static_cast<double>(mostCells)};
}

} // namespace

TimelineAxis TimelineAxis::ofTime(const TimelinePicture& picture) {
    constexpr double kFewestTicks = 4;
    return {&TimelineFraming::time, picture.scale.left, picture.scale.width,
            kFewestTicks * std::max(1U, picture.scale.tieLength) / wholeTimeOf(picture)};
}

TimelineAxis TimelineAxis::ofRows(const TimelinePicture& picture) {
    const QRect& area = picture.rows.scrolled;
    const auto count = std::max<double>(1, RowMap(*picture.request.index, picture.rows.kind).count());
    const double height = std::max(1, area.height());
    return {&TimelineFraming::rows, static_cast<double>(area.top()), height,
            std::max(1.0, height / scaled(30)) / count};
}

TimelineAxis TimelineAxis::ofAddresses(const TimelinePicture& picture) {
    return picture.bands.empty() || picture.hasTracks() ? ofRows(picture)
                                                        : axisOfBand(picture, picture.bands.front());
}

TimelineAxis TimelineAxis::at(const TimelinePicture& picture, double y) {
    for (auto band = picture.bands.rbegin(); band != picture.bands.rend(); ++band)
        if (!band->track && y >= band->area.top() - scaled(3))
            return axisOfBand(picture, *band);
    return ofRows(picture);
}

TimelineFraming TimelineAxis::magnified(TimelineFraming framing, double factor, double pixel) const {
    framing.*zoom =
        (framing.*zoom).magnified(factor, std::clamp((pixel - start) / pixels, 0.0, 1.0), narrowest);
    return framing;
}

TimelineFraming TimelineAxis::panned(TimelineFraming framing, double distance) const {
    framing.*zoom = (framing.*zoom).panned(distance / pixels);
    return framing;
}

TimelineFraming TimelineAxis::around(TimelineFraming framing, double first, double last, double least) const {
    const double width = std::min(1.0, std::max({(last - first) * 1.7, narrowest, least}));
    const double from = std::clamp((first + last - width) / 2, 0.0, 1 - width);
    framing.*zoom = {from, std::min(1.0, from + width)};
    return framing;
}

bool isZoomed(const TimelineFraming& framing) {
    return !framing.time.isWhole() || !framing.rows.isWhole() || !framing.addresses.isWhole();
}

TimelineFraming framingOfCase(const TimelinePicture& picture) {
    const TimelineRequest& request = picture.request;
    TimelineFraming framing = request.framing;
    if (!request.shownCase || request.shownCase->example.empty())
        return framing;
    const Trace& trace = request.run().trace;
    const std::array pair{request.shownCase->example.front(), request.shownCase->example.back()};
    const auto closeIn = [&framing](const TimelineAxis& axis, double one, double other,
                                    double timesNarrowest) {
        framing =
            axis.around(framing, std::min(one, other), std::max(one, other), axis.narrowest * timesNarrowest);
    };
    closeIn(TimelineAxis::ofTime(picture), shareOfTime(picture, trace.events[pair[0]].time),
            shareOfTime(picture, trace.events[pair[1]].time), 3);

    const RowMap map(*request.index, framing.rowKind);
    const auto one = map.ownerOfEvent(pair[0]);
    const auto other = map.ownerOfEvent(pair[1]);
    const auto shareOfRow = [&map](RowThread owner) {
        return (static_cast<double>(map.rowOf(owner)) + 0.5) / static_cast<double>(map.count());
    };
    if (one && other && !picture.hasTracks())
        closeIn(TimelineAxis::ofRows(picture), shareOfRow(*one), shareOfRow(*other), 1.8);

    const Event& access = trace.events[pair[0]];
    if (!picture.bands.empty() && !picture.hasTracks() &&
        picture.bands.front().copy == request.run().copyOf(pair[0])) {
        const double share = std::clamp(
            access.offsetBytes / std::max<double>(1, trace.buffer(access.buffer).sizeBytes()), 0.0, 1.0);
        closeIn(TimelineAxis::ofAddresses(picture), share, share, 4);
    }
    return framing;
}

TimelineFraming framingWithTime(const TimelinePicture& picture, TimelineFraming framing, std::uint64_t time) {
    const double place = (shareOfTime(picture, time) - framing.time.from) / framing.time.width();
    if (place < 0 || place > 1)
        framing.time = framing.time.panned(place - (place < 0 ? 0.8 : 0.2));
    return framing;
}

} // namespace blockscope
