#include "widgets/details/cell_history_model.h"

#include "widgets/base/labels.h"
#include "widgets/base/marks.h"
#include "widgets/model/run_wording.h"

#include <QPainter>

#include <algorithm>

namespace blockscope {
namespace {

QPixmap historyIcon(const QColor& color, Mark mark, const std::optional<Tone>& caseTone) {
    constexpr int kSharpness = 3;
    QPixmap icon(QSize(scaled(25), scaled(12)) * kSharpness);
    icon.setDevicePixelRatio(kSharpness);
    icon.fill(Qt::transparent);
    QPainter painter(&icon);
    if (caseTone)
        drawMark(painter, {0, scaled(1.0), scaled(10.0), scaled(10.0)}, Mark::Triangle,
                 theme().ink(*caseTone));
    drawMark(painter, {scaled(14.0), 0, scaled(11.0), scaled(12.0)}, mark, color);
    return icon;
}

/// A program's beginnings are its transfers, which have rows of their own.
QString beginningOf(const CellHistory& history) {
    const Trace& trace = history.run->whole().trace;
    const Buffer& buffer = trace.buffer(history.copy.buffer);
    if (!buffer.initialized) {
        // It matters only to a thread that reads before anything writes.
        const bool isReadFirst = !history.accesses.empty() && !history.accesses.front().byHost &&
                                 trace.events[history.accesses.front().index].reads();
        return isReadFirst ? CellHistoryModel::tr("not set") : QString();
    }
    return trace.program || buffer.before.empty() ? QString()
                                                  : CellHistoryModel::tr("sets %1").arg(qtText(
                                                        cellText(buffer.type, buffer.before, history.cell)));
}

} // namespace

CellHistoryModel::CellHistoryModel(const Selection* selection, QObject* parent)
    : QAbstractTableModel(parent), m_selection(selection) {
    for (const auto signal :
         {&Selection::momentChanged, &Selection::focusChanged, &Selection::findingChanged})
        connect(selection, signal, this, &CellHistoryModel::restyle);
}

void CellHistoryModel::setHistory(std::shared_ptr<const CellExplanation> explanation,
                                  const CellHistory* history, bool isFolded) {
    beginResetModel();
    m_colors.reset();
    m_kept.reset();
    m_explanation = std::move(explanation);
    m_history = history;
    m_start = history ? beginningOf(*history) : QString();
    if (history && isFolded) {
        std::vector<std::size_t> kept;
        bool followsWrite = false;
        for (std::size_t index = 0; index < history->accesses.size(); ++index) {
            const CellAccess access = history->accesses[index];
            if (m_explanation->keyAccesses.contains(access))
                kept.push_back(index);
            else if (kept.empty() && !followsWrite)
                followsWrite = access.byHost || history->run->whole().trace.events[access.index].writes();
        }
        // How the cell began no longer matters, and four rows tell a lost update.
        constexpr std::size_t kFullExplanation = 4;
        if (followsWrite || kept.size() >= kFullExplanation)
            m_start.clear();
        m_kept = std::move(kept);
    }
    endResetModel();
    restyle();
}

int CellHistoryModel::rowsOf(const CellHistory& history) {
    return static_cast<int>(history.accesses.size()) + (beginningOf(history).isEmpty() ? 0 : 1);
}

void CellHistoryModel::restyle() {
    if (!m_history)
        return;
    const bool isCurrent = m_explanation->run == m_selection->run();
    m_colors.emplace(*m_explanation->run, m_selection->peer().get(),
                     isCurrent ? m_selection->shownCase() : nullptr);
    if (rowCount() > 0)
        emit dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
}

int CellHistoryModel::rowCount(const QModelIndex& parent) const {
    if (parent.isValid() || !m_history)
        return 0;
    return firstAccessRow() + static_cast<int>(m_kept ? m_kept->size() : m_history->accesses.size());
}

int CellHistoryModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

std::size_t CellHistoryModel::indexAt(int row) const {
    const auto index = static_cast<std::size_t>(row - firstAccessRow());
    return m_kept ? m_kept->at(index) : index;
}

std::optional<CellAccess> CellHistoryModel::accessAt(int row) const {
    return row < firstAccessRow() ? std::nullopt : std::optional(m_history->accesses.at(indexAt(row)));
}

int CellHistoryModel::rowOf(CellAccess access) const {
    if (!m_history)
        return -1;
    const std::vector<CellAccess>& all = m_history->accesses;
    const auto index = static_cast<std::size_t>(std::ranges::find(all, access) - all.begin());
    const int row = m_kept ? static_cast<int>(std::ranges::find(*m_kept, index) - m_kept->begin())
                           : static_cast<int>(index);
    return firstAccessRow() + row < rowCount() ? firstAccessRow() + row : -1;
}

SourcePosition CellHistoryModel::positionAt(int row) const {
    const std::optional<CellAccess> access = accessAt(row);
    if (!access)
        return {};
    const AnalyzedRun& whole = m_history->run->whole();
    const SourcePosition& position = access->byHost
                                         ? whole.transfers()[access->index].position
                                         : whole.trace.siteOf(whole.trace.events[access->index]).position;
    return {position.file, position.line};
}

QString CellHistoryModel::textOf(int row, int column) const {
    const AnalyzedRun& whole = m_history->run->whole();
    const Trace& trace = whole.trace;
    const std::optional<CellAccess> access = accessAt(row);
    if (column == Where)
        return lineText(trace, positionAt(row).file, positionAt(row).line);
    if (!access)
        return std::array{tr("start"),
                          trace.buffer(m_history->copy.buffer).initialized ? tr("host") : QString(), m_start}
            .at(column);
    if (access->byHost)
        return std::array{QString(), tr("host"), transferText(whole.transfers()[access->index])}.at(column);
    const Event& event = trace.events[access->index];
    if (column == When)
        return numberText(event.time);
    if (column == What)
        return accessText(trace, event, m_history->cell);
    return trace.launches.size() > 1 ? tr("block %1, %2")
                                           .arg(shortBlockName(whole, blockOfEvent(trace, access->index)),
                                                threadName(trace, access->index))
                                     : actorName(whole, access->index);
}

QString CellHistoryModel::toolTipOf(int row) const {
    const AnalyzedRun& whole = m_history->run->whole();
    const std::optional<CellAccess> access = accessAt(row);
    if (!access)
        return tr("Before the first logged launch");
    if (access->byHost) {
        const Transfer& transfer = whole.transfers()[access->index];
        return tr("%1 %2 bytes, %3")
            .arg(transferText(transfer), numberText(transfer.rows * transfer.rowBytes),
                 streamName(transfer.place.stream));
    }
    return actorName(whole, access->index) + " " + textOf(row, What) + "\n" +
           qtText(whole.trace.siteOf(whole.trace.events[access->index]).instruction);
}

QPixmap CellHistoryModel::iconOf(int row) const {
    const AnalyzedRun& run = *m_history->run;
    const std::optional<CellAccess> access = accessAt(row);
    if (!access)
        return historyIcon(theme().muted,
                           run.whole().trace.buffer(m_history->copy.buffer).initialized ? Mark::Filled
                                                                                        : Mark::None,
                           std::nullopt);
    std::optional<Tone> tone;
    if (m_explanation->cause && holds(row, IsInCase))
        tone = toneOf(m_explanation->cause->finding);
    if (access->byHost)
        return historyIcon(theme().muted, run.transfers()[access->index].writes ? Mark::Filled : Mark::Hollow,
                           tone);
    const Event& event = run.whole().trace.events[access->index];
    const std::optional<EventIndex> shown = m_history->visibleEvent(*access);
    return historyIcon(m_colors && shown ? m_colors->colorOf(blockOfEvent(run.trace, *shown)) : theme().faint,
                       !event.writes() ? Mark::Hollow
                       : event.reads() ? Mark::HalfFilled
                                       : Mark::Filled,
                       tone);
}

bool CellHistoryModel::holds(int row, Role role) const {
    const std::optional<CellAccess> access = accessAt(row);
    if (!access)
        return false;
    const Trace& trace = m_history->run->trace;
    const std::optional<EventIndex> shown = m_history->visibleEvent(*access);
    const Focus& focus = m_selection->focus();
    const std::optional<Moment> moment = m_selection->moment();
    const std::optional<CellCase>& cause = m_explanation->cause;
    switch (role) {
    case IsInCase:
        return cause && cause->copy == m_history->copy && cause->cell == m_history->cell &&
               std::ranges::count(access->byHost ? cause->finding.exampleTransfers : cause->finding.example,
                                  access->index) > 0;
    case IsLit:
        if (access->byHost)
            return !focus.block && focus.line == positionAt(row);
        return shown && !focus.isEmpty() &&
               focus.matches(trace, trace.launchIndexOf(*shown), trace.events[*shown]);
    case IsPale:
        return (!shown && !access->byHost) || (moment && !m_history->hasHappened(*access, *moment));
    case FollowsGap:
        break;
    }
    return m_kept && indexAt(row) != (row == firstAccessRow() ? 0 : indexAt(row - 1) + 1);
}

QVariant CellHistoryModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const int row = index.row();
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return textOf(row, column);
    case Qt::ToolTipRole:
        return plainToolTip(toolTipOf(row));
    case Qt::AccessibleDescriptionRole:
        return m_explanation->cause && holds(row, IsInCase) ? qtText(m_explanation->cause->finding.title)
                                                            : QString();
    case Qt::DecorationRole:
        return column == Who ? QVariant(iconOf(row)) : QVariant();
    case Qt::FontRole:
        return column == When   ? Theme::codeFont(11)
               : column == What ? Theme::strongFont(12)
                                : Theme::font(12);
    case Qt::ForegroundRole:
        return column == When ? theme().muted : column == Where ? theme().accent : theme().text;
    case Qt::BackgroundRole:
        if (m_explanation->cause && holds(row, IsInCase))
            return theme().wash(toneOf(m_explanation->cause->finding));
        return holds(row, IsLit) ? QVariant(theme().accentSoft) : QVariant();
    case IsInCase:
    case IsLit:
    case IsPale:
    case FollowsGap:
        return holds(row, static_cast<Role>(role));
    default:
        return {};
    }
}

QVariant CellHistoryModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical || role != Qt::DisplayRole || section < 0 || section >= ColumnCount)
        return {};
    return std::array{tr("When"), tr("Who"), tr("What"), tr("Where")}.at(section);
}

} // namespace blockscope
