#include "widgets/base/panel.h"

#include "widgets/base/labels.h"
#include "widgets/base/segmented_control.h"

#include <QBoxLayout>
#include <QEvent>

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kHeadingGap = 8;

/// Folds the fewest rows of buttons, the widest first, that leave `parts` within `room`. Returns their width.
int foldInto(int room, const QWidgetList& parts) {
    int width = 0;
    std::vector<SegmentedControl*> foldable;
    for (QWidget* part : parts) {
        auto* buttons = qobject_cast<SegmentedControl*>(part);
        width += scaled(kHeadingGap) +
                 (buttons ? buttons->widthWhen(false)
                          : std::clamp(part->sizeHint().width(), part->minimumWidth(), part->maximumWidth()));
        if (buttons)
            foldable.push_back(buttons);
    }
    std::ranges::sort(foldable, std::greater(),
                      [](const SegmentedControl* each) { return each->widthWhen(false); });
    for (SegmentedControl* buttons : foldable) {
        const int gain = buttons->widthWhen(false) - buttons->widthWhen(true);
        const bool folds = (width > room || buttons->isLong()) && gain > 0;
        buttons->setFolded(folds);
        width -= folds ? gain : 0;
    }
    return width;
}

} // namespace

Panel::Panel(QWidget* parent)
    : QFrame(parent), m_heading(new QHBoxLayout), m_naming(new QHBoxLayout),
      m_title(paragraph({}, Theme::strongFont(15))), m_controls(new QWidget), m_body(new QVBoxLayout) {
    m_title->setAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_title->setMinimumHeight(scaled(28));
    auto* controls = new QHBoxLayout(m_controls);
    controls->setContentsMargins({});
    controls->setSpacing(scaled(kHeadingGap));

    m_naming->setSpacing(scaled(kHeadingGap));
    m_naming->addWidget(m_title, 1);
    m_heading->setSpacing(scaled(4));
    m_heading->addLayout(m_naming, 1);
    m_heading->addWidget(m_controls, 0, Qt::AlignRight);
    m_heading->setContentsMargins(scaled(14), scaled(8), scaled(12), 0);
    m_body->setContentsMargins(scaled(14), 0, scaled(12), scaled(8));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(scaled(4));
    column->addLayout(m_heading);
    column->addLayout(m_body, 1);
    // Less than the unfolded controls would ask for.
    setMinimumWidth(scaled(280));
}

QString Panel::title() const {
    return m_title->text();
}

void Panel::hideControls() {
    m_controls->hide();
    m_title->setMinimumHeight(0);
    m_heading->setContentsMargins(scaled(14), scaled(6), scaled(12), 0);
}

void Panel::hideFrame() {
    m_title->hide();
    setStyleSheet("blockscope--Panel { border: none; }");
}

void Panel::setTabs(QWidget* tabs) {
    m_tabs = tabs;
    m_naming->insertWidget(0, tabs);
    fitTitle();
}

void Panel::setTitle(const QString& title, const QString& brief) {
    m_fullTitle = title;
    m_briefTitle = brief.isEmpty() ? title : brief;
    setAccessibleName(title);
    fitTitle();
}

void Panel::fitTitle() {
    QWidgetList parts = m_controls->findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
    parts.removeIf([this](const QWidget* part) { return !part->isVisibleTo(this); });
    const bool hasControls = !parts.isEmpty();
    if (m_tabs)
        parts << m_tabs;
    const auto widthOf = [this](const QString& text) {
        return m_title->fontMetrics().horizontalAdvance(text) + 2;
    };
    const int whole = contentsRect().marginsRemoved(m_heading->contentsMargins()).width();
    const int needed = m_tabs ? 0 : widthOf(m_briefTitle);
    const int room = whole - foldInto(whole - needed, parts);
    const bool stacked = hasControls && room < needed;
    if (m_tabs && widthOf(m_briefTitle) > room)
        m_title->setText({}); // Unlike `clear`, this asks for no new layout, which would lead here again.
    else
        m_title->setText(stacked || parts.isEmpty() || widthOf(m_fullTitle) <= room ? m_fullTitle
                                                                                    : m_briefTitle);
    m_heading->setDirection(stacked ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
}

bool Panel::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::LayoutRequest)
        fitTitle();
    return QFrame::event(event);
}

void Panel::addControl(QWidget* control) {
    m_controls->layout()->addWidget(control);
}

} // namespace blockscope
