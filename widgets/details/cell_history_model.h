#pragma once

#include "widgets/model/cell_explanation.h"

#include <QAbstractTableModel>

namespace blockscope {

/// A row per access to a cell: when, who, what and where. The accesses of the explanation's case are marked,
/// those of the focus are lit, and those that are still to come or of launches that are not visible are pale.
class CellHistoryModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column : std::uint8_t { When, Who, What, Where, ColumnCount };
    /// Each gives a bool.
    enum Role : std::uint16_t { IsInCase = Qt::UserRole, IsLit, IsPale, FollowsGap };

    CellHistoryModel(const Selection* selection, QObject* parent);

    /// `history` belongs to `explanation`; both may be null. Folded, only the explanation's key accesses have
    /// rows.
    void setHistory(std::shared_ptr<const CellExplanation> explanation, const CellHistory* history,
                    bool isFolded);
    /// How many rows it would have, unfolded.
    [[nodiscard]] static int rowsOf(const CellHistory& history);
    /// Empty for the row that says how the cell began.
    [[nodiscard]] std::optional<CellAccess> accessAt(int row) const;
    /// -1 if it has none.
    [[nodiscard]] int rowOf(CellAccess access) const;
    [[nodiscard]] const CellHistory* history() const { return m_history; }
    /// Line 0 if that is not known.
    [[nodiscard]] SourcePosition positionAt(int row) const;

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void restyle();
    [[nodiscard]] int firstAccessRow() const { return m_start.isEmpty() ? 0 : 1; }
    /// Into the history's accesses.
    [[nodiscard]] std::size_t indexAt(int row) const;
    [[nodiscard]] QString textOf(int row, int column) const;
    [[nodiscard]] QString toolTipOf(int row) const;
    [[nodiscard]] QPixmap iconOf(int row) const;
    [[nodiscard]] bool holds(int row, Role role) const;

    const Selection* m_selection;
    std::shared_ptr<const CellExplanation> m_explanation;
    const CellHistory* m_history = nullptr;
    /// What the first row says of the cell's beginning; empty if there is no such row.
    QString m_start;
    /// If folded: the indexes of the accesses that have rows.
    std::optional<std::vector<std::size_t>> m_kept;
    std::optional<BlockColors> m_colors;
};

} // namespace blockscope
