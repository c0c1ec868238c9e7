#include "widgets/heatmap/heatmap_picture.h"

#include "gpu/analysis/wording/phrases.h"
#include "widgets/base/ticks.h"
#include "widgets/heatmap/heatmap_bins.h"
#include "widgets/heatmap/heatmap_layout.h"
#include "widgets/heatmap/heatmap_reads.h"
#include "widgets/heatmap/heatmap_scale.h"
#include "widgets/model/run_views.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/step.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

constexpr int kThinnestNamedRow = 13;

std::vector<RowOwner> findRowOwners(const CellColoring& coloring, const CellGrid& grid, CellSpan rows) {
    const AnalyzedRun& run = coloring.run();
    std::vector<RowOwner> owners;
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
        std::optional<LaunchBlock> owner;
        for (std::size_t cell = row * grid.columns; cell < std::min((row + 1) * grid.columns, grid.cells);
             ++cell) {
            const std::optional<LaunchBlock> block =
                run.writingBlockOf(coloring.copy().buffer, cell, coloring.memory().finalFacts(cell));
            if (!block || std::exchange(owner, block).value_or(*block) != block)
                return {};
        }
        if (!owner)
            return {};
        owners.push_back({*owner, blockName(run, *owner), coloring.blocks().colorOf(*owner)});
    }
    if (std::ranges::count(owners, owners.front().block, &RowOwner::block) == std::ssize(owners))
        return {};
    return owners;
}

/// True if a program's one launch in view reads what nothing wrote. Its own writes would then hide the cause.
bool readsGarbage(const AnalyzedRun& run, BufferId id) {
    const Buffer& buffer = run.trace.buffer(id);
    return run.whole().trace.program && run.trace.launches.size() == 1 && !buffer.before.empty() &&
           run.uses[indexOf(id)].writes > 0 &&
           std::ranges::any_of(run.analysis.findings, [&](const Finding& finding) {
               return finding.kind == FindingKind::UninitializedRead && finding.buffer == id &&
                      hasCaseIn(finding, run.launchRange());
           });
}

/// Where the accesses of a case meet, or where its first is.
std::optional<std::size_t> cellOfCase(const AnalyzedRun& run, const Finding& shown, const BufferCopy& copy) {
    std::optional<std::size_t> cell;
    for (const EventIndex index : shown.example) {
        const Event& event = run.trace.events[index];
        if (!event.touchesMemory() || run.copyOf(index) != copy || (cell && shown.kind != FindingKind::Race))
            continue;
        std::size_t first = kNoCell;
        forEachCellUsed(run.trace, event, [&first](std::size_t each) { first = std::min(first, each); });
        if (first != kNoCell)
            cell = std::max(cell.value_or(0), first);
    }
    return cell;
}

/// Whose copy it is, and how to read it where the legend does not say.
void remarkOnNeighbor(HeatmapPane& pane, const ValueRange& mainScale) {
    const CellColoring& coloring = *pane.coloring;
    const AnalyzedRun& run = coloring.run();
    const BufferCopy& copy = pane.copy;
    QStringList remarks;
    if (coloring.buffer().space == MemorySpace::Shared && copy.launch < run.trace.launches.size()) {
        remarks << blockName(run, {copy.launch, copy.block});
        pane.briefRemark = shortBlockName(run, {copy.launch, copy.block});
        if (!pane.briefRemark.startsWith('('))
            pane.briefRemark = "(" + pane.briefRemark + ")";
    }
    if (const CellReads* reads = coloring.reads()) {
        pane.briefRemark = memoryName(coloring.buffer());
        remarks =
            QStringList{pane.briefRemark, coloring.memory().moment() ? QString() : reads->text()} + remarks;
        remarks.removeAll(QString());
    } else if (coloring.showsReaders())
        remarks << QObject::tr("read by");
    else if (coloring.mode() != HeatmapMode::Value && run.uses[indexOf(copy.buffer)].writes == 0)
        remarks << (run.uses[indexOf(copy.buffer)].accesses > 0 ? QObject::tr("only read")
                                                                : QObject::tr("unused"));
    if (const ValueRange& scale = coloring.scale(); scale != mainScale && !scale.isEmpty()) {
        const QString low = scaleEndText(scale.lowest);
        const QString high = scaleEndText(scale.highest);
        remarks << (low == high ? low : QObject::tr("%1 to %2").arg(low, high));
        if (!coloring.reads() || pane.labels.empty())
            pane.briefRemark = low == high ? low : low + ".." + high;
    }
    pane.remark = remarks.join(kSeparator);
}

