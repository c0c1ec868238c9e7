#include "widgets/timeline/transport_button.h"

#include "widgets/base/theme.h"

#include <QAction>
#include <QPainter>

namespace blockscope {
namespace {

/// Around the origin, within 7 units of it.
void drawTransportSymbol(QPainter& painter, TransportButton::Symbol symbol, const QColor& ink) {
    using Symbol = TransportButton::Symbol;
    painter.setPen(QPen(ink, 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setBrush(ink);
    switch (symbol) {
    case Symbol::Play:
        painter.drawPolygon(QPolygonF({{-3, -4.5}, {4.6, 0}, {-3, 4.5}}));
        break;
    case Symbol::Pause:
        painter.drawRect(QRectF(-3.4, -4, 1.4, 8));
        painter.drawRect(QRectF(2, -4, 1.4, 8));
        break;
    case Symbol::Step:
        painter.drawPolyline(QPolygonF({{-2, -4.5}, {2.5, 0}, {-2, 4.5}}));
        break;
    }
}

} // namespace

TransportButton::TransportButton(QAction* action, Symbol symbol, bool backwards, QWidget* parent)
    : QToolButton(parent), m_symbol(symbol), m_backwards(backwards) {
    setDefaultAction(action);
    setAccessibleName(action->text());
    setAttribute(Qt::WA_Hover);
    setFocusPolicy(Qt::TabFocus);
    setFixedSize(scaled(symbol == Symbol::Play ? 30 : 23), scaled(30));
}

void TransportButton::setSymbol(Symbol symbol) {
    m_symbol = symbol;
    setAccessibleName(text());
    update();
}

void TransportButton::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(QRectF(rect()).center());
    painter.scale(scaled(m_backwards ? -1.0 : 1.0), scaled(1.0));
    const bool isMain = m_symbol == Symbol::Play || m_symbol == Symbol::Pause;
    const bool isLit = isEnabled() && (underMouse() || isDown());
    const QColor ink = !isEnabled() ? theme().faint : isMain || isLit ? theme().accent : theme().text;
    painter.setPen(hasFocus() ? QPen(isMain ? theme().text : theme().accent, 1.5) : QPen(Qt::NoPen));
    if (isMain) {
        painter.setBrush(ink);
        painter.drawEllipse(QPointF(), 13, 13);
    } else {
        painter.setBrush(isLit ? QBrush(theme().accentSoft) : QBrush());
        painter.drawRoundedRect(QRectF(-10.5, -12, 21, 24), 5, 5);
    }
    drawTransportSymbol(painter, m_symbol, isMain ? theme().panel : ink);
}

} // namespace blockscope
