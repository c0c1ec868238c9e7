#include "widgets/heatmap/heatmap_summary.h"

#include <algorithm>
#include <bit>
#include <map>

namespace blockscope {
namespace {

/// More than one picture has panels.
constexpr std::size_t kMostSummaries = 16;
/// Zooming through a huge buffer would otherwise come to keep every cell.
constexpr std::size_t kMostPatches = std::size_t{1} << 21;

constexpr TimeSpan kNoAccesses{std::numeric_limits<std::uint64_t>::max(), 0};

/// By row, the times of the first and the last access that can change how a cell looks.
std::vector<TimeSpan> accessTimesByRow(const CellSource& source, const std::stop_token& stop) {
    const CellColoring& coloring = source.coloring;
    const HeatmapMode mode = coloring.mode();
    const bool readsMatter =
        mode == HeatmapMode::ReadFrom || mode == HeatmapMode::Races || mode == HeatmapMode::NeverWritten;
    std::vector<TimeSpan> times(source.grid.rows, kNoAccesses);
    if (!readsMatter && coloring.run().uses[indexOf(coloring.copy().buffer)].writes == 0)
        return times;
    coloring.run().forEachAccess(coloring.copy(), stop, [&](EventIndex, const Event& event, std::uint32_t) {
        if (readsMatter || event.writes())
            forEachCellUsed(coloring.run().trace, event, [&](std::size_t cell) {
                TimeSpan& row = times[cell / source.grid.columns];
                row = {std::min(row.begin, event.time), std::max(row.end, event.time)};
            });
    });
    return times;
}

} // namespace

void addCells(const CellSource& source, CellSpan cells, CellBin& patch, CellTally& tally) {
    const auto isTouched = [&] {
        const auto first = source.touched->begin() + static_cast<std::ptrdiff_t>(cells.first);
        return std::find(first, first + static_cast<std::ptrdiff_t>(cells.count), true) - first <
               static_cast<std::ptrdiff_t>(cells.count);
    };
    const std::optional<bool> differ =
        cells.count > 1 ? source.coloring.differInValue(cells.first, cells.count) : std::nullopt;
    const std::size_t cellsPerLook = differ && !(source.touched && isTouched()) ? cells.count : 1;
    for (std::size_t cell = cells.first; cell < cells.end(); cell += cellsPerLook) {
        CellBin bin = source.binOf(cell);
        bin.mixed = cellsPerLook > 1 && differ.value_or(false);
        tally.add(bin.state, cellsPerLook);
        patch.add(bin);
    }
}

/// All that a cell's `CellBin` depends on, apart from the moment.
struct SummaryKey {
    BufferCopy copy;
    std::size_t columns = 0;
    HeatmapMode mode = HeatmapMode::Value;
    bool showsExpected = false;
    std::vector<LaunchBlock> highlighted;
    /// By launch. A peer can move them.
    std::vector<std::uint64_t> firstOrdinals;
    Focus focus;

    bool operator==(const SummaryKey&) const = default;
};

/// What of a moment matters to some cells. Moments of one phase give them the same states.
struct CellPhase {
    enum class Stage : std::uint8_t { Start, BeforeAccesses, AmongAccesses, AfterAccesses, End };

    Stage stage = Stage::End;
    std::uint32_t launch = 0;
    /// Only among the accesses.
    Moment moment;

    bool operator==(const CellPhase&) const = default;
};

void CellBin::add(const CellBin& other) {
    if (cell == kNoCell) {
        *this = other;
        return;
    }
    mixed |= other.mixed || other.state != state;
    overstates |= other.overstates || other.state.isAlarming() != state.isAlarming();
    // Keep the worst cell: an average would hide one race among thousands of clean cells.
    const bool goesByFocus = other.isLit != isLit && !other.state.isAlarming() && !state.isAlarming();
    if (goesByFocus ? other.isLit : other.state.outranks(state)) {
        cell = other.cell;
        state = other.state;
    }
    isLit |= other.isLit;
}

class CellSummaries::Summary {
public:
    struct PatchRow {
        std::optional<CellPhase> phase;
        std::vector<CellBin> patches;
        CellTally tally;
    };

    explicit Summary(SummaryKey key) : m_key(std::move(key)) {}

    [[nodiscard]] const SummaryKey& key() const { return m_key; }

    /// Valid until the next call.
    const PatchRow& rowAt(const CellSource& source, PatchSize size, std::size_t index,
                          const std::stop_token& stop) {
        const std::size_t first = index * size.rows;
        const CellSpan rows{first, std::min(size.rows, source.grid.rows - first)};
        const CellPhase phase = phaseOf(source, rows, stop);
        if (m_patchCount > kMostPatches) {
            m_rows.clear();
            m_patchCount = 0;
        }
        PatchRow& row = m_rows[{size, index}];
        if (row.phase != phase) {
            const bool isNew = row.patches.empty();
            row = summarize(source, size, rows, phase.stage, stop);
            row.phase = phase;
            m_patchCount += isNew ? row.patches.size() + kPatchesARowCosts : 0;
        }
        return row;
    }

private:
    static constexpr std::size_t kPatchesARowCosts =
        (sizeof(PatchRow) + 2 * sizeof(CellBin)) / sizeof(CellBin);

