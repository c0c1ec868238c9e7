#include "widgets/warp/branch_picture.h"

#include "widgets/model/run_wording.h"

#include <QRegularExpression>

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

namespace blockscope {
namespace {

using BranchRow = BranchPicture::Row;

/// Fewer than 32 in the last warp of some blocks.
int threadsOf(const Trace& trace, const FollowedWarp& warp) {
    return static_cast<int>(
        std::min(kWarpSize, trace.launches[warp.block.launch].threadsPerBlock() - warp.warp * kWarpSize));
}

bool isInFocus(const FollowedWarp& warp, const Focus& focus) {
    const std::optional<std::uint32_t> wanted = focus.thread ? *focus.thread / kWarpSize : focus.warp;
    return focus.block == warp.block && wanted.value_or(warp.warp) == warp.warp;
}

/// Keeps one turn of each loop whose turns have the same lines and lanes.
std::vector<BranchRow> withLoopsFolded(const std::vector<BranchRow>& rows) {
    const auto areAlike = [](const BranchRow& a, const BranchRow& b) {
        return a.first == b.first && a.lastLine == b.lastLine && a.lanes == b.lanes;
    };
    std::vector<BranchRow> folded;
    for (auto row = rows.begin(); row != rows.end();) {
        std::ptrdiff_t length = 1;
        std::ptrdiff_t repeats = 1;
        for (std::ptrdiff_t period = 1; 2 * period <= rows.end() - row; ++period) {
            const auto turns = (std::mismatch(row + period, rows.end(), row, areAlike).first - row) / period;
            if (turns > 1 && turns * period > repeats * length)
                std::tie(length, repeats) = std::pair(period, turns);
        }
        BranchRow& first = *folded.insert(folded.end(), row, row + length);
        first.repeatedRows = static_cast<std::uint32_t>(length);
        first.repeats = static_cast<std::uint32_t>(repeats);
        row += length * repeats;
    }
    return folded;
}

/// By step: the optimizer moves a line's work down to its use, and loads the arguments at the kernel's own
/// line. Such a step has the lanes of the one that it serves, so it tells nothing, and would pass for a jump.
std::vector<bool> findMovedWork(const Launch& launch, const WarpPath& path) {
    const std::span<const std::uint32_t> lines = path.lines;
    const auto ranBefore = [&](std::size_t step) {
        return std::ranges::count(lines.first(step), lines[step]) > 0;
    };
    std::vector<bool> isMoved(lines.size());
    std::set<std::pair<std::uint32_t, std::uint32_t>> movedAndServed;
    for (std::size_t step = 0; step < lines.size(); ++step) {
        const bool isLast = step + 1 == lines.size();
        const std::size_t served = isLast ? step - 1 : step + 1;
        if (served >= lines.size() || path.lanes[step] != path.lanes[served] || (isLast && path.isCut))
            continue;
        const LineWork& own = launch.counts->lines[lines[step]];
        if ((own.file == launch.file && own.line == launch.line && !isLast) ||
            (ranBefore(step) && !ranBefore(served) && lines[step] < lines[step - 1]))
            movedAndServed.emplace(lines[step], lines[served]);
        isMoved[step] = movedAndServed.contains({lines[step], lines[served]});
    }
    return isMoved;
}

void addRows(BranchPicture& picture) {
    const WarpPath& path = *picture.warp.path;
    const Launch& launch = picture.run->trace.launches[picture.warp.block.launch];
    const std::vector<bool> isMoved = findMovedWork(launch, path);
    for (std::size_t step = 0; step < path.lines.size(); ++step) {
        if (isMoved[step])
            continue;
        const LineWork& line = launch.counts->lines[path.lines[step]];
        const BranchRow& row =
            picture.steps.emplace_back(BranchRow{{line.file, line.line}, line.line, path.lanes[step]});
        if (picture.stretches.empty() || picture.stretches.back().lanes != row.lanes) {
            picture.stretches.push_back(row);
        } else if (BranchRow& stretch = picture.stretches.back(); stretch.first.file == line.file) {
            stretch.first.line = std::min(stretch.first.line, line.line);
            stretch.lastLine = std::max(stretch.lastLine, line.line);
        }
    }
    picture.steps = withLoopsFolded(picture.steps);
    picture.stretches = withLoopsFolded(picture.stretches);
}

/// "line 20", or "lines 20 to 26".
QString linesText(const Trace& trace, const BranchRow& row) {
    QString line = lineText(trace, row.first.file, row.first.line);
    if (row.lastLine <= row.first.line)
        return line;
    return line.contains(':') ? QObject::tr("%1 to %2").arg(line).arg(row.lastLine)
                              : QObject::tr("lines %1 to %2").arg(row.first.line).arg(row.lastLine);
}

void addWords(BranchPicture& picture, bool missesFocus) {
    const AnalyzedRun& run = *picture.run;
    const FollowedWarp& warp = picture.warp;
    const int threads = threadsOf(run.trace, warp);
    const BranchRow fewest = std::ranges::min(picture.stretches, {},
                                              [](const BranchRow& row) { return std::popcount(row.lanes); });
    const int active = std::popcount(fewest.lanes);
    const QString line = linesText(run.trace, fewest);
    picture.tone = active < threads ? Tone::Warning : Tone::Good;
    picture.verdict = active < threads ? QObject::tr("The warp diverges: only %1 of %2 lanes at %3")
                                             .arg(active)
                                             .arg(threads)
                                             .arg(line.isEmpty() ? QObject::tr("one step") : line)
                      : warp.path->isCut
                          ? QObject::tr("No divergence in the first %1 steps").arg(warp.path->lines.size())
                          : QObject::tr("No divergence in this warp: its lanes run each line together");
    picture.subject = QObject::tr("%1, warp %2.").arg(blockName(run, warp.block)).arg(warp.warp);
    picture.subject[0] = picture.subject[0].toUpper();
    const std::vector<Cost>& costs = run.whole().analysis.cost.launches;
    if (const std::size_t launch = run.firstLaunch + warp.block.launch; launch < costs.size())
        if (const std::optional<double> share = costs[launch].activeLaneShare())
            picture.subject +=
                QObject::tr(" In the whole launch, %1% of lanes are active.").arg(qRound(100 * *share));
    if (missesFocus)
        picture.subject += QObject::tr(" Only a sample of its warps is followed.");
    picture.legend = {Chip::key(Mark::Filled, theme().accent, QObject::tr("active lane"))};
    if (active < static_cast<int>(kWarpSize))
        picture.legend.push_back(Chip::key(Mark::Filled, theme().emptyCell, QObject::tr("idle lane")));
    picture.legend.push_back(Chip::note(
        warp.path->isCut ? QObject::tr("its first %1 steps, top to bottom").arg(warp.path->lines.size())
                         : QObject::tr("time runs downwards")));
}

} // namespace

std::vector<FollowedWarp> followedWarpsOf(const Trace& trace) {
    std::vector<FollowedWarp> warps;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        if (!launch.counts)
            continue;
        const std::uint32_t perBlock = (launch.threadsPerBlock() + kWarpSize - 1) / kWarpSize;
        for (const WarpPath& path : launch.counts->paths)
            for (const std::uint32_t warp : path.warps)
                warps.push_back({{number, BlockId{warp / perBlock}}, warp % perBlock, &path});
    }
    std::ranges::sort(warps, {}, [](const FollowedWarp& each) { return std::pair(each.block, each.warp); });
    return warps;
}

