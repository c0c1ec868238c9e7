#pragma once

#include "widgets/outcomes/trial_plot.h"

namespace blockscope {

struct OutcomeBar;

/// The histogram of outcomes: columns, or rows where the labels are a program's output.
class OutcomePlot : public TrialPlot {
    Q_OBJECT

public:
    explicit OutcomePlot(OutcomesSource* trials, QWidget* parent = nullptr);

    [[nodiscard]] std::size_t itemCount() const override;
    [[nodiscard]] QRectF itemArea(std::size_t item) const override;
    [[nodiscard]] QString itemText(std::size_t item) const override;

protected:
    void paintItems(QPainter& painter) const override;
    void openItem(std::size_t item) override;
    [[nodiscard]] std::optional<std::size_t> shownItem() const override;

private:
    [[nodiscard]] bool isInRows() const;
    [[nodiscard]] bool hasCaption() const;
    /// The count that a bar of full length stands for.
    [[nodiscard]] double fullCount() const;
    void paintColumn(QPainter& painter, const OutcomeBar& bar, const QRectF& area) const;
    void paintColumnLabel(QPainter& painter, const OutcomeBar& bar, QRectF area) const;
    void paintRow(QPainter& painter, const OutcomeBar& bar, const QRectF& area) const;
};

} // namespace blockscope
