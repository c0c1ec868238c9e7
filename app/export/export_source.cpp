#include "app/export/export_source.h"

#include "app/session/compare/comparison.h"
#include "app/session/scheduler/manual_schedule.h"
#include "app/session/trials/trials.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/model/selection.h"

namespace blockscope {

ExportSource ExportSource::of(Workspace* workspace, WindowMaker maker) {
    return {{.shown = workspace->selection(),
             .other = workspace->comparison()->other(),
             .arrangement = workspace->arrangement(),
             .comparison = workspace->comparison(),
             .outcomes = workspace->trials(),
             .scheduler = workspace->manual(),
             .makeWindow = [workspace, maker] { return maker(workspace); }},
            workspace};
}

bool ExportSource::offers(View view) const {
    // A second window would fit the presentation's text to its own size.
    if (view == View::Window)
        return !workspace->presentation()->isOn();
    if (view == View::Outcomes)
        return workspace->trials()->series() && !shown->isConcealed();
    return true;
}

} // namespace blockscope