QString BranchPicture::codeOf(const Row& row) const {
    const std::vector<SourceFile>& sources = run->whole().trace.sources;
    const auto source = std::ranges::find(sources, row.first.file, &SourceFile::name);
    if (source == sources.end() || row.first.line == 0)
        return {};
    std::string_view text = source->text;
    // Of several lines, a branch or a loop tells most about their lanes.
    static const QRegularExpression kBranch(R"(^(for|while|do|if|switch)\b)");
    QString first;
    for (std::uint32_t line = 1; line <= row.lastLine && !text.empty(); ++line) {
        if (line >= row.first.line) {
            QString code = qtText(text.substr(0, text.find('\n'))).simplified();
            if (code.contains(kBranch))
                return code;
            if (line == row.first.line)
                first = code;
        }
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    return first;
}

QString BranchPicture::laneSentence(const Row& row, std::uint32_t lane) const {
    const int threads = threadsOf(run->trace, warp);
    if (static_cast<int>(lane) >= threads)
        return QObject::tr("Lane %1 has no thread: the block ends before it.").arg(lane);
    return ((row.lanes >> lane & 1U) != 0
                ? QObject::tr("Lane %1, thread %2, runs %3. %4 of %5 lanes are active.")
                : QObject::tr("Lane %1, thread %2, is idle at %3. %4 of %5 lanes are active."))
        .arg(QString::number(lane), QString::number(warp.warp * kWarpSize + lane), linesText(run->trace, row),
             QString::number(std::popcount(row.lanes)), QString::number(threads));
}

BranchPicture branchPictureOf(const RunPointer& run, const Focus& focus) {
    const std::vector<FollowedWarp> warps = followedWarpsOf(run->trace);
    if (warps.empty())
        return {};
    const auto rankOf = [&](const FollowedWarp& warp) {
        const int threads = threadsOf(run->trace, warp);
        int idle = 0;
        for (const std::uint32_t lanes : warp.path->lanes)
            idle += threads - std::popcount(lanes);
        return std::tuple(isInFocus(warp, focus), idle, warp.path->lines.size());
    };
    BranchPicture picture{run, *std::ranges::max_element(warps, {}, rankOf)};
    addRows(picture);
    addWords(picture, focus.block && !isInFocus(picture.warp, focus));
    return picture;
}

} // namespace blockscope
