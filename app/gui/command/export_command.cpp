#include "app/gui/command/export_command.h"

#include "app/gui/command/export_selection.h"
#include "app/gui/command/export_waiting.h"
#include "app/gui/command/lesson_export.h"
#include "app/session/compare/comparison.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/trials/trials.h"
#include "app/session/workspace/workspace.h"
#include "gpu/platform/file_status.h"
#include "gpu/run/run_inputs.h"
#include "gpu/support/error.h"

#include <QDir>

namespace blockscope {
namespace {

/// Before the runs, which may take minutes.
void requireFolderOf(const std::string& file) {
    if (!QFileInfo(QDir::cleanPath(QString::fromStdString(file))).dir().exists())
        throw Error(file, "cannot write there: the folder does not exist", "Make the folder first.");
}

void startComparisonAsked(Workspace& workspace, const ExportOptions& options) {
    Comparison& comparison = *workspace.comparison();
    awaitWorkspace(workspace,
                   [&] { options.compared ? comparison.startWith(*options.compared) : comparison.start(); });
    if (!comparison.other() || comparison.isKept())
        throw Error("--compare", "this run has no other variant to compare it with",
                    "Say what differs, as in --compare seed=2, or name a .bstrace file.");
}

} // namespace

void exportPicture(const RunRequest& request, const ExportOptions& options, const Arrangement::Panels& panels,
                   const ServerCommand& server) {
    requireFolderOf(options.file);
    RunInputs inputs;
    if (options.lesson) {
        inputs.add(*options.lesson);
        addInputsOf(loadLesson(QString::fromStdString(*options.lesson)), inputs);
    }
    for (const RunRequest& each : {request, options.compared.value_or(RunRequest())})
        inputs.add(each, server.remote.extraPaths);
    inputs.requireUntouchedBy("-o", options.file);
    if (request.isProgram() || options.lesson)
        inputs.watch(options.file);
    Workspace workspace(server);
    if (options.lesson)
        return exportLesson(workspace, options, panels, inputs);
    awaitWorkspace(workspace, [&] { workspace.start(request); });
    if (options.compares)
        startComparisonAsked(workspace, options);
    const bool lacksOutcomes = (options.view == View::Outcomes ||
                                (panels.contains(PanelId::Outcomes) && options.view == View::Panels)) &&
                               !workspace.trials()->series();
    if (options.trials || lacksOutcomes)
        awaitWorkspace(workspace, [&] { workspace.trials()->start(options.trials.value_or(TrialPlan())); });
    if (!panels.empty())
        workspace.arrangement()->setPanels(panels);
    else if (options.isBare)
        workspace.arrangement()->setPanels({*workspace.arrangement()->panels().begin()});
    inputs.requireUntouchedBy("-o", options.file);
    applySelectionOptions(workspace, options);
    awaitExport(workspace, options.order());
}

} // namespace blockscope
