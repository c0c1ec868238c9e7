#include "app/session/workspace/saved_trace.h"

#include "app/session/lesson/lesson_fields.h"
#include "app/session/workspace/view_restorer.h"
#include "app/session/workspace/workspace.h"
#include "gpu/trace/trace_file.h"

namespace blockscope {
namespace {

/// A file holds one run, so a panel that would be empty gives way to the usual one of its quarter.
Arrangement::Panels panelsForFile(Arrangement::Panels panels, const Trace& trace) {
    if (panels.erase(PanelId::Outcomes) > 0)
        panels.insert(PanelId::Timeline);
    if (!trace.isPaused() && panels.erase(PanelId::Scheduler) > 0)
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

} // namespace

std::optional<ViewedRun> captureViewedRun(const Workspace& workspace) {
    const RunPointer& shown = workspace.selection()->run();
    if (!shown)
        return std::nullopt;
    return ViewedRun{shown->cutFrom ? shown->cutFrom : shown,
                     tomlfields::fieldsText(captureViewing(workspace), tomlfields::ViewingFields())};
}

void saveViewedRun(const ViewedRun& viewed, const std::filesystem::path& path) {
    const AnalyzedRun& run = *viewed.run;
    if (!run.recorded && !run.latePlainRuns)
        return saveTrace(run.trace, path, viewed.view);
    Trace trace = run.recorded ? recordedTraceOf(run) : run.trace;
    trace.plainRuns = run.plainRuns().value_or(PlainRuns());
    saveTrace(trace, path, viewed.view);
}

std::optional<SavedView> storedViewOf(const std::string& text, const Trace& trace) {
    SavedView view;
    try {
        const TomlValue table = TomlValue::parse(text, "view.toml");
        tomlfields::ViewingFields::visit(
            [&table](const char* key, auto& member) {
                if (const TomlValue* toml = table.find(key))
                    readIfSound(*toml, member);
            },
            view);
    } catch (const Error&) {
        return std::nullopt;
    }
    view.panels = panelsForFile(view.panels, trace);
    return view;
}

} // namespace blockscope
