#include "widgets/timeline/timeline_hit.h"

#include "widgets/model/run_wording.h"
#include "widgets/timeline/timeline_slots.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

const AccessMark* timelineMarkAt(const std::vector<AccessMark>& marks, const QPointF& point) {
    const auto found = std::find_if(marks.rbegin(), marks.rend(), [&point](const AccessMark& mark) {
        return mark.event != kNoEvent && mark.box.adjusted(-1, -1, 1, 1).contains(point);
    });
    return found == marks.rend() ? nullptr : &*found;
}

/// Of the accesses that a band's mark stands for, the one whose address is nearest to `y`.
EventIndex nearestAccessOfMark(const TimelinePicture& picture, const AccessBand& band, const AccessMark& mark,
                               double y) {
    const Trace& trace = picture.request.run().trace;
    const auto distanceOf = [&](const Event& event) {
        return std::abs(band.yOf(event.offsetBytes + trace.siteOf(event).sizeBytes / 2.0) - y);
    };
    const TimeSpan column = columnsOf(picture.scale, band).timesAround(trace.events[mark.event].time);
    const LaunchBlock block = blockOfEvent(trace, mark.event);
    EventIndex nearest = mark.event;
    for (const StepIndex::Request& issued :
         picture.request.index->steps.requestsBetween(column.begin, column.end)) {
        if (blockOfEvent(trace, issued.lanes.first) != block)
            continue;
        for (EventIndex index = issued.lanes.first; index < issued.lanes.end; ++index)
            if (const Event& event = trace.events[index];
                event.buffer == band.copy.buffer && event.touchesMemory() &&
                distanceOf(event) < distanceOf(trace.events[nearest]))
                nearest = index;
    }
    return nearest;
}

TimelineHit hitOnEvent(const TimelinePicture& picture, EventIndex event, bool isSingle, bool isRequest) {
    const AnalyzedRun& run = picture.request.run();
    const QString sentence =
        stepSentence(run, isRequest ? requestOf(run.trace, event) : EventRun{event, event + 1});
    QString text = QObject::tr("%1\nat %2").arg(sentence, timeText(run.trace, run.trace.events[event].time));
    if (!isSingle)
        text += QObject::tr(", among others");
    return {Focus::onThreadOf(run.trace, event), event, text};
}

QString textOfRowBar(const TimelinePicture& picture, const RowBar& bar) {
    const AnalyzedRun& run = picture.request.run();
    const BlockSpan& span = run.analysis.blocks[bar.owner.block];
    const QString block =
        QObject::tr("%1 on SM %2").arg(blockName(run, {span.launch, span.block}), QString::number(span.sm));
    if (bar.doing == Doing::Living) {
        const QString from = timeText(run.trace, span.time.begin);
        return block + '\n' +
               (span.finished ? QObject::tr("from %1 to %2").arg(from, timeText(run.trace, span.time.end))
                              : QObject::tr("from %1, and has not ended").arg(from));
    }
    const QString waiting =
        bar.doing == Doing::Spinning ? QObject::tr("and spins") : QObject::tr("and waits");
    return QString("%1\n%2,\n%3%4")
        .arg(block, stepSentence(run, {bar.event, bar.event + 1}), waiting,
             bar.isEndless ? QObject::tr(" for ever") : "");
}

/// The row that a line of several shows at `y`, or a pinned one.
std::optional<RowThread> ownerOfLineAt(const TimelinePicture& picture, double y) {
    const RowsPicture& rows = picture.rows;
    const RowMap map(*picture.request.index, rows.kind);
    for (const RowLine& line : std::span(rows.lines).first(rows.pinnedCount))
        if (y >= line.box.top() && y <= line.box.bottom())
            return line.pinned;
    if (y < rows.scrolled.top() || rows.kind == TimelineRows::Sm || map.count() == 0)
        return std::nullopt;
    return map.ownerOf(std::min(
        map.count() - 1, static_cast<std::uint64_t>(rows.firstRow + (y - rows.scrolled.top()) / rows.pitch)));
}

