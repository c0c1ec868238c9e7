#pragma once

#include "app/gui/run_form.h"
#include "widgets/selection.h"

namespace blockscope {

class SourceWatcher;

/// True if a TARGET on the command line is a saved trace rather than something to run.
[[nodiscard]] bool isTraceFile(const std::string& target);

/// The way from what the user asks for to the run on show, without any widget.
class Workspace : public QObject {
    Q_OBJECT

public:
    explicit Workspace(const ServerCommand& server, QObject* parent = nullptr);

    /// Runs the request, or opens its target if that is a trace file.
    void start(const RunRequest& request);
    /// Opens one trace file, or runs the source files of one program.
    void openFiles(const QStringList& paths);

    /// True until what was asked for is on show.
    [[nodiscard]] bool isBusy() const;

    [[nodiscard]] RunForm* form() const { return m_form; }
    [[nodiscard]] RunQueue* queue() const { return m_queue; }
    [[nodiscard]] Selection* selection() const { return m_selection; }

signals:
    /// The run on show stays.
    void failed(const blockscope::Problem& problem);

private:
    RunForm* m_form;
    RunQueue* m_queue;
    Selection* m_selection;
    SourceWatcher* m_watcher;
};

} // namespace blockscope
