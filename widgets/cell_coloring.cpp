#include "widgets/cell_coloring.h"

#include "widgets/run_wording.h"

#include <cmath>
#include <set>

namespace blockscope {
namespace {

using Kind = CellState::Kind;

QString scaleEndText(double value) {
    return value == std::trunc(value) && std::abs(value) < 1e15 ? QString::number(value, 'f', 0)
                                                                : QString::number(value, 'g', 4);
}

/// The legend's entry for the cells of one kind; empty text where the mode explains them otherwise.
Chip keyOf(Kind kind, HeatmapMode mode, std::size_t count, bool isPartialLog) {
    const Theme& colors = theme();
    const auto counting = [count](const QString& text) { return text + ": " + numberText(count); };
    switch (kind) {
    case Kind::Blank:
        if (mode == HeatmapMode::WrittenBy && isPartialLog)
            return Chip::key(Mark::Filled, colors.emptyCell,
                             QObject::tr("not known, with only some blocks logged"));
        return Chip::key(Mark::Filled, colors.emptyCell,
                         mode == HeatmapMode::WrittenBy || mode == HeatmapMode::WriteCount
                             ? counting(QObject::tr("no logged write"))
                         : mode == HeatmapMode::Wrong ? QObject::tr("this buffer has no expected values")
                                                      : QObject::tr("never written, or value not known"));
    case Kind::Calm:
        return Chip::key(
            Mark::Filled, colors.calmCell,
            counting(mode == HeatmapMode::Wrong ? QObject::tr("right") : QObject::tr("no race found")));
    case Kind::NotFinite:
        return Chip::key(Mark::Filled, colors.notFiniteCell, QObject::tr("NaN or infinite"));
    case Kind::Contested:
        return Chip::key(Mark::Dotted, colors.contestedCell,
                         QObject::tr("one of several blocks: the log cannot tell which"));
    case Kind::Warning:
        return Chip::key(Mark::Filled, colors.warningCell, counting(QObject::tr("race, a warning")));
    case Kind::Error:
        return Chip::key(Mark::Filled, colors.badCell, counting(QObject::tr("race")));
    case Kind::Wrong:
        return Chip::key(Mark::Hatched, mode == HeatmapMode::Wrong ? colors.badCell : colors.values.at(0),
                         counting(QObject::tr("differs from expected")));
    default:
        return {};
    }
}

} // namespace

CellColoring::CellColoring(const AnalyzedRun& run, const BufferCopy& copy, HeatmapMode mode)
    : m_run(&run), m_id(copy.buffer), m_buffer(&run.trace.buffer(copy.buffer)), m_map(run.cellsOf(copy)),
      m_mode(mode), m_blocks(run), m_values(run.valuesOf(copy)) {
    if (mode == HeatmapMode::Value)
        findRange();
    else if (mode == HeatmapMode::WriteCount)
        countWrites(copy);
}

void CellColoring::countWrites(const BufferCopy& copy) {
    m_writes.resize(m_buffer->cellCount());
    const std::size_t cellBytes = sizeOf(m_buffer->type);
    m_run->forEachAccess(copy, {}, [&](EventIndex, const Event& event, std::uint32_t) {
        const std::size_t endBytes = event.offsetBytes + m_run->trace.siteOf(event).sizeBytes;
        for (std::size_t cell = event.offsetBytes / cellBytes; event.writes() && cell * cellBytes < endBytes;
             ++cell)
            m_mostWrites = std::max(m_mostWrites, ++m_writes[cell]);
    });
}

QColor CellColoring::countColor(std::uint64_t writes) const {
    return theme().values.at(m_mostWrites > 1 ? static_cast<double>(writes - 1) / (m_mostWrites - 1) : 0);
}

std::vector<Chip> CellColoring::countLegend() const {
    if (m_mostWrites > 1)
        return {Chip::ramp(QObject::tr("1 write"), theme().values, numberText(m_mostWrites))};
    if (m_mostWrites == 0)
        return {};
    return {Chip::key(Mark::Filled, countColor(1),
                      QObject::tr("written once: %1").arg(numberText(std::ranges::count(m_writes, 1))))};
}

void CellColoring::findRange() {
    const auto include = [this](std::span<const std::byte> values, std::size_t cell) {
        if (const double value = cellValue(m_buffer->type, values, cell); std::isfinite(value)) {
            m_lowest = std::min(m_lowest, value);
            m_highest = std::max(m_highest, value);
        }
    };
    for (std::size_t cell = 0, cells = m_buffer->cellCount(); cell < cells; ++cell) {
        if (knowsValue(cell))
            include(m_values, cell);
        if (m_buffer->isChecked())
            include(m_buffer->expected, cell);
    }
}

CellColoring CellColoring::ofExpected() const {
    CellColoring expected = *this;
    expected.m_values = m_buffer->expected;
    return expected;
}

CellColoring CellColoring::shareScaleWithStart(std::vector<bool> filled) {
    CellColoring start = *this;
    start.m_values = m_buffer->before;
    start.m_known = std::move(filled);
    start.findRange();
    m_lowest = start.m_lowest;
    m_highest = start.m_highest;
    return start;
}

CellState CellColoring::valueState(std::size_t cell) const {
    if (!knowsValue(cell))
        return {};
    const std::size_t size = sizeOf(m_buffer->type);
    std::uint64_t bits = 0;
    std::memcpy(&bits, m_values.data() + cell * size, size);
    if (m_buffer->isWrong(m_values, cell))
        return {Kind::Wrong, bits};
    if (m_mode == HeatmapMode::Wrong)
        return {m_buffer->isChecked() ? Kind::Calm : Kind::Blank, bits};
    return {std::isfinite(cellValue(m_buffer->type, m_values, cell)) ? Kind::Value : Kind::NotFinite, bits};
}

CellState CellColoring::writerState(std::size_t cell) const {
    const CellFacts known = facts(cell);
    if (known.candidates == 0)
        return {};
    if (known.candidateBlocks != 1)
        return {Kind::Contested, known.candidateBlocks};
    return {Kind::Block, m_blocks.ordinalOf(blockOfEvent(m_run->trace, known.writer))};
}

CellState CellColoring::stateOf(std::size_t cell) const {
    if (m_mode == HeatmapMode::WrittenBy)
        return writerState(cell);
    if (m_mode == HeatmapMode::WriteCount)
        return {m_writes[cell] > 0 ? Kind::Count : Kind::Blank, m_writes[cell]};
    if (m_mode != HeatmapMode::Races)
        return valueState(cell);
    const std::optional<Severity> race = facts(cell).race;
    return {!race ? Kind::Calm : *race == Severity::Error ? Kind::Error : Kind::Warning};
}

QColor CellColoring::valueColor(std::size_t cell) const {
    const double value = cellValue(m_buffer->type, m_values, cell);
    if (!std::isfinite(value))
        return theme().notFiniteCell;
    // Halved, so that the span of two huge doubles does not overflow.
    return theme().values.at(
        m_highest > m_lowest ? (value / 2 - m_lowest / 2) / (m_highest / 2 - m_lowest / 2) : 0);
}

QColor CellColoring::colorOf(std::size_t cell) const {
    const CellState state = stateOf(cell);
    switch (state.kind) {
    case Kind::Blank:
        return theme().emptyCell;
    case Kind::Calm:
        return theme().calmCell;
    case Kind::Count:
        return countColor(state.detail);
    case Kind::Block:
        return m_blocks.colorOf(m_blocks.blockAt(state.detail));
    case Kind::Contested:
        return theme().contestedCell;
    case Kind::Warning:
        return theme().warningCell;
    case Kind::Error:
        return theme().badCell;
    default:
        return m_mode == HeatmapMode::Wrong ? theme().badCell : valueColor(cell);
    }
}

QString CellColoring::valueLabel(std::size_t cell, bool brief) const {
    if (!knowsValue(cell))
        return {};
    QString exact = qtText(cellText(m_buffer->type, m_values, cell));
    if (!brief || !exact.contains('.'))
        return exact;
    const QString rounded = "~" + QString::number(cellValue(m_buffer->type, m_values, cell), 'g', 3);
    return rounded.size() < exact.size() ? rounded : exact;
}

QString CellColoring::labelOf(std::size_t cell, bool brief) const {
    if (m_mode == HeatmapMode::Value || m_mode == HeatmapMode::Wrong)
        return valueLabel(cell, brief);
    const CellState state = stateOf(cell);
    switch (state.kind) {
    case Kind::Count:
        return brief               ? QString::number(state.detail)
               : state.detail == 1 ? QObject::tr("written once")
                                   : QObject::tr("%1 writes").arg(state.detail);
    case Kind::Block:
        return (brief ? shortBlockName : blockName)(*m_run, m_blocks.blockAt(state.detail));
    case Kind::Contested:
        return brief ? QString("?") : QObject::tr("one of %1").arg(state.detail);
    case Kind::Calm:
        if (brief)
            return {};
        return m_run->analysis.incompleteReasons.empty() ? QObject::tr("no race") : QObject::tr("none seen");
    case Kind::Warning:
        return brief ? QString("w") : QObject::tr("warning");
    case Kind::Error:
        return brief ? QString("!") : QObject::tr("race");
    default:
        return {};
    }
}

std::vector<Chip> CellColoring::legend() const {
    std::array<std::size_t, indexOf(Kind::Wrong) + 1> counts{};
    std::set<std::uint64_t> writers;
    for (std::size_t cell = 0, cells = m_buffer->cellCount(); cell < cells; ++cell) {
        const CellState state = stateOf(cell);
        ++counts.at(indexOf(state.kind));
        if (state.kind == Kind::Block && (writers.empty() || !m_blocks.usesRamp()))
            writers.insert(state.detail);
    }

    std::vector<Chip> chips =
        m_mode == HeatmapMode::WriteCount ? countLegend() : m_blocks.legend({writers.begin(), writers.end()});
    if (m_lowest < m_highest)
        chips.push_back(Chip::ramp(scaleEndText(m_lowest), theme().values, scaleEndText(m_highest)));
    else if (m_lowest == m_highest)
        chips.push_back(Chip::key(Mark::Filled, theme().values.at(0), scaleEndText(m_lowest)));
    for (std::size_t kind = counts.size(); kind-- > 0;)
        if (Chip key = keyOf(static_cast<Kind>(kind), m_mode, counts.at(kind),
                             m_run->trace.run.loggedBlocks.has_value());
            counts.at(kind) > 0 && !key.text.isEmpty())
            chips.push_back(std::move(key));
    return chips;
}

} // namespace blockscope
