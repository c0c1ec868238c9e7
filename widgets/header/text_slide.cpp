#include "widgets/header/text_slide.h"

#include "widgets/base/labels.h"

#include <QBoxLayout>

namespace blockscope {

TextSlide::TextSlide(const Words& words, QWidget* parent) : QWidget(parent) {
    constexpr qsizetype kMostLargePoints = 6;
    const bool isLong = words.points.size() > kMostLargePoints;
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(scaled(48), scaled(12), scaled(48), scaled(12));
    column->setSpacing(scaled(isLong ? 6 : 12));
    column->addStretch(2);
    QLabel* title = paragraph(words.title, Theme::strongFont(words.isTitlePage ? 36 : 26));
    title->setObjectName("slideTitle");
    column->addWidget(title);
    if (!words.caption.isEmpty())
        column->addWidget(paragraph(words.caption, Theme::font(18), theme().muted));
    column->addSpacing(scaled(6));
    for (const QString& point : words.points) {
        const QFont font = Theme::font(isLong ? 14 : 18);
        auto* row = new QHBoxLayout;
        row->addWidget(plainLabel("\u2022", font, theme().accent), 0, Qt::AlignTop);
        row->addWidget(paragraph(point, font), 1);
        column->addLayout(row);
    }
    column->addStretch(3);
}

} // namespace blockscope
