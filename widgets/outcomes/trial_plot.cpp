#include "widgets/outcomes/trial_plot.h"

#include "widgets/base/labels.h"
#include "widgets/outcomes/outcomes_source.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace blockscope {

TrialPlot::TrialPlot(OutcomesSource* trials, QWidget* parent) : QWidget(parent), m_trials(trials) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumHeight(scaled(72));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void TrialPlot::followTrials() {
    connect(m_trials, &OutcomesSource::changed, this, &TrialPlot::describeItems);
    connect(m_trials, &OutcomesSource::started, this, [this] { m_cursor.reset(); });
    describeItems();
}

void TrialPlot::describeItems() {
    QStringList texts;
    for (std::size_t item = 0; item < itemCount(); ++item)
        texts << itemText(item).section('\n', 0, 0);
    setAccessibleDescription(texts.join('\n'));
    update();
}

int TrialPlot::grown(int pixels) const {
    const double room = std::min(width() / scaled(700.0), height() / scaled(260.0));
    return qRound(pixels * std::clamp(room, 1.0, 1.5));
}

double TrialPlot::lineHeight() const {
    return scaled(grown(12) * 1.3);
}

TrialPlot::Key TrialPlot::shownKey() {
    return {tr("on show"),
            [](QPainter& painter, const QRectF& box) { painter.fillRect(box, theme().accentSoft); }};
}

void TrialPlot::paintCaption(QPainter& painter, const std::vector<Key>& keys, const QString& axis) const {
    QRectF line(0, height() - lineHeight(), width(), lineHeight());
    painter.setFont(Theme::font(grown(12)));
    const QFontMetricsF metrics(painter.font());
    const double side = lineHeight() * 0.75;
    for (const Key& key : keys) {
        if (key.draw) {
            key.draw(painter, {line.left() + 1, line.center().y() - side / 2, side, side});
            line.setLeft(line.left() + side * 1.5);
        }
        painter.setPen(theme().muted);
        painter.drawText(line, Qt::AlignVCenter, key.text);
        line.setLeft(line.left() + metrics.horizontalAdvance(key.text) + side * 1.2);
    }
    painter.setFont(Theme::strongFont(grown(12)));
    const QFontMetricsF strong(painter.font());
    line.setLeft(std::max(line.left(), (width() - strong.horizontalAdvance(axis)) / 2));
    painter.setPen(theme().text);
    painter.drawText(line, Qt::AlignVCenter, strong.elidedText(axis, Qt::ElideRight, line.width() + 1));
}

std::optional<std::size_t> TrialPlot::itemAt(const QPointF& position) const {
    for (std::size_t item = 0; item < itemCount(); ++item)
        if (itemArea(item).contains(position))
            return item;
    return std::nullopt;
}

std::size_t TrialPlot::cursorItem() const {
    return std::min(m_cursor.value_or(shownItem().value_or(0)), itemCount() - 1);
}

void TrialPlot::paintEvent(QPaintEvent* /*event*/) {
    if (itemCount() == 0)
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setOpacity(m_trials->isOutOfDate() ? 0.4 : 1);
    paintItems(painter);
    painter.setOpacity(1);
    painter.setBrush(Qt::NoBrush);
    const auto outline = [&](std::size_t item, const QPen& pen) {
        painter.setPen(pen);
        painter.drawRoundedRect(itemOutline(item).adjusted(1, 1, -1, -1), scaled(5.0), scaled(5.0));
    };
    if (m_hovered && *m_hovered < itemCount())
        outline(*m_hovered, QPen(theme().faint, 1));
    if (hasFocus())
        outline(cursorItem(), QPen(theme().accent, scaled(1.5)));
}

bool TrialPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const std::optional<std::size_t> item = itemAt(help->pos());
    QToolTip::showText(help->globalPos(), item ? plainToolTip(itemText(*item)) : QString(), this);
    return true;
}

void TrialPlot::mousePressEvent(QMouseEvent* event) {
    if (const auto item = itemAt(event->position()); item && event->button() == Qt::LeftButton) {
        m_cursor = item;
        openItem(*item);
    }
}

void TrialPlot::mouseMoveEvent(QMouseEvent* event) {
    if (const auto item = itemAt(event->position()); std::exchange(m_hovered, item) != item) {
        setCursor(item ? Qt::PointingHandCursor : Qt::ArrowCursor);
        update();
    }
}

void TrialPlot::leaveEvent(QEvent* /*event*/) {
    m_hovered.reset();
    update();
}

void TrialPlot::keyPressEvent(QKeyEvent* event) {
    if (itemCount() == 0 || (event->modifiers() & ~Qt::KeypadModifier))
        return event->ignore();
    const std::size_t item = cursorItem();
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Up:
    case Qt::Key_A:
    case Qt::Key_W:
        m_cursor = item - std::min<std::size_t>(item, 1);
        break;
    case Qt::Key_Right:
    case Qt::Key_Down:
    case Qt::Key_D:
    case Qt::Key_S:
        m_cursor = std::min(item + 1, itemCount() - 1);
        break;
    case Qt::Key_Home:
        m_cursor = 0;
        break;
    case Qt::Key_End:
        m_cursor = itemCount() - 1;
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space:
        return openItem(item);
    default:
        return event->ignore();
    }
    QToolTip::showText(mapToGlobal(itemOutline(*m_cursor).bottomLeft().toPoint()),
                       plainToolTip(itemText(*m_cursor)), this);
    update();
}

} // namespace blockscope
