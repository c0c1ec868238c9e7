#include "widgets/warp/warp_plot.h"

#include "widgets/base/labels.h"
#include "widgets/model/selection.h"
#include "widgets/warp/warp_painter.h"

#include <QKeyEvent>
#include <QPainter>

#include <bit>

namespace blockscope {

RequestFilter requestFilterOf(const Selection& selection) {
    const std::optional<std::size_t> cell = selection.cell();
    return {selection.focus(), cell ? selection.copy() : std::nullopt, cell.value_or(0)};
}

WarpPlot::WarpPlot(Selection* selection, QWidget* parent) : QWidget(parent), m_selection(selection) {
    setAccessibleName(tr("Lanes of one warp request"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumHeight(scaled(60));
    showToolTipsOf(*this, [this](const QPoint& position) {
        const std::optional<std::uint32_t> lane = laneAt(position);
        return lane ? plainToolTip(m_picture.laneSentence(*lane)) : QString();
    });
    for (const auto signal : {&Selection::focusChanged, &Selection::cellChanged, &Selection::runChanged})
        connect(selection, signal, this, &WarpPlot::refresh);
}

void WarpPlot::setPicture(WarpPicture picture) {
    m_picture = std::move(picture);
    refresh();
}

void WarpPlot::refresh() {
    QStringList sentences;
    if (isLive())
        sentences = {m_picture.subject, m_picture.verdict + "."};
    if (const std::uint32_t picked = pickedLanes(); picked != 0)
        sentences << m_picture.laneSentence(std::countr_zero(picked));
    setAccessibleDescription(sentences.join(' '));
    update();
}

bool WarpPlot::isLive() const {
    return m_picture.run && m_picture.run == m_selection->run() && !m_selection->isConcealed();
}

std::uint32_t WarpPlot::pickedLanes() const {
    if (!isLive())
        return 0;
    const Trace& trace = m_picture.run->trace;
    const std::uint32_t launch = m_picture.costed.request.launch;
    const RequestFilter filter = requestFilterOf(*m_selection);
    std::uint32_t lanes = 0;
    for (const LanePlace& place : m_picture.lanes) {
        const Event& access = trace.events[place.event];
        if (filter.focus.thread ? filter.focus.matches(trace, launch, access)
                                : filter.touchesCell(trace, launch, access))
            lanes |= 1U << place.lane;
    }
    return lanes;
}

std::optional<std::uint32_t> WarpPlot::laneAt(QPointF point) const {
    return isLive() ? WarpLayout(m_picture, size()).laneAt(point) : std::nullopt;
}

void WarpPlot::pickLane(const LanePlace& place) {
    // Each of these may bring another picture, so nothing of this one is read after the first.
    const RunPointer run = m_picture.run;
    const EventIndex event = place.event;
    Focus focus = Focus::onThreadOf(run->trace, event);
    focus.line = m_selection->focus().line;
    m_selection->pickFocus(focus);
    if (const std::optional<BufferCopy> copy = run->copyOf(event)) {
        m_selection->pickCopy(*copy);
        m_selection->pickCell(firstCellOf(run->trace, run->trace.events[event]));
    }
}

void WarpPlot::dropLane() {
    m_selection->pickCell(std::nullopt);
    m_selection->pickFocus({.line = m_selection->focus().line});
}

void WarpPlot::leaveEvent(QEvent* /*event*/) {
    m_hovered.reset();
    update();
}

void WarpPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (m_picture.run && m_selection->isConcealed())
        paintConcealedWarp(painter, m_picture, size());
    else if (m_picture.run)
        paintWarp(painter, m_picture, size(), pickedLanes() | (m_hovered ? 1U << *m_hovered : 0));
    if (hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange)) {
        painter.setPen(QPen(theme().accent, 1));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    }
}

void WarpPlot::mouseMoveEvent(QMouseEvent* event) {
    if (const auto lane = laneAt(event->position()); std::exchange(m_hovered, lane) != lane)
        update();
}

void WarpPlot::mousePressEvent(QMouseEvent* event) {
    const std::optional<std::uint32_t> lane = laneAt(event->position());
    if (const LanePlace* place = lane ? m_picture.placeOf(*lane) : nullptr)
        pickLane(*place);
    else if (pickedLanes() != 0)
        dropLane();
}

void WarpPlot::keyPressEvent(QKeyEvent* event) {
    const std::uint32_t picked = pickedLanes();
    const int key = event->key();
    const bool forwards = key == Qt::Key_Right || key == Qt::Key_D;
    const bool isPlain = (event->modifiers() & ~Qt::KeypadModifier) == Qt::NoModifier;
    if (isPlain && key == Qt::Key_Escape && picked != 0) {
        dropLane();
    } else if (isPlain && isLive() && (forwards || key == Qt::Key_Left || key == Qt::Key_A)) {
        const LanePlace* present = picked != 0 ? m_picture.placeOf(std::countr_zero(picked)) : nullptr;
        const std::ptrdiff_t next = present ? present - m_picture.lanes.data() + (forwards ? 1 : -1) : 0;
        pickLane(m_picture.lanes[std::clamp<std::ptrdiff_t>(next, 0, std::ssize(m_picture.lanes) - 1)]);
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace blockscope
