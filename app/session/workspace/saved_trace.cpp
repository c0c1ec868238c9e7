#include "app/session/workspace/saved_trace.h"

#include "app/session/compare/comparison.h"
#include "app/session/lesson/lesson_fields.h"
#include "app/session/run/opened_trace.h"
#include "app/session/workspace/view_restorer.h"
#include "app/session/workspace/workspace.h"
#include "gpu/serve/protocol.h"
#include "gpu/trace/trace_file.h"

namespace blockscope {
namespace {

/// A panel that would be empty gives way to the usual one of its quarter.
Arrangement::Panels panelsForFile(Arrangement::Panels panels, const OpenedTrace& file) {
    if (!file.outcomes && panels.erase(PanelId::Outcomes) > 0)
        panels.insert(PanelId::Timeline);
    if (!file.run->trace.isPaused() && panels.erase(PanelId::Scheduler) > 0)
        panels.insert(PanelId::Details);
    return panels;
}

template <typename Value>
void readIfSound(const TomlValue& toml, Value& member) {
    try {
        Value value = member;
        tomlfields::Codec<Value>::read(toml, value);
        // `FromOne` cannot be assigned, and its copy has written through to the view.
        if constexpr (std::is_copy_assignable_v<Value>)
            member = value;
    } catch (const Error&) {
        // The rest of the view is still worth having.
    }
}

RunPointer wholeRunIn(const Selection* selection) {
    return selection ? wholeOf(selection->run()) : nullptr;
}

/// Calls `use` with the trace as a file is to hold it.
auto withTraceToSave(const AnalyzedRun& run, auto use) {
    if (!run.recorded && !run.latePlainRuns)
        return use(run.trace);
    Trace trace = run.recorded ? recordedTraceOf(run) : run.trace;
    trace.plainRuns = run.plainRuns().value_or(PlainRuns());
    return use(trace);
}

} // namespace

std::optional<ViewedRun> captureViewedRun(const Workspace& workspace) {
    if (!workspace.selection()->run())
        return std::nullopt;
    ViewedRun viewed{wholeRunIn(workspace.selection()),
                     tomlfields::fieldsText(captureViewing(workspace), tomlfields::ViewingFields()),
                     wholeRunIn(workspace.comparison()->other())};
    if (const Trials& trials = *workspace.trials(); trials.series() && !trials.isOutOfDate())
        viewed.outcomes = trials.series()->record();
    return viewed;
}

void saveViewedRun(const ViewedRun& viewed, const std::filesystem::path& path) {
    ViewEntries entries{viewed.view};
    if (viewed.compared) {
        const Bytes bytes = withTraceToSave(
            *viewed.compared, [](const Trace& trace) { return traceToBytes(trace, Compression::Deflate); });
        entries.compared.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    if (viewed.outcomes)
        entries.outcomes = protocol::encodeTrialRecord(*viewed.outcomes);
    withTraceToSave(*viewed.run, [&](const Trace& trace) { saveTrace(trace, path, entries); });
}

std::optional<SavedView> storedViewOf(const OpenedTrace& file) {
    SavedView view;
    try {
        const TomlValue table = TomlValue::parse(file.view, "view.toml");
        tomlfields::ViewingFields::visit(
            [&table](const char* key, auto& member) {
                if (const TomlValue* toml = table.find(key))
                    readIfSound(*toml, member);
            },
            view);
    } catch (const Error&) {
        return std::nullopt;
    }
    view.panels = panelsForFile(view.panels, file);
    return view;
}

} // namespace blockscope
