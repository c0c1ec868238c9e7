#include "widgets/model/arrangement.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

void putInQuarter(Arrangement::Panels& panels, PanelId panel) {
    std::erase_if(panels, [panel](PanelId other) { return quarterOf(other) == quarterOf(panel); });
    panels.insert(panel);
}

} // namespace

Quarter quarterOf(PanelId panel) {
    constexpr std::array kQuarters{Quarter::TopLeft,    Quarter::BottomLeft, Quarter::BottomLeft,
                                   Quarter::BottomLeft, Quarter::TopRight,   Quarter::BottomRight,
                                   Quarter::BottomRight};
    return kQuarters.at(indexOf(panel));
}

QString titleOf(PanelId panel) {
    const std::array titles{Arrangement::tr("Heatmap"),  Arrangement::tr("Timeline"),
                            Arrangement::tr("Lanes"),    Arrangement::tr("Outcomes"),
                            Arrangement::tr("Source"),   Arrangement::tr("Details"),
                            Arrangement::tr("Scheduler")};
    return titles.at(indexOf(panel));
}

Arrangement::Panels Arrangement::usualPanels() {
    return {PanelId::Heatmap, PanelId::Timeline, PanelId::Source, PanelId::Details};
}

void Arrangement::show(PanelId panel) {
    if (shows(panel) && front() == panel)
        return;
    m_front = panel;
    putInQuarter(m_panels, panel);
    emit panelsChanged();
}

void Arrangement::hide(PanelId panel) {
    if (m_panels.size() > 1 && m_panels.erase(panel) > 0)
        emit panelsChanged();
}

void Arrangement::setPanels(const Panels& panels) {
    Panels fitting;
    for (const PanelId panel : panels.empty() ? usualPanels() : panels)
        putInQuarter(fitting, panel);
    if (std::exchange(m_panels, fitting) != fitting)
        emit panelsChanged();
}

void Arrangement::setShowsSidebar(bool shows) {
    if (std::exchange(m_showsSidebar, shows) != shows)
        emit sidebarChanged(shows);
}

void Arrangement::setShares(const Shares& shares) {
    const auto sound = [](int percent) { return std::clamp(percent, 10, 90); };
    const Shares wanted{sound(shares.left), sound(shares.topLeft), sound(shares.topRight)};
    if (std::exchange(m_shares, wanted) != wanted)
        emit sharesChanged();
}

} // namespace blockscope