    /// The first cell of a patch stands for it, so only a patch of equal values is read whole.
    static void sampleValues(const CellSource& source, std::span<const std::byte> values, PatchSize size,
                             CellSpan rows, PatchRow& made) {
        const CellGrid& grid = source.grid;
        const CellType type = source.coloring.buffer().type;
        const std::size_t cellBytes = sizeOf(type);
        const auto holdValueOf = [&](std::size_t model, std::size_t first, std::size_t count) {
            const std::byte* const bytes = values.data() + first * cellBytes;
            return std::memcmp(bytes, bytes + cellBytes, (count - 1) * cellBytes) == 0 &&
                   (model == first || std::memcmp(bytes, values.data() + model * cellBytes, cellBytes) == 0);
        };
        const std::size_t start = rows.first * grid.columns;
        const std::size_t end = std::min(rows.end() * grid.columns, grid.cells);
        const bool areAllEqual = holdValueOf(start, start, end - start);
        const CellState firstState = source.coloring.plainValue(bitsOfCell(type, values, start));
        auto next = made.patches.begin();
        for (std::size_t left = 0; left < grid.columns && start + left < end; left += size.columns) {
            CellBin& patch = *next++ = {start + left, firstState};
            if (areAllEqual)
                continue;
            patch.state.detail = bitsOfCell(type, values, patch.cell);
            const std::size_t width = std::min(size.columns, grid.columns - left);
            for (std::size_t first = patch.cell; first < end && !patch.mixed; first += grid.columns)
                patch.mixed = !holdValueOf(patch.cell, first, std::min(width, end - first));
        }
        made.tally.add(firstState, end - start);
    }

    static PatchRow summarize(const CellSource& source, PatchSize size, CellSpan rows, CellPhase::Stage stage,
                              const std::stop_token& stop) {
        using Stage = CellPhase::Stage;
        const CellGrid& grid = source.grid;
        PatchRow made{.patches = std::vector<CellBin>((grid.columns + size.columns - 1) / size.columns)};
        const std::span<const std::byte> values = stage < Stage::AmongAccesses
                                                      ? source.coloring.valuesBeforeWrites()
                                                      : source.coloring.valuesAfterWrites();
        if (stage != Stage::AmongAccesses && !values.empty() && source.touched == nullptr) {
            throwIfStopped(stop);
            sampleValues(source, values, size, rows, made);
            return made;
        }
        const int shift = std::countr_zero(size.columns);
        for (std::size_t row = rows.first; row < rows.end(); ++row) {
            const std::size_t rowStart = row * grid.columns;
            const std::size_t rowEnd = std::min(rowStart + grid.columns, grid.cells);
            for (std::size_t first = rowStart; first < rowEnd; first += size.columns) {
                if (first % 4096 < size.columns)
                    throwIfStopped(stop);
                addCells(source, {first, std::min(size.columns, rowEnd - first)},
                         made.patches[(first - rowStart) >> shift], made.tally);
            }
        }
        return made;
    }

    CellPhase phaseOf(const CellSource& source, CellSpan rows, const std::stop_token& stop) {
        using Stage = CellPhase::Stage;
        const MemoryAtMoment& memory = source.coloring.memory();
        if (!memory.moment() || m_key.showsExpected)
            return {};
        const Moment moment = *memory.moment();
        if (moment == Moment::start())
            return {Stage::Start, memory.launch()};
        if (m_accessTimes.empty())
            m_accessTimes = accessTimesByRow(source, stop);
        TimeSpan times = kNoAccesses;
        for (const TimeSpan row : std::span(m_accessTimes).subspan(rows.first, rows.count))
            times = {std::min(times.begin, row.begin), std::max(times.end, row.end)};
        if (moment.time < times.begin)
            return {Stage::BeforeAccesses, memory.launch()};
        if (moment.time > times.end)
            return {Stage::AfterAccesses, memory.launch()};
        return {Stage::AmongAccesses, memory.launch(), moment};
    }

    SummaryKey m_key;
    std::vector<TimeSpan> m_accessTimes;
    std::map<std::pair<PatchSize, std::size_t>, PatchRow> m_rows;
    std::size_t m_patchCount = 0;
};

CellSummaries::CellSummaries() = default;
CellSummaries::~CellSummaries() = default;

CellSummaries::Summary& CellSummaries::summaryOf(const CellSource& source) {
    const CellColoring& coloring = source.coloring;
    SummaryKey key{coloring.copy(),
                   source.grid.columns,
                   coloring.mode(),
                   coloring.showsExpected(),
                   coloring.blocks().highlighted(),
                   {},
                   source.focus};
    for (std::uint32_t launch = 0; launch < coloring.run().trace.launches.size(); ++launch)
        key.firstOrdinals.push_back(coloring.blocks().ordinalOf({launch}));
    if (const auto kept = std::ranges::find(m_kept, key, &Summary::key); kept != m_kept.end())
        m_kept.splice(m_kept.begin(), m_kept, kept);
    else
        m_kept.emplace_front(std::move(key));
    if (m_kept.size() > kMostSummaries)
        m_kept.pop_back();
    return m_kept.front();
}

void CellSummaries::forEachPatchRow(const CellSource& source, PatchSize size, CellSpan rows,
                                    const PatchRowVisitor& visit, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    Summary& summary = summaryOf(source);
    for (std::size_t index = rows.first / size.rows; index * size.rows < rows.end(); ++index)
        visit(index * size.rows, summary.rowAt(source, size, index, stop).patches);
}

CellTally CellSummaries::tally(const CellSource& source, PatchSize size, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    Summary& summary = summaryOf(source);
    CellTally all;
    for (std::size_t index = 0; index * size.rows < source.grid.rows; ++index)
        all.add(summary.rowAt(source, size, index, stop).tally);
    return all;
}

} // namespace blockscope
