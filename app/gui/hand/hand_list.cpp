#include "app/gui/hand/hand_list.h"

#include "app/gui/hand/hand_driver.h"
#include "app/gui/hand/hand_model.h"
#include "app/gui/hand/hand_row_painter.h"
#include "gpu/trace/move_wording.h"
#include "widgets/model/selection.h"

#include <QMouseEvent>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>

namespace blockscope {
namespace {

/// Empty if some of the row can go, as far as its groups tell.
std::optional<std::string> whyRowCannotGo(const HandRow& row) {
    if (row.groups.empty())
        return std::string(kWaitsForSmReason);
    if (std::ranges::any_of(row.groups, &LaneGroup::canGo))
        return std::nullopt;
    const auto waiting = std::ranges::find_if(
        row.groups, [](const LaneGroup& group) { return group.state != GroupState::Ended; });
    return "it " + (waiting == row.groups.end() ? row.groups.front() : *waiting).obstacle;
}

} // namespace

HandList::HandList(HandDriver* driver, QWidget* parent)
    : QListView(parent), m_driver(driver), m_model(new HandModel(driver, this)),
      m_painter(new HandRowPainter(m_model, this)) {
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
    connect(driver, &HandDriver::changed, this, &HandList::reload);
    connect(driver->selection(), &Selection::findingChanged, this, &HandList::reload);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int pixels) {
        if (!m_isRestoring && isVisible())
            m_driver->outline().scrolledPixels = pixels;
    });
    reload();
}

void HandList::reload() {
    const QScopedValueRollback restoring(m_isRestoring, true);
    m_model->reload();
    const std::optional<Move>& current = m_driver->outline().current;
    setCurrentIndex(m_model->index(std::max(0, current ? m_model->rowOf(*current) : 0)));
    fitRows();
}

void HandList::fitRows() {
    const QScopedValueRollback restoring(m_isRestoring, true);
    // The list's own height changes with the status below it, and rows must stay under the pointer.
    m_painter->fit({width(), parentWidget() ? parentWidget()->height() - scaled(100) : height()});
    doItemsLayout();
    verticalScrollBar()->setValue(m_driver->outline().scrolledPixels);
    if (m_model->refusedRow() >= 0 && isVisible() && !m_isFolding) {
        scrollTo(m_model->index(m_model->refusedRow()));
        m_driver->outline().scrolledPixels = verticalScrollBar()->value();
    }
}

void HandList::resizeEvent(QResizeEvent* event) {
    const QScopedValueRollback restoring(m_isRestoring, true);
    QListView::resizeEvent(event);
    fitRows();
}

void HandList::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QListView::currentChanged(current, previous);
    if (!m_isRestoring && current.isValid())
        m_driver->outline().current = m_model->rowAt(current.row()).move;
}

void HandList::go(int row, Reach reach) {
    Move move = m_model->rowAt(row).move;
    move.reach = reach;
    // While earlier moves are on their way, the row may be out of date, and only the simulator can tell.
    if (const auto reason = whyRowCannotGo(m_model->rowAt(row)); reason && m_driver->isUpToDate())
        m_driver->refuse({move, QString::fromStdString(cannotGo(move, *reason))});
    else
        m_driver->make(move);
}

void HandList::flip(int row) {
    const Move& move = m_model->rowAt(row).move;
    auto& flipped = m_driver->outline().flipped;
    if (const auto [place, isNew] = flipped.emplace(move.block, move.warp); !isNew)
        flipped.erase(place);
    const QScopedValueRollback folding(m_isFolding, true);
    reload();
}

void HandList::mousePressEvent(QMouseEvent* event) {
    const QModelIndex index = indexAt(event->pos());
    if (!index.isValid() || event->button() != Qt::LeftButton)
        return;
    const QRect box = visualRect(index);
    setCurrentIndex(index);
    const HandRow& row = m_model->rowAt(index.row());
    m_driver->outline().current = row.move;
    const bool goesOn =
        event->modifiers().testFlag(Qt::ShiftModifier) || HandRowPainter::goOnBox(box).contains(event->pos());
    if (row.fold != HandRow::Fold::None &&
        event->pos().x() <= HandRowPainter::foldBox(box, row.depth).right())
        flip(index.row());
    else
        go(index.row(), goesOn ? Reach::UntilBlocked : Reach::Step);
}

/// Two quick clicks are two moves.
void HandList::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
}

void HandList::keyPressEvent(QKeyEvent* event) {
    const int row = currentIndex().row();
    const int key = event->key();
    if (row >= 0 && (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space)) {
        go(row, event->modifiers().testFlag(Qt::ShiftModifier) ? Reach::UntilBlocked : Reach::Step);
    } else if (row >= 0 && (key == Qt::Key_Right || key == Qt::Key_Left)) {
        if (m_model->rowAt(row).fold == (key == Qt::Key_Right ? HandRow::Fold::Closed : HandRow::Fold::Open))
            flip(row);
    } else {
        QListView::keyPressEvent(event);
    }
}

bool HandList::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QModelIndex index = indexAt(help->pos());
        const bool isOnButton = index.isValid() && !whyRowCannotGo(m_model->rowAt(index.row())) &&
                                HandRowPainter::goOnBox(visualRect(index)).contains(help->pos());
        if (isOnButton) {
            QToolTip::showText(help->globalPos(), tr("Go on until it waits or ends (Shift+Return)"), this);
            return true;
        }
    }
    return QListView::viewportEvent(event);
}

} // namespace blockscope
