#pragma once

#include "widgets/model/block_colors.h"
#include "widgets/scheduler/scheduler_rows.h"

#include <QAbstractListModel>

namespace blockscope {

class SchedulerSource;

/// The rows of the visible run. Their texts are made only for those that are looked at.
class SchedulerModel : public QAbstractListModel {
    Q_OBJECT

public:
    /// What sets a row apart from the others.
    enum class Accent : std::uint8_t { None, LastMoved, Refused };

    SchedulerModel(SchedulerSource* schedule, QObject* parent);

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    /// The display text is the whole row as one sentence.
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

    [[nodiscard]] const SchedulerRow& rowAt(int row) const {
        return m_rows.at(static_cast<std::size_t>(row));
    }
    [[nodiscard]] SchedulerRowText textAt(int row) const;
    [[nodiscard]] QColor colorAt(int row) const;
    [[nodiscard]] Accent accentAt(int row) const;
    /// The narrowest row that holds `move`, or -1.
    [[nodiscard]] int rowOf(const Move& move) const;
    [[nodiscard]] int refusedRow() const { return m_refusedRow; }

    void reload();

private:
    SchedulerSource* m_schedule;
    RunPointer m_run;
    std::optional<BlockColors> m_colors;
    std::vector<SchedulerRow> m_rows;
    int m_movedRow = -1;
    int m_refusedRow = -1;
};

} // namespace blockscope
