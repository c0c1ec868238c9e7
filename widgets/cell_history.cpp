#include "widgets/cell_history.h"

#include "widgets/labels.h"
#include "widgets/run_wording.h"

#include <QPainter>

namespace blockscope {
namespace {

QPixmap historyIcon(const QColor& color, bool reads, bool writes, bool inExample) {
    constexpr int kSharpness = 2;
    QPixmap icon(QSize(26, 12) * kSharpness);
    icon.setDevicePixelRatio(kSharpness);
    icon.fill(Qt::transparent);
    QPainter painter(&icon);
    if (inExample)
        drawMark(painter, {0, 1, 10, 10}, Mark::Triangle, theme().bad);
    drawMark(painter, {15, 0, 11, 12},
             !writes ? Mark::Hollow
             : reads ? Mark::HalfFilled
                     : Mark::Filled,
             color);
    return icon;
}

bool accessTouches(const Site& site, const Event& event, std::uint64_t offsetBytes, std::uint64_t bytes) {
    const std::int64_t start = static_cast<std::int64_t>(offsetBytes) - event.offsetBytes;
    const auto end = std::min<std::int64_t>(start + static_cast<std::int64_t>(bytes), site.sizeBytes);
    for (auto byte = std::max<std::int64_t>(start, 0); byte < end; ++byte)
        if ((site.usedBytes >> byte & 1) != 0)
            return true;
    return false;
}

bool transferTouches(const Transfer& transfer, std::uint64_t offsetBytes, std::uint64_t bytes) {
    for (std::uint64_t byte = std::max(offsetBytes, transfer.offsetBytes); byte < offsetBytes + bytes;
         ++byte) {
        const std::uint64_t inside = byte - transfer.offsetBytes;
        const std::uint64_t row =
            transfer.rows > 1 && transfer.pitchBytes > 0 ? inside / transfer.pitchBytes : 0;
        if (row < transfer.rows && inside - row * transfer.pitchBytes < transfer.rowBytes)
            return !transfer.isOutOfBounds;
    }
    return false;
}

} // namespace

CellHistory findCellHistory(const RunPointer& run, const BufferCopy& copy, std::size_t cell,
                            const std::stop_token& stop) {
    CellHistory history{run, copy, cell};
    const Trace& trace = run->whole().trace;
    const Buffer& buffer = trace.buffer(copy.buffer);
    const std::size_t size = sizeOf(buffer.type);
    const std::size_t endLaunch = run->firstLaunch + run->trace.launches.size();
    // `launch` is the access's own, or the one after a transfer.
    const auto add = [&](CellAccess access, std::size_t launch) {
        history.accesses.push_back(access);
        history.beforeStart += launch < run->firstLaunch + (access.byHost ? 1 : 0) ? 1 : 0;
        history.beforeEnd += launch < endLaunch || !run->cutFrom ? 1 : 0;
    };
    const std::span<const Transfer> transfers = run->transfers();
    std::uint32_t next = 0;
    const auto addTransfersBefore = [&](std::size_t launch) {
        for (; next < transfers.size() && transfers[next].launchesBefore <= launch; ++next)
            if (transfers[next].buffer == copy.buffer && transferTouches(transfers[next], cell * size, size))
                add({true, next}, transfers[next].launchesBefore);
    };
    const BufferCopy inWhole{copy.buffer, copy.launch + run->firstLaunch, copy.block};
    run->whole().forEachAccess(inWhole, stop,
                               [&](EventIndex index, const Event& event, std::uint32_t launch) {
                                   if (accessTouches(trace.siteOf(event), event, cell * size, size)) {
                                       addTransfersBefore(launch);
                                       add({false, index}, launch);
                                   }
                               });
    addTransfersBefore(trace.launches.size());
    return history;
}

const Transfer* CellHistory::lastWriteIfHosts() const {
    // A write that the log lacks may have come since.
    if (!run->analysis.incompleteReasons.empty())
        return nullptr;
    for (std::size_t row = beforeEnd; row-- > 0;) {
        const auto [byHost, index] = accesses[row];
        if (byHost ? run->transfers()[index].writes : run->whole().trace.events[index].writes())
            return byHost ? &run->transfers()[index] : nullptr;
    }
    return nullptr;
}

void CellHistoryModel::setHistory(CellHistory history) {
    beginResetModel();
    m_colors.reset();
    m_history = std::move(history);
    m_examples.clear();
    if (const RunPointer& run = m_history.run) {
        m_colors.emplace(*run);
        for (const AnalyzedRun* part : {run.get(), &run->whole()}) {
            for (const Finding& finding : part->analysis.findings) {
                for (const EventIndex event : finding.example)
                    m_examples.insert({false, part->firstEvent() + event});
                for (const std::uint32_t transfer : finding.exampleTransfers)
                    m_examples.insert({true, transfer});
            }
        }
    }
    endResetModel();
}

int CellHistoryModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_history.accesses.size());
}

int CellHistoryModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

bool CellHistoryModel::isOnShow(CellAccess access) const {
    const AnalyzedRun& run = *m_history.run;
    return access.byHost ||
           (access.index >= run.firstEvent() && access.index - run.firstEvent() < run.trace.events.size());
}

QString CellHistoryModel::textOf(CellAccess access, int column) const {
    const AnalyzedRun& whole = m_history.run->whole();
    const Trace& trace = whole.trace;
    if (access.byHost) {
        const Transfer& transfer = whole.transfers()[access.index];
        return std::array{QString(), tr("host"), transferText(transfer),
                          lineText(trace, transfer.position.file, transfer.position.line)}
            .at(column);
    }
    const Event& event = trace.events[access.index];
    const SourcePosition& position = trace.siteOf(event).position;
    switch (column) {
    case When:
        return numberText(event.time);
    case Who:
        return trace.launches.size() > 1 ? tr("block %1, %2")
                                               .arg(shortBlockName(whole, blockOfEvent(trace, access.index)),
                                                    threadName(trace, access.index))
                                         : actorName(whole, access.index);
    case What:
        return accessText(trace, event, m_history.cell);
    default:
        return lineText(trace, position.file, position.line);
    }
}

QString CellHistoryModel::toolTipOf(CellAccess access) const {
    const AnalyzedRun& whole = m_history.run->whole();
    if (access.byHost) {
        const Transfer& transfer = whole.transfers()[access.index];
        return tr("%1 %2 bytes, %3")
            .arg(transferText(transfer), numberText(transfer.rows * transfer.rowBytes),
                 streamName(transfer.place.stream));
    }
    return actorName(whole, access.index) + "\n" +
           qtText(whole.trace.siteOf(whole.trace.events[access.index]).instruction);
}

QPixmap CellHistoryModel::iconOf(CellAccess access) const {
    const AnalyzedRun& run = *m_history.run;
    const bool inExample = m_examples.contains(access);
    if (access.byHost) {
        const bool writes = run.transfers()[access.index].writes;
        return historyIcon(theme().muted, !writes, writes, inExample);
    }
    const Event& event = run.whole().trace.events[access.index];
    const QColor color = m_colors && isOnShow(access)
                             ? m_colors->colorOf(blockOfEvent(run.trace, access.index - run.firstEvent()))
                             : theme().faint;
    return historyIcon(color, event.reads(), event.writes(), inExample);
}

QVariant CellHistoryModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const CellAccess access = m_history.accesses.at(index.row());
    const int column = index.column();
    const bool atEdge = column == When || column == Where;
    switch (role) {
    case Qt::DisplayRole:
        return textOf(access, column);
    case Qt::ToolTipRole:
        return plainToolTip(toolTipOf(access));
    case Qt::DecorationRole:
        return column == Who ? QVariant(iconOf(access)) : QVariant();
    case Qt::FontRole:
        return column == When                       ? Theme::codeFont(11)
               : column == What && isOnShow(access) ? Theme::strongFont(12)
                                                    : Theme::font(12);
    case Qt::ForegroundRole:
        return atEdge || !isOnShow(access) ? theme().muted : theme().text;
    case Qt::BackgroundRole:
        return m_examples.contains(access) ? QVariant(theme().badSoft) : QVariant();
    case Qt::TextAlignmentRole:
        return static_cast<int>(Qt::AlignVCenter | (atEdge ? Qt::AlignRight : Qt::AlignLeft));
    default:
        return {};
    }
}

} // namespace blockscope
