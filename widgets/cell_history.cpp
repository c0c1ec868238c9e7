#include "widgets/cell_history.h"

#include "widgets/labels.h"
#include "widgets/run_wording.h"

#include <QPainter>

namespace blockscope {
namespace {

QPixmap historyIcon(const QColor& color, const Event& event, bool inExample) {
    constexpr int kSharpness = 2;
    QPixmap icon(QSize(26, 12) * kSharpness);
    icon.setDevicePixelRatio(kSharpness);
    icon.fill(Qt::transparent);
    QPainter painter(&icon);
    if (inExample)
        drawMark(painter, {0, 1, 10, 10}, Mark::Triangle, theme().bad);
    drawMark(painter, {15, 0, 11, 12},
             !event.writes() ? Mark::Hollow
             : event.reads() ? Mark::HalfFilled
                             : Mark::Filled,
             color);
    return icon;
}

} // namespace

CellHistory findCellHistory(const RunPointer& run, const BufferCopy& copy, std::size_t cell,
                            const std::stop_token& stop) {
    CellHistory history{run, copy, cell};
    const auto size = static_cast<std::int64_t>(sizeOf(run->trace.buffer(copy.buffer).type));
    run->forEachAccess(copy, stop, [&](EventIndex index, const Event& event, std::uint32_t /*launch*/) {
        const Site& site = run->trace.siteOf(event);
        const std::int64_t start = static_cast<std::int64_t>(cell) * size - event.offsetBytes;
        const std::int64_t end = std::min<std::int64_t>(start + size, site.sizeBytes);
        for (auto byte = std::max<std::int64_t>(start, 0); byte < end; ++byte) {
            if ((site.usedBytes >> byte & 1) != 0) {
                history.accesses.push_back(index);
                return;
            }
        }
    });
    return history;
}

void CellHistoryModel::setHistory(CellHistory history) {
    beginResetModel();
    m_history = std::move(history);
    m_examples.clear();
    if (m_history.run)
        for (const Finding& finding : m_history.run->analysis.findings)
            m_examples.insert(finding.example.begin(), finding.example.end());
    endResetModel();
}

int CellHistoryModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_history.accesses.size());
}

int CellHistoryModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QString CellHistoryModel::textOf(EventIndex access, int column) const {
    const Trace& trace = m_history.run->trace;
    const Event& event = trace.events[access];
    switch (column) {
    case When:
        return numberText(event.time);
    case Who:
        return trace.launches.size() > 1
                   ? tr("block %1, %2")
                         .arg(shortBlockName(trace, blockOfEvent(trace, access)), threadName(trace, access))
                   : actorName(trace, access);
    case What:
        return accessText(trace, event, m_history.cell);
    default:
        return tr("line %1").arg(trace.siteOf(event).position.line);
    }
}

QVariant CellHistoryModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const Trace& trace = m_history.run->trace;
    const EventIndex access = m_history.accesses.at(index.row());
    const int column = index.column();
    const bool atEdge = column == When || column == Where;
    switch (role) {
    case Qt::DisplayRole:
        return textOf(access, column);
    case Qt::ToolTipRole:
        return plainToolTip(actorName(trace, access) + "\n" +
                            qtText(trace.siteOf(trace.events[access]).instruction));
    case Qt::DecorationRole:
        return column == Who ? QVariant(historyIcon(BlockColors(trace).colorOf(blockOfEvent(trace, access)),
                                                    trace.events[access], m_examples.contains(access)))
                             : QVariant();
    case Qt::FontRole:
        return column == When   ? Theme::codeFont(11)
               : column == What ? Theme::strongFont(12)
                                : Theme::font(12);
    case Qt::ForegroundRole:
        return atEdge ? theme().muted : theme().text;
    case Qt::BackgroundRole:
        return m_examples.contains(access) ? QVariant(theme().badSoft) : QVariant();
    case Qt::TextAlignmentRole:
        return static_cast<int>(Qt::AlignVCenter | (atEdge ? Qt::AlignRight : Qt::AlignLeft));
    default:
        return {};
    }
}

} // namespace blockscope
