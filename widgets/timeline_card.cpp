#include "widgets/timeline_card.h"

#include "widgets/run_wording.h"
#include "widgets/selection.h"
#include "widgets/timeline_plot.h"

#include <QBoxLayout>

namespace blockscope {
namespace {

QString timelineTitle(const TimelinePicture& picture) {
    QStringList names;
    for (const AccessBand& band : picture.bands) {
        const Trace& trace = picture.run->trace;
        const Buffer& buffer = trace.buffer(band.copy.buffer);
        names << (buffer.space == MemorySpace::Global
                      ? qtText(buffer.name)
                      : TimelineCard::tr("%1 (shared in %2)")
                            .arg(qtText(buffer.name),
                                 blockName(*picture.run, {band.copy.launch, band.copy.block})));
    }
    return names.isEmpty() ? TimelineCard::tr("Timeline")
                           : TimelineCard::tr("Timeline of %1").arg(names.join(TimelineCard::tr(" and ")));
}

} // namespace

TimelineCard::TimelineCard(Selection* selection, QWidget* parent) : Card(parent) {
    auto* timeline = new TimelinePlot(selection);
    auto* legend = new ChipFlow(18);
    legend->setObjectName("timelineLegend");
    setTitle(timelineTitle({}));
    body()->addWidget(timeline, 1);
    body()->addWidget(legend);
    connect(timeline, &TimelinePlot::pictureChanged, this, [this, timeline, legend] {
        setTitle(timelineTitle(timeline->picture()));
        legend->setChipsKeepingHeight(timeline->picture().legend);
    });
    connect(selection, &Selection::runChanged, legend, &ChipFlow::releaseHeight);
}

} // namespace blockscope
