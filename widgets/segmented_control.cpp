#include "widgets/segmented_control.h"

#include "widgets/theme.h"

#include <QButtonGroup>
#include <QHBoxLayout>
#include <QPushButton>

namespace blockscope {

SegmentedControl::SegmentedControl(const QStringList& labels, QWidget* parent)
    : QWidget(parent), m_buttons(new QButtonGroup(this)) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(3);
    for (int index = 0; index < labels.size(); ++index) {
        auto* button = new QPushButton(labels[index]);
        button->setCheckable(true);
        button->setFont(Theme::font(12));
        m_buttons->addButton(button, index);
        row->addWidget(button);
    }
    connect(m_buttons, &QButtonGroup::idToggled, this, [this](int index, bool down) {
        if (down)
            emit picked(index);
    });
}

void SegmentedControl::setCurrent(int index) {
    const QSignalBlocker quiet(this);
    m_buttons->button(index)->setChecked(true);
}

void SegmentedControl::setSegmentVisible(int index, bool visible) {
    m_buttons->button(index)->setVisible(visible);
}

} // namespace blockscope
