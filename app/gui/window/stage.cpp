#include "app/gui/window/stage.h"

#include "app/gui/editor/editor_panel.h"
#include "app/gui/window/counterpart_chooser.h"
#include "app/session/compare/comparison.h"
#include "app/session/scheduler/manual_schedule.h"
#include "app/session/trials/trials.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/segmented_control.h"
#include "widgets/base/theme.h"
#include "widgets/compare/compare_view.h"
#include "widgets/details/details_panel.h"
#include "widgets/figure/figure_panels.h"
#include "widgets/header/focus_chip.h"
#include "widgets/heatmap/heatmap_panel.h"
#include "widgets/model/selection.h"
#include "widgets/outcomes/outcomes_panel.h"
#include "widgets/scheduler/scheduler_panel.h"
#include "widgets/timeline/timeline_panel.h"
#include "widgets/timeline/transport_bar.h"
#include "widgets/warp/warp_panel.h"

#include <QApplication>
#include <QBoxLayout>
#include <QResizeEvent>
#include <QSplitter>

namespace blockscope {
namespace {

/// At a text size of 100%: the stage's width for two columns, and the window's height for two rows.
constexpr int kLeastTwoColumnWidth = 700;
constexpr int kLeastTwoRowHeight = 560;

QSplitter* stageSplitter(Qt::Orientation orientation) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(scaled(8));
    splitter->setChildrenCollapsible(false);
    return splitter;
}

bool isOnLeft(PanelId panel) {
    return quarterOf(panel) == Quarter::TopLeft || quarterOf(panel) == Quarter::BottomLeft;
}

bool isOnTop(PanelId panel) {
    return quarterOf(panel) == Quarter::TopLeft || quarterOf(panel) == Quarter::TopRight;
}

void shareOut(QSplitter& splitter, int firstPercent) {
    constexpr int kLargerThanAnyScreen = 100;
    splitter.setSizes({firstPercent * kLargerThanAnyScreen, (100 - firstPercent) * kLargerThanAnyScreen});
}

int firstPercentOf(const QSplitter& splitter, int otherwise) {
    const QList<int> sizes = splitter.sizes();
    return sizes.size() == 2 && sizes[0] > 0 && sizes[1] > 0
               ? qRound(100.0 * sizes[0] / (sizes[0] + sizes[1]))
               : otherwise;
}

QWidget* tabsOf(Arrangement* arrangement, const std::vector<PanelId>& panels, PanelId current) {
    QStringList names;
    for (const PanelId panel : panels)
        names += titleOf(panel);
    auto* tabs = new SegmentedControl(names);
    tabs->setObjectName("panelTabs");
    tabs->setCurrent(static_cast<int>(std::ranges::find(panels, current) - panels.begin()));
    QObject::connect(tabs, &SegmentedControl::picked, arrangement,
                     [arrangement, panels](int index) { arrangement->show(panels.at(index)); });
    return tabs;
}

} // namespace

Stage::Stage(Workspace* workspace, QWidget* parent)
    : QWidget(parent), m_workspace(workspace), m_columns(stageSplitter(Qt::Horizontal)),
      m_left(stageSplitter(Qt::Vertical)), m_right(stageSplitter(Qt::Vertical)),
      m_transport(new TransportBar(workspace->playback())) {
    m_columns->setObjectName("columns");
    m_columns->addWidget(m_left);
    m_columns->addWidget(m_right);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(scaled(4));
    column->addWidget(m_columns, 1);
    auto* strip = new QHBoxLayout;
    strip->addWidget(m_transport, 1);
    strip->addWidget(new FocusChip(workspace->selection()), 0, Qt::AlignRight);
    column->addLayout(strip);
    // The panels give way to the window, and not the other way round.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumSize(scaled(300), scaled(220));

    for (const QSplitter* splitter : {m_columns, m_left, m_right})
        connect(splitter, &QSplitter::splitterMoved, this, &Stage::takeShares);
    connect(workspace->arrangement(), &Arrangement::sharesChanged, this, &Stage::applyShares);
    connect(workspace->arrangement(), &Arrangement::panelsChanged, this, &Stage::requestRefresh);
    connect(workspace->comparison(), &Comparison::activeChanged, this, &Stage::requestRefresh);
    connect(workspace->manual(), &ManualSchedule::activeChanged, this, &Stage::requestRefresh);
    connect(workspace->selection(), &Selection::runChanged, this, &Stage::requestRefresh);
    refresh();
}

void Stage::resizeEvent(QResizeEvent* event) {
    // A new theme resizes this while Qt goes through all widgets, so none may be deleted. A new stage
    // follows.
    if (themeSettings() != m_themeSettings)
        return;
    // A panel that shows a part of itself makes Qt lay out all above it, and must not be deleted meanwhile.
    if (event->oldSize().isValid())
        requestRefresh();
    else
        refresh();
}

bool Stage::hasRoomFor(const Arrangement::Panels& panels) const {
    if (!testAttribute(Qt::WA_Resized))
        return true;
    const auto onLeft = static_cast<std::size_t>(std::ranges::count_if(panels, isOnLeft));
    const std::size_t onRight = panels.size() - onLeft;
    return (onLeft == 0 || onRight == 0 || width() >= scaled(kLeastTwoColumnWidth)) &&
           (std::max(onLeft, onRight) < 2 || window()->height() >= scaled(kLeastTwoRowHeight));
}

