#pragma once

#include "app/gui/run_form.h"
#include "widgets/selection.h"

namespace blockscope {

/// True if a TARGET on the command line is a saved trace rather than something to run.
[[nodiscard]] bool isTraceFile(const std::string& target);

/// The way from what the user asks for to the run on show, without any widget.
class Workspace : public QObject {
    Q_OBJECT

public:
    explicit Workspace(const ServerCommand& server, QObject* parent = nullptr);

    /// Runs the request, or opens its target if that is a trace file.
    void start(const RunRequest& request);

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
};

} // namespace blockscope
