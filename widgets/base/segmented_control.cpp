#include "widgets/base/segmented_control.h"

#include "widgets/base/theme.h"

#include <QButtonGroup>
#include <QComboBox>
#include <QHBoxLayout>
#include <QPushButton>

namespace blockscope {

SegmentedControl::SegmentedControl(const QStringList& labels, QWidget* parent)
    : QWidget(parent), m_row(new QWidget), m_buttons(new QButtonGroup(this)), m_list(new QComboBox) {
    m_list->setObjectName("folded");
    m_list->setAccessibleName(labels.join(", "));
    m_list->setFont(Theme::font(12));
    m_list->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_list->hide();
    auto* either = new QHBoxLayout(this);
    either->setContentsMargins({});
    either->addWidget(m_row);
    either->addWidget(m_list);
    auto* row = new QHBoxLayout(m_row);
    row->setContentsMargins({});
    row->setSpacing(scaled(3));
    for (int index = 0; index < labels.size(); ++index) {
        auto* button = new QPushButton(labels[index]);
        button->setCheckable(true);
        button->setFont(Theme::font(12));
        m_buttons->addButton(button, index);
        row->addWidget(button);
    }
    connect(m_buttons, &QButtonGroup::idToggled, this, [this](int index, bool down) {
        if (!down)
            return;
        m_list->setCurrentIndex(m_list->findData(index));
        emit picked(index);
    });
    connect(m_list, &QComboBox::activated, this,
            [this](int entry) { m_buttons->button(m_list->itemData(entry).toInt())->setChecked(true); });
    refreshList();
}

void SegmentedControl::setCurrent(int index) {
    const QSignalBlocker quiet(this);
    if (QAbstractButton* button = m_buttons->button(index))
        button->setChecked(true);
}

void SegmentedControl::setSegmentVisible(int index, bool visible) {
    if (m_buttons->button(index)->isVisibleTo(m_row) == visible)
        return;
    m_buttons->button(index)->setVisible(visible);
    refreshList();
}

void SegmentedControl::setFolded(bool folded) {
    if (m_list->isVisibleTo(this) == folded)
        return;
    m_row->setVisible(!folded);
    m_list->setVisible(folded);
}

bool SegmentedControl::isLong() const {
    constexpr int kMostButtons = 4;
    return m_list->count() > kMostButtons;
}

int SegmentedControl::widthWhen(bool folded) const {
    if (folded)
        return m_list->sizeHint().width();
    int width = -scaled(3);
    for (const QAbstractButton* button : m_buttons->buttons())
        if (button->isVisibleTo(m_row))
            width += button->sizeHint().width() + scaled(3);
    return width;
}

void SegmentedControl::focusInEvent(QFocusEvent* /*event*/) {
    if (QWidget* control =
            m_list->isVisibleTo(this) ? static_cast<QWidget*>(m_list) : m_buttons->checkedButton())
        control->setFocus();
}

void SegmentedControl::refreshList() {
    m_list->clear();
    for (QAbstractButton* button : m_buttons->buttons())
        if (button->isVisibleTo(m_row))
            m_list->addItem(button->text(), m_buttons->id(button));
    m_list->setCurrentIndex(m_list->findData(m_buttons->checkedId()));
}

} // namespace blockscope
