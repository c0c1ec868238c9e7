#pragma once

#include "widgets/base/marks.h"
#include "widgets/base/theme.h"

#include <QWidget>

#include <optional>

namespace blockscope {

/// A mark and a few words: an entry of a legend, or a verdict.
struct Chip {
    QString text;
    Mark mark = Mark::None;
    QColor color;
    /// Draws the chip as a pill of this tone.
    std::optional<Tone> tone;
    /// Follows the text, and is followed by `rampEnd`.
    const ColorRamp* colorRamp = nullptr;
    QString rampEnd;

    [[nodiscard]] static Chip note(const QString& text);
    [[nodiscard]] static Chip key(Mark mark, const QColor& color, const QString& text);
    [[nodiscard]] static Chip pill(Tone tone, Mark mark, const QString& text);
    [[nodiscard]] static Chip ramp(const QString& first, const ColorRamp& colors, const QString& last);

    bool operator==(const Chip&) const = default;
};

/// Chips from left to right, on as many lines as they need. Their tooltips come from the glossary.
class ChipFlow : public QWidget {
    Q_OBJECT

public:
    /// `lineHeight` is at a text size of 100%.
    explicit ChipFlow(int lineHeight, QWidget* parent = nullptr);

    void setChips(std::vector<Chip> chips);
    /// As `setChips`, but never gives back height until `releaseHeight` is called. A legend depends on the
    /// size of its plot, which gets the height that the legend leaves: the two could otherwise resize each
    /// other for ever.
    void setChipsKeepingHeight(std::vector<Chip> chips);
    void releaseHeight();
    [[nodiscard]] QStringList texts() const;
    /// An index into the chips that were set.
    [[nodiscard]] std::optional<std::size_t> chipAt(const QPoint& position) const;

    /// Of all chips on one line.
    [[nodiscard]] int naturalWidth() const;
    [[nodiscard]] int heightForWidth(int width) const override;
    [[nodiscard]] QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    [[nodiscard]] std::vector<QRect> place(int width) const;

    std::vector<Chip> m_chips;
    int m_lineHeight;
    int m_heldHeight = 0;
};

} // namespace blockscope
