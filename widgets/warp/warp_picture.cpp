#include "widgets/warp/warp_picture.h"

#include "gpu/analysis/wording/phrases.h"
#include "widgets/model/run_wording.h"

#include <QObject>

#include <algorithm>
#include <bit>
#include <set>

namespace blockscope {
namespace {

QString passCount(std::uint32_t passes) {
    return passes == 1 ? QObject::tr("1 pass") : QObject::tr("%1 passes").arg(passes);
}

/// "32 lanes touch", "1 lane touches".
QString lanesDo(std::size_t lanes, const QString& one, const QString& many) {
    return countedText(lanes, "lane") + " " + (lanes == 1 ? one : many);
}

/// "a[]", which cannot be read as a word of the sentence.
QString touchedName(const Buffer& buffer) {
    return qtText(buffer.name) + (buffer.cellCount() == 1 ? "" : "[]");
}

int bytesOfALane(const Site& site) {
    return static_cast<int>(site.sizeBytes * piecesOfInstruction(site));
}

void placeInSectors(WarpPicture& picture) {
    const Trace& trace = picture.run->trace;
    const auto sectorOf = [](const Event& access) {
        return std::pair(access.buffer, access.offsetBytes / kSectorBytes);
    };
    std::set<std::pair<BufferId, std::uint32_t>> sectors;
    for (const LanePlace& lane : picture.lanes)
        sectors.insert(sectorOf(trace.events[lane.event]));
    for (const auto& [buffer, sector] : sectors)
        picture.columnNames << QString::number(std::uint64_t{sector} * kSectorBytes /
                                               sizeOf(trace.buffer(buffer).type));
    picture.rows = kSectorBytes;
    std::set<std::pair<int, int>> places;
    for (LanePlace& lane : picture.lanes) {
        const Event& access = trace.events[lane.event];
        lane.column = static_cast<int>(std::distance(sectors.begin(), sectors.find(sectorOf(access))));
        const int sizeBytes = bytesOfALane(trace.siteOf(access));
        lane.row = static_cast<int>(access.offsetBytes % kSectorBytes) / sizeBytes * sizeBytes;
        lane.rows = std::min(sizeBytes, picture.rows - lane.row);
        picture.usedBytes += places.emplace(lane.column, lane.row).second ? lane.rows : 0;
    }
}

void placeInBanks(WarpPicture& picture) {
    const Trace& trace = picture.run->trace;
    BankTurns turns;
    picture.rows = static_cast<int>(costOf(trace, picture.costed.request, &turns).taken);
    for (std::uint32_t bank = 0; bank < kBanks; ++bank)
        picture.columnNames << QString::number(bank);
    for (std::size_t index = 0; index < picture.lanes.size(); ++index) {
        LanePlace& lane = picture.lanes[index];
        const Event& access = trace.events[lane.event];
        lane.column = static_cast<int>(access.offsetBytes / kBankBytes % kBanks);
        lane.columns = static_cast<int>(
            std::clamp(trace.siteOf(access).sizeBytes / kBankBytes, 1U, kBanks - lane.column));
        lane.row = turns[index].pass;
        lane.waits = turns[index].waits > 0;
    }
}

/// The most words that one bank is asked for at once.
int conflictWays(const Trace& trace, const WarpRequest& request) {
    BankTurns turns;
    return costOf(trace, request, &turns).taken == 0
               ? 0
               : std::ranges::max(turns, {}, &BankTurn::waits).waits + 1;
}

QString atomicVerdict(const WarpPicture& picture) {
    std::map<std::pair<BufferId, std::int64_t>, int> lanesOfCell;
    int most = 0;
    for (const Event* access : picture.costed.request.accesses())
        most = std::max(most, ++lanesOfCell[{access->buffer, access->offsetBytes}]);
    const QString text = lanesDo(picture.lanes.size(), QObject::tr("updates"), QObject::tr("update")) +
                         QObject::tr(" %1 atomically").arg(countedText(std::ssize(lanesOfCell), "cell"));
    return most > 1 ? QObject::tr("%1; %2 take turns on one").arg(text).arg(most) : text;
}

QString sectorVerdict(const WarpPicture& picture) {
    const RequestCost& cost = picture.costed.cost;
    const QString text = lanesDo(picture.lanes.size(), QObject::tr("touches"), QObject::tr("touch")) + " " +
                         countedText(cost.taken, "sector");
    if (cost.taken > cost.ideal)
        return QObject::tr("%1; %2 would do").arg(text).arg(cost.ideal);
    return picture.lanes.size() == 1 ? text : QObject::tr("%1, the fewest possible").arg(text);
}

QString bankVerdict(const WarpPicture& picture) {
    const auto& [request, cost] = picture.costed;
    if (cost.taken > cost.ideal)
        return QObject::tr("%1-way bank conflict: %2; %3 would do")
            .arg(conflictWays(picture.run->trace, request))
            .arg(passCount(cost.taken))
            .arg(cost.ideal);
    const std::uint32_t sharers = std::ranges::max(picture.lanes, {}, &LanePlace::sharers).sharers;
    if (sharers > 1 && sharers == picture.lanes.size() && request.front().kind == EventKind::Load)
        return QObject::tr("A broadcast, not a conflict: %1 lanes read one word in 1 pass").arg(sharers);
    return QObject::tr("No bank conflict: %1 %2")
        .arg(lanesDo(picture.lanes.size(), QObject::tr("takes"), QObject::tr("take")), passCount(cost.taken));
}

QString requestSubject(const AnalyzedRun& run, const WarpRequest& request) {
    const Trace& trace = run.trace;
    const Event& access = request.front();
    const Launch& launch = trace.launches[request.launch];
    const Site& site = trace.siteOf(access);
    const bool isOneBuffer = std::ranges::all_of(
        request.accesses(), [&access](const Event* each) { return each->buffer == access.buffer; });
    const QString line = lineText(trace, site.position.file, site.position.line);
    QString text =
        QObject::tr("%1, warp %2 %3 %4%5, %6 a lane.")
            .arg(blockName(run, {request.launch, launch.blockOf(access.thread)}),
                 QString::number(launch.indexInBlock(access.thread) / kWarpSize), qtText(verbOf(access)),
                 isOneBuffer ? touchedName(trace.buffer(access.buffer)) : QObject::tr("several buffers"),
                 line.isEmpty() ? line : QObject::tr(" at %1").arg(line),
                 countedText(bytesOfALane(site), "byte"));
    text[0] = text[0].toUpper();
    return text;
}

std::vector<Chip> warpLegend(const WarpPicture& picture) {
    std::vector<Chip> chips;
    const auto any = [&picture](auto test) { return std::ranges::any_of(picture.lanes, test); };
    if (!picture.isShared()) {
        const int unused = picture.movedBytes() - picture.usedBytes;
        chips.push_back(Chip::key(Mark::Filled, theme().accent,
                                  QObject::tr("%1 used").arg(countedText(picture.usedBytes, "byte"))));
        if (unused > 0)
            chips.push_back(Chip::key(Mark::Filled, theme().warningCell,
                                      QObject::tr("%1 moved but not used").arg(numberText(unused))));
    } else if (!picture.isAtomic()) {
        chips.push_back(Chip::key(Mark::Filled, theme().accent, QObject::tr("first at its bank")));
        if (any([](const LanePlace& lane) { return lane.waits; }))
            chips.push_back(Chip::key(Mark::Filled, theme().warningCell,
                                      QObject::tr("conflict: waits for a later pass")));
    }
    if (any([](const LanePlace& lane) { return lane.sharers > 1; })) {
        const bool isBroadcast = picture.costed.request.front().kind == EventKind::Load;
        chips.push_back(Chip::key(Mark::Ring, theme().accent,
                                  isBroadcast ? QObject::tr("broadcast to several lanes")
                                              : QObject::tr("several lanes, one word")));
    }
    if (picture.skippedLanes != 0)
        chips.push_back(Chip::key(Mark::Cross, theme().bad, QObject::tr("bad access, skipped")));
    if (const auto idle = kWarpSize - std::ssize(picture.lanes) - std::popcount(picture.skippedLanes);
        idle > 0)
        chips.push_back(Chip::key(Mark::Hollow, theme().faint,
                                  countedText(idle, QObject::tr("inactive lane").toStdString())));
    if (picture.isAtomic())
        chips.push_back(Chip::note(QObject::tr("The cost of atomics is not measured")));
    return chips;
}

} // namespace

const LanePlace* WarpPicture::placeOf(std::uint32_t lane) const {
    const auto found = std::ranges::find(lanes, lane, &LanePlace::lane);
    return found == lanes.end() ? nullptr : &*found;
}

QString WarpPicture::laneSentence(std::uint32_t lane) const {
    const LanePlace* place = placeOf(lane);
    if (place == nullptr)
        return ((skippedLanes >> lane & 1U) != 0
                    ? QObject::tr("Lane %1 is out of bounds or misaligned, so its access was skipped.")
                    : QObject::tr("Lane %1 takes no part in this request."))
            .arg(lane);
    const Event& access = run->trace.events[place->event];
    QString where = QObject::tr("sector %1 of %2").arg(place->column + 1).arg(columnNames.size());
    if (isShared())
        where =
            place->columns == 1
                ? QObject::tr("bank %1").arg(place->column)
                : QObject::tr("banks %1 to %2").arg(place->column).arg(place->column + place->columns - 1);
    if (isShared() && !isAtomic())
        where = QObject::tr("%1, pass %2").arg(where).arg(place->row + 1);
    if (place->sharers > 1)
        where = QObject::tr("%1, with %2").arg(where, countedText(place->sharers - 1, "other lane"));
    return QObject::tr("Lane %1, %2, %3 %4: %5.")
        .arg(QString::number(lane), threadName(run->trace, place->event), qtText(verbOf(access)),
             qtText(cellPhrase(run->trace, access)), where);
}

WarpPicture warpPictureOf(const WarpSurvey& survey, const CostedRequest& costed) {
    WarpPicture picture{.run = survey.run, .costed = costed};
    const Trace& trace = survey.run->trace;
    const WarpRequest& request = costed.request;
    const auto laneOf = [&](const Event& event) {
        return trace.launches[request.launch].indexInBlock(event.thread) % kWarpSize;
    };
    for (const Event* access : request.accesses())
        picture.lanes.push_back({laneOf(*access), static_cast<EventIndex>(access - trace.events.data())});
    for (EventIndex index = request.first; index < request.end; ++index)
        if (trace.events[index].wasSkipped())
            picture.skippedLanes |= 1U << laneOf(trace.events[index]);
    if (picture.isShared())
        placeInBanks(picture);
    else
        placeInSectors(picture);
    for (LanePlace& lane : picture.lanes)
        lane.sharers = std::ranges::count_if(picture.lanes, [&lane](const LanePlace& other) {
            return other.column == lane.column && other.row == lane.row;
        });
    if (const auto& peers = survey.peersWorst; peers && peers->request.space == request.space)
        picture.peersRows = picture.isShared() ? static_cast<int>(peers->cost.taken) : picture.rows;

    picture.verdict = picture.isAtomic()   ? atomicVerdict(picture)
                      : picture.isShared() ? bankVerdict(picture)
                                           : sectorVerdict(picture);
    picture.tone = picture.isAtomic() ? Tone::Neutral : costed.waste() > 0 ? Tone::Warning : Tone::Good;
    picture.subject = requestSubject(*survey.run, request);
    picture.legend = warpLegend(picture);
    return picture;
}

QString accessingLineText(const Trace& trace, const AccessingLine& line) {
    const auto& [request, cost] = line.worst;
    const Event& access = request.front();
    QString text = QStringList{lineText(trace, line.position.file, line.position.line),
                               qtText(verbOf(access)), touchedName(trace.buffer(access.buffer))}
                       .join(' ')
                       .trimmed();
    if (line.worst.waste() == 0)
        return text;
    return QObject::tr("%1: %2, ideal %3")
        .arg(text,
             request.space == MemorySpace::Shared ? passCount(cost.taken) : countedText(cost.taken, "sector"),
             QString::number(cost.ideal));
}

} // namespace blockscope
