#include "widgets/timeline/timeline_panel.h"

#include "widgets/base/segmented_control.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"
#include "widgets/timeline/timeline_plot.h"
#include "widgets/timeline/timeline_zoom.h"

#include <QBoxLayout>
#include <QPushButton>

namespace blockscope {
namespace {

QString timelineTitle(const TimelinePicture& picture) {
    if (!picture.chains.empty())
        return TimelinePanel::tr("Who waits for whom");
    QStringList names;
    for (const AccessBand& band : picture.bands) {
        const Trace& trace = picture.request.run().trace;
        const Buffer& buffer = trace.buffer(band.copy.buffer);
        names << (buffer.space == MemorySpace::Global
                      ? qtText(buffer.name)
                      : TimelinePanel::tr("%1 (shared in %2)")
                            .arg(qtText(buffer.name),
                                 blockName(picture.request.run(), {band.copy.launch, band.copy.block})));
    }
    names.removeDuplicates();
    const std::array plain{TimelinePanel::tr("Timeline"), TimelinePanel::tr("Timeline by block"),
                           TimelinePanel::tr("Timeline by warp"), TimelinePanel::tr("Timeline by thread")};
    return names.isEmpty() ? plain.at(static_cast<std::size_t>(picture.rows.kind))
                           : TimelinePanel::tr("Timeline of %1").arg(names.join(TimelinePanel::tr(" and ")));
}

QString briefTimelineTitle(const TimelinePicture& picture) {
    if (picture.bands.empty() || !picture.chains.empty())
        return timelineTitle(picture);
    const Buffer& first = picture.request.run().trace.buffer(picture.bands.front().copy.buffer);
    return TimelinePanel::tr("Timeline of %1").arg(qtText(first.name));
}

} // namespace

TimelinePanel::TimelinePanel(Selection* selection, QWidget* parent)
    : Panel(parent), m_selection(selection), m_plot(new TimelinePlot(selection)), m_legend(new ChipFlow(18)),
      m_rowKinds(new SegmentedControl({tr("SM"), tr("Block"), tr("Warp"), tr("Thread")})),
      m_zoom(new QPushButton), m_allAccesses(new QPushButton(tr("All accesses"))) {
    m_legend->setObjectName("timelineLegend");
    m_rowKinds->setObjectName("rowKinds");
    m_rowKinds->setAccessibleName(tr("Rows of the timeline"));
    m_rowKinds->setToolTip(tr("What each row shows"));
    m_zoom->setObjectName("timelineZoom");
    m_zoom->setFont(Theme::font(12));
    m_allAccesses->setObjectName("allAccesses");
    m_allAccesses->setFont(Theme::font(12));
    m_allAccesses->setCheckable(true);
    m_allAccesses->setToolTip(tr("Show every thread's accesses by address, and not only the finding's"));
    addControl(m_zoom);
    addControl(m_allAccesses);
    addControl(m_rowKinds);
    body()->addWidget(m_plot, 1);
    body()->addWidget(m_legend);

    connect(m_rowKinds, &SegmentedControl::picked, this, [selection](int index) {
        TimelineFraming framing = selection->framing().timeline;
        if (std::exchange(framing.rowKind, static_cast<TimelineRows>(index)) !=
            static_cast<TimelineRows>(index))
            framing.rows = {};
        selection->frameTimeline(framing);
    });
    connect(m_allAccesses, &QPushButton::clicked, this, [selection](bool showsAll) {
        TimelineFraming framing = selection->framing().timeline;
        framing.showsAllAccesses = showsAll;
        selection->frameTimeline(framing);
    });
    connect(m_zoom, &QPushButton::clicked, this,
            [this] { isZoomed(m_selection->framing().timeline) ? m_plot->zoomOut() : m_plot->zoomToCase(); });
    connect(m_plot, &TimelinePlot::pictureChanged, this, [this] {
        m_legend->setChipsKeepingHeight(m_plot->picture().legend);
        showState();
    });
    connect(selection, &Selection::runChanged, m_legend, &ChipFlow::releaseHeight);
    connect(selection, &Selection::framingChanged, this, [this](const Framing& before) {
        if (before.timeline.rowKind != m_selection->framing().timeline.rowKind)
            m_legend->releaseHeight();
        showState();
    });
    showState();
}

void TimelinePanel::resizeEvent(QResizeEvent* /*event*/) {
    m_legend->releaseHeight();
}

void TimelinePanel::showState() {
    const TimelinePicture& picture = m_plot->picture();
    const TimelineFraming& framing = m_selection->framing().timeline;
    setTitle(timelineTitle(picture), briefTimelineTitle(picture));

    m_rowKinds->setCurrent(static_cast<int>(framing.rowKind));
    m_allAccesses->setChecked(framing.showsAllAccesses);
    const bool zoomed = isZoomed(framing);
    const std::size_t events = picture.request.shownCase ? picture.request.shownCase->example.size() : 0;
    m_zoom->setText(zoomed ? tr("Show all") : tr("Close up"));
    m_zoom->setToolTip(zoomed ? tr("Undo all zooming (0)") : tr("Zoom to the finding's example (F)"));
    m_zoom->setVisible(!picture.isEmpty() && (zoomed || events > 0));
}

} // namespace blockscope
