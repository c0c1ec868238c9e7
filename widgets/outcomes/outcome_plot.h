#pragma once

#include "widgets/outcomes/trial_plot.h"

namespace blockscope {

/// The histogram of outcomes: columns, or rows where the labels are a program's output.
class OutcomePlot : public TrialPlot {
    Q_OBJECT

public:
    explicit OutcomePlot(OutcomesSource* trials, QWidget* parent = nullptr);

    [[nodiscard]] std::size_t itemCount() const override;
    [[nodiscard]] QRectF itemArea(std::size_t item) const override;
    [[nodiscard]] QString itemText(std::size_t item) const override;

protected:
    void addItems() override;
    void openItem(std::size_t item) override;
    [[nodiscard]] std::optional<std::size_t> shownItem() const override;

private:
    [[nodiscard]] bool isInRows() const;
    /// The count that a bar of full length stands for.
    [[nodiscard]] double fullCount() const;
    /// Names the outcomes along one axis, and leaves the other to the counts on the bars.
    void setUpAxes();
    [[nodiscard]] QString countText(std::uint32_t count, bool isPlain) const;
    void addBar(std::size_t item, bool isPlain);
};

} // namespace blockscope
