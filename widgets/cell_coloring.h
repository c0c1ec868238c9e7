#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/block_colors.h"

namespace blockscope {

/// What a heatmap says about one cell. Cells with equal states look the same.
struct CellState {
    /// In rising order of what must stay visible when several cells share a pixel.
    enum class Kind : std::uint8_t {
        Blank,
        Calm,
        Value,
        Count,
        Block,
        NotFinite,
        Contested,
        Warning,
        Error,
        Wrong,
    };
    Kind kind = Kind::Blank;
    /// The bits of the value, the number of writes, the ordinal of the block, or the number of blocks that
    /// contest the cell.
    std::uint64_t detail = 0;

    [[nodiscard]] bool isAlarming() const { return kind >= Kind::Warning; }

    [[nodiscard]] bool outranks(const CellState& other) const {
        return kind == Kind::Count && other.kind == kind ? detail > other.detail : kind > other.kind;
    }

    bool operator==(const CellState&) const = default;
};

/// The meaning of a heatmap mode: each cell's state, its color and its label. It must not outlive its run.
class CellColoring {
public:
    CellColoring(const AnalyzedRun& run, const BufferCopy& copy, HeatmapMode mode);

    /// The same scale, over the expected values.
    [[nodiscard]] CellColoring ofExpected() const;
    /// Over what the `filled` cells of a global buffer held at the start. Both then have a scale that covers
    /// both.
    [[nodiscard]] CellColoring shareScaleWithStart(std::vector<bool> filled);

    [[nodiscard]] CellState stateOf(std::size_t cell) const;
    [[nodiscard]] QColor colorOf(std::size_t cell) const;
    /// `brief` asks for the form that suits tight places. Empty if there is nothing to say.
    [[nodiscard]] QString labelOf(std::size_t cell, bool brief) const;
    [[nodiscard]] std::vector<Chip> legend() const;

private:
    [[nodiscard]] CellFacts facts(std::size_t cell) const { return m_map ? m_map->cells[cell] : CellFacts(); }
    [[nodiscard]] bool knowsValue(std::size_t cell) const {
        return m_known.empty() ? m_run->knowsValue(m_id, cell, facts(cell)) : m_known[cell];
    }
    [[nodiscard]] CellState valueState(std::size_t cell) const;
    [[nodiscard]] CellState writerState(std::size_t cell) const;
    [[nodiscard]] QColor valueColor(std::size_t cell) const;
    [[nodiscard]] QString valueLabel(std::size_t cell, bool brief) const;
    [[nodiscard]] QColor countColor(std::uint64_t writes) const;
    [[nodiscard]] std::vector<Chip> countLegend() const;
    void findRange();
    void countWrites(const BufferCopy& copy);

    const AnalyzedRun* m_run;
    BufferId m_id;
    const Buffer* m_buffer;
    const CellMap* m_map;
    HeatmapMode m_mode;
    BlockColors m_blocks;
    std::span<const std::byte> m_values;
    /// Which of `m_values` mean anything; empty if they are the final ones, of which the run can tell.
    std::vector<bool> m_known;
    /// By cell; only in the mode that shows them.
    std::vector<std::uint32_t> m_writes;
    std::uint32_t m_mostWrites = 0;
    /// The finite values of both the contents and the expected values; `m_lowest` is above if there are none.
    double m_lowest = std::numeric_limits<double>::infinity();
    double m_highest = -std::numeric_limits<double>::infinity();
};

} // namespace blockscope
