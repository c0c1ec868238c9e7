#include "widgets/timeline/timeline_picture.h"

#include "widgets/base/ticks.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection_preferences.h"
#include "widgets/timeline/access_band.h"
#include "widgets/timeline/thread_track.h"
#include "widgets/timeline/timeline_bars.h"
#include "widgets/timeline/timeline_callout.h"
#include "widgets/timeline/timeline_row_marks.h"
#include "widgets/timeline/timeline_rows.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kTimeAxisHeight = 20;
constexpr int kLaunchNamesHeight = 18;
constexpr int kBandGap = 7;
constexpr int kLowestBand = 50;
constexpr int kQueueHeight = 22;
constexpr int kChainHeight = 36;
constexpr int kTrackTitleHeight = 22;
constexpr int kLowestTrack = 22;
constexpr std::size_t kMostEventsWithNotes = 48;

/// The buffer with the most writes apart from `shown`: where the data passed on its way.
std::optional<BufferCopy> busiestOtherCopy(const AnalyzedRun& run, std::optional<BufferCopy> shown) {
    std::vector<std::uint64_t> writes(run.uses.size());
    std::ranges::transform(run.uses, writes.begin(), &BufferAccesses::writes);
    if (shown)
        writes[indexOf(shown->buffer)] = 0;
    const auto most = std::ranges::max_element(writes);
    if (most == writes.end() || *most == 0)
        return std::nullopt;
    if (run.summary)
        return bestCopy(run, nullptr, static_cast<BufferId>(most - writes.begin()));
    const std::vector<BufferCopy> copies = run.copiesOf(static_cast<BufferId>(most - writes.begin()));
    return copies.empty() ? std::nullopt : std::optional(copies.front());
}

std::vector<BufferCopy> copiesToPlot(const TimelineRequest& request) {
    const AnalyzedRun& run = request.run();
    const std::optional<BufferCopy>& shown = request.copy;
    const std::optional<Finding>& finding = request.shownCase;
    std::optional<BufferCopy> other;
    if (finding && !finding->example.empty())
        other = run.copyOf(finding->example.front());
    else if (finding && finding->buffer && !finding->exampleTransfers.empty())
        other = BufferCopy{*finding->buffer};
    for (const WaitChain& chain : request.index->hang.chains)
        for (const Waiter& waiter : chain)
            if (!other && waiter.doing == Doing::Spinning)
                other = run.copyOf(waiter.event);
    const bool showsAll = request.framing.showsAllAccesses;
    if (!other && (showsAll || !shown))
        other = busiestOtherCopy(run, shown);
    std::vector<BufferCopy> copies;
    if (other)
        copies.push_back(*other);
    if (shown && shown != other && (showsAll || !other || request.cell))
        copies.push_back(*shown);
    // An empty band would say that nothing touched the buffer.
    if (run.summary)
        std::erase_if(copies, [&run](const BufferCopy& copy) {
            return run.uses[indexOf(copy.buffer)].logged == 0 || !run.cellsOf(copy);
        });
    return copies;
}

/// Wide enough for every name at every zoom, and for the peer's, so that the plot stays where it is.
int timelineGutter(const TimelineRequest& request, const std::vector<BufferCopy>& copies, bool brief) {
    const TimelineIndex& index = *request.index;
    qsizetype longest = QString("SM 000").size();
    const auto fit = [&longest](const Buffer& buffer) {
        longest = std::max(
            longest,
            buffer.internal ? 0 : cellName(buffer, std::max<std::size_t>(1, buffer.cellCount()) - 1).size());
    };
    for (const BufferCopy& copy : copies)
        fit(index.run->trace.buffer(copy.buffer));
    for (const CaseThreads::Track& track : request.threads->tracks)
        fit(index.run->trace.buffer(track.copy.buffer));
    if (index.peer) {
        std::ranges::for_each(index.run->trace.buffers, fit);
        std::ranges::for_each(index.peer->trace.buffers, fit);
    }
    const RowMap map(index, request.framing.rowKind);
    const std::vector<BlockSpan>& blocks = index.run->analysis.blocks;
    for (std::uint32_t block = 0; block < blocks.size(); ++block) {
        if (block + 1 < blocks.size() && blocks[block + 1].launch == blocks[block].launch)
            continue;
        const std::uint32_t last = index.run->trace.launches[blocks[block].launch].threadsPerBlock() - 1;
        longest = std::max(longest, map.nameOf({block, last}, brief).size());
    }
    // Two runs side by side may name their rows differently.
    if (index.peer && request.framing.rowKind != TimelineRows::Sm)
        longest = std::max<qsizetype>(longest, brief ? 14 : 21);
    return std::min(qRound(scaled(static_cast<double>(longest) * kTickAdvance + 9)),
                    request.size.width() / 3);
}

