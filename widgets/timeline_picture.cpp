#include "widgets/timeline_picture.h"

#include "widgets/access_band.h"
#include "widgets/plot_canvas.h"
#include "widgets/run_views.h"
#include "widgets/run_wording.h"
#include "widgets/sm_rows.h"

namespace blockscope {
namespace {

constexpr int kTimeTicksHeight = 20;
constexpr int kLaunchNamesHeight = 17;
constexpr int kBandGap = 8;
constexpr int kQueueHeight = 18;
constexpr std::size_t kMostEventsWithNotes = 48;

/// The buffer with the most writes apart from `shown`: where the data passed on its way.
std::optional<BufferCopy> busiestOtherCopy(const AnalyzedRun& run, std::optional<BufferCopy> shown) {
    std::vector<std::uint64_t> writes(run.uses.size());
    std::ranges::transform(run.uses, writes.begin(), &BufferUse::writes);
    if (shown)
        writes[indexOf(shown->buffer)] = 0;
    const auto most = std::ranges::max_element(writes);
    if (most == writes.end() || *most == 0)
        return std::nullopt;
    const std::vector<BufferCopy> copies = run.copiesOf(static_cast<BufferId>(most - writes.begin()));
    return copies.empty() ? std::nullopt : std::optional(copies.front());
}

std::vector<BufferCopy> copiesToPlot(const AnalyzedRun& run, std::optional<BufferCopy> shown,
                                     const Finding* finding) {
    std::optional<BufferCopy> other;
    if (finding && !finding->example.empty())
        other = run.copyOf(finding->example.front());
    else if (finding && finding->buffer && !finding->exampleTransfers.empty())
        other = BufferCopy{*finding->buffer};
    if (!other)
        other = busiestOtherCopy(run, shown);
    std::vector<BufferCopy> copies;
    if (other)
        copies.push_back(*other);
    if (shown && shown != other)
        copies.push_back(*shown);
    return copies;
}

/// How long the watchdog waited is not the program's doing, so a stopped run gets just enough idle time to
/// show.
std::uint64_t lastTime(const Trace& trace, std::uint64_t first) {
    std::uint64_t last = first + 1;
    for (const Event& event : trace.events)
        last = std::max(last, event.kind == EventKind::Stopped ? 0 : event.time);
    const LaunchEnd end = trace.launches.back().end;
    return end == LaunchEnd::Hung || end == LaunchEnd::TimedOut ? last + (last - first) / 3 + 1 : last;
}

/// The blocks of a launch that hung which never got an SM.
std::uint64_t countNeverStarted(const AnalyzedRun& run) {
    const Launch& last = run.trace.launches.back();
    if (last.end != LaunchEnd::Hung)
        return 0;
    return last.config.grid.count() -
           std::ranges::count(run.analysis.blocks, run.trace.launches.size() - 1, &BlockSpan::launch);
}

int addressLabelsWidth(const Trace& trace, const std::vector<BufferCopy>& copies) {
    qsizetype longest = QString("SM 000").size();
    for (const BufferCopy& copy : copies) {
        const Buffer& buffer = trace.buffer(copy.buffer);
        longest = std::max(longest, cellName(buffer, buffer.cellCount()).size());
    }
    return qRound(static_cast<double>(longest) * kTickAdvance) + 10;
}

std::vector<LaunchStart> findLaunchStarts(const Trace& trace, const TimeScale& scale) {
    std::vector<LaunchStart> starts;
    for (std::uint32_t launch = 0; trace.launches.size() > 1 && launch < trace.launches.size(); ++launch) {
        const std::span<const Event> events = trace.eventsOf(trace.launches[launch]);
        if (events.empty())
            continue;
        const double x = scale.xOf(std::ranges::min_element(events, {}, &Event::time)->time);
        if (starts.empty() || x >= starts.back().x + 14)
            starts.push_back({launch, x});
    }
    return starts;
}

QString raceLabel(const Event& first, const Event& second, bool ordered) {
    if (first.writes() && second.writes())
        return QObject::tr("two unordered writes");
    if (!ordered)
        return QObject::tr("an unordered read and write");
    return second.writes() ? QObject::tr("read before it was written")
                           : QObject::tr("read after an unordered write");
}

/// Two racing accesses often share their address and their step, and both must be seen.
void keepApart(QRectF& first, QRectF& second, const QRect& area) {
    if (!first.intersects(second))
        return;
    QRectF& left = first.left() <= second.left() ? first : second;
    QRectF& right = &left == &first ? second : first;
    right.moveRight(std::min<double>(left.right() + 6 + right.width(), area.right()));
    left.moveRight(right.left() - 6);
}

/// The host has no time of its own, so its mark lies where the next launch starts, or at the end.
AccessMark markOfTransfer(const TimelinePicture& picture, const AccessBand& band, const Transfer& transfer) {
    const AnalyzedRun& run = *picture.run;
    std::uint64_t time = picture.scale.end;
    const std::size_t next = transfer.launchesBefore - std::min(transfer.launchesBefore, run.firstLaunch);
    if (next < run.trace.launches.size() && run.trace.launches[next].firstEvent < run.trace.events.size())
        time = run.trace.events[run.trace.launches[next].firstEvent].time;
    const double bytes = std::max<double>(1, run.trace.buffer(transfer.buffer).sizeBytes());
    const auto yOf = [&](std::uint64_t offsetBytes) {
        return band.area.top() + std::min(1.0, static_cast<double>(offsetBytes) / bytes) * band.area.height();
    };
    constexpr double kSide = 11;
    const double top = yOf(transfer.offsetBytes);
    const double bottom =
        yOf(transfer.offsetBytes + (transfer.rows - 1) * transfer.pitchBytes + transfer.rowBytes);
    QRectF box(0, 0, kSide, std::max(kSide, bottom - top - 6));
    box.moveCenter({picture.scale.xOf(time), (top + bottom) / 2});
    return {box, theme().muted, transfer.writes ? Mark::Filled : Mark::Hollow};
}

void addHostsPart(Callout& callout, const TimelinePicture& picture, const Finding& finding) {
    for (const std::uint32_t index : finding.exampleTransfers) {
        const Transfer& transfer = picture.run->transfers()[index];
        const auto band = std::ranges::find(picture.bands, BufferCopy{transfer.buffer}, &AccessBand::copy);
        if (band == picture.bands.end() || callout.marks.size() == 2)
            continue;
        callout.marks.push_back(markOfTransfer(picture, *band, transfer));
        if (finding.kind == FindingKind::Race && !finding.example.empty())
            callout.label = QObject::tr("%1 this, unordered with the kernel").arg(transferText(transfer));
    }
}

Callout calloutOf(const TimelinePicture& picture, const Finding& finding) {
    const Trace& trace = picture.run->trace;
    Callout callout{.label = qtText(finding.title), .tone = toneOf(finding.severity)};
    for (const EventIndex event : finding.example)
        for (const AccessBand& band : picture.bands)
            if (band.copy == picture.run->copyOf(event) && callout.marks.size() < 2)
                callout.marks.push_back(markOfAccess(*picture.run, band, picture.scale, event));
    if (finding.kind == FindingKind::Race && callout.marks.size() == 2) {
        const Event& first = trace.events[finding.example[0]];
        const Event& second = trace.events[finding.example[1]];
        callout.ordered = trace.run.backend == Backend::Simulator && first.time < second.time;
        callout.label = raceLabel(first, second, callout.ordered);
    }
    addHostsPart(callout, picture, finding);
    if (finding.kind == FindingKind::Race && callout.marks.size() == 2)
        keepApart(callout.marks[0].box, callout.marks[1].box, picture.bands.front().area);
    return callout;
}

std::vector<Chip> timelineLegend(const TimelinePicture& picture) {
    const Trace& trace = picture.run->trace;
    const QColor ink = theme().muted;
    std::vector<Chip> chips{Chip::key(Mark::Filled, ink, QObject::tr("write")),
                            Chip::key(Mark::Hollow, ink, QObject::tr("read"))};
    if (std::ranges::any_of(picture.bands, [](const AccessBand& band) {
            return std::ranges::count(band.marks, Mark::HalfFilled, &AccessMark::shape) > 0;
        }))
        chips.push_back(Chip::key(Mark::HalfFilled, ink, QObject::tr("both, or atomic")));
    if (std::ranges::any_of(picture.rows.bars, [](const BlockBar& bar) { return !bar.barrierWaits.empty(); }))
        chips.push_back(Chip::key(Mark::Filled, theme().border, QObject::tr("at a barrier")));
    if (std::ranges::count(picture.callout.marks, kNoEvent, &AccessMark::event) > 0)
        chips.push_back(Chip::note(QObject::tr("gray: the host")));
    if (!picture.launchStarts.empty())
        chips.push_back(Chip::key(Mark::Dashes, ink, QObject::tr("launch")));

    // Bars with room for a name are their own legend.
    const BlockColors colors(*picture.run);
    const bool named = std::ranges::all_of(picture.rows.bars, [](const BlockBar& bar) {
        return bar.box.height() >= kThinnestNamedBar && bar.box.width() >= 40;
    });
    if (!named) {
        std::vector<std::uint64_t> ordinals;
        for (const BlockSpan& block : picture.run->analysis.blocks)
            ordinals.push_back(colors.ordinalOf({block.launch, block.block}));
        std::ranges::copy(colors.legend(ordinals), std::back_inserter(chips));
    }
    if (trace.run.backend == Backend::Gpu)
        chips.push_back(Chip::note(QObject::tr("GPU times prove no order")));
    return chips;
}

} // namespace

TimelinePicture reduceTimeline(const TimelineRequest& request, const std::stop_token& stop) {
    const AnalyzedRun& run = *request.run;
    TimelinePicture picture{request.run};
    if (run.trace.events.empty())
        return picture;
    const auto& findings = run.analysis.findings;
    const bool hasFinding = request.finding < findings.size() && showsFinding(run, request.finding);
    const Finding* finding = hasFinding ? &findings[request.finding] : nullptr;
    const std::vector<BufferCopy> copies = copiesToPlot(run, request.copy, finding);

    const int left = std::min(addressLabelsWidth(run.trace, copies), request.size.width() / 3);
    const int top = run.trace.launches.size() > 1 ? kLaunchNamesHeight : 9;
    const QRect room(left, top, request.size.width() - left - 2,
                     request.size.height() - top - kTimeTicksHeight);
    const std::uint64_t begin = run.cutFrom ? std::ranges::min(run.trace.events, {}, &Event::time).time : 0;
    picture.scale = {.left = static_cast<double>(left),
                     .width = static_cast<double>(room.width()),
                     .end = lastTime(run.trace, begin),
                     .begin = begin};
    // The host's mark then stands clear of the last launch.
    if (finding && !finding->exampleTransfers.empty())
        picture.scale.end += (picture.scale.end - begin) / 8;
    if (run.trace.events.size() <= kMostEventsWithNotes)
        picture.scale.spare = std::min(110.0, room.width() / 4.0);
    picture.launchStarts = findLaunchStarts(run.trace, picture.scale);
    picture.rows = layOutSmRows(run, picture.scale,
                                room.adjusted(0, 0, 0, copies.empty() ? 0 : -room.height() * 60 / 100));

    int bandsTop = picture.rows.area.bottom() + 1;
    if (const std::uint64_t waiting = countNeverStarted(run); waiting > 0) {
        picture.neverStarted = {QRect(left, bandsTop + 3, room.width(), kQueueHeight), waiting};
        bandsTop = picture.neverStarted.area.bottom() + 1;
    }
    for (int i = 0, count = static_cast<int>(copies.size()); i < count; ++i) {
        const int pitch = (room.bottom() + 1 - bandsTop) / count;
        const QRect area(left, bandsTop + i * pitch + kBandGap, room.width(), std::max(1, pitch - kBandGap));
        picture.bands.push_back(markAccesses(run, copies[i], picture.scale, area, stop));
    }
    if (finding)
        picture.callout = calloutOf(picture, *finding);
    picture.legend = timelineLegend(picture);
    return picture;
}

} // namespace blockscope
