#pragma once

#include "gpu/support/enum_names.h"

#include <QObject>

#include <array>
#include <set>

namespace blockscope {

enum class PanelId : std::uint8_t { Heatmap, Timeline, Warp, Outcomes, Source, Details, Scheduler };
template <>
struct EnumNames<PanelId> {
    static constexpr std::array kNames{"heatmap", "timeline", "warp",     "outcomes",
                                       "source",  "details",  "scheduler"};
};

/// The four places of the window. Each holds one panel at most.
enum class Quarter : std::uint8_t { TopLeft, BottomLeft, TopRight, BottomRight };

[[nodiscard]] Quarter quarterOf(PanelId panel);
/// For menus and tabs.
[[nodiscard]] QString titleOf(PanelId panel);

/// Which panels are visible, and how they share the window.
class Arrangement : public QObject {
    Q_OBJECT

public:
    using Panels = std::set<PanelId>;

    /// Percent of the width that the left column takes, and of each column's height that its top takes.
    struct Shares {
        int left = 58;
        int topLeft = 45;
        int topRight = 50;

        bool operator==(const Shares&) const = default;
    };

    using QObject::QObject;

    [[nodiscard]] static Panels usualPanels();

    /// Never empty.
    [[nodiscard]] const Panels& panels() const { return m_panels; }
    [[nodiscard]] bool shows(PanelId panel) const { return m_panels.contains(panel); }
    /// The one of `panels()` that was asked for last: it shows where there is room for one only.
    [[nodiscard]] PanelId front() const { return shows(m_front) ? m_front : *m_panels.begin(); }
    [[nodiscard]] const Shares& shares() const { return m_shares; }
    [[nodiscard]] bool showsSidebar() const { return m_showsSidebar; }

    /// In place of whichever panel has its quarter.
    void show(PanelId panel);
    /// The last panel stays.
    void hide(PanelId panel);
    /// Of two that need one quarter, the later wins. No panels are the usual ones.
    void setPanels(const Panels& panels);
    void setShares(const Shares& shares);
    void setShowsSidebar(bool shows);

signals:
    void panelsChanged();
    void sharesChanged();
    void sidebarChanged(bool shows);

private:
    Panels m_panels = usualPanels();
    PanelId m_front = PanelId::Heatmap;
    Shares m_shares;
    bool m_showsSidebar = true;
};

} // namespace blockscope
