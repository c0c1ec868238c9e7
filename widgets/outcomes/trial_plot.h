#pragma once

#include <QWidget>

#include <functional>
#include <optional>

namespace blockscope {

class OutcomesSource;

/// A plot of `OutcomesSource` whose items, bars or points, open a run on a click or on Return.
class TrialPlot : public QWidget {
    Q_OBJECT

public:
    [[nodiscard]] virtual std::size_t itemCount() const = 0;
    /// Where a click opens the item.
    [[nodiscard]] virtual QRectF itemArea(std::size_t item) const = 0;
    [[nodiscard]] virtual QString itemText(std::size_t item) const = 0;

protected:
    struct Key {
        QString text;
        std::function<void(QPainter&, const QRectF&)> draw;
    };

    TrialPlot(OutcomesSource* trials, QWidget* parent);

    /// Follows the trials. Call it last in the constructor.
    void followTrials();
    virtual void paintItems(QPainter& painter) const = 0;
    virtual void openItem(std::size_t item) = 0;
    /// The one that the main views show.
    [[nodiscard]] virtual std::optional<std::size_t> shownItem() const = 0;
    /// Where an item is outlined for the keyboard and the pointer.
    [[nodiscard]] virtual QRectF itemOutline(std::size_t item) const { return itemArea(item); }

    [[nodiscard]] OutcomesSource* trials() const { return m_trials; }
    /// A size of text at 100%, enlarged where the plot has much room.
    [[nodiscard]] int grown(int pixels) const;
    /// The height of a line of `Theme::font(grown(12))`.
    [[nodiscard]] double lineHeight() const;
    /// For the wash behind what the main views show.
    [[nodiscard]] static Key shownKey();
    /// The bottom line: the keys on the left, and the name of the axis in the middle or after them.
    void paintCaption(QPainter& painter, const std::vector<Key>& keys, const QString& axis) const;

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] std::optional<std::size_t> itemAt(const QPointF& position) const;
    [[nodiscard]] std::size_t cursorItem() const;
    void describeItems();

    OutcomesSource* m_trials;
    std::optional<std::size_t> m_cursor;
    std::optional<std::size_t> m_hovered;
};

} // namespace blockscope