/// Makes the panels of one picture, and from them its legend.
class HeatmapReduction {
public:
    HeatmapReduction(const HeatmapRequest& request, std::stop_token stop)
        : m_request(request), m_run(*request.index->run()), m_stop(std::move(stop)),
          m_step(stepAt(m_run.trace, request.moment, request.focus)),
          m_form(cellFormOf(request, request.copy, m_stop)), m_picture{request.index->run(),
                                                                       request.copy,
                                                                       request.mode,
                                                                       request.moment,
                                                                       request.isConcealed,
                                                                       gridOf(request.copy.buffer)} {}

    HeatmapPicture take() {
        const HeatmapLayout layout = layOutHeatmap(m_request, m_stop);
        m_picture.inflow = layout.inflow;
        m_picture.stepWrites = !m_step.isEmpty() && m_run.trace.events[m_step.first].writes();
        addSelected(layout.main);
        for (const HeatmapLayout::Neighbor& neighbor : layout.neighbors)
            addNeighbor(neighbor);
        explain(layout.leftOut);
        return std::move(m_picture);
    }

private:
    using Coloring = std::shared_ptr<const CellColoring>;

    [[nodiscard]] CellGrid gridOf(BufferId buffer) const {
        if (const Buffer& own = m_run.trace.buffer(buffer);
            buffer == m_request.copy.buffer && m_form == CellForm::Bar)
            return CellGrid::of(own, own.cellCount());
        const auto chosen = m_request.rowWidths.find(buffer);
        return CellGrid::of(m_run.trace.buffer(buffer),
                            chosen == m_request.rowWidths.end() ? 0 : chosen->second);
    }

    [[nodiscard]] QColor caseColor() const {
        return m_request.shownCase && m_request.shownCase->isIntended ? theme().muted : theme().bad;
    }

    /// `isLive` is false for what the contents are only compared with.
    HeatmapPane makePane(const Coloring& coloring, const HeatmapFraming& framing, const QRect& area,
                         bool isLive) {
        const BufferCopy& copy = coloring->copy();
        const CellGrid grid = gridOf(copy.buffer);
        HeatmapPane pane{.copy = copy,
                         .grid = grid,
                         .columns = CellSpan::of(framing.columns, grid.columns),
                         .rows = CellSpan::of(framing.rows, grid.rows),
                         .area = area,
                         .isNeighbor = copy != m_request.copy,
                         .coloring = coloring,
                         .caseColor = caseColor()};
        if (pane.isNeighbor && grid.hasSquareCells()) {
            pane.area.setSize(QSize(static_cast<int>(grid.columns), static_cast<int>(grid.rows))
                                  .scaled(area.size(), Qt::KeepAspectRatio)
                                  .expandedTo({1, 1}));
            pane.captionEnd = area.right();
        }
        const CellTally tally = binCells(pane, m_request, m_stop);
        m_tallies.insert(isLive && copy == m_request.copy ? m_tallies.begin() : m_tallies.end(),
                         {coloring, tally});
        if (isLive)
            markAccesses(pane);
        return pane;
    }

    void markAccesses(HeatmapPane& pane) const {
        if (m_request.flow)
            pane.lit = litCellsOf(pane, *m_request.flow, m_run);
        for (EventIndex index = m_step.first; index < m_step.end; ++index)
            if (const Event& event = m_run.trace.events[index];
                event.touchesMemory() && m_run.copyOf(index) == pane.copy)
                forEachCellUsed(m_run.trace, event, [&pane](std::size_t cell) {
                    if (pane.shows(cell))
                        pane.stepped.push_back(pane.boxOf(cell));
                });
        if (m_request.shownCase)
            if (const auto cell = cellOfCase(m_run, *m_request.shownCase, pane.copy);
                cell && pane.shows(*cell))
                pane.caseCell = cell;
    }

    [[nodiscard]] bool goesBesideStart() const {
        return m_request.mode == HeatmapMode::Value && !m_request.isConcealed &&
               readsGarbage(m_run, m_request.copy.buffer) &&
               std::ranges::count(m_request.index->startOf(m_request.copy.buffer, 0, m_stop)->filled, false) >
                   0;
    }

    /// A right result would only be drawn twice. Two runs side by side are laid out alike.
    [[nodiscard]] bool goesBesideExpected() const {
        const auto isRight = [](const HeatmapIndex& index) {
            return index.run()->whole().analysis.result == Result::Right;
        };
        const bool areRight = isRight(*m_request.index) && (!m_request.peer || isRight(*m_request.peer));
        return m_request.mode == HeatmapMode::Value &&
               m_run.trace.buffer(m_request.copy.buffer).isChecked() && m_form != CellForm::Bar &&
               (!areRight || m_request.isConcealed || m_form == CellForm::Number);
    }