TimeScale timeScaleOf(const TimelineRequest& request, const QRect& room) {
    const TimelineIndex& index = *request.index;
    const RunInfo& info = index.run->trace.run;
    const std::uint32_t tie = info.backend == Backend::Gpu ? std::max(1U, info.timerTick) : 0;
    auto length = static_cast<double>(index.length + tie);
    // The host's mark then stands clear of the last launch.
    if (request.shownCase && !request.shownCase->exampleTransfers.empty())
        length += length / 8;
    const bool hasNotes = !index.run->summary && index.run->trace.events.size() <= kMostEventsWithNotes &&
                          (!index.peer || index.peer->trace.events.size() <= kMostEventsWithNotes);
    const double spare = hasNotes ? std::min(scaled(110.0), room.width() / 4.0) : 0;
    const double inset = scaled(9.0);
    const double begin = static_cast<double>(index.active.begin) - tie / 2.0;
    const Zoom& zoom = request.framing.time;
    return {room.left() + inset,
            std::max(1.0, room.width() - spare - 2 * inset),
            begin + zoom.from * length,
            begin + std::max(zoom.to * length, zoom.from * length + 1),
            tie,
            index.grain};
}

std::vector<LaunchStart> findLaunchStarts(const TimelineIndex& index, const TimeScale& scale,
                                          const QRect& room) {
    std::vector<LaunchStart> starts;
    for (std::uint32_t launch = 0; index.launchStarts.size() > 1 && launch < index.launchStarts.size();
         ++launch) {
        const std::optional<std::uint64_t>& time = index.launchStarts[launch];
        if (!time)
            continue;
        const double lead = std::min(scale.pixelsPerUnit() * std::max(1U, scale.tieLength) / 2, scaled(8.0));
        const double x = scale.xOf(*time) - lead;
        // Of those that began before the view, only the last goes on into it.
        if (x < room.left())
            starts.clear();
        if (x <= room.right() && (starts.empty() || x >= starts.back().x + scaled(14)))
            starts.push_back({launch, x});
    }
    return starts;
}

struct TimelineHeights {
    int rows = 0;
    int queue = 0;
    int chains = 0;
    int bands = 0;
    /// In place of bands.
    std::vector<const CaseThreads::Track*> tracks;
};

/// Leaves out the tracks that there is no room for in `height`, and gives the rows the rest.
void shareWithTracks(TimelineHeights& heights, const TimelineRequest& request, int height) {
    const auto heightOfTracks = [&heights](int each) {
        return 2 * scaled(kTrackTitleHeight) + static_cast<int>(heights.tracks.size()) * scaled(each);
    };
    const int leastRows = scaled(28);
    for (const CaseThreads::Track& track : request.threads->tracks)
        heights.tracks.push_back(&track);
    if (heightOfTracks(kLowestTrack + 4) + leastRows > height)
        std::erase_if(heights.tracks, [](const CaseThreads::Track* track) { return !track->isMain; });
    if (heightOfTracks(kLowestTrack) + leastRows > height)
        heights.tracks.clear();
    const bool bySm = request.framing.rowKind == TimelineRows::Sm;
    const std::uint64_t rows = RowMap(*request.index, request.framing.rowKind).count();
    const int wanted =
        bySm ? wantedRowsHeight(request) : scaled(20) * static_cast<int>(std::min<std::uint64_t>(rows, 1000));
    heights.rows =
        std::min({wanted, height * 2 / 5, std::max(leastRows, height - heightOfTracks(kLowestTrack + 14))});
}

/// A hang's chains come first. Then an SM's rows give way to the bands, and the bands to all other rows.
TimelineHeights shareTimelineHeight(const TimelineRequest& request, int height, int copies) {
    const HangExplanation& hang = request.index->hang;
    TimelineHeights heights{.queue = hang.neverStarted > 0 ? scaled(kQueueHeight + 2) : 0};
    height -= heights.queue;
    if (!request.shownCase || request.shownCase->kind == FindingKind::Hang)
        heights.chains = std::clamp((height - scaled(30)) / scaled(kChainHeight + 3), 0,
                                    static_cast<int>(hang.chains.size()));
    height -= heights.chains * scaled(kChainHeight + 3);
    const bool showsAll = request.framing.showsAllAccesses;
    if (request.wantsTracks())
        shareWithTracks(heights, request, height);
    if (!heights.tracks.empty())
        return heights;
    if (!showsAll && heights.chains > 0)
        copies = 0;
    const bool bySm = request.framing.rowKind == TimelineRows::Sm;
    // Two runs side by side keep their rows and their bands level.
    const int wanted = request.index->peer ? height : wantedRowsHeight(request);
    const int share = bySm && heights.chains == 0 ? height * (showsAll ? 2 : 3) / 5
                                                  : std::max(height * 3 / 5, scaled(bySm ? 80 : 170));
    heights.rows = std::min({wanted, share, height});
    heights.bands = std::min(heights.chains > 0 ? std::min(copies, 1) : copies,
                             (height - heights.rows) / scaled(kLowestBand + kBandGap + (bySm ? 0 : 14)));
    if (bySm && heights.chains == 0 && copies > 0)
        heights.bands = std::max(1, heights.bands);
    if (heights.bands == 0)
        heights.rows = height;
    heights.rows = std::max(1, heights.rows);
    return heights;
}

