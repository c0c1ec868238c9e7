#include "widgets/heatmap/cell_coloring.h"

#include "gpu/analysis/cell_bytes.h"
#include "widgets/heatmap/heatmap_reads.h"
#include "widgets/heatmap/heatmap_sources.h"
#include "widgets/model/detail_requests.h"
#include "widgets/model/run_provenance.h"
#include "widgets/model/selection_preferences.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

using Kind = CellState::Kind;

/// An exchange whose result is dropped is a store: what the cell held does not matter.
bool usesWhatItReads(const Trace& trace, EventIndex read) {
    const Site& site = trace.siteOf(trace.events[read]);
    return site.kind == EventKind::Load || site.resultIsUsed ||
           site.instruction.find(".exch") == std::string::npos;
}

bool isSummarizedWrite(const Trace& trace, EventIndex write) {
    return trace.launches[trace.launchIndexOf(write)].summary.has_value();
}

/// True if the summaries name one and the same block as the last writer of all these cells.
bool haveOneWritingBlock(const AnalyzedRun& run, BufferId id, std::size_t first, std::size_t count) {
    const std::size_t words = sizeOf(run.trace.buffer(id).type) / BufferSummary::kBytesPerWriter;
    const std::span<const std::uint32_t> writers = run.whole().recorded->trace.buffer(id).summary.writers;
    if (words == 0 || writers.size() < (first + count) * words)
        return false;
    const std::span<const std::uint32_t> own = writers.subspan(first * words, count * words);
    return std::equal(own.begin() + 1, own.end(), own.begin()) &&
           run.summarizedWriterOf(id, first).kind == BlockWriter::Kind::Block;
}

bool areRacesIntended(const Analysis& analysis, BufferId buffer) {
    return std::ranges::any_of(analysis.findings, &Finding::isIntended) &&
           std::ranges::none_of(analysis.findings, [buffer](const Finding& finding) {
               return finding.kind == FindingKind::Race && !finding.isIntended &&
                      finding.buffer.value_or(buffer) == buffer;
           });
}

} // namespace

CellForm cellFormOf(const HeatmapRequest& request, const BufferCopy& copy, const std::stop_token& stop) {
    const Trace& trace = request.index->run()->trace;
    if (trace.buffer(copy.buffer).cellCount() == 1)
        return request.mode == HeatmapMode::Value ? CellForm::Number : CellForm::Color;
    // A bar of no height could not say "not logged", or who wrote it.
    const bool isCounted = request.mode == HeatmapMode::WriteCount || request.mode == HeatmapMode::Reads;
    if (!isAboutValues(request.mode) &&
        (request.index->run()->summary || (!isCounted && request.mode != HeatmapMode::Races)))
        return CellForm::Color;
    if (copy != request.copy || request.rowWidths.contains(copy.buffer))
        return CellForm::Color;
    const std::optional<BufferId> namesake =
        request.peer ? LastingName::ofBuffer(trace, copy.buffer).bufferIn(request.peer->run()->trace)
                     : std::nullopt;
    const bool isPeerHistogram =
        namesake && request.peer->run()->trace.buffer(*namesake).shape == trace.buffer(copy.buffer).shape &&
        request.peer->isHistogram(*namesake, stop);
    return isPeerHistogram || request.index->isHistogram(copy.buffer, stop) ? CellForm::Bar : CellForm::Color;
}