    void addSelected(const QRect& room) {
        const BufferCopy& copy = m_request.copy;
        const Buffer& buffer = m_run.trace.buffer(copy.buffer);
        const bool besideStart = goesBesideStart();
        const bool besideExpected = goesBesideExpected();
        m_scale = heatmapScale(m_request, copy, besideStart, m_stop);
        const auto coloring = std::make_shared<const CellColoring>(m_request, copy, m_scale, m_stop);
        const CellSpan rows = CellSpan::of(m_request.framing.rows, m_picture.grid.rows);
        // Where the cells carry their writers' names, the rows need none.
        if (!m_request.isConcealed && m_request.mode != HeatmapMode::WrittenBy && !coloring->reads() &&
            static_cast<std::int64_t>(rows.count) * scaled(kThinnestNamedRow) <=
                room.height() - heatmapCaptionHeight() - scaled(kColumnTicksHeight))
            m_picture.rowOwners = findRowOwners(*coloring, m_picture.grid, rows);
        m_picture.rowNamesWidth = m_picture.fitRowNames(room.width(), m_request.peer != nullptr);
        if (m_request.mode == HeatmapMode::WrittenBy)
            m_picture.spare = SpareThreads::of(*coloring, m_picture.grid);
        const std::vector<QRect> areas =
            m_picture.placePanes(m_request.framing, m_form, room, besideStart || besideExpected ? 2 : 1);
        std::vector<HeatmapPane>& panes = m_picture.panes;
        const auto add = [&](const Coloring& colors, const QString& caption, const QString& remark = {}) {
            panes.push_back(makePane(colors, m_request.framing, areas[panes.size()], colors == coloring));
            panes.back().caption = caption;
            panes.back().remark = remark;
            panes.back().captionEnd = panes.size() == areas.size() ? room.right() - scaled(6) : 0;
            panes.back().briefRemark = remark.section(' ', -2);
        };
        if (besideStart) {
            HeatmapRequest start = m_request;
            start.moment = Moment::start();
            add(std::make_shared<const CellColoring>(start, copy, m_scale, m_stop),
                QObject::tr("Before the launch"));
        }
        const std::optional<Moment>& moment = coloring->memory().moment();
        add(coloring, qtText(buffer.name),
            !moment && coloring->reads() && !coloring->reads()->cells.empty()
                ? memoryName(buffer) + kSeparator + coloring->reads()->text()
            : !moment && m_run.cutFrom
                ? QObject::tr("after launch %1").arg(m_run.firstLaunch + m_run.trace.launches.size())
                : momentPhrase(m_run.trace, moment));
        if (besideExpected && !besideStart) {
            add(std::make_shared<const CellColoring>(coloring->ofExpected()), QObject::tr("Expected"),
                moment ? QObject::tr("at the end") : QString());
            if (!panes[0].labels.empty() && !panes[1].labels.empty())
                panes[0].labelPixels = panes[1].labelPixels =
                    std::min(panes[0].labelPixels, panes[1].labelPixels);
        }
    }

    void addNeighbor(const HeatmapLayout::Neighbor& neighbor) {
        const ValueRange scale = neighborScale(m_request, neighbor.copy, m_scale, m_stop);
        HeatmapPane pane =
            makePane(std::make_shared<const CellColoring>(m_request, neighbor.copy, scale, m_stop), {},
                     neighbor.area, true);
        const Buffer& buffer = m_run.trace.buffer(neighbor.copy.buffer);
        pane.caption = qtText(buffer.name);
        remarkOnNeighbor(pane, m_scale);
        m_picture.neighbors.push_back(std::move(pane));
    }

    [[nodiscard]] bool anyPane(bool (*test)(const HeatmapPane&)) const {
        return std::ranges::any_of(m_picture.panes, test) || std::ranges::any_of(m_picture.neighbors, test);
    }

    /// Short labels leave words out, and the shortest their blocks.
    void explainThreadLabels(const HeatmapPane& pane) {
        constexpr std::size_t kMostSwatches = 9;
        const QString& example = pane.labels.front().text;
        const bool isWarp = pane.level == OwnerLevel::Warp;
        const BlockColors& colors = pane.coloring->blocks();
        if (example.contains(isWarp ? QObject::tr("warp") : QObject::tr("thread")))
            return;
        const QString own = isWarp                  ? QObject::tr("w: warp")
                            : example.contains('t') ? QObject::tr("t: thread")
                                                    : QObject::tr("numbers: threads");
        m_picture.legend.push_back(
            Chip::note(example.startsWith('b') ? QObject::tr("b: block, %1").arg(own) : own));
        if (example.startsWith('b') || !colors.repeats() || pane.visibleBlocks.size() > kMostSwatches)
            return;
        for (const std::uint64_t ordinal : pane.visibleBlocks) {
            const LaunchBlock block = colors.blockAt(ordinal);
            if (std::ranges::count(colors.highlighted(), block) > 0)
                continue;
            m_picture.legendBlocks[m_picture.legend.size()] = block;
            m_picture.legend.push_back(
                Chip::key(Mark::Filled, colors.colorOf(block), blockName(m_run, block)));
        }
    }

