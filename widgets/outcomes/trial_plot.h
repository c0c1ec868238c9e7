#pragma once

#include <QWidget>

#include <array>
#include <optional>

class QCPItemRect;
class QCPItemText;
class QCustomPlot;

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
    TrialPlot(OutcomesSource* trials, QWidget* parent);

    /// Follows the trials. Call it last in the constructor.
    void followTrials();
    /// Sets the axes and adds the bars or graphs to `plot()`, which is empty.
    virtual void addItems() = 0;
    virtual void openItem(std::size_t item) = 0;
    /// The one that the main views show.
    [[nodiscard]] virtual std::optional<std::size_t> shownItem() const = 0;
    /// Where an item is outlined for the keyboard and the pointer.
    [[nodiscard]] virtual QRectF itemOutline(std::size_t item) const { return itemArea(item); }

    [[nodiscard]] OutcomesSource* trials() const { return m_trials; }
    [[nodiscard]] QCustomPlot* plot() const { return m_plot; }
    /// A size of text at 100%, enlarged where the plot has much room.
    [[nodiscard]] int grown(int pixels) const;
    /// At `place` in the axes' coordinates, to which its side or corner `alignment` is fixed.
    QCPItemText* addText(const QString& text, const QPointF& place, Qt::Alignment alignment,
                         const QColor& color);

    void focusInEvent(QFocusEvent* /*event*/) override { markItems(); }
    void focusOutEvent(QFocusEvent* /*event*/) override { markItems(); }
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] std::optional<std::size_t> itemAt(const QPointF& position) const;
    [[nodiscard]] std::size_t cursorItem() const;
    void refresh();
    /// Marks the shown item, and those under the pointer and the keyboard's cursor.
    void markItems();

    OutcomesSource* m_trials;
    QCustomPlot* m_plot;
    /// For those three. The plot owns them.
    std::array<QCPItemRect*, 3> m_boxes{};
    std::optional<std::size_t> m_cursor;
    std::optional<std::size_t> m_hovered;
};

} // namespace blockscope