CellColoring::CellColoring(const HeatmapRequest& request, const BufferCopy& copy, const ValueRange& scale,
                           const std::stop_token& stop)
    : m_run(request.index->run()), m_copy(copy), m_buffer(&m_run->trace.buffer(copy.buffer)),
      m_mode(request.mode), m_memory(*request.index, copy, request.moment, stop),
      m_blocks(*m_run, request.peer ? request.peer->run().get() : nullptr,
               request.shownCase ? &*request.shownCase : nullptr),
      m_scale(scale), m_form(cellFormOf(request, copy, stop)),
      m_limit(m_mode == HeatmapMode::Value ? request.index->limitOf(copy, stop) : ValueRange::kNoLimit),
      m_isSummarized(m_run->summary && m_buffer->space == MemorySpace::Global),
      m_mayHaveMoreRaces(m_run->coverageOf(copy) != Coverage::Whole &&
                         std::ranges::any_of(m_run->analysis.findings,
                                             [&copy](const Finding& finding) {
                                                 return finding.kind == FindingKind::Race &&
                                                        finding.mayHaveMoreCases &&
                                                        finding.buffer == copy.buffer;
                                             })),
      m_showsIntendedRaces(m_mode == HeatmapMode::Races && areRacesIntended(m_run->analysis, copy.buffer)) {
    if (m_mode == HeatmapMode::ReadFrom && m_run->uses[indexOf(copy.buffer)].writes > 0)
        m_provenance = provenanceOf(m_run, stop);
    if (m_mode == HeatmapMode::WriteCount || m_mode == HeatmapMode::NeverWritten || showsReaders() ||
        m_memory.moment())
        m_log = request.index->logOf(copy, stop);
    if (m_mode == HeatmapMode::Reads)
        m_reads = request.index->readsOf(copy, stop);
    if (m_mode == HeatmapMode::NeverWritten)
        m_start = request.index->startOf(copy.buffer, m_memory.launch(), stop);
    if (m_mode == HeatmapMode::Value && m_buffer->space == MemorySpace::Global && !m_buffer->isChecked())
        findPlainValues(*request.index, stop);
}

void CellColoring::findPlainValues(HeatmapIndex& index, const std::stop_token& stop) {
    using Contents = HeatmapIndex::Contents;
    const BufferAccesses& use = m_run->uses[indexOf(m_copy.buffer)];
    if ((!m_memory.moment() || m_memory.endsByLog()) &&
        (use.filled.empty() ? m_buffer->initialized : use.isFilled) &&
        !index.rangeOf(m_copy, Contents::Final, stop).hasOffScale)
        m_valuesAfterWrites = m_buffer->after.get();
    if (!m_memory.moment() || m_memory.launch() != 0 ||
        (m_memory.missesWrites() && m_memory.moment() != Moment::start()))
        return;
    const auto start = index.startOf(m_copy.buffer, 0, stop);
    if (start->filled.empty() && !index.rangeOf(m_copy, Contents::Start, stop).hasOffScale)
        m_valuesBeforeWrites = start->values;
}

CellColoring CellColoring::ofExpected() const {
    CellColoring expected = *this;
    expected.m_showsExpected = true;
    return expected;
}

CellState CellColoring::plainValue(std::uint64_t bits) const {
    const bool isOnScale = (!isFloatingPoint(m_buffer->type) && !hasOutliers()) ||
                           std::abs(valueOfBits(m_buffer->type, bits)) <= m_limit;
    return {.kind = isOnScale ? Kind::Value : Kind::OffScale, .hasValue = true, .detail = bits};
}

CellState CellColoring::valueState(std::size_t cell) const {
    if (m_showsExpected)
        return plainValue(bitsOfCell(m_buffer->type, m_buffer->expected, cell));
    const CellNow now = m_memory.at(cell);
    const bool judges = m_buffer->isChecked() && now.isFinal;
    if (now.value != CellNow::Value::Known && judges && m_buffer->unwritten.contains(cell))
        return {.kind = Kind::Wrong};
    if (now.value != CellNow::Value::Known)
        return {.kind = now.value == CellNow::Value::InDoubt ? Kind::InDoubt : Kind::Blank};
    if (judges && m_buffer->isWrong(m_buffer->after, cell))
        return {.kind = Kind::Wrong, .hasValue = true, .detail = now.bits};
    if (m_mode == HeatmapMode::Wrong)
        return {.kind = judges ? Kind::Calm : Kind::Blank, .hasValue = true, .detail = now.bits};
    return plainValue(now.bits);
}

CellState CellColoring::withHighlight(CellState state) const {
    state.isHighlighted =
        state.namesBlock() && std::ranges::any_of(m_blocks.highlighted(), [&](LaunchBlock block) {
            return m_blocks.ordinalOf(block) == state.detail;
        });
    return state;
}

