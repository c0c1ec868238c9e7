#pragma once

#include "widgets/heatmap/cell_coloring.h"
#include "widgets/heatmap/heatmap_pane.h"
#include "widgets/heatmap/heatmap_wording.h"

#include <functional>
#include <list>

namespace blockscope {

/// Some neighboring cells, as one patch of color shows them.
struct CellBin {
    /// The worst of them.
    std::size_t cell = kNoCell;
    CellState state;
    /// They differ, so no label is true of all of them.
    bool mixed = false;
    /// The focus touches one of them.
    bool isLit = false;
    /// Some are alarming, and some are not.
    bool overstates = false;

    void add(const CellBin& other);
};

/// What a panel is to be binned from.
struct CellSource {
    const CellColoring& coloring;
    CellGrid grid;
    const Focus& focus;
    /// By cell; null without a focus.
    const std::vector<bool>* touched = nullptr;

    [[nodiscard]] CellBin binOf(std::size_t cell) const {
        return {
            .cell = cell, .state = coloring.stateOf(cell), .isLit = touched != nullptr && (*touched)[cell]};
    }
};

/// Keeps the cells of one run's buffers in patches of a few rows and columns, so that a picture costs what
/// its pixels do. From one moment to another, only the rows that were accessed in between are looked at
/// again. Any thread may ask. Both functions throw `Cancelled`.
class CellSummaries {
public:
    /// In cells. Each is a power of two.
    struct PatchSize {
        std::size_t columns = 1;
        std::size_t rows = 1;

        auto operator<=>(const PatchSize&) const = default;
    };
    /// Gets some patches side by side, and the row and the column of their first cell.
    using StripVisitor =
        std::function<void(std::size_t top, std::size_t left, std::span<const CellBin> patches)>;

    CellSummaries();
    ~CellSummaries();

    /// Calls `visit` for each strip of patches that has a cell of `rows` and `columns`, row by row.
    void forEachStrip(const CellSource& source, PatchSize size, CellSpan rows, CellSpan columns,
                      const StripVisitor& visit, const std::stop_token& stop);
    /// Of all cells. It costs least with the size that a picture of the whole buffer uses.
    [[nodiscard]] CellTally tally(const CellSource& source, PatchSize size, const std::stop_token& stop);

private:
    class Summary;

    Summary& summaryOf(const CellSource& source);

    std::mutex m_mutex;
    /// The latest first.
    std::list<Summary> m_kept;
};

} // namespace blockscope
