#include "widgets/card.h"

#include "widgets/labels.h"

#include <QBoxLayout>

namespace blockscope {

Card::Card(QWidget* parent)
    : QFrame(parent), m_title(paragraph({}, Theme::strongFont(15))), m_controls(new QWidget),
      m_body(new QVBoxLayout) {
    m_title->setAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_title->setMinimumHeight(28);
    auto* controls = new QHBoxLayout(m_controls);
    controls->setContentsMargins({});
    controls->setSpacing(8);

    auto* heading = new QHBoxLayout;
    heading->addWidget(m_title, 1);
    heading->addWidget(m_controls);
    heading->setContentsMargins(14, 8, 12, 0);
    m_body->setContentsMargins(14, 0, 12, 8);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addLayout(heading);
    column->addLayout(m_body, 1);
}

QString Card::title() const {
    return m_title->text();
}

void Card::hideControls() {
    m_controls->hide();
}

void Card::setTitle(const QString& title) {
    m_title->setText(title);
}

void Card::addControl(QWidget* control) {
    m_controls->layout()->addWidget(control);
}

} // namespace blockscope
