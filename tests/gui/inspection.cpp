#include "tests/gui/inspection.h"

#include "app/gui/window/page.h"
#include "widgets/base/chip_flow.h"
#include "widgets/base/panel.h"

#include <QAbstractButton>
#include <QAccessible>
#include <QApplication>
#include <QButtonGroup>
#include <QLabel>
#include <QLayout>
#include <QScrollBar>
#include <QTest>

namespace blockscope::test {
namespace {

QString widgetName(const QWidget& widget) {
    QString name = QString("%1 '%2%3'")
                       .arg(widget.metaObject()->className(), widget.objectName(),
                            widget.property("text").toString().left(40));
    for (const QWidget* above = widget.parentWidget(); above; above = above->parentWidget())
        if (qobject_cast<const Panel*>(above))
            return name + " in " + above->metaObject()->className();
    return name;
}

bool isCutOff(const QWidget& widget) {
    if (const auto* label = qobject_cast<const QLabel*>(&widget); label && !label->text().isEmpty()) {
        const QRect room = label->contentsRect();
        const QSize text =
            label->textFormat() == Qt::PlainText
                ? label->fontMetrics()
                      .boundingRect(room, label->wordWrap() ? Qt::TextWordWrap : 0, label->text())
                      .size()
                : QSize(0, label->heightForWidth(label->width()));
        return text.width() > room.width() + 1 || text.height() > label->height() + 1;
    }
    if (const auto* button = qobject_cast<const QAbstractButton*>(&widget);
        button && button->inherits("QPushButton"))
        return button->minimumSizeHint().width() > button->width() + 4 ||
               button->fontMetrics().height() > button->height();
    return qobject_cast<const ChipFlow*>(&widget) && widget.heightForWidth(widget.width()) > widget.height();
}

void listLaidOut(const QLayout& layout, QList<const QWidget*>& widgets) {
    for (int index = 0; index < layout.count(); ++index) {
        if (const QWidget* widget = layout.itemAt(index)->widget(); widget && widget->isVisible())
            widgets << widget;
        else if (const QLayout* inner = layout.itemAt(index)->layout())
            listLaidOut(*inner, widgets);
    }
}

QList<QWidget*> visibleIn(const QWidget& window) {
    QList<QWidget*> widgets = window.findChildren<QWidget*>();
    widgets.removeIf(
        [&window](const QWidget* widget) { return !widget->isVisible() || widget->window() != &window; });
    return widgets;
}

} // namespace

QStringList layoutFaults(const QWidget& window) {
    QStringList faults;
    for (const QWidget* widget : visibleIn(window)) {
        if (isCutOff(*widget))
            faults << widgetName(*widget) + " is cut off";
        if (const auto* page = qobject_cast<const Page*>(widget);
            page && page->horizontalScrollBar()->maximum() + page->verticalScrollBar()->maximum() > 0)
            faults << "the page scrolls";
        QList<const QWidget*> parts;
        if (widget->layout())
            listLaidOut(*widget->layout(), parts);
        for (qsizetype one = 0; one < parts.size(); ++one) {
            if (!parts[one]->geometry().isEmpty() && !widget->rect().contains(parts[one]->geometry()))
                faults << widgetName(*parts[one]) + " sticks out";
            for (qsizetype other = 0; other < one; ++other)
                if (parts[one]->geometry().intersects(parts[other]->geometry()))
                    faults << widgetName(*parts[one]) + " overlaps " + widgetName(*parts[other]);
        }
    }
    return faults;
}

QStringList accessFaults(QWidget& window) {
    constexpr int kMoreThanAllControls = 200;
    QSet<const QWidget*> reached;
    for (int press = 0; press < kMoreThanAllControls; ++press) {
        QTest::keyClick(window.windowHandle(), Qt::Key_Tab);
        reached << QApplication::focusWidget();
        // The arrow keys move within a group of buttons.
        if (const auto* button = qobject_cast<QAbstractButton*>(QApplication::focusWidget());
            button && button->group())
            for (const QAbstractButton* each : button->group()->buttons())
                reached << each;
    }
    QStringList faults;
    for (QWidget* widget : visibleIn(window)) {
        const bool isControl = widget->focusPolicy() != Qt::NoFocus || qobject_cast<QAbstractButton*>(widget);
        if (!isControl || !widget->isEnabled() || widget->focusProxy() || qobject_cast<QLabel*>(widget))
            continue;
        // On Linux, Qt names a drop-down list by its present text.
        if (widget->accessibleName().isEmpty() &&
            (!qobject_cast<QAbstractButton*>(widget) ||
             QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty()))
            faults << widgetName(*widget) + " has no accessible name";
        if (!reached.contains(widget))
            faults << widgetName(*widget) + " is not reached by Tab";
    }
    return faults;
}

} // namespace blockscope::test
