#include "widgets/flow/flow_picture.h"

#include "widgets/model/run_provenance.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <algorithm>

namespace blockscope {
namespace {

/// That of the worst race on the flow's buffers.
Tone toneOfRaces(const AnalyzedRun& run, const RoundFlow& flow) {
    Tone tone = Tone::Neutral;
    for (const Finding& finding : run.analysis.findings)
        for (const RoundFlow::Array& array : flow.arrays)
            if (finding.kind == FindingKind::Race && finding.buffer == array.copy.buffer)
                tone = std::max(tone, toneOf(finding));
    return tone;
}

/// "7 rounds compute 769 values".
QString workText(const RoundFlow& flow) {
    const bool computes = std::ranges::any_of(flow.values, &RoundFlow::Value::isComputed);
    std::vector<std::size_t> writesOfRow(flow.rows.size());
    for (const RoundFlow::Value& value : flow.values)
        writesOfRow[value.row] += value.isComputed == computes ? value.writes : 0;
    std::size_t rounds = 0;
    std::size_t writes = 0;
    bool isCounted = false;
    for (std::size_t row = 0; row < flow.rows.size(); ++row) {
        isCounted &= !flow.rows[row].startsRound;
        rounds += writesOfRow[row] > 0 && !std::exchange(isCounted, true) ? 1 : 0;
        writes += writesOfRow[row];
    }
    return (computes ? QObject::tr("%1 computed in %2") : QObject::tr("%1 written in %2"))
        .arg(countedText(writes, "value"), countedText(rounds, "round"));
}

QString flowRaceText(const RoundFlow& flow) {
    const QString reads = flow.racingReads == 1
                              ? QObject::tr("1 read races with a write")
                              : QObject::tr("%1 reads race with writes").arg(numberText(flow.racingReads));
    return flow.readsOfAnotherRound == 0 ? reads
                                         : QObject::tr("%1; %2 came too early or too late")
                                               .arg(reads, numberText(flow.readsOfAnotherRound));
}

std::vector<Chip> flowLegend(const FlowPicture& picture) {
    const RoundFlow& flow = picture.flow;
    std::vector<Chip> chips{Chip::key(Mark::Filled, theme().accent, QObject::tr("written"))};
    if (std::ranges::any_of(flow.values, [](const RoundFlow::Value& value) {
            return value.writes == 0 || value.lastRow > value.row;
        }))
        chips.push_back(Chip::key(Mark::Filled, theme().border, QObject::tr("kept")));
    if (flow.racingReads > 0)
        chips.push_back(Chip::key(Mark::Cross, picture.raceColor(), QObject::tr("racing read")));
    if (flow.readsOfAnotherRound > 0)
        chips.push_back(Chip::key(Mark::Filled, picture.raceColor(), QObject::tr("affected")));
    if (std::ranges::any_of(flow.arrows, &RoundFlow::Arrow::isUnproved))
        chips.push_back(Chip::key(Mark::Dashes, theme().muted, QObject::tr("likely")));
    if (std::ranges::any_of(flow.values, &RoundFlow::Value::isPartial))
        chips.push_back(Chip::note(QObject::tr("some sources cannot be followed")));
    if (flow.isCut)
        chips.push_back(Chip::note(QObject::tr("too long: only its beginning")));
    return chips;
}

} // namespace

std::optional<FlowScope> flowScopeOf(const Selection& selection) {
    if (!selection.run())
        return std::nullopt;
    const AnalyzedRun& run = *selection.run();
    const Trace& trace = run.trace;
    const auto first = std::ranges::find_if(
        trace.launches, [](const Launch& launch) { return launch.end != LaunchEnd::Refused; });
    if (first == trace.launches.end())
        return std::nullopt;
    if (const auto& block = selection.focus().block)
        return FlowScope{block->launch, block->block};
    const auto isShared = [&trace](const BufferCopy& copy) {
        return trace.buffer(copy.buffer).space == MemorySpace::Shared && copy.launch < trace.launches.size();
    };
    if (const std::optional<BufferCopy> copy = selection.copy(); copy && isShared(*copy))
        return FlowScope{copy->launch, copy->block};
    if (!trace.details.empty() && !trace.details.back().request.blocks.empty())
        return FlowScope{trace.details.back().request.launch, trace.details.back().request.blocks.front()};
    std::optional<LaunchBlock> block;
    for (const auto& [copy, cells] : run.analysis.cells)
        if (const LaunchBlock own{copy.launch, copy.block}; isShared(copy))
            block = std::min(block.value_or(own), own);
    std::uint64_t writes = 0;
    for (const BufferAccesses& use : run.uses)
        writes += use.writes;
    if (!block && !run.summary && writes <= kMostFlowWrites)
        return FlowScope{};
    if (const Finding* finding = selection.shownFinding(); finding && !finding->example.empty())
        block = blockOfEvent(trace, finding->example.back());
    return block ? FlowScope{block->launch, block->block}
                 : FlowScope{static_cast<std::uint32_t>(first - trace.launches.begin()), BlockId{}};
}

void seekDetailOfOneBlock(Selection& selection) {
    const std::optional<FlowScope> scope = flowScopeOf(selection);
    if (scope && scope->block && !selection.missingDetail() &&
        coverageOf(selection.run()->trace, scope->launch, *scope->block) == Coverage::Sparse)
        selection.seekDetailOfBlock({scope->launch, *scope->block});
}

QString FlowPicture::textOf(const RoundFlow::Value& value, bool brief) const {
    return value.bits ? valueText(bufferOf(value.row).type, *value.bits, brief) : QString();
}

QString FlowPicture::boundaryAbove(std::uint32_t row) const {
    const RoundFlow::Row& own = flow.rows[row];
    if (row == 0 || !own.startsRound)
        return {};
    const RoundFlow::Row& above = flow.rows[row - 1];
    if (own.launch != above.launch || (above.isStart && flow.rows.back().launch != own.launch))
        return QObject::tr("launch %1").arg(run->launchNumber(own.launch));
    if (own.barriers > 0)
        return own.barriers == 1 ? QObject::tr("barrier") : QObject::tr("%1 barriers").arg(own.barriers);
    if (own.followsWarpSync)
        return QObject::tr("warp sync");
    return own.hasRace && !above.isStart ? QObject::tr("no barrier") : QString();
}

QString FlowPicture::sentencesOn(std::uint32_t value) const {
    constexpr qsizetype kMostNamed = 4;
    const Trace& trace = run->trace;
    const auto nameOfValue = [this](const RoundFlow::Value& each) {
        const QString name = cellName(bufferOf(each.row), each.cell);
        return each.bits ? name + " = " + textOf(each, false) : name;
    };
    const auto whoAndWhere = [&](EventIndex event) {
        const SourcePosition& place = trace.siteOf(trace.events[event]).position;
        const QString line = lineText(trace, place.file, place.line);
        return actorName(*run, event) + (line.isEmpty() ? line : QObject::tr(" at %1").arg(line));
    };
    const RoundFlow::Value& own = flow.values[value];
    QStringList sentences{
        own.writes == 0 ? QObject::tr("%1 at the start.").arg(nameOfValue(own))
        : own.writes == 1
            ? QObject::tr("%1, written by %2.").arg(nameOfValue(own), whoAndWhere(own.write))
            : QObject::tr("%1, after %2 writes.").arg(nameOfValue(own), numberText(own.writes))};
    const std::span<const RoundFlow::Arrow> arrows = flow.arrowsInto(value);
    QStringList sources;
    for (const RoundFlow::Arrow& arrow : arrows.first(std::min<std::size_t>(arrows.size(), kMostNamed)))
        sources << nameOfValue(flow.values[arrow.from]);
    if (std::ssize(arrows) > kMostNamed)
        sources << QObject::tr("and %1 more").arg(numberText(arrows.size() - kMostNamed));
    if (!sources.isEmpty())
        sentences << QObject::tr("From %1.").arg(sources.join(", "));
    if (const auto race = std::ranges::find_if(arrows, &RoundFlow::Arrow::races); race != arrows.end())
        sentences << QObject::tr("Nothing orders its read of %1 with the write by %2.")
                         .arg(cellName(bufferOf(race->fromRow), flow.values[race->from].cell),
                              whoAndWhere(race->racingWrite));
    return sentences.join('\n');
}

FlowPicture flowPictureOf(const RunPointer& run, const FlowScope& scope, const std::stop_token& stop) {
    FlowPicture picture{run, scope,
                        findRoundFlow(run->trace, run->analysis, *provenanceOf(run, stop), scope, stop)};
    const RoundFlow& flow = picture.flow;
    picture.verdict = workText(flow);
    if (flow.racingReads > 0) {
        picture.tone = toneOfRaces(*run, flow);
        picture.subject = std::exchange(picture.verdict, flowRaceText(flow));
    }
    picture.legend = flowLegend(picture);
    return picture;
}

} // namespace blockscope
