#include "widgets/details/finding_note.h"

#include "widgets/base/glossary.h"
#include "widgets/base/labels.h"

#include <QBoxLayout>

#include <algorithm>
#include <cmath>

namespace blockscope {

double growthOfRows(int pixels, int width) {
    constexpr double kUsualPixels = 13;
    constexpr double kWidthOfRow = 380;
    return std::max(1.0, std::min(pixels / kUsualPixels, width / scaled(kWidthOfRow)));
}

FindingNote::FindingNote(const std::array<QString, 3>& names, QWidget* parent)
    : QFrame(parent), m_labels{paragraph({}, Theme::font()), paragraph({}, Theme::strongFont()),
                               paragraph({}, Theme::font(), theme().warning)} {
    setObjectName("note");
    auto* words = new QVBoxLayout(this);
    words->setContentsMargins(scaled(9), scaled(5), scaled(9), scaled(5));
    words->setSpacing(scaled(2));
    for (std::size_t each = 0; each < m_labels.size(); ++each) {
        m_labels.at(each)->setObjectName(names.at(each));
        m_labels.at(each)->setTextInteractionFlags(Qt::TextSelectableByMouse);
        explainTermsIn(*m_labels.at(each));
        words->addWidget(m_labels.at(each));
    }
    setWords({}, {});
}

void FindingNote::setWords(const QString& message, const QString& advice, const QString& doubts) {
    const std::array texts{message, advice, doubts};
    for (std::size_t each = 0; each < m_labels.size(); ++each) {
        if (m_labels.at(each)->text() != texts.at(each))
            m_heights.clear();
        m_labels.at(each)->setText(texts.at(each));
        m_labels.at(each)->setVisible(!texts.at(each).isEmpty());
    }
}

int FindingNote::fitInto(const QSize& room, std::initializer_list<int> sizes) {
    const auto fits = [&](int pixels) { return fitsAt(room, pixels); };
    const int pixels = *std::find_if(sizes.begin(), sizes.end() - 1, fits);
    setTextSize(pixels);
    return heightAt(room.width(), pixels);
}

bool FindingNote::fitsAt(const QSize& room, int pixels) {
    // Text grows nearly in proportion to its size, and the spaces at the ends of lines take no room.
    constexpr int kMeasuredPixels = 13;
    constexpr double kLeastShare = 0.95;
    const QMargins margins = layout()->contentsMargins();
    const int width = std::max(1, room.shrunkBy(margins).width());
    int least = 0;
    for (const QLabel* label : m_labels) {
        const double advance =
            advanceOf(label->text(), Theme::font(kMeasuredPixels)) * pixels / kMeasuredPixels;
        least += static_cast<int>(std::ceil(kLeastShare * advance / width)) *
                 QFontMetrics(Theme::font(pixels)).height();
    }
    return (least == 0 || least <= room.shrunkBy(margins).height()) &&
           heightAt(room.width(), pixels) <= room.height();
}

int FindingNote::heightAt(int width, int pixels) {
    if (std::ranges::all_of(m_labels, &QLabel::isHidden))
        return 0;
    const auto [entry, isNew] = m_heights.try_emplace({width, pixels});
    if (isNew) {
        setTextSize(pixels);
        layout()->invalidate();
        entry->second = heightForWidth(width);
    }
    return entry->second;
}

void FindingNote::setTextSize(int pixels) {
    if (m_labels.front()->font() == Theme::font(pixels))
        return;
    for (QLabel* label : m_labels)
        label->setFont(label == m_labels[1] ? Theme::strongFont(pixels) : Theme::font(pixels));
    layout()->invalidate();
}

} // namespace blockscope
