#pragma once

#include "widgets/analyzed_run.h"

#include <QAbstractTableModel>

#include <set>

namespace blockscope {

/// The accesses to one cell, in log order.
struct CellHistory {
    RunPointer run;
    BufferCopy copy;
    std::size_t cell = 0;
    std::vector<EventIndex> accesses;
};

/// Throws `Cancelled`.
[[nodiscard]] CellHistory findCellHistory(const RunPointer& run, const BufferCopy& copy, std::size_t cell,
                                          const std::stop_token& stop = {});

/// A row per access: when, who, what and where. Accesses in a finding's example are marked.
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
    [[nodiscard]] QString textOf(EventIndex access, int column) const;

    CellHistory m_history;
    std::set<EventIndex> m_examples;
};

} // namespace blockscope
