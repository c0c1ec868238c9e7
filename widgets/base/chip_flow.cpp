#include "widgets/base/chip_flow.h"

#include "widgets/base/glossary.h"
#include "widgets/base/labels.h"

#include <QPainter>
#include <QResizeEvent>

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kChipMarkSide = 12;
constexpr int kChipInnerGap = 6;
constexpr int kChipRampWidth = 110;
constexpr int kPlainChipHeight = 18;
constexpr int kPillPadding = 13;

QFont chipFont(const Chip& chip) {
    return chip.tone ? Theme::strongFont(13) : Theme::font(12);
}

int chipWidth(const Chip& chip) {
    const QFont font = chipFont(chip);
    int width = qRound(advanceOf(chip.text, font)) + 2;
    if (chip.mark != Mark::None)
        width += scaled(kChipMarkSide) + scaled(kChipInnerGap);
    if (chip.colorRamp)
        width += scaled(kChipRampWidth) + 2 * scaled(kChipInnerGap) + qRound(advanceOf(chip.rampEnd, font));
    return width + (chip.tone ? 2 * scaled(kPillPadding) : 0);
}

constexpr int kSmallPrintPixels = 11;

/// A line breaks only after the dot that parts two settings.
QString smallPrintOf(const Chip& chip) {
    return QString(chip.text).replace(" ", "\u00a0").replace("·\u00a0", "· ");
}

/// A last note may take two short lines beside the pills, which saves the plots a line of height.
bool fitsAsSmallPrint(const Chip& chip, QSize room) {
    if (chip.tone || chip.mark != Mark::None || chip.colorRamp || room.width() <= 0)
        return false;
    const QFontMetrics metrics(Theme::font(kSmallPrintPixels));
    const QRect text = metrics.boundingRect(QRect({}, room), Qt::TextWordWrap, smallPrintOf(chip));
    return text.width() <= room.width() && text.height() <= room.height() + 2;
}

bool blendsIntoPanel(const QColor& color) {
    constexpr int kLeastGrayDifference = 40;
    return std::abs(qGray(color.rgb()) - qGray(theme().panel.rgb())) < kLeastGrayDifference;
}

void drawChip(QPainter& painter, QRectF box, const Chip& chip) {
    if (chipWidth(chip) > box.width() && fitsAsSmallPrint(chip, box.size().toSize())) {
        painter.setFont(Theme::font(kSmallPrintPixels));
        painter.setPen(theme().muted);
        painter.drawText(box, Qt::AlignVCenter | Qt::TextWordWrap | Qt::TextDontClip, smallPrintOf(chip));
        return;
    }
    if (chip.tone) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().wash(*chip.tone));
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2);
        box.adjust(scaled(kPillPadding), 0, -scaled(kPillPadding), 0);
    }
    const double top = box.center().y() - scaled(kChipMarkSide) / 2.0;
    if (chip.mark != Mark::None) {
        const QRectF mark(box.left(), top, scaled(kChipMarkSide), scaled(kChipMarkSide));
        const bool isSwatch =
            chip.mark == Mark::Filled || chip.mark == Mark::Hatched || chip.mark == Mark::Dotted;
        if (isSwatch && blendsIntoPanel(chip.color))
            drawMark(painter, mark.adjusted(-1, -1, 1, 1), Mark::Filled, theme().faint);
        drawMark(painter, mark, chip.mark, chip.color);
        box.adjust(scaled(kChipMarkSide) + scaled(kChipInnerGap), 0, 0, 0);
    }
    painter.setFont(chipFont(chip));
    painter.setPen(theme().ink(chip.tone.value_or(Tone::Neutral)));
    const QFontMetrics metrics = painter.fontMetrics();
    const bool fits = advanceOf(chip.text, painter.font()) <= box.width();
    painter.drawText(box, Qt::AlignVCenter,
                     fits ? chip.text : metrics.elidedText(chip.text, Qt::ElideRight, qRound(box.width())));
    if (!chip.colorRamp)
        return;
    const QRectF bar(box.left() + advanceOf(chip.text, painter.font()) + scaled(kChipInnerGap), top,
                     scaled(kChipRampWidth), scaled(kChipMarkSide));
    QLinearGradient gradient(bar.topLeft(), bar.topRight());
    const auto& stops = chip.colorRamp->stops;
    for (std::size_t i = 0; i < stops.size(); ++i)
        gradient.setColorAt(static_cast<double>(i) / static_cast<double>(stops.size() - 1), stops[i]);
    if (std::ranges::any_of(stops, blendsIntoPanel))
        painter.fillRect(bar.adjusted(-1, -1, 1, 1), theme().faint);
    painter.fillRect(bar, gradient);
    painter.drawText(box, Qt::AlignVCenter | Qt::AlignRight, chip.rampEnd);
}

} // namespace