Stage::Cast Stage::wantedCast() const {
    const Arrangement& arrangement = *m_workspace->arrangement();
    const RunPointer& run = m_workspace->selection()->run();
    Cast cast{.panels = arrangement.panels(),
              .isConcealed = m_workspace->selection()->isConcealed(),
              .isManual = m_workspace->manual()->isActive() || (run && run->trace.isPaused()) ||
                          arrangement.shows(PanelId::Scheduler)};
    if (cast.isConcealed)
        cast.panels = panelsForPredicting(*m_workspace->selection(), arrangement);
    else if (m_workspace->comparison()->isActive())
        return {.compares = true};
    if (!hasRoomFor(cast.panels)) {
        const PanelId front = cast.isConcealed ? PanelId::Source : arrangement.front();
        cast.waiting = std::exchange(cast.panels, {front});
    }
    return cast;
}

void Stage::requestRefresh() {
    if (!std::exchange(m_awaitsRefresh, true))
        QMetaObject::invokeMethod(this, &Stage::refresh, Qt::QueuedConnection);
}

void Stage::refresh() {
    m_awaitsRefresh = false;
    const Cast before = std::exchange(m_cast, wantedCast());
    if (before == m_cast)
        return;
    showComparison(m_cast.compares);
    placePanels(before);
    const bool playsBoth = m_cast.compares && !m_workspace->presentation()->isOn() &&
                           window()->height() >= scaled(kLeastTwoRowHeight);
    m_transport->setVisible(
        playsBoth || (!m_cast.isConcealed && std::ranges::any_of(m_cast.panels, [](PanelId panel) {
            return panel == PanelId::Heatmap || panel == PanelId::Timeline || panel == PanelId::Warp;
        })));
}

void Stage::showComparison(bool shown) {
    m_columns->setVisible(!shown);
    if (!shown) {
        delete std::exchange(m_comparison, nullptr);
    } else if (!m_comparison) {
        m_comparison = new CompareView(m_workspace->comparison(), m_workspace->arrangement(),
                                       new CounterpartChooser(m_workspace->comparison()));
        static_cast<QBoxLayout*>(layout())->insertWidget(0, m_comparison, 1);
        m_comparison->show();
    }
}

void Stage::placePanels(const Cast& before) {
    const QWidget* focused = QApplication::focusWidget();
    const bool tabsHadFocus =
        focused && std::ranges::any_of(findChildren<QWidget*>("panelTabs"), [focused](const QWidget* tabs) {
            return tabs->isAncestorOf(focused);
        });
    for (const PanelId panel : before.panels)
        if (!m_cast.panels.contains(panel) || alternativesOf(panel, before) != alternativesOf(panel, m_cast))
            delete m_panelWidgets.extract(panel).mapped();
    for (const PanelId panel : m_cast.panels) {
        if (m_panelWidgets.contains(panel))
            continue;
        Panel* panelWidget = m_panelWidgets[panel] = makePanel(panel);
        panelWidget->setObjectName(QString(nameOf(panel).data()) + "Panel");
        (isOnLeft(panel) ? m_left : m_right)->insertWidget(isOnTop(panel) ? 0 : -1, panelWidget);
        if (const std::vector<PanelId> alternatives = alternativesOf(panel, m_cast); !alternatives.empty()) {
            QWidget* tabs = tabsOf(m_workspace->arrangement(), alternatives, panel);
            panelWidget->setTabs(tabs);
            if (tabsHadFocus)
                QMetaObject::invokeMethod(tabs, qOverload<>(&QWidget::setFocus), Qt::QueuedConnection);
        }
        panelWidget->show();
        if (panel == PanelId::Scheduler && !before.isManual)
            panelWidget->setFocus();
    }
    m_right->setOrientation(m_left->count() > 0 || width() < scaled(kLeastTwoColumnWidth) ? Qt::Vertical
                                                                                          : Qt::Horizontal);
    m_left->setVisible(m_left->count() > 0);
    m_right->setVisible(m_right->count() > 0);
    applyShares();
}

Panel* Stage::makePanel(PanelId panel) const {
    Selection* selection = m_workspace->selection();
    switch (panel) {
    case PanelId::Heatmap:
        return new HeatmapPanel(selection);
    case PanelId::Timeline:
        return new TimelinePanel(selection);
    case PanelId::Warp:
        return new WarpPanel(selection);
    case PanelId::Outcomes:
        return new OutcomesPanel(m_workspace->trials());
    case PanelId::Source:
        return new EditorPanel(m_workspace->edits(), selection);
    case PanelId::Details: {
        auto* details = new DetailsPanel(selection);
        details->offerFixes([comparison = m_workspace->comparison()] { comparison->tryFixes(); });
        return details;
    }
    case PanelId::Scheduler:
        return new SchedulerPanel(m_workspace->manual());
    }
    Q_UNREACHABLE();
}

std::vector<PanelId> Stage::alternativesOf(PanelId panel, const Cast& cast) const {
    if (cast.isConcealed)
        return {};
    if (!cast.waiting.empty())
        return {cast.waiting.begin(), cast.waiting.end()};
    if (m_workspace->presentation()->isOn())
        return {};
    if (quarterOf(panel) == Quarter::BottomLeft)
        return {PanelId::Timeline, PanelId::Warp, PanelId::Outcomes};
    if (quarterOf(panel) == Quarter::BottomRight && cast.isManual)
        return {PanelId::Details, PanelId::Scheduler};
    return {};
}

void Stage::applyShares() {
    const Arrangement::Shares& shares = m_workspace->arrangement()->shares();
    shareOut(*m_columns, shares.left);
    shareOut(*m_left, shares.topLeft);
    shareOut(*m_right, shares.topRight);
}

void Stage::takeShares() {
    const Arrangement::Shares before = m_workspace->arrangement()->shares();
    m_workspace->arrangement()->setShares({firstPercentOf(*m_columns, before.left),
                                           firstPercentOf(*m_left, before.topLeft),
                                           firstPercentOf(*m_right, before.topRight)});
}

} // namespace blockscope
