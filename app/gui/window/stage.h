#pragma once

#include "widgets/base/theme.h"
#include "widgets/model/arrangement.h"

#include <QWidget>

#include <map>

class QSplitter;

namespace blockscope {

class CompareView;
class Panel;
class Selection;
class Workspace;

/// The panels that the arrangement asks for, or the comparison. Only those in view exist, so the others cost
/// nothing. Where the window has too little room for them all, they take turns.
class Stage : public QWidget {
    Q_OBJECT

public:
    explicit Stage(Workspace* workspace, QWidget* parent = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// What is on the stage. While it stays the same, so do the widgets.
    struct Cast {
        Arrangement::Panels panels;
        /// By panel, those between which its tabs switch.
        std::map<PanelId, std::vector<PanelId>> tabs;
        bool compares = false;
        bool isConcealed = false;
        bool showsControls = true;
        bool isManual = false;

        bool operator==(const Cast&) const = default;
    };

    [[nodiscard]] Cast wantedCast() const;
    /// Leaves out the panels that have no room, and gives their tabs to those that stay.
    void fitIntoRoom(Cast& cast) const;
    void addTabs(Cast& cast) const;
    /// Later, since the panel that asked for a change may be one that goes.
    void requestRefresh();
    void refresh();
    void showComparison(bool shown);
    void placePanels(const Cast& before);
    [[nodiscard]] Panel* makePanel(PanelId panel) const;
    void showTransport();
    void explainClickedCell();
    void applyShares();
    void takeShares();

    Workspace* m_workspace;
    ThemeSettings m_themeSettings = themeSettings();
    QSplitter* m_columns;
    QSplitter* m_left;
    QSplitter* m_right;
    QWidget* m_transport;
    CompareView* m_comparison = nullptr;
    std::map<PanelId, Panel*> m_panelWidgets;
    Cast m_cast;
    /// The visible run has been stepped through.
    bool m_wasPlayed = false;
    bool m_awaitsRefresh = false;
};

} // namespace blockscope
