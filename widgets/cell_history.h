#pragma once

#include "widgets/block_colors.h"

#include <QAbstractTableModel>

#include <set>

namespace blockscope {

/// A thread's access, or the host's copy or memset.
struct CellAccess {
    bool byHost = false;
    /// Into the whole run's events, or its transfers.
    std::uint32_t index = 0;

    auto operator<=>(const CellAccess&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

/// The accesses to one cell, in log order. They cover the whole run, even where `run` is only a part of it.
struct CellHistory {
    RunPointer run;
    BufferCopy copy;
    std::size_t cell = 0;
    std::vector<CellAccess> accesses;
    /// How many of them come before the first launch of `run`, and before the end of its last.
    std::size_t beforeStart = 0;
    std::size_t beforeEnd = 0;

    /// The host's write, if that was the last one before the end of `run` in a complete log; else null.
    [[nodiscard]] const Transfer* lastWriteIfHosts() const;
};

/// Throws `Cancelled`.
[[nodiscard]] CellHistory findCellHistory(const RunPointer& run, const BufferCopy& copy, std::size_t cell,
                                          const std::stop_token& stop = {});

/// A row per access: when, who, what and where. Accesses in a finding's example are marked, and those of
/// launches that are not on show are pale.
class CellHistoryModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column : std::uint8_t { When, Who, What, Where, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void setHistory(CellHistory history);

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    [[nodiscard]] QString textOf(CellAccess access, int column) const;
    [[nodiscard]] QString toolTipOf(CellAccess access) const;
    [[nodiscard]] QPixmap iconOf(CellAccess access) const;
    [[nodiscard]] bool isOnShow(CellAccess access) const;

    CellHistory m_history;
    std::set<CellAccess> m_examples;
    std::optional<BlockColors> m_colors;
};

} // namespace blockscope
