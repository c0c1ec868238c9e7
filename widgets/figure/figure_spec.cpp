#include "widgets/figure/figure_spec.h"

#include "gpu/trace/trace.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/run_wording.h"

namespace blockscope {

QSize defaultPictureSize(View view) {
    return view == View::Window ? QSize(1600, 900) : QSize(1920, 1080);
}

QSize smallestPictureSize(View view) {
    return view == View::Window ? QSize(1024, 640) : QSize(640, 480);
}

QString titleOf(View view) {
    const std::array titles{titleOf(PanelId::Heatmap),   titleOf(PanelId::Timeline),
                            QObject::tr("Whole window"), titleOf(PanelId::Warp),
                            titleOf(PanelId::Outcomes),  titleOf(PanelId::Source),
                            titleOf(PanelId::Details),   QObject::tr("Visible panels")};
    return titles.at(indexOf(view));
}

QString runTitle(const Trace& trace) {
    QStringList names{qtText(trace.subject.title), qtText(trace.subject.variantTitle)};
    names.removeAll(QString());
    return names.join(kSeparator);
}

} // namespace blockscope
