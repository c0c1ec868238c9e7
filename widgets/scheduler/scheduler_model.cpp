#include "widgets/scheduler/scheduler_model.h"

#include "widgets/base/labels.h"
#include "widgets/model/selection.h"
#include "widgets/scheduler/scheduler_source.h"

namespace blockscope {

SchedulerModel::SchedulerModel(SchedulerSource* schedule, QObject* parent)
    : QAbstractListModel(parent), m_schedule(schedule) {}

int SchedulerModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

QVariant SchedulerModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const SchedulerRow::Fold fold = rowAt(index.row()).fold;
    switch (role) {
    case Qt::DisplayRole:
    case Qt::AccessibleTextRole:
        return textAt(index.row()).sentence();
    case Qt::ToolTipRole:
        return plainToolTip(textAt(index.row()).sentence());
    case Qt::AccessibleDescriptionRole:
        return fold == SchedulerRow::Fold::None   ? QString()
               : fold == SchedulerRow::Fold::Open ? tr("open")
                                                  : tr("closed");
    default:
        return {};
    }
}

SchedulerRowText SchedulerModel::textAt(int row) const {
    return textOfRow(m_run->trace, rowAt(row));
}

QColor SchedulerModel::colorAt(int row) const {
    if (!m_colors || rowAt(row).groups.empty())
        return theme().faint;
    return m_colors->colorOf(
        {static_cast<std::uint32_t>(m_run->trace.launches.size() - 1), rowAt(row).move.block});
}

SchedulerModel::Accent SchedulerModel::accentAt(int row) const {
    return row == m_refusedRow ? Accent::Refused : row == m_movedRow ? Accent::LastMoved : Accent::None;
}

int SchedulerModel::rowOf(const Move& move) const {
    for (int row = rowCount() - 1; row >= 0; --row)
        if (rowAt(row).holds(move))
            return row;
    return -1;
}

void SchedulerModel::reload() {
    const Selection& selection = *m_schedule->selection();
    beginResetModel();
    m_colors.reset();
    m_rows.clear();
    m_run = selection.run();
    if (m_run && m_run->trace.isPaused()) {
        m_colors.emplace(*m_run, selection.peer().get(), selection.shownCase());
        m_rows = schedulerRowsOf(m_run->trace, m_schedule->outline());
    }
    const auto& refusal = m_schedule->refusal();
    m_refusedRow = refusal ? rowOf(refusal->move) : -1;
    m_movedRow =
        m_schedule->isActive() && !m_schedule->moves().empty() ? rowOf(m_schedule->moves().back()) : -1;
    endResetModel();
}

} // namespace blockscope
