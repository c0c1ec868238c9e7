#pragma once

#include "widgets/base/chip_flow.h"
#include "widgets/heatmap/heatmap_owners.h"
#include "widgets/heatmap/heatmap_pane.h"
#include "widgets/heatmap/heatmap_request.h"

namespace blockscope {

/// A row all of whose cells were last written by one block.
struct RowOwner {
    LaunchBlock block;
    QString name;
    QColor color;
};

/// Buffers reduced to what a given number of pixels can show.
struct HeatmapPicture {
    RunPointer run;
    BufferCopy copy;
    HeatmapMode mode = HeatmapMode::Value;
    /// As asked for.
    std::optional<Moment> moment;
    bool isConcealed = false;
    /// Of the selected buffer, as are `panes`: its contents, and beside them what they are compared with.
    CellGrid grid;
    std::vector<HeatmapPane> panes;
    /// The other buffers, in the order in which data flows.
    std::vector<HeatmapPane> neighbors;
    /// As in `HeatmapLayout`.
    std::optional<QPoint> inflow;
    /// One per row in view, or none if some row has no single owner or the rows are too thin to name.
    std::vector<RowOwner> rowOwners;
    /// The room left of the first panel for the names of rows.
    int rowNamesWidth = 0;
    /// The most that one of `panes` may take.
    QSize paneRoom;
    SpareThreads spare;
    /// The room for them, right of the first pane and below it.
    QSize spareRoom{0, 0};
    /// The latest step wrote its cells. Otherwise it read them.
    bool stepWrites = false;
    std::vector<Chip> legend;
    /// By index into `legend`: the block that a swatch stands for.
    std::map<std::size_t, LaunchBlock> legendBlocks;

    /// "P[4]" in a matrix, and else the name of the row's first cell.
    [[nodiscard]] QString rowName(std::size_t row) const;
    /// Its cells are named by row and column.
    [[nodiscard]] bool isMatrix() const;
    /// Where the name of `rowOwners[index]` is.
    [[nodiscard]] QRectF ownerBox(std::size_t index) const;
    [[nodiscard]] QRectF boxOf(const HeatmapPane& pane, std::size_t cell) const { return pane.boxOf(cell); }
    /// The cell of the selected buffer that is drawn at `position`.
    [[nodiscard]] std::optional<std::size_t> cellAt(const QPoint& position) const;
    /// The one at `position`, its caption included; may be null.
    [[nodiscard]] const HeatmapPane* neighborAt(const QPoint& position) const;
    /// What it shows, for those who cannot see it.
    [[nodiscard]] QString description() const;

    /// Shortens the owners' names where they would take too much of `width`. Two runs side by side get the
    /// same room.
    [[nodiscard]] int fitRowNames(int width, bool hasPeer);
    /// Side by side. It sets `paneRoom` and `spareRoom`.
    [[nodiscard]] std::vector<QRect> placePanes(const HeatmapFraming& framing, CellForm form,
                                                const QRect& all, int count);
};

/// Throws `Cancelled`.
[[nodiscard]] HeatmapPicture reduceHeatmap(const HeatmapRequest& request, const std::stop_token& stop = {});

} // namespace blockscope
