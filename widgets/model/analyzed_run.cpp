#include "widgets/model/analyzed_run.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/footprint.h"
#include "gpu/support/error.h"

namespace blockscope {
namespace {

void fillCells(std::vector<bool>& filled, CellType type, std::uint64_t offsetBytes, std::uint64_t bytes) {
    const std::uint64_t size = sizeOf(type);
    const std::uint64_t end = std::min<std::uint64_t>((offsetBytes + bytes + size - 1) / size, filled.size());
    if (const std::uint64_t first = offsetBytes / size; first < end)
        std::fill_n(filled.begin() + static_cast<std::ptrdiff_t>(first), end - first, true);
}

/// Marks what a program wrote with its first `launches` launches, and with the transfers that it issued
/// before launch `nextLaunch`.
void findFilledCells(const AnalyzedRun& whole, std::uint32_t launches, std::uint32_t nextLaunch,
                     std::vector<BufferAccesses>& uses, const std::stop_token& stop) {
    const Trace& trace = whole.trace;
    // Blocks that were not logged may have written anywhere.
    for (std::size_t id = 0; id < uses.size(); ++id)
        if (const Buffer& buffer = trace.buffers[id]; !buffer.initialized && !buffer.after.empty())
            uses[id].filled.assign(buffer.cellCount(),
                                   trace.run.loggedBlocks && !whole.summary && launches > 0);
    for (const Transfer& transfer : whole.transfers()) {
        if (!transfer.writes || transfer.isOutOfBounds || transfer.launchesBefore > nextLaunch)
            continue;
        for (std::uint64_t row = 0; row < transfer.rows; ++row)
            fillCells(uses[indexOf(transfer.buffer)].filled, trace.buffer(transfer.buffer).type,
                      transfer.offsetBytes + row * transfer.pitchBytes, transfer.rowBytes);
    }
    if (whole.recorded) {
        const SummaryCells summary(whole.recorded->trace, {}, 0, launches, false);
        for (std::size_t id = 0; id < uses.size(); ++id)
            if (!uses[id].filled.empty())
                summary.forEachWritten(static_cast<BufferId>(id), [&](ByteRange bytes) {
                    fillCells(uses[id].filled, trace.buffers[id].type, bytes.begin, bytes.end - bytes.begin);
                });
    }
    for (const Launch& launch : std::span(trace.launches).first(launches)) {
        throwIfStopped(stop);
        for (const Event& event : trace.eventsOf(launch))
            if (event.writes() && event.touchesMemory())
                fillCells(uses[indexOf(event.buffer)].filled, trace.buffer(event.buffer).type,
                          event.offsetBytes, trace.siteOf(event).sizeBytes);
    }
}

} // namespace

LaunchBlock blockOfEvent(const Trace& trace, EventIndex event) {
    const std::uint32_t launch = trace.launchIndexOf(event);
    return {launch, trace.launches[launch].blockOf(trace.events[event].thread)};
}

std::size_t firstCellOf(const Trace& trace, const Event& access) {
    return access.offsetBytes / sizeOf(trace.buffer(access.buffer).type);
}

std::span<const Transfer> AnalyzedRun::transfers() const {
    const std::optional<ProgramRun>& program = whole().trace.program;
    return program ? std::span(program->transfers) : std::span<const Transfer>();
}

std::optional<LaunchRange> AnalyzedRun::launchRange() const {
    if (!cutFrom)
        return std::nullopt;
    return LaunchRange{firstLaunch, firstLaunch + static_cast<std::uint32_t>(trace.launches.size()) - 1};
}

EventIndex AnalyzedRun::firstEvent() const {
    return cutFrom ? cutFrom->trace.launches[firstLaunch].firstEvent : 0;
}

std::optional<PlainRuns> AnalyzedRun::plainRuns() const {
    return latePlainRuns ? latePlainRuns->count() : trace.plainRuns;
}

void AnalyzedRun::countUses(const std::stop_token& stop) {
    sharedAccesses = SharedAccessIndex(trace, stop);
    uses.assign(trace.buffers.size(), {});
    for (const Launch& launch : trace.launches) {
        const auto count = [this](BufferId buffer, EventKind kind, std::uint64_t accesses) {
            uses[indexOf(buffer)].accesses += accesses;
            uses[indexOf(buffer)].reads += kind == EventKind::Store ? 0 : accesses;
            uses[indexOf(buffer)].writes += kind == EventKind::Load ? 0 : accesses;
        };
        for (const Event& event : trace.eventsOf(launch)) {
            if (event.touchesMemory()) {
                ++uses[indexOf(event.buffer)].logged;
                count(event.buffer, event.kind, launch.summary ? 0 : 1);
            }
        }
        for (const SiteUse& use : launch.uses())
            if (use.buffer != kNoBuffer)
                count(use.buffer, trace.sites[indexOf(use.site)].kind, use.accesses);
    }
    // A whole run's buffers are as the program left them, after its last transfers too.
    const std::uint32_t end = firstLaunch + static_cast<std::uint32_t>(trace.launches.size());
    if (whole().trace.program)
        findFilledCells(whole(), end, cutFrom ? end - 1 : end, uses, stop);
    for (BufferAccesses& use : uses)
        use.isFilled =
            !use.filled.empty() && std::find(use.filled.begin(), use.filled.end(), false) == use.filled.end();
}

std::vector<bool> AnalyzedRun::filledAtStart(BufferId buffer, const std::stop_token& stop) const {
    std::vector<BufferAccesses> atStart(trace.buffers.size());
    findFilledCells(whole(), firstLaunch, firstLaunch, atStart, stop);
    return std::move(atStart[indexOf(buffer)].filled);
}

const CellMap* AnalyzedRun::cellsOf(const BufferCopy& copy) const {
    const auto found = analysis.cells.find(copy);
    return found == analysis.cells.end() || found->second.cells.empty() ? nullptr : &found->second;
}

CellFacts AnalyzedRun::factsIn(const CellMap* map, BufferId buffer, std::size_t cell) const {
    CellFacts facts = map ? map->cells[cell] : CellFacts();
    if (summary && !facts.race && summary->hasRaces(buffer))
        facts.race = summary->raceOn(buffer, bytesOfCell(trace.buffer(buffer), cell));
    return facts;
}

BlockWriter AnalyzedRun::summarizedWriterOf(BufferId buffer, std::size_t cell) const {
    return summary && summary->writingLaunches(buffer) > 0
               ? summary->writerOf(buffer, bytesOfCell(trace.buffer(buffer), cell))
               : BlockWriter();
}

std::optional<LaunchBlock> AnalyzedRun::writingBlockOf(BufferId buffer, std::size_t cell,
                                                       const CellFacts& facts) const {
    if (facts.candidateBlocks == 1)
        return blockOfEvent(trace, facts.writer);
    const BlockWriter writer = summarizedWriterOf(buffer, cell);
    return writer.kind == BlockWriter::Kind::Block ? std::optional(LaunchBlock{writer.launch, writer.block})
                                                   : std::nullopt;
}

Coverage AnalyzedRun::coverageOf(const BufferCopy& copy) const {
    if (!summary)
        return Coverage::Whole;
    return trace.buffer(copy.buffer).space == MemorySpace::Global
               ? Coverage::Sparse
               : blockscope::coverageOf(trace, copy.launch, copy.block);
}

std::span<const std::byte> AnalyzedRun::valuesOf(const BufferCopy& copy) const {
    const Buffer& buffer = trace.buffer(copy.buffer);
    if (buffer.space == MemorySpace::Global)
        return buffer.after;
    const CellMap* map = cellsOf(copy);
    return map ? std::span(map->values) : std::span<const std::byte>();
}

bool AnalyzedRun::knowsValue(BufferId id, std::size_t cell, const CellFacts& facts) const {
    const Buffer& buffer = trace.buffer(id);
    if (buffer.space == MemorySpace::Shared)
        return facts.valueKnown;
    if (const std::vector<bool>& filled = uses[indexOf(id)].filled; !filled.empty())
        return !buffer.after.empty() && filled[cell];
    return !buffer.after.empty() && (buffer.initialized || buffer.isChecked() || facts.candidates > 0 ||
                                     summarizedWriterOf(id, cell).kind != BlockWriter::Kind::None);
}

std::vector<BufferCopy> AnalyzedRun::copiesOf(BufferId buffer) const {
    std::vector<BufferCopy> copies;
    for (auto entry = analysis.cells.lower_bound({buffer});
         entry != analysis.cells.end() && entry->first.buffer == buffer; ++entry)
        copies.push_back(entry->first);
    return copies;
}

std::optional<BufferCopy> AnalyzedRun::copyOf(EventIndex event) const {
    const Event& access = trace.events[event];
    if (!access.isAccess() || access.buffer == kNoBuffer)
        return std::nullopt;
    const std::uint32_t launch = trace.launchIndexOf(event);
    return blockscope::copyOf(trace, access, launch, trace.launches[launch].blockOf(access.thread));
}

RunPointer analyzeRun(Trace trace, Origin origin, const std::stop_token& stop,
                      std::shared_ptr<const LatePlainRuns> latePlainRuns) {
    DetailList details;
    for (Detail& detail : std::exchange(trace.details, {}))
        details.push_back(std::make_shared<const Detail>(std::move(detail)));
    Analysis analysis = analyze(trace, stop);
    // A run that was cut short has no result, so none of its cells may be drawn as wrong.
    if (analysis.result == Result::Unchecked)
        for (Buffer& buffer : trace.buffers)
            buffer.expected.clear();
    auto run = std::make_shared<AnalyzedRun>(AnalyzedRun{std::move(trace), std::move(analysis), origin});
    run->latePlainRuns = std::move(latePlainRuns);
    if (run->trace.hasSummary())
        return withDetails(run, std::move(details), stop);
    run->countUses(stop);
    return run;
}

RunPointer withDetails(const RunPointer& recorded, DetailList details, const std::stop_token& stop) {
    auto run = std::make_shared<AnalyzedRun>(AnalyzedRun{.analysis = recorded->analysis,
                                                         .origin = recorded->origin,
                                                         .recorded = recorded,
                                                         .details = std::move(details),
                                                         .latePlainRuns = recorded->latePlainRuns});
    const Trace& trace = recorded->trace;
    const SummaryCells& summary =
        run->summary.emplace(trace, recorded->analysis.findings, 0, trace.launches.size(), true);
    summary.dropUnprovedWriters(trace, run->analysis.cells);
    run->trace = withDetailInLog(trace, loggedDetailOf(run->details), run->analysis.findings, stop);
    analyzeDetail(run->trace, summary, run->analysis, stop);
    run->countUses(stop);
    return run;
}

const Detail* loggedDetailOf(const DetailList& details) {
    return details.empty() || details.back()->request.countedReads ? nullptr : details.back().get();
}

std::vector<BufferId> buffersByReads(const AnalyzedRun& run) {
    std::vector<BufferId> buffers;
    for (std::size_t id = 0; id < run.uses.size(); ++id)
        if (run.uses[id].reads > 0 && !run.trace.buffers[id].internal)
            buffers.push_back(static_cast<BufferId>(id));
    std::ranges::stable_sort(buffers, std::greater(),
                             [&run](BufferId id) { return run.uses[indexOf(id)].reads; });
    return buffers;
}

Trace recordedTraceOf(const AnalyzedRun& whole) {
    Trace trace = whole.recorded->trace;
    for (const std::shared_ptr<const Detail>& detail : whole.details)
        trace.details.push_back(*detail);
    return trace;
}

void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace blockscope
