#pragma once

#include "widgets/base/theme.h"
#include "widgets/model/arrangement.h"

#include <QWidget>

#include <map>

class QSplitter;

namespace blockscope {

class Panel;
class Selection;
class Workspace;

/// The panels that the arrangement asks for, or the comparison. Only those in view exist, so the others cost
/// nothing. Where the window has too little room for them all, it shows one at a time.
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
        /// Set where the visible one panel stands in for all of these.
        Arrangement::Panels waiting;
        bool compares = false;
        bool isConcealed = false;
        bool isManual = false;

        bool operator==(const Cast&) const = default;
    };

    [[nodiscard]] Cast wantedCast() const;
    [[nodiscard]] bool hasRoomFor(const Arrangement::Panels& panels) const;
    /// Later, since the panel that asked for a change may be one that goes.
    void requestRefresh();
    void refresh();
    void showComparison(bool shown);
    void placePanels(const Cast& before);
    [[nodiscard]] Panel* makePanel(PanelId panel) const;
    /// The panels between which the tabs of this one switch.
    [[nodiscard]] std::vector<PanelId> alternativesOf(PanelId panel, const Cast& cast) const;
    void applyShares();
    void takeShares();

    Workspace* m_workspace;
    ThemeSettings m_themeSettings = themeSettings();
    QSplitter* m_columns;
    QSplitter* m_left;
    QSplitter* m_right;
    QWidget* m_transport;
    QWidget* m_comparison = nullptr;
    std::map<PanelId, Panel*> m_panelWidgets;
    Cast m_cast;
    bool m_awaitsRefresh = false;
};

} // namespace blockscope
