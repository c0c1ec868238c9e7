#include "widgets/scheduler/scheduler_list.h"

#include "gpu/trace/move_wording.h"
#include "widgets/model/selection.h"
#include "widgets/scheduler/scheduler_model.h"
#include "widgets/scheduler/scheduler_row_painter.h"
#include "widgets/scheduler/scheduler_source.h"

#include <QMouseEvent>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>

namespace blockscope {
namespace {

/// Empty if some of the row can go, as far as its groups tell.
std::optional<std::string> whyRowCannotGo(const SchedulerRow& row) {
    if (row.groups.empty())
        return std::string(kWaitsForSmReason);
    if (std::ranges::any_of(row.groups, &LaneGroup::canGo))
        return std::nullopt;
    const auto waiting = std::ranges::find_if(
        row.groups, [](const LaneGroup& group) { return group.state != GroupState::Ended; });
    return "it " + (waiting == row.groups.end() ? row.groups.front() : *waiting).obstacle;
}

} // namespace

SchedulerList::SchedulerList(SchedulerSource* schedule, QWidget* parent)
    : QListView(parent), m_schedule(schedule), m_model(new SchedulerModel(schedule, this)),
      m_painter(new SchedulerRowPainter(m_model, this)) {
    setAccessibleName(tr("Who goes next"));
    setAccessibleDescription(tr("Return moves a row one step, and Shift+Return until it waits or ends. Right "
                                "and Left open and close it."));
    setModel(m_model);
    setItemDelegate(m_painter);
    setFrameShape(QFrame::NoFrame);
    setUniformItemSizes(true);
    setSelectionMode(NoSelection);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    viewport()->setAttribute(Qt::WA_Hover);
    viewport()->setCursor(Qt::PointingHandCursor);
    connect(schedule, &SchedulerSource::changed, this, &SchedulerList::reload);
    connect(schedule->selection(), &Selection::findingChanged, this, &SchedulerList::reload);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int pixels) {
        if (!m_isRestoring && isVisible())
            m_schedule->outline().scrolledPixels = pixels;
    });
    reload();
}

void SchedulerList::reload() {
    const QScopedValueRollback restoring(m_isRestoring, true);
    m_model->reload();
    const std::optional<Move>& current = m_schedule->outline().current;
    setCurrentIndex(m_model->index(std::max(0, current ? m_model->rowOf(*current) : 0)));
    fitRows();
}

void SchedulerList::fitRows() {
    const QScopedValueRollback restoring(m_isRestoring, true);
    // The list's own height changes with the status below it, and rows must stay under the pointer.
    m_painter->fit({width(), parentWidget() ? parentWidget()->height() - scaled(100) : height()});
    doItemsLayout();
    verticalScrollBar()->setValue(m_schedule->outline().scrolledPixels);
    if (m_model->refusedRow() >= 0 && isVisible() && !m_isFolding) {
        scrollTo(m_model->index(m_model->refusedRow()));
        m_schedule->outline().scrolledPixels = verticalScrollBar()->value();
    }
}

void SchedulerList::resizeEvent(QResizeEvent* event) {
    const QScopedValueRollback restoring(m_isRestoring, true);
    QListView::resizeEvent(event);
    fitRows();
}

void SchedulerList::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QListView::currentChanged(current, previous);
    if (!m_isRestoring && current.isValid())
        m_schedule->outline().current = m_model->rowAt(current.row()).move;
}

void SchedulerList::go(int row, Reach reach) {
    Move move = m_model->rowAt(row).move;
    move.reach = reach;
    // While earlier moves are on their way, the row may be out of date, and only the simulator can tell.
    if (const auto reason = whyRowCannotGo(m_model->rowAt(row)); reason && m_schedule->isUpToDate())
        m_schedule->refuse({move, QString::fromStdString(cannotGo(move, *reason))});
    else
        m_schedule->make(move);
}

void SchedulerList::flip(int row) {
    const Move& move = m_model->rowAt(row).move;
    auto& flipped = m_schedule->outline().flipped;
    if (const auto [place, isNew] = flipped.emplace(move.block, move.warp); !isNew)
        flipped.erase(place);
    const QScopedValueRollback folding(m_isFolding, true);
    reload();
}

void SchedulerList::mousePressEvent(QMouseEvent* event) {
    const QModelIndex index = indexAt(event->pos());
    if (!index.isValid() || event->button() != Qt::LeftButton)
        return;
    const QRect box = visualRect(index);
    setCurrentIndex(index);
    const SchedulerRow& row = m_model->rowAt(index.row());
    m_schedule->outline().current = row.move;
    const bool goesOn = event->modifiers().testFlag(Qt::ShiftModifier) ||
                        SchedulerRowPainter::goOnBox(box).contains(event->pos());
    if (row.fold != SchedulerRow::Fold::None &&
        event->pos().x() <= SchedulerRowPainter::foldBox(box, row.depth).right())
        flip(index.row());
    else
        go(index.row(), goesOn ? Reach::UntilBlocked : Reach::Step);
}

/// Two quick clicks are two moves.
void SchedulerList::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
}

void SchedulerList::keyPressEvent(QKeyEvent* event) {
    const int row = currentIndex().row();
    const int key = event->key();
    if (row >= 0 && (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space)) {
        go(row, event->modifiers().testFlag(Qt::ShiftModifier) ? Reach::UntilBlocked : Reach::Step);
    } else if (row >= 0 && (key == Qt::Key_Right || key == Qt::Key_Left)) {
        if (m_model->rowAt(row).fold ==
            (key == Qt::Key_Right ? SchedulerRow::Fold::Closed : SchedulerRow::Fold::Open))
            flip(row);
    } else {
        QListView::keyPressEvent(event);
    }
}

bool SchedulerList::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QModelIndex index = indexAt(help->pos());
        const bool isOnButton = index.isValid() && !whyRowCannotGo(m_model->rowAt(index.row())) &&
                                SchedulerRowPainter::goOnBox(visualRect(index)).contains(help->pos());
        if (isOnButton) {
            QToolTip::showText(help->globalPos(), tr("Go on until it waits or ends (Shift+Return)"), this);
            return true;
        }
    }
    return QListView::viewportEvent(event);
}

} // namespace blockscope