CellState CellColoring::writerState(std::size_t cell) const {
    const CellNow now = m_memory.at(cell);
    const CellFacts& facts = now.facts;
    if (facts.candidates == 0)
        return {};
    if (m_provenance)
        return facts.candidates == 1
                   ? withHighlight(sourceState(*m_run, *m_provenance, m_blocks, {facts.writer, cell}))
                   : CellState{.kind = Kind::InDoubt};
    if (facts.candidateBlocks != 1)
        return {.kind = Kind::InDoubt, .detail = now.isFinal ? facts.candidateBlocks : 0};
    return withHighlight(
        {.kind = Kind::Block, .detail = m_blocks.ordinalOf(blockOfEvent(m_run->trace, facts.writer))});
}

CellState CellColoring::readerState(std::size_t cell) const {
    std::optional<LaunchBlock> only;
    for (const EventIndex read : m_log->readsOf(cell)) {
        if (!m_memory.hasHappened(read))
            continue;
        const LaunchBlock block = blockOfEvent(m_run->trace, read);
        if (only && *only != block)
            return {.kind = Kind::Mixed};
        only = block;
    }
    return only ? withHighlight({.kind = Kind::Reader, .detail = m_blocks.ordinalOf(*only)})
                : CellState{.kind = m_isSummarized && m_run->uses[indexOf(m_copy.buffer)].accesses > 0
                                        ? Kind::NotLogged
                                        : Kind::Blank};
}

CellState CellColoring::readCountState(std::size_t cell) const {
    if (m_reads->cells.empty())
        return {.kind = Kind::NotLogged};
    // A summarized launch has no reads before its end.
    const std::size_t reads = !m_memory.moment() ? m_reads->cells[cell]
                              : m_isSummarized   ? 0
                                                 : m_memory.countHappened(m_log->readsOf(cell));
    return {.kind = reads > 0 ? Kind::Count : Kind::Blank, .detail = reads};
}

CellState CellColoring::raceState(std::size_t cell) const {
    const std::optional<Severity> race = m_memory.finalFacts(cell).race;
    if (!race && m_mayHaveMoreRaces && !m_isSummarized)
        return {.kind = Kind::NotLogged};
    if (!race)
        return {.kind = m_isSummarized && m_run->summary->hasRaces(m_copy.buffer) &&
                                m_run->summary->mayRace(m_copy.buffer, bytesOfCell(*m_buffer, cell))
                            ? Kind::InDoubt
                            : Kind::Calm};
    const CellState racy{.kind = *race == Severity::Error ? Kind::Error : Kind::Warning};
    if (!m_memory.moment())
        return racy;
    // A race takes a write, and an access by another thread. Where the other access is the host or a launch
    // that is not visible, it is over with the last access here.
    const Trace& trace = m_run->trace;
    const std::span<const EventIndex> writes = m_log->writesOf(cell);
    const auto written =
        std::ranges::find_if(writes, [&](EventIndex each) { return m_memory.hasHappened(each); });
    bool isOver = true;
    for (const std::span<const EventIndex> accesses : {writes, m_log->readsOf(cell)}) {
        for (const EventIndex access : accesses) {
            if (!m_memory.hasHappened(access))
                isOver = false;
            else if (written != writes.end() &&
                     (trace.events[access].thread != trace.events[*written].thread ||
                      trace.launchIndexOf(access) != trace.launchIndexOf(*written)))
                return racy;
        }
    }
    return isOver ? racy : CellState{.kind = Kind::RaceToCome};
}

bool CellColoring::wasReadUnwritten(std::size_t cell) const {
    const Trace& trace = m_run->trace;
    const std::span<const EventIndex> writes = m_log->writesOf(cell);
    const EventIndex firstFill =
        std::min(writes.empty() ? kNoEvent : writes.front(), m_start->firstHostWrite(cell));
    // On a GPU the log's order says nothing about a race. There the value must show that no write was seen.
    const bool isUnordered = trace.run.backend == Backend::Gpu && m_memory.finalFacts(cell).race;
    for (const EventIndex read : m_log->readsOf(cell)) {
        if (read > firstFill || (read == firstFill && trace.events[read].kind == EventKind::Load))
            return false;
        if (!m_memory.hasHappened(read) || !usesWhatItReads(trace, read))
            continue;
        const Event& event = trace.events[read];
        const CellBits got = CellBits::of(trace, event, cell, {event.value, event.value2});
        const auto explains = [&](EventIndex write) {
            const CellBits put = CellBits::writtenBy(trace, trace.events[write], cell);
            return write != read && ((got.bits ^ put.bits) & got.mask & put.mask) == 0;
        };
        if (!isUnordered || std::ranges::none_of(writes, explains))
            return true;
    }
    return false;
}