void addTrackBands(TimelinePicture& picture, std::span<const CaseThreads::Track* const> tracks,
                   const QRect& room) {
    const Trace& trace = picture.request.run().trace;
    const int pitch = (room.height() - 2 * scaled(kTrackTitleHeight)) / static_cast<int>(tracks.size());
    int top = room.top();
    Focus previous;
    for (const CaseThreads::Track* track : tracks) {
        const EventIndex one = track->accesses.front();
        const Focus thread = Focus::onThreadOf(trace, one);
        const bool isFirst = std::exchange(previous, thread) != thread;
        top += isFirst ? scaled(kTrackTitleHeight) : 0;
        AccessBand& band = picture.bands.emplace_back(markTrack(picture.request, *track, picture.scale,
                                                                {room.left(), top, room.width(), pitch - 2},
                                                                picture.labels));
        if (isFirst)
            band.title = stepActor(picture.request.run(), {one, one + 1});
        top += pitch;
    }
}

bool hasBar(const TimelinePicture& picture, Doing doing) {
    const auto has = [doing](const std::vector<RowBar>& bars) {
        return std::ranges::count(bars, doing, &RowBar::doing) > 0;
    };
    return has(picture.rows.bars) || std::ranges::any_of(picture.bands, has, &AccessBand::bars);
}

/// Bars with room for a name are their own legend, and so are rows with a name beside them. A hang needs the
/// room for its chains.
std::vector<Chip> timelineBlockLegend(const TimelinePicture& picture) {
    const std::vector<BlockSpan>& blocks = picture.request.run().analysis.blocks;
    const auto isNamed = [](const RowBar& bar) { return bar.doing != Doing::Living || !bar.names.isEmpty(); };
    if (picture.rows.kind != TimelineRows::Sm || !picture.chains.empty() || picture.hasTracks() ||
        std::ranges::all_of(picture.rows.bars, isNamed))
        return {};
    const BlockColors colors = picture.request.colors();
    std::vector<std::uint64_t> ordinals;
    ordinals.reserve(blocks.size());
    for (const BlockSpan& block : blocks)
        ordinals.push_back(colors.ordinalOf({block.launch, block.block}));
    std::vector<Chip> chips = colors.legend(ordinals);
    // The pinned rows name the highlighted blocks.
    if (picture.rows.pinnedCount >= colors.highlighted().size())
        chips.resize(chips.size() - std::min(chips.size(), colors.highlighted().size()));
    return chips;
}

std::vector<Chip> timelineLegend(const TimelinePicture& picture) {
    const QColor ink = theme().muted;
    std::vector<Chip> chips;
    if (!picture.bands.empty() || picture.rows.kind != TimelineRows::Sm)
        chips = {Chip::key(Mark::Filled, ink, QObject::tr("write")),
                 Chip::key(Mark::Hollow, ink, QObject::tr("read"))};
    const auto hasBoth = [](const std::vector<AccessMark>& marks) {
        return std::ranges::count(marks, Mark::HalfFilled, &AccessMark::shape) > 0;
    };
    if (hasBoth(picture.rows.marks) || std::ranges::any_of(picture.bands, hasBoth, &AccessBand::marks))
        chips.push_back(Chip::key(Mark::HalfFilled, ink, QObject::tr("both, or atomic")));
    if (std::ranges::any_of(picture.bands, [](const AccessBand& band) {
            return std::ranges::any_of(band.marks, &AccessMark::number);
        }))
        chips.push_back(Chip::note(QObject::tr("A, B, C: in order")));
    if (hasBar(picture, Doing::AtBarrier) || hasBar(picture, Doing::Stalled))
        chips.push_back(Chip::key(Mark::Filled, fadedColor(theme().faint, kWaitFade),
                                  hasBar(picture, Doing::Stalled) ? QObject::tr("waiting")
                                                                  : QObject::tr("at a barrier")));
    if (hasBar(picture, Doing::Spinning))
        chips.push_back(Chip::key(Mark::Zigzag,
                                  picture.request.index->hang.chains.empty() ? theme().warning : theme().bad,
                                  QObject::tr("spinning")));
    if (std::ranges::count(picture.callout.marks, kNoEvent, &AccessMark::event) > 0)
        chips.push_back(Chip::note(QObject::tr("gray: the host")));
    std::ranges::copy(timelineBlockLegend(picture), std::back_inserter(chips));
    if (const AnalyzedRun& run = picture.request.run(); run.summary) {
        const QString detail = detailText(run);
        chips.push_back(Chip::note(!detail.isEmpty() ? QObject::tr("accesses of %1").arg(detail)
                                   : picture.rows.kind > TimelineRows::Block
                                       ? QObject::tr("first click a block, in rows by SM or block")
                                   : picture.bands.empty() ? QObject::tr("click a block for its accesses")
                                                           : QObject::tr("only the findings' accesses")));
        if (std::ranges::any_of(run.trace.launches, [](const Launch& launch) {
                return launch.summary && launch.summary->blocks.empty();
            }))
            chips.push_back(Chip::note(QObject::tr("blocks of early launches not kept")));
    }
    if (picture.scale.tieLength > 0) {
        chips.push_back(Chip::key(Mark::Dashes, ink,
                                  QObject::tr("tie: within %1 ns").arg(numberText(picture.scale.tieLength))));
        chips.push_back(Chip::note(QObject::tr("GPU times prove no order")));
    }
    return chips;
}

} // namespace

