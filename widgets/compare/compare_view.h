#pragma once

#include "widgets/model/arrangement.h"

#include <QWidget>

#include <map>

class QGridLayout;
class QLabel;

namespace blockscope {

class ChipFlow;
class ComparisonSource;
class DiffPanel;
class SegmentedControl;
class Selection;

/// Two runs side by side, with the difference of their sources. It shows the pictures of the arrangement's
/// left column: all at once where the height allows, and else one kind at a time.
class CompareView : public QWidget {
    Q_OBJECT

public:
    explicit /// `chooser` picks the second run, and stands in its heading.
        CompareView(ComparisonSource* comparison, Arrangement* arrangement, QWidget* chooser,
                    QWidget* parent = nullptr);

    /// What is shown follows from the size, never the other way round.
    [[nodiscard]] bool hasHeightForWidth() const override { return false; }
    [[nodiscard]] QSize minimumSizeHint() const override;
    /// False for a slide, which also leaves out the settings.
    void setShowsControls(bool shows);

protected:
    bool event(QEvent* event) override;
    /// Watches the sizes of the two names.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Side {
        QLabel* name = nullptr;
        ChipFlow* verdicts = nullptr;
        QLabel* origin = nullptr;
        std::map<PanelId, QWidget*> panels;
    };

    /// What there is room for.
    struct Plan {
        std::vector<PanelId> pictures;
        bool showsSource = false;
        PanelId page = PanelId::Heatmap;

        bool operator==(const Plan&) const = default;
    };

    /// May be null.
    [[nodiscard]] Selection* selectionOf(std::size_t side) const;
    void addHeading(std::size_t side, QWidget* control);
    void followOther();
    void refreshHeadings();
    void fitNames();
    [[nodiscard]] Plan wantedPlan() const;
    void arrange();
    void placePanels();
    void fitDifference();

    ComparisonSource* m_comparison;
    Arrangement* m_arrangement;
    QGridLayout* m_grid;
    SegmentedControl* m_pages;
    QWidget* m_chooser;
    std::array<Side, 2> m_sides;
    /// Stands in for the right side's panels while it has no run.
    QLabel* m_standIn;
    DiffPanel* m_difference;
    Plan m_plan;
    bool m_showsControls = true;
};

} // namespace blockscope