TimelineHit hitInRows(const TimelinePicture& picture, const QPointF& point) {
    const RowsPicture& rows = picture.rows;
    const RowMap map(*picture.request.index, rows.kind);
    const bool isOnName = point.x() < rows.area.left();
    if (const AccessMark* mark = isOnName ? nullptr : timelineMarkAt(rows.marks, point))
        return hitOnEvent(picture, mark->event, mark->isSingle,
                          rows.kind != TimelineRows::Thread && !mark->isPicked);
    const auto bar = std::find_if(rows.bars.rbegin(), rows.bars.rend(),
                                  [&point](const RowBar& each) { return each.box.contains(point); });
    std::optional<RowThread> owner = ownerOfLineAt(picture, point.y());
    if (!owner && bar != rows.bars.rend())
        owner = bar->owner;
    if (!owner)
        return {};
    // Among thin rows the names are those of blocks.
    const RowMap blocks(*picture.request.index, TimelineRows::Block);
    const bool namesBlock = isOnName && point.y() >= rows.scrolled.top() && rows.namesBlocks;
    const RowMap& named = namesBlock ? blocks : map;
    QString text = rows.kind == TimelineRows::Sm ? QString() : named.nameOf(*owner, false);
    if (bar != rows.bars.rend())
        text = (rows.kind <= TimelineRows::Block || bar->doing != Doing::Living ? "" : text + '\n') +
               textOfRowBar(picture, *bar);
    return {named.focusOn(*owner), std::nullopt, text};
}

} // namespace

TimelineHit hitTimeline(const TimelinePicture& picture, const QPointF& point) {
    if (picture.isEmpty())
        return {};
    for (const Callout* callout : {&picture.callout, &picture.echo})
        if (const AccessMark* mark = timelineMarkAt(callout->marks, point);
            mark && callout->area.contains(point.toPoint()))
            return hitOnEvent(picture, mark->event, true, false);
    if (point.y() >= picture.rows.area.top() && point.y() <= picture.rows.area.bottom())
        return hitInRows(picture, point);
    for (std::size_t i = 0; i < picture.chains.size(); ++i)
        if (picture.chains[i].contains(point.toPoint()))
            return {.text = chainText(picture.request.index->hang.chains[i])};
    for (const AccessBand& band : picture.bands)
        if (const AccessMark* mark = timelineMarkAt(band.marks, point);
            mark && band.area.adjusted(0, -3, 0, 3).contains(point.toPoint()))
            return hitOnEvent(picture,
                              mark->isSingle || band.track
                                  ? mark->event
                                  : nearestAccessOfMark(picture, band, *mark, point.y()),
                              mark->isSingle, false);
    return {};
}

QString describeTimeline(const TimelinePicture& picture) {
    if (picture.isEmpty())
        return QObject::tr("No thread ran.");
    const TimelineIndex& index = *picture.request.index;
    const Trace& trace = index.run->trace;
    const std::array kinds{QObject::tr("SM"), QObject::tr("block"), QObject::tr("warp"),
                           QObject::tr("thread")};
    QStringList sentences{
        QObject::tr("Rows by %1, from %2 to %3.")
            .arg(kinds.at(static_cast<std::size_t>(picture.rows.kind)),
                 timeText(trace, picture.scale.timeAt(picture.scale.left)),
                 timeText(trace, picture.scale.timeAt(picture.scale.left + picture.scale.width)))};
    QStringList deeds;
    for (const AccessMark& mark : picture.callout.marks)
        if (mark.event != kNoEvent)
            deeds << stepSentence(*index.run, {mark.event, mark.event + 1});
    if (!picture.callout.label.isEmpty() && !picture.callout.marks.empty())
        sentences << QObject::tr("Marked as \"%1\": %2.").arg(picture.callout.label, deeds.join("; "));
    for (const WaitChain& chain : index.hang.chains)
        sentences << chainText(chain);
    if (index.hang.neverStarted > 0)
        sentences << QObject::tr("Blocks that never started: %1.").arg(numberText(index.hang.neverStarted));
    return sentences.join(' ');
}

} // namespace blockscope