CellState CellColoring::unwrittenState(std::size_t cell) const {
    const bool startsFilled = m_start->filled.empty() || m_start->filled[cell];
    const bool isWritten = m_memory.countHappened(m_log->writesOf(cell)) > 0;
    if (m_memory.missesWrites())
        return {.kind = isWritten ? Kind::Calm : Kind::InDoubt};
    const std::vector<bool>& filledAtEnd = m_run->uses[indexOf(m_copy.buffer)].filled;
    const bool byHost = m_start->firstHostWrite(cell) != kNoEvent ||
                        (!m_memory.moment() && !filledAtEnd.empty() && filledAtEnd[cell]);
    if (!startsFilled && wasReadUnwritten(cell))
        return {.kind = isWritten || byHost ? Kind::Warning : Kind::Error};
    return {.kind = isWritten ? Kind::Calm : startsFilled || byHost ? Kind::Kept : Kind::Unwritten};
}

CellState CellColoring::summarizedState(std::size_t cell) const {
    using Writer = BlockWriter::Kind;
    if (m_memory.moment())
        return {.kind = m_mode == HeatmapMode::NeverWritten ? Kind::NotLogged : Kind::Blank};
    const BufferId id = m_copy.buffer;
    const BlockWriter writer = m_run->summarizedWriterOf(id, cell);
    if (m_mode == HeatmapMode::WriteCount) {

        const bool isCounted =
            writer.kind == Writer::None ||
            (m_run->summary->writingLaunches(id) == 1 && !m_log->writesOf(cell).empty() &&
             logsEveryAccess(*m_run, m_run->trace.launchIndexOf(m_log->writesOf(cell).back()), id, cell) &&
             isSummarizedWrite(m_run->trace, m_log->writesOf(cell).back()));
        const std::size_t writes = m_log->writesOf(cell).size();
        return isCounted ? CellState{.kind = writes > 0 ? Kind::Count : Kind::Blank, .detail = writes}
                         : CellState{.kind = Kind::NotLogged};
    }
    if (writer.kind == Writer::Unknown)
        return {.kind = Kind::NotLogged};
    if (m_mode == HeatmapMode::NeverWritten) {
        if (writer.kind != Writer::None || !m_log->writesOf(cell).empty())
            return {.kind = Kind::Calm};
        const std::vector<bool>& filled = m_run->uses[indexOf(id)].filled;
        if (filled.empty() ? m_buffer->initialized : filled[cell])
            return {.kind = Kind::Kept};
        const bool isRead = std::ranges::any_of(
            m_log->readsOf(cell), [this](EventIndex read) { return usesWhatItReads(m_run->trace, read); });
        return {.kind = isRead ? Kind::Error : Kind::Unwritten};
    }
    if (writer.kind <= Writer::Host || m_memory.finalFacts(cell).candidates > 0)
        return writerState(cell);
    if (m_mode == HeatmapMode::ReadFrom)
        return {.kind = Kind::NotLogged};
    if (writer.kind == Writer::Several)
        return {.kind = Kind::InDoubt};
    return withHighlight({.kind = Kind::Block, .detail = m_blocks.ordinalOf({writer.launch, writer.block})});
}

CellState CellColoring::stateOf(std::size_t cell) const {
    if (m_memory.isUnlogged() && m_mode != HeatmapMode::Races)
        return {.kind = Kind::NotLogged};
    if (m_reads)
        return readCountState(cell);
    if (m_isSummarized && !isAboutValues(m_mode) && m_mode != HeatmapMode::Races && !showsReaders())
        return summarizedState(cell);
    switch (m_mode) {
    case HeatmapMode::WrittenBy:
        return writerState(cell);
    case HeatmapMode::ReadFrom:
        return showsReaders() ? readerState(cell) : writerState(cell);
    case HeatmapMode::WriteCount: {
        const std::size_t writes = m_memory.countHappened(m_log->writesOf(cell));
        return {.kind = writes > 0 ? Kind::Count : Kind::Blank, .detail = writes};
    }
    case HeatmapMode::Races:
        return raceState(cell);
    case HeatmapMode::NeverWritten:
        return unwrittenState(cell);
    default:
        return valueState(cell);
    }
}

