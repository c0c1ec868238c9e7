#pragma once

#include "widgets/base/panel.h"
#include "widgets/model/analyzed_run.h"

class QPushButton;

namespace blockscope {

class BackgroundJob;
class ComparisonSource;
class DiffView;
class Selection;

/// The difference of a comparison's two sources or, where they are equal, of its settings.
class DiffPanel : public Panel {
    Q_OBJECT

public:
    explicit DiffPanel(ComparisonSource* comparison, QWidget* parent = nullptr);

    /// That of the last difference, while there is none.
    [[nodiscard]] int heightOfAllLines() const { return m_heightOfAllLines; }
    /// The least that shows every line that differs.
    [[nodiscard]] int heightOfChanges() const;

signals:
    void linesChanged();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void measureLines();
    /// May be null.
    [[nodiscard]] Selection* selectionOf(std::size_t side) const;
    void watch(const Selection* selection);
    void refresh();
    void markLines();

    ComparisonSource* m_comparison;
    BackgroundJob* m_job;
    DiffView* m_view;
    QPushButton* m_unfold;
    /// The whole runs whose difference is visible, or under way.
    std::array<RunPointer, 2> m_runs;
    int m_heightOfAllLines = QWIDGETSIZE_MAX;
};

} // namespace blockscope
