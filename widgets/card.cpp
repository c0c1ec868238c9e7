#include "widgets/card.h"

#include "widgets/labels.h"

#include <QBoxLayout>
#include <QEvent>

namespace blockscope {

Card::Card(QWidget* parent)
    : QFrame(parent), m_heading(new QHBoxLayout), m_title(paragraph({}, Theme::strongFont(15))),
      m_controls(new QWidget), m_body(new QVBoxLayout) {
    m_title->setAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_title->setMinimumHeight(28);
    auto* controls = new QHBoxLayout(m_controls);
    controls->setContentsMargins({});
    controls->setSpacing(8);

    m_heading->addWidget(m_title, 1);
    m_heading->addWidget(m_controls, 0, Qt::AlignRight);
    m_heading->setContentsMargins(14, 8, 12, 0);
    m_body->setContentsMargins(14, 0, 12, 8);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addLayout(m_heading);
    column->addLayout(m_body, 1);
}

QString Card::title() const {
    return m_title->text();
}

void Card::hideControls() {
    m_controls->hide();
}

void Card::setTitle(const QString& title, const QString& brief) {
    m_fullTitle = title;
    m_briefTitle = brief.isEmpty() ? title : brief;
    fitTitle();
}

void Card::fitTitle() {
    const int controls = m_controls->isHidden() ? 0 : m_controls->sizeHint().width();
    const int room = contentsRect().marginsRemoved(m_heading->contentsMargins()).width() - controls - 8;
    const auto fits = [&](const QString& text) {
        return m_title->fontMetrics().horizontalAdvance(text) <= room;
    };
    const bool stacked = controls > 0 && !fits(m_briefTitle);
    m_title->setText(stacked || fits(m_fullTitle) || controls == 0 ? m_fullTitle : m_briefTitle);
    m_heading->setDirection(stacked ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
}

bool Card::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::LayoutRequest)
        fitTitle();
    return QFrame::event(event);
}

void Card::addControl(QWidget* control) {
    m_controls->layout()->addWidget(control);
}

} // namespace blockscope