BlockColors TimelineRequest::colors() const {
    constexpr double kMostBlocksToldApart = 600;
    const BlockColors own(run(), index->peer.get(), shownCase ? &*shownCase : nullptr);
    const double visible =
        static_cast<double>(run().analysis.blocks.size()) * framing.time.width() * framing.rows.width();
    return visible > kMostBlocksToldApart ? own.onRamp() : own;
}

bool TimelineRequest::wantsTracks() const {
    const auto isFocused = [this](EventIndex event) {
        return Focus::onThreadOf(run().trace, event) == focus;
    };
    return !framing.showsAllAccesses && (focus.isEmpty() || std::ranges::any_of(threads->events, isFocused));
}

TimelinePicture reduceTimeline(TimelineRequest request, const std::stop_token& stop) {
    if (request.index && !request.threads)
        request.threads = std::make_shared<const CaseThreads>(
            CaseThreads::of(*request.index, request.shownCase ? &*request.shownCase : nullptr, stop));
    TimelinePicture picture{request};
    if (picture.isEmpty())
        return picture;
    const TimelineIndex& index = *request.index;
    const std::vector<BufferCopy> copies = copiesToPlot(request);
    const bool brief = request.size.width() < scaled(800);
    const int left = timelineGutter(request, copies, brief);
    const int top = scaled(index.launchStarts.size() > 1 ? kLaunchNamesHeight : 4);
    QRect room(left, top, std::max(1, request.size.width() - left - scaled(5)),
               std::max(1, request.size.height() - top - scaled(kTimeAxisHeight)));
    picture.timeAxis = QRect(left, room.bottom() + 1, room.width(), scaled(kTimeAxisHeight));
    picture.scale = timeScaleOf(request, room);
    picture.launchStarts = findLaunchStarts(index, picture.scale, room);

    const TimelineHeights heights =
        shareTimelineHeight(request, room.height(), static_cast<int>(copies.size()));
    for (int i = 0; i < heights.chains; ++i)
        picture.chains.emplace_back(0, scaled(2) + i * scaled(kChainHeight + 3), room.right() + 1,
                                    scaled(kChainHeight));
    room.setTop(top + heights.chains * scaled(kChainHeight + 3));
    picture.rows = layOutRows(request, {left, room.top(), room.width(), heights.rows}, brief,
                              heights.tracks.empty(), picture.labels);
    picture.rows.bars = layOutBars(request, picture.rows, picture.scale, stop);
    if (heights.tracks.empty() || !request.focus.isEmpty() || request.cell)
        picture.rows.marks = markRows(request, picture.rows, picture.scale, stop);
    int y = room.top() + heights.rows;
    if (heights.queue > 0)
        picture.neverStarted = {QRect(left, y + scaled(2), room.width(), scaled(kQueueHeight)),
                                index.hang.neverStarted};
    y += heights.queue;
    if (!heights.tracks.empty())
        addTrackBands(picture, heights.tracks, {QPoint(left, y), room.bottomRight()});

    for (int i = 0; i < heights.bands; ++i) {
        const int pitch = (room.bottom() + 1 - y) / heights.bands;
        const QRect area(left, y + i * pitch + scaled(kBandGap), room.width(),
                         std::max(1, pitch - scaled(kBandGap)));
        // With room for one band only, it is the case's buffer, or else the heatmap's.
        const BufferCopy& copy = heights.bands == 1 && !request.shownCase ? copies.back() : copies[i];
        picture.bands.push_back(markAccesses(request, copy, picture.scale, area, picture.labels, stop));
    }
    addCallouts(picture);
    picture.legend = timelineLegend(picture);
    return picture;
}

} // namespace blockscope
