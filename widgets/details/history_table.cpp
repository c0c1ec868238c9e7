#include "widgets/details/history_table.h"

#include "widgets/base/theme.h"
#include "widgets/details/cell_history_model.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QtMath>

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kHistoryPadding = 5;
constexpr int kHistoryIconRoom = 30;

class HistoryDelegate : public QStyledItemDelegate {
public:
    explicit HistoryDelegate(HistoryTable* table) : QStyledItemDelegate(table), m_table(table) {}

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& /*option*/,
                                 const QModelIndex& index) const override {
        const QFontMetrics metrics(index.data(Qt::FontRole).value<QFont>());
        const int width = metrics.horizontalAdvance(index.data().toString()) + 2 +
                          scaled(2 * kHistoryPadding) +
                          (index.column() == CellHistoryModel::Who ? scaled(kHistoryIconRoom) : 0);
        return {qCeil(width * m_table->growth()) + 1, HistoryTable::heightOfRow(m_table->growth())};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        constexpr double kPale = 0.45;
        painter->save();
        paintGround(*painter, option, index);
        painter->setOpacity(index.data(CellHistoryModel::IsPale).toBool() ? kPale : 1);
        painter->translate(option.rect.topLeft());
        painter->scale(m_table->growth(), m_table->growth());
        QRect box = QRect(QPoint(), option.rect.size() / m_table->growth())
                        .adjusted(scaled(kHistoryPadding), 0, -scaled(kHistoryPadding), 0);
        if (index.column() == CellHistoryModel::Who) {
            painter->setRenderHint(QPainter::SmoothPixmapTransform);
            painter->drawPixmap(box.left(), box.top() + (box.height() - scaled(12)) / 2,
                                index.data(Qt::DecorationRole).value<QPixmap>());
            box.adjust(scaled(kHistoryIconRoom), 0, 0, 0);
        }
        auto font = index.data(Qt::FontRole).value<QFont>();
        font.setUnderline(index.column() == CellHistoryModel::Where &&
                          option.state.testFlag(QStyle::State_MouseOver));
        painter->setFont(font);
        painter->setPen(index.data(Qt::ForegroundRole).value<QColor>());
        const bool atEdge =
            index.column() == CellHistoryModel::When || index.column() == CellHistoryModel::Where;
        painter->drawText(
            box, Qt::AlignVCenter | (atEdge ? Qt::AlignRight : Qt::AlignLeft),
            painter->fontMetrics().elidedText(index.data().toString(), Qt::ElideRight, box.width()));
        painter->restore();
    }

private:
    static void paintGround(QPainter& painter, const QStyleOptionViewItem& option, const QModelIndex& index) {
        const QRect ground = option.rect.adjusted(0, 1, 0, 0);
        if (const QVariant color = index.data(Qt::BackgroundRole); color.isValid())
            painter.fillRect(ground, color.value<QColor>());
        if (index.column() == 0 && index.data(CellHistoryModel::IsLit).toBool())
            painter.fillRect(ground.left(), ground.top(), scaled(3), ground.height(), theme().accent);
        if (index.data(CellHistoryModel::FollowsGap).toBool()) {
            painter.setPen(QPen(theme().faint, 1, Qt::DotLine));
            painter.drawLine(option.rect.topLeft(), option.rect.topRight());
        }
        if (option.state.testFlags(QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange)) {
            painter.setPen(theme().accent);
            painter.drawRect(ground.adjusted(0, 0, -1, -1));
        }
    }

    HistoryTable* m_table;
};

} // namespace

HistoryTable::HistoryTable(Selection* selection, CellHistoryModel* history, QWidget* parent)
    : QTableView(parent), m_selection(selection), m_history(history) {
    setObjectName("history");
    setAccessibleName(tr("Accesses to the cell"));
    setAccessibleDescription(tr("Return goes to an access, or in the last column to its line."));
    setModel(history);
    setItemDelegate(new HistoryDelegate(this));
    setFrameShape(QFrame::NoFrame);
    setShowGrid(false);
    setTabKeyNavigation(false);
    setSelectionMode(QAbstractItemView::NoSelection);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setAttribute(Qt::WA_Hover);
    viewport()->setCursor(Qt::PointingHandCursor);
    for (QHeaderView* header : {verticalHeader(), horizontalHeader()}) {
        header->hide();
        header->setMinimumSectionSize(1);
        header->setSectionResizeMode(QHeaderView::Fixed);
    }
    verticalHeader()->setDefaultSectionSize(heightOfRow(1));
    connect(history, &QAbstractItemModel::modelReset, this, &HistoryTable::fitColumns);
    connect(this, &QTableView::clicked, this, &HistoryTable::goTo);
}

int HistoryTable::heightOfRow(double growth) {
    return qRound(scaled(20) * growth);
}

void HistoryTable::setGrowth(double growth) {
    if (growth == m_growth)
        return;
    m_growth = growth;
    verticalHeader()->setDefaultSectionSize(heightOfRow(growth));
    fitColumns();
}

void HistoryTable::fitColumns() {
    constexpr int kRowsMeasured = 48;
    std::array<int, CellHistoryModel::ColumnCount> widths{};
    const int rows = m_history->rowCount();
    // Spread over the rows, from the last, whose time is the longest.
    for (int row = rows - 1; row >= 0; row -= std::max(1, std::min(row, rows / kRowsMeasured)))
        for (int column = 0; column < CellHistoryModel::ColumnCount; ++column)
            widths.at(column) = std::max(widths.at(column),
                                         itemDelegate()->sizeHint({}, m_history->index(row, column)).width());
    int& who = widths[CellHistoryModel::Who];
    int& what = widths[CellHistoryModel::What];
    const int room =
        std::max(2, viewport()->width() - widths[CellHistoryModel::When] - widths[CellHistoryModel::Where]);
    who = who + what <= room ? who + std::min((room - who - what) / 2, scaled(30))
                             : room * who / std::max(1, who + what);
    what = room - who;
    for (int column = 0; column < CellHistoryModel::ColumnCount; ++column)
        setColumnWidth(column, widths.at(column));
}

void HistoryTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitColumns();
}

void HistoryTable::keyPressEvent(QKeyEvent* event) {
    const bool chooses =
        event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space;
    if (chooses && currentIndex().isValid())
        goTo(currentIndex());
    else
        QTableView::keyPressEvent(event);
}

void HistoryTable::goTo(const QModelIndex& index) {
    const std::optional<CellAccess> access = m_history->accessAt(index.row());
    if (!access) {
        m_selection->pickFocus({});
        m_selection->pickMoment(Moment::start());
        return;
    }
    const std::optional<EventIndex> shown = m_history->history()->visibleEvent(*access);
    const SourcePosition position = m_history->positionAt(index.row());
    if (position.line > 0 && (index.column() == CellHistoryModel::Where || !shown)) {
        m_selection->pickFocus({.line = position});
    } else if (shown) {
        const Trace& trace = m_selection->run()->trace;
        const Event& event = trace.events[*shown];
        m_selection->pickFocus(Focus::onThreadOf(trace, *shown));
        // Nothing tells the events of one tick of a GPU's clock apart.
        m_selection->pickMoment(trace.run.backend == Backend::Gpu ? Moment{event.time, kNoEvent, *shown}
                                                                  : Moment::after(*shown, event));
    }
}

} // namespace blockscope