    void explainOwners() {
        std::vector<Chip>& chips = m_picture.legend;
        const HeatmapPane& pane = m_picture.panes.front();
        if (m_picture.spare.count > 0)
            chips.push_back(Chip::key(
                Mark::Hollow, theme().muted,
                QObject::tr("spare threads, past the edge: %1").arg(numberText(m_picture.spare.count))));
        if (pane.level == OwnerLevel::None && !pane.blockBorders.empty())
            chips.push_back(Chip::key(Mark::Hollow, theme().text, QObject::tr("written by one block")));
        if (pane.level == OwnerLevel::Group)
            chips.push_back(Chip::note(QObject::tr("%1 blocks to a color: zoom in for single ones")
                                           .arg(numberText(pane.groupBlocks))));
        if (pane.level >= OwnerLevel::Warp)
            explainThreadLabels(pane);
        if (std::ranges::any_of(pane.bars, [](const HeatmapBar& bar) { return !bar.expectedText.isEmpty(); }))
            chips.push_back(Chip::key(Mark::Hollow, theme().muted, QObject::tr("expected")));
    }

    void explainFlow() {
        std::vector<const LitCells*> lit;
        for (const std::vector<HeatmapPane>* panes : {&m_picture.panes, &m_picture.neighbors})
            for (const HeatmapPane& pane : *panes)
                lit.push_back(&pane.lit);
        // In a low plot, another line of the legend would leave the cells no room for their numbers.
        if (m_request.flow && m_request.size.height() >= scaled(160))
            std::ranges::copy(litCellsLegend(lit, *m_request.flow), std::back_inserter(m_picture.legend));
    }

    void explain(std::size_t leftOut) {
        std::vector<TalliedCells> shown;
        shown.reserve(m_tallies.size());
        for (const auto& each : m_tallies)
            shown.push_back({each.first.get(), &each.second});
        HeatmapLegend legend = heatmapLegend(shown);
        m_picture.legendBlocks = std::move(legend.blocks);
        std::vector<Chip>& chips = m_picture.legend = std::move(legend.chips);
        const Buffer& buffer = m_run.trace.buffer(m_request.copy.buffer);
        if (m_request.mode == HeatmapMode::Value && m_run.cutFrom && buffer.space == MemorySpace::Global &&
            buffer.after.empty())
            chips.push_back(Chip::note(QObject::tr("Not kept after this launch")));
        if (m_run.summary && m_request.mode == HeatmapMode::WrittenBy &&
            buffer.space == MemorySpace::Global && sizeOf(buffer.type) < BufferSummary::kBytesPerWriter)
            chips.push_back(
                Chip::note(QObject::tr("last writer of each %1 bytes").arg(BufferSummary::kBytesPerWriter)));
        if (m_run.summary && m_request.mode == HeatmapMode::ReadFrom)
            chips.push_back(Chip::note(QObject::tr("of the logged accesses only")));
        explainOwners();
        explainFlow();
        if (anyPane([](const HeatmapPane& pane) { return pane.caseCell.has_value(); }))
            chips.push_back(Chip::key(Mark::Triangle, caseColor(), QObject::tr("finding")));
        if (anyPane([](const HeatmapPane& pane) { return !pane.stepped.empty(); }))
            chips.push_back(
                Chip::key(Mark::Hollow, theme().accent,
                          m_picture.stepWrites ? QObject::tr("just written") : QObject::tr("just read")));
        if (anyPane([](const HeatmapPane& pane) { return !pane.ringed.empty(); }))
            chips.push_back(Chip::key(Mark::Ring, theme().bad, QObject::tr("too small to see")));
        else if (m_picture.panes[0].overstates)
            chips.push_back(Chip::note(QObject::tr("worst per pixel")));
        if (!m_request.focus.isEmpty())
            chips.push_back(Chip::note(m_run.summary ? QObject::tr("Bright: logged, and in focus")
                                                     : QObject::tr("Bright: in focus")));
        if (leftOut > 0)
            chips.push_back(Chip::note(leftOut == 1 ? QObject::tr("1 more buffer")
                                                    : QObject::tr("%1 more buffers").arg(leftOut)));
    }

    const HeatmapRequest& m_request;
    const AnalyzedRun& m_run;
    std::stop_token m_stop;
    EventRun m_step;
    CellForm m_form;
    HeatmapPicture m_picture;
    ValueRange m_scale;
    /// The selected buffer's contents come first.
    std::vector<std::pair<Coloring, CellTally>> m_tallies;
};

} // namespace

HeatmapPicture reduceHeatmap(const HeatmapRequest& request, const std::stop_token& stop) {
    return HeatmapReduction(request, stop).take();
}

} // namespace blockscope
