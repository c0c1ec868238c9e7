#include "widgets/flow/flow_plot.h"

#include "widgets/base/labels.h"
#include "widgets/model/selection.h"

#include <QKeyEvent>
#include <QPainter>

#include <cmath>

namespace blockscope {

FlowPlot::FlowPlot(Selection* selection, QWidget* parent) : QWidget(parent), m_selection(selection) {
    setAccessibleName(tr("Values of each round, and what each came from"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumHeight(scaled(60));
    showToolTipsOf(*this, [this](const QPoint& position) {
        const std::optional<FlowLayout> layout = flowLayout();
        const std::optional<std::uint32_t> value = layout ? layout->valueAt(position) : std::nullopt;
        return value ? plainToolTip(m_picture->sentencesOn(*value)) : QString();
    });
    for (const auto signal : {&Selection::momentChanged, &Selection::cellChanged, &Selection::runChanged})
        connect(selection, signal, this, &FlowPlot::refresh);
    connect(selection, &Selection::framingChanged, this, &FlowPlot::refresh);
}

void FlowPlot::setPicture(std::shared_ptr<const FlowPicture> picture) {
    if (std::exchange(m_picture, std::move(picture)) != m_picture)
        m_clicked.reset();
    refresh();
}

void FlowPlot::refresh() {
    const std::optional<std::uint32_t> picked = pickedValue();
    setAccessibleDescription(picked         ? m_picture->sentencesOn(*picked)
                             : flowLayout() ? m_picture->verdict
                                            : QString());
    update();
    emit scrolled();
}

std::optional<FlowLayout> FlowPlot::flowLayout() const {
    if (!m_picture || m_picture->flow.rows.empty() || m_selection->isConcealed())
        return std::nullopt;
    return FlowLayout(m_picture->flow, m_selection->framing().flow, size());
}

std::optional<std::uint32_t> FlowPlot::pickedValue() const {
    if (!m_picture || m_picture->run != m_selection->run() || !m_selection->cell())
        return std::nullopt;
    const auto isPicked = [this](std::uint32_t index) {
        const RoundFlow::Value& value = m_picture->flow.values[index];
        return value.cell == m_selection->cell() && m_picture->arrayOf(value.row).copy == m_selection->copy();
    };
    if (m_clicked && isPicked(*m_clicked))
        return m_clicked;
    for (auto index = static_cast<std::uint32_t>(m_picture->flow.values.size()); index-- > 0;)
        if (isPicked(index))
            return index;
    return std::nullopt;
}

void FlowPlot::reframe(double factor, double anchor, double across, double rowsDown) {
    constexpr double kFewestColumns = 8;
    const std::optional<FlowLayout> layout = flowLayout();
    if (!layout)
        return;
    const RoundFlow& flow = m_picture->flow;
    const auto rows = static_cast<double>(flow.rows.size());
    Framing framing = m_selection->framing();
    const double shown = layout->endRow() - layout->firstRow();
    const double first = std::clamp(layout->firstRow() + rowsDown, 0.0, rows - shown);
    framing.flow = {
        framing.flow.columns.magnified(factor, anchor, kFewestColumns / static_cast<double>(flow.columns()))
            .panned(across),
        {first / rows, 1}};
    m_selection->setFraming(framing);
}

void FlowPlot::resizeEvent(QResizeEvent* /*event*/) {
    emit scrolled();
}

void FlowPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (m_selection->isConcealed())
        drawQuestion(painter, rect().adjusted(0, scaled(4), 0, 0));
    else if (const std::optional<FlowLayout> layout = flowLayout())
        paintFlow(painter, *m_picture, *layout,
                  m_picture->run == m_selection->run() ? m_selection->moment() : std::nullopt, pickedValue());
}

void FlowPlot::mousePressEvent(QMouseEvent* event) {
    const std::optional<FlowLayout> layout = flowLayout();
    if (!layout || m_picture->run != m_selection->run())
        return;
    m_clicked = layout->valueAt(event->position());
    if (!m_clicked)
        return m_selection->pickCell(std::nullopt);
    const std::shared_ptr<const FlowPicture> picture = m_picture;
    const RoundFlow::Value& value = picture->flow.values[*m_clicked];
    // The block stays in view, whatever buffer the cell is of.
    if (const FlowScope& scope = picture->scope; scope.block)
        m_selection->pickFocus({.block = LaunchBlock{scope.launch, *scope.block}});
    m_selection->pickPlace({picture->arrayOf(value.row).copy, value.cell});
    refresh();
}

void FlowPlot::wheelEvent(QWheelEvent* event) {
    const std::optional<FlowLayout> layout = flowLayout();
    if (!layout)
        return event->ignore();
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    const QRectF& area = layout->area();
    if (std::abs(notches.x()) > std::abs(notches.y()))
        reframe(1, 0, -notches.x() * 0.15, 0);
    else if (event->modifiers().testFlag(Qt::ShiftModifier))
        reframe(1, 0, 0, notches.y() > 0 ? -2 : 2);
    else
        reframe(std::pow(1.5, notches.y()),
                std::clamp((event->position().x() - area.left()) / area.width(), 0.0, 1.0), 0, 0);
}

void FlowPlot::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (event->modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier))
        return QWidget::keyPressEvent(event);
    if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus)
        reframe(key == Qt::Key_Minus ? 0.5 : 2, 0, 0, 0);
    else if (key == Qt::Key_0)
        reframe(1e-9, 0, 0, -1e9);
    else if (key == Qt::Key_A || key == Qt::Key_D)
        reframe(1, 0, key == Qt::Key_A ? -0.25 : 0.25, 0);
    else if (key == Qt::Key_W || key == Qt::Key_S)
        reframe(1, 0, 0, key == Qt::Key_W ? -2 : 2);
    else if (key == Qt::Key_Escape && pickedValue())
        m_selection->pickCell(std::nullopt);
    else
        QWidget::keyPressEvent(event);
}

} // namespace blockscope
