#include "widgets/base/choice_list.h"

#include "widgets/base/labels.h"

#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

namespace blockscope {
namespace {

constexpr int kChoiceHeight = 24;

class ChoiceDelegate : public QStyledItemDelegate {
public:
    ChoiceDelegate(ChoiceList::Style style, ChoiceList* list)
        : QStyledItemDelegate(list), m_style(style), m_list(list) {}

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& /*option*/,
                                 const QModelIndex& /*index*/) const override {
        return {1, scaled(kChoiceHeight)};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Choice& choice = m_list->choices().at(index.row());
        const bool current = index.row() == m_list->currentRow();
        if (choice.isHeading) {
            painter->setFont(Theme::strongFont(12));
            painter->setPen(theme().muted);
            painter->drawText(option.rect.adjusted(scaled(2), 0, 0, -scaled(2)), Qt::AlignBottom,
                              choice.text.toUpper());
            return;
        }
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        paintGround(*painter, option, current);
        QRect box = option.rect.adjusted(scaled(8), 0, -scaled(6), 0);
        if (m_style != ChoiceList::Style::Plain) {
            paintBullet(*painter, {box.left() + scaled(7.0), QRectF(box).center().y()}, current);
            box.adjust(scaled(22), 0, 0, 0);
        }

        painter->setFont(choice.tone == Tone::Neutral ? Theme::font(12) : Theme::strongFont(12));
        painter->setPen(theme().ink(choice.tone));
        const QString tag =
            painter->fontMetrics().elidedText(choice.tag, Qt::ElideRight, box.width() * 5 / 8);
        painter->drawText(box, Qt::AlignRight | Qt::AlignVCenter, tag);
        box.adjust(0, 0, tag.isEmpty() ? 0 : -painter->fontMetrics().horizontalAdvance(tag) - 6, 0);

        painter->setFont(current ? Theme::strongFont() : Theme::font());
        painter->setPen(current && m_style == ChoiceList::Style::Plain ? theme().accent : theme().text);
        painter->drawText(box, Qt::AlignVCenter,
                          painter->fontMetrics().elidedText(choice.text, Qt::ElideRight, box.width()));
        painter->restore();
    }

private:
    void paintGround(QPainter& painter, const QStyleOptionViewItem& option, bool current) const {
        painter.setBrush(option.state & QStyle::State_MouseOver ? QBrush(theme().page) : QBrush());
        if (current && m_style == ChoiceList::Style::Plain)
            painter.setBrush(theme().accentSoft);
        const bool keyboardFocus =
            option.state.testFlags(QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
        painter.setPen(keyboardFocus ? QPen(theme().accent) : QPen(Qt::NoPen));
        painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    }

    static void paintBullet(QPainter& painter, const QPointF& center, bool current) {
        painter.setBrush(theme().panel);
        painter.setPen(current ? QPen(theme().accent, scaled(4.5)) : QPen(theme().faint, 1.2));
        const double radius = scaled(current ? 5.25 : 6.5);
        painter.drawEllipse(center, radius, radius);
    }

    ChoiceList::Style m_style;
    ChoiceList* m_list;
};

} // namespace

ChoiceList::ChoiceList(Style style, int fewestRows, QWidget* parent)
    : QListWidget(parent), m_fewestRows(fewestRows) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Maximum);
    setItemDelegate(new ChoiceDelegate(style, this));
    viewport()->setAttribute(Qt::WA_Hover);
    connect(this, &QListWidget::currentRowChanged, this, [this](int row) {
        if (!m_isFilling && row >= 0)
            emit picked(row);
    });
}

void ChoiceList::setChoices(const std::vector<Choice>& choices, int current) {
    const QScopedValueRollback filling(m_isFilling, true);
    if (choices != m_choices) {
        clear();
        m_choices = choices;
        for (const Choice& choice : choices) {
            auto* item = new QListWidgetItem(choice.text, this);
            item->setToolTip(plainToolTip(choice.toolTip));
            item->setData(Qt::AccessibleDescriptionRole, choice.tag);
            if (choice.isHeading)
                item->setFlags(Qt::NoItemFlags);
        }
        updateGeometry();
    }
    setCurrentRow(current);
}

QSize ChoiceList::sizeHint() const {
    return {1, count() * scaled(kChoiceHeight)};
}

QSize ChoiceList::minimumSizeHint() const {
    return {1, std::min(count(), m_fewestRows) * scaled(kChoiceHeight)};
}

void ChoiceList::focusInEvent(QFocusEvent* event) {
    // The base class would make the first row current if none is, which would count as a pick.
    if (currentRow() >= 0)
        QListWidget::focusInEvent(event);
}

void ChoiceList::resizeEvent(QResizeEvent* event) {
    // Whole rows only.
    setViewportMargins(0, 0, 0, height() % scaled(kChoiceHeight));
    QListWidget::resizeEvent(event);
    scrollTo(currentIndex());
}

} // namespace blockscope
