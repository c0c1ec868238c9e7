#include "app/gui/command/export_waiting.h"

#include "app/gui/window/main_window.h"
#include "app/session/trials/trials.h"
#include "app/session/workspace/workspace.h"
#include "gpu/support/error.h"

#include <QEventLoop>

#include <algorithm>

namespace blockscope {
namespace {

/// Calls `start`, then handles events until something quits the loop that `start` was given.
template <typename Failing>
void runUntilDone(const Failing& watched, const std::function<void(QEventLoop&)>& start) {
    QEventLoop loop;
    std::optional<Problem> failure;
    QObject::connect(&watched, &Failing::failed, &loop, [&](const Problem& problem) {
        failure = failure.value_or(problem);
        loop.quit();
    });
    QTimer::singleShot(0, &loop, [&] { start(loop); });
    loop.exec();
    if (failure)
        throw Error(failure->cause.toStdString(), failure->nextStep.toStdString());
}

bool isWorkspaceAtRest(const Workspace& workspace) {
    const bool awaitsPlan = !workspace.form()->target().empty() && !workspace.form()->plan();
    return workspace.selection()->run() && !awaitsPlan && !workspace.isBusy() &&
           !workspace.trials()->isBusy() &&
           std::ranges::none_of(workspace.findChildren<BackgroundJob*>(), &BackgroundJob::isBusy);
}

} // namespace

void awaitWorkspace(Workspace& workspace, const std::function<void()>& start) {
    runUntilDone(workspace, [&](QEventLoop& loop) {
        if (start)
            start();
        auto* watch = new QTimer(&loop);
        watch->callOnTimeout(&loop, [&workspace, &loop] {
            if (isWorkspaceAtRest(workspace))
                loop.quit();
        });
        watch->start(2);
    });
}

Drawing awaitDrawing(Workspace& workspace, const FigureSpec& spec) {
    ExportJob job(ExportSource::of(&workspace, makeMainWindow));
    Drawing result;
    runUntilDone(job, [&](QEventLoop& loop) {
        job.draw(spec, [&result, &loop](Drawing drawing) {
            result = std::move(drawing);
            loop.quit();
        });
    });
    return result;
}

void awaitExport(Workspace& workspace, const ExportOrder& order) {
    ExportJob job(ExportSource::of(&workspace, makeMainWindow));
    runUntilDone(job, [&](QEventLoop& loop) {
        QObject::connect(&job, &ExportJob::written, &loop, &QEventLoop::quit);
        job.write(order);
    });
}

} // namespace blockscope