Chip Chip::note(const QString& text) {
    return {.text = text};
}

Chip Chip::key(Mark mark, const QColor& color, const QString& text) {
    return {.text = text, .mark = mark, .color = color};
}

Chip Chip::pill(Tone tone, Mark mark, const QString& text) {
    return {.text = text, .mark = mark, .color = theme().ink(tone), .tone = tone};
}

Chip Chip::ramp(const QString& first, const ColorRamp& colors, const QString& last) {
    return {.text = first, .colorRamp = &colors, .rampEnd = last};
}

ChipFlow::ChipFlow(int lineHeight, QWidget* parent) : QWidget(parent), m_lineHeight(scaled(lineHeight)) {
    QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
    showToolTipsOf(*this, [this](const QPoint& position) {
        const std::optional<std::size_t> chip = chipAt(position);
        return chip ? glossaryToolTip(m_chips[*chip].text) : QString();
    });
}

void ChipFlow::setChips(std::vector<Chip> chips) {
    if (chips == m_chips)
        return;
    m_chips = std::move(chips);
    setAccessibleDescription(texts().join("; "));
    updateGeometry();
    update();
}

void ChipFlow::setChipsKeepingHeight(std::vector<Chip> chips) {
    setChips(std::move(chips));
    m_heldHeight = heightForWidth(width());
}

void ChipFlow::releaseHeight() {
    const int held = heightForWidth(width());
    m_heldHeight = 0;
    if (heightForWidth(width()) != held)
        updateGeometry();
}

QStringList ChipFlow::texts() const {
    QStringList all;
    for (const Chip& chip : m_chips)
        all << (chip.colorRamp ? tr("%1 to %2").arg(chip.text, chip.rampEnd) : chip.text);
    return all;
}

std::optional<std::size_t> ChipFlow::chipAt(const QPoint& position) const {
    const std::vector<QRect> boxes = place(width());
    const auto found =
        std::ranges::find_if(boxes, [&position](const QRect& box) { return box.contains(position); });
    return found == boxes.end() ? std::nullopt : std::optional<std::size_t>(found - boxes.begin());
}

std::vector<QRect> ChipFlow::place(int width) const {
    std::vector<QRect> boxes;
    QPoint next;
    int height = 0;
    for (const Chip& chip : m_chips) {
        int wanted = std::min(chipWidth(chip), width);
        if (next.x() > 0 && next.x() + wanted > width && &chip == &m_chips.back() &&
            fitsAsSmallPrint(chip, {width - next.x(), height}))
            wanted = width - next.x();
        if (next.x() > 0 && next.x() + wanted > width)
            next = {0, next.y() + height + height / 6};
        if (next.x() == 0)
            height = chip.tone ? m_lineHeight : std::min(m_lineHeight, scaled(kPlainChipHeight));
        boxes.emplace_back(next, QSize(wanted, height));
        next.rx() +=
            wanted + scaled(chip.tone || (chip.mark == Mark::Filled && chip.text.size() <= 4) ? 8 : 14);
    }
    return boxes;
}

int ChipFlow::naturalWidth() const {
    return m_chips.empty() ? 0 : place(QWIDGETSIZE_MAX).back().right() + 1;
}

int ChipFlow::heightForWidth(int width) const {
    return std::max(m_heldHeight, m_chips.empty() ? m_lineHeight : place(width).back().bottom() + 1);
}

QSize ChipFlow::sizeHint() const {
    return {200, m_lineHeight};
}

void ChipFlow::resizeEvent(QResizeEvent* event) {
    if (event->size().width() != event->oldSize().width())
        releaseHeight();
}

void ChipFlow::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<QRect> boxes = place(width());
    for (std::size_t i = 0; i < boxes.size(); ++i)
        drawChip(painter, boxes[i], m_chips[i]);
}

} // namespace blockscope