std::optional<bool> CellColoring::differInValue(std::size_t first, std::size_t count) const {
    if (!m_isSummarized)
        return std::nullopt;
    if (m_reads)
        return m_reads->total == 0 ? std::optional(false) : std::nullopt;
    const BufferAccesses& use = m_run->uses[indexOf(m_copy.buffer)];
    if (m_mode == HeatmapMode::Races)
        return m_run->summary->hasRaces(m_copy.buffer) ? std::nullopt : std::optional(false);
    if (m_memory.moment())
        return isAboutValues(m_mode) || showsReaders() ? std::nullopt : std::optional(false);
    if (m_mode != HeatmapMode::Value) {
        const bool isAboutWrites = m_mode == HeatmapMode::WrittenBy || m_mode == HeatmapMode::WriteCount ||
                                   (m_mode == HeatmapMode::NeverWritten && use.isFilled);
        const bool goesByBlock = m_mode == HeatmapMode::WrittenBy || m_mode == HeatmapMode::NeverWritten;
        return (isAboutWrites && use.writes == 0) ||
                       (goesByBlock && haveOneWritingBlock(*m_run, m_copy.buffer, first, count))
                   ? std::optional(false)
                   : std::nullopt;
    }
    if (!use.isFilled || m_buffer->isChecked() || m_buffer->after.empty())
        return std::nullopt;
    const std::size_t cellBytes = sizeOf(m_buffer->type);
    const std::byte* const bytes = m_buffer->after.data() + first * cellBytes;
    const bool differ = std::memcmp(bytes, bytes + cellBytes, (count - 1) * cellBytes) != 0;
    const bool mayBeOffScale =
        (isFloatingPoint(m_buffer->type) || hasOutliers()) && m_valuesAfterWrites.empty();
    for (std::size_t cell = first; mayBeOffScale && differ && cell < first + count; ++cell)
        if (!(std::abs(cellValue(m_buffer->type, m_buffer->after, cell)) <= m_limit))
            return std::nullopt;
    return differ;
}

QColor CellColoring::colorOf(const CellState& state) const {
    const Theme& colors = theme();
    switch (state.kind) {
    case Kind::Blank:
    case Kind::NotLogged:
        return colors.emptyCell;
    case Kind::Calm:
        return colors.calmCell;
    case Kind::Count:
        return m_form == CellForm::Bar ? colors.accent
                                       : colors.values.at(m_scale.placeOf(static_cast<double>(state.detail)));
    case Kind::Input:
    case Kind::Block:
    case Kind::Maker:
    case Kind::Reader:
        return m_blocks.colorOf(m_blocks.blockAt(state.detail));
    case Kind::Early:
    case Kind::Kept:
        return colors.faint;
    case Kind::Mixed:
    case Kind::Unwritten:
    case Kind::InDoubt:
        return colors.contestedCell;
    case Kind::RaceToCome:
        return ColorRamp{{colors.panel, colorOf({.kind = Kind::Error})}}.at(0.3);
    case Kind::Warning:
        return m_showsIntendedRaces ? colors.accent : colors.warningCell;
    case Kind::Error:
        return m_showsIntendedRaces ? colors.accent : colors.badCell;
    default:
        break;
    }
    if (m_mode == HeatmapMode::Wrong)
        return colors.badCell;
    if (m_form == CellForm::Bar)
        return state.kind == Kind::Wrong ? colors.badCell : colors.accent;
    if (m_form == CellForm::Number)
        return state.kind == Kind::Wrong                                         ? colors.badSoft
               : m_buffer->isChecked() && !m_showsExpected && !m_memory.moment() ? colors.goodSoft
                                                                                 : colors.neutralSoft;
    const double value = valueOfBits(m_buffer->type, state.detail);
    return std::abs(value) <= m_limit ? colors.values.at(m_scale.placeOf(value)) : colors.notFiniteCell;
}

} // namespace blockscope
