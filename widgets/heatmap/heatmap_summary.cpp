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

/// A row of patches is made in strips, so that a zoom pays only for the columns in view.
constexpr std::size_t kPatchesPerStrip = 64;

constexpr TimeSpan kNoAccesses{std::numeric_limits<std::uint64_t>::max(), 0};

/// By row, the times of the first and the last access that can change how a cell looks.
std::vector<TimeSpan> accessTimesByRow(const CellSource& source, const std::stop_token& stop) {
    const CellColoring& coloring = source.coloring;
    const HeatmapMode mode = coloring.mode();
    const bool readsMatter = mode == HeatmapMode::ReadFrom || mode == HeatmapMode::Reads ||
                             mode == HeatmapMode::Races || mode == HeatmapMode::NeverWritten;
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
    const std::size_t cellsPerSample = differ && !(source.touched && isTouched()) ? cells.count : 1;
    for (std::size_t cell = cells.first; cell < cells.end(); cell += cellsPerSample) {
        CellBin bin = source.binOf(cell);
        bin.mixed = cellsPerSample > 1 && differ.value_or(false);
        tally.add(bin.state, cellsPerSample);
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
    struct Strip {
        std::optional<CellPhase> phase;
        /// Only the first, if the others differ from it in nothing but their cell.
        std::vector<CellBin> patches;
        std::size_t patchCount = 0;
        CellTally tally;
    };

    explicit Summary(SummaryKey key) : m_key(std::move(key)) {}

    [[nodiscard]] const SummaryKey& key() const { return m_key; }

    /// Calls `visit(top, left, strip)` for each strip that has a cell of `rows` and `columns`.
    template <typename Visit>
    void forEachStrip(const CellSource& source, PatchSize size, CellSpan rows, CellSpan columns,
                      const std::stop_token& stop, Visit visit) {
        const CellGrid& grid = source.grid;
        const std::size_t width = size.columns * kPatchesPerStrip;
        for (std::size_t top = rows.first / size.rows * size.rows; top < rows.end(); top += size.rows) {
            const CellSpan ownRows{top, std::min(size.rows, grid.rows - top)};
            const CellPhase phase = phaseOf(source, ownRows, stop);
            if (m_patchCount > kMostPatches) {
                m_strips.clear();
                m_patchCount = 0;
            }
            for (std::size_t left = columns.first / width * width;
                 left < columns.end() && top * grid.columns + left < grid.cells; left += width) {
                Strip& strip = m_strips[{size, top, left}];
                if (strip.phase != phase) {
                    const bool isNew = strip.patches.empty();
                    strip = summarize(source, size, ownRows, {left, std::min(width, grid.columns - left)},
                                      phase.stage, stop);
                    strip.phase = phase;
                    m_patchCount += isNew ? strip.patches.size() + kPatchesAStripCosts : 0;
                }
                visit(top, left, strip);
            }
        }
    }

private:
    static constexpr std::size_t kPatchesAStripCosts =
        (sizeof(Strip) + 2 * sizeof(CellBin)) / sizeof(CellBin);

    /// The first cell of a patch stands for it, so only a patch of equal values is read whole.
    static void sampleValues(const CellSource& source, std::span<const std::byte> values, PatchSize size,
                             CellSpan rows, CellSpan columns, Strip& made) {
        const CellGrid& grid = source.grid;
        const CellType type = source.coloring.buffer().type;
        const std::size_t cellBytes = sizeOf(type);
        const auto holdValueOf = [&](std::size_t model, std::size_t first, std::size_t count) {
            const std::byte* const bytes = values.data() + first * cellBytes;
            return std::memcmp(bytes, bytes + cellBytes, (count - 1) * cellBytes) == 0 &&
                   (model == first || std::memcmp(bytes, values.data() + model * cellBytes, cellBytes) == 0);
        };
        const std::size_t start = rows.first * grid.columns + columns.first;
        const std::size_t end = std::min(rows.end() * grid.columns, grid.cells);
        const auto areEqual = [&](std::size_t corner, std::size_t width) {
            for (std::size_t first = corner; first < end; first += grid.columns)
                if (!holdValueOf(corner, first, std::min(width, end - first)))
                    return false;
            return true;
        };
        const bool areAllEqual = areEqual(start, columns.count);
        const CellState firstState = source.coloring.plainValue(bitsOfCell(type, values, start));
        made.patchCount = (std::min(columns.count, end - start) + size.columns - 1) / size.columns;
        made.patches.assign(areAllEqual ? 1 : made.patchCount, {start, firstState});
        for (std::size_t index = 0; !areAllEqual && index < made.patchCount; ++index) {
            const std::size_t left = index * size.columns;
            CellBin& patch = made.patches[index];
            patch.cell = start + left;
            patch.state.detail = bitsOfCell(type, values, patch.cell);
            patch.mixed = !areEqual(patch.cell, std::min(size.columns, columns.count - left));
        }
        for (std::size_t first = start; first < end; first += grid.columns)
            made.tally.add(firstState, std::min(columns.count, end - first));
    }

    static Strip summarize(const CellSource& source, PatchSize size, CellSpan rows, CellSpan columns,
                           CellPhase::Stage stage, const std::stop_token& stop) {
        using Stage = CellPhase::Stage;
        const CellGrid& grid = source.grid;
        Strip made;
        const std::span<const std::byte> values = stage < Stage::AmongAccesses
                                                      ? source.coloring.valuesBeforeWrites()
                                                      : source.coloring.valuesAfterWrites();
        if (stage != Stage::AmongAccesses && !values.empty() && source.touched == nullptr) {
            throwIfStopped(stop);
            sampleValues(source, values, size, rows, columns, made);
            return made;
        }
        made.patchCount = (columns.count + size.columns - 1) / size.columns;
        made.patches.resize(made.patchCount);
        const int shift = std::countr_zero(size.columns);
        for (std::size_t row = rows.first; row < rows.end(); ++row) {
            const std::size_t rowStart = row * grid.columns + columns.first;
            const std::size_t rowEnd = std::min(rowStart + columns.count, grid.cells);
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
    /// By size, top and left.
    std::map<std::tuple<PatchSize, std::size_t, std::size_t>, Strip> m_strips;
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

void CellSummaries::forEachStrip(const CellSource& source, PatchSize size, CellSpan rows, CellSpan columns,
                                 const StripVisitor& visit, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    std::array<CellBin, kPatchesPerStrip> alike;
    const auto visitStrip = [&](std::size_t top, std::size_t left, const Summary::Strip& strip) {
        if (strip.patches.size() == strip.patchCount)
            return visit(top, left, strip.patches);
        for (std::size_t index = 0; index < strip.patchCount; ++index)
            (alike[index] = strip.patches.front()).cell += index * size.columns;
        visit(top, left, std::span(alike).first(strip.patchCount));
    };
    summaryOf(source).forEachStrip(source, size, rows, columns, stop, visitStrip);
}

CellTally CellSummaries::tally(const CellSource& source, PatchSize size, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    CellTally all;
    summaryOf(source).forEachStrip(
        source, size, {0, source.grid.rows}, {0, source.grid.columns}, stop,
        [&all](std::size_t, std::size_t, const Summary::Strip& strip) { all.add(strip.tally); });
    return all;
}

} // namespace blockscope
