#include "app/gui/command/export_selection.h"

#include "app/gui/command/export_waiting.h"
#include "app/session/workspace/workspace.h"
#include "gpu/support/names.h"
#include "widgets/flow/flow_picture.h"
#include "widgets/model/playback.h"
#include "widgets/source/source_marks.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

BufferId requireBuffer(const Trace& trace, const std::string& name) {
    if (const auto buffer = trace.findBuffer(name))
        return *buffer;
    std::vector<std::string> known;
    for (const Buffer& buffer : trace.buffers)
        if (!buffer.internal)
            known.push_back(buffer.name);
    throw unknownName("--buffer", "buffer", name, known);
}

std::optional<LaunchRange> requireLaunch(const Trace& trace, const std::string& text) {
    if (!trace.program)
        throw Error("--launch is for a program, and a scenario shows all of its launches", "Leave it out.");
    if (text == "all")
        return std::nullopt;
    const uint number = QString::fromStdString(text).toUInt();
    if (number == 0 || number > trace.launches.size())
        throw Error("--launch", "there is no launch " + text,
                    trace.launches.empty()
                        ? "The program launched no kernel, so leave it out."
                        : "Give all, or a number from 1 to " + std::to_string(trace.launches.size()) + ".");
    return LaunchRange{number - 1, number - 1};
}

CellType requireType(const Selection& selection, CellType type) {
    const Trace& trace = selection.run()->whole().trace;
    const std::optional<BufferCopy> copy = selection.copy();
    if (!trace.program || !copy)
        throw Error("--type is for a program's buffer, and this run has none", "Leave it out.");
    if (const Buffer& buffer = trace.buffer(copy->buffer); !canReadAs(buffer, type))
        throw Error("--type",
                    buffer.name + " has " + std::to_string(buffer.sizeBytes()) +
                        " bytes, which are no whole number of " + std::string(nameOf(type)),
                    "Choose a smaller type, or another --buffer.");
    return type;
}

/// `number` counts from `first`, and so does the message. The result counts from 0.
std::size_t requireAmong(const char* option, const std::string& noun, std::size_t number, std::size_t first,
                         std::size_t count) {
    if (number < first || number - first >= count)
        throw Error(option, "there is no " + noun + " " + std::to_string(number),
                    count == 0 ? "This run has none, so leave it out."
                               : "Give a number from " + std::to_string(first) + " to " +
                                     std::to_string(first + count - 1) + ".");
    return number - first;
}

std::optional<Moment> requireMoment(const StepIndex& steps, const std::string& word) {
    const QString text = word == "start" ? "0%" : word == "end" ? "100%" : QString::fromStdString(word);
    bool isNumber = false;
    if (text.endsWith('%')) {
        const double percent = text.chopped(1).toDouble(&isNumber);
        if (isNumber && percent >= 0 && percent <= 100)
            return steps.momentAt(std::llround(percent / 100 * static_cast<double>(steps.count() + 1)));
    } else if (const std::uint64_t time = text.toULongLong(&isNumber); isNumber) {
        return steps.momentAtTime(time);
    }
    throw Error("--moment", "'" + word + "' is no moment",
                "Give start, end, a share such as 40%, or a time in " +
                    std::string(steps.run()->trace.run.timeUnit()) + ".");
}

void pickWhatToShow(Workspace& workspace, const ExportOptions& options) {
    Selection& selection = *workspace.selection();
    if (options.finding) {
        selection.pickFinding(requireAmong("--finding", "finding", *options.finding, 1,
                                           selection.run()->analysis.findings.size()));
        awaitWorkspace(workspace);
    }
    if (options.launch) {
        selection.pickLaunches(requireLaunch(selection.run()->whole().trace, *options.launch));
        awaitWorkspace(workspace);
    }
    if (options.buffer)
        selection.pickBuffer(requireBuffer(selection.run()->trace, *options.buffer));
    if (options.type) {
        selection.pickType(requireType(selection, *options.type));
        awaitWorkspace(workspace);
    }
    if (options.rowWidth)
        selection.pickRowWidth(*options.rowWidth);
    if (options.mode)
        selection.pickMode(*options.mode);
    if (const std::optional<BufferCopy> copy = selection.copy(); options.cell)
        selection.pickCell(requireAmong("--cell", "cell", *options.cell, 0,
                                        copy ? selection.run()->trace.buffer(copy->buffer).cellCount() : 0));
}

void pickFocusAsked(Selection& selection, const ExportOptions& options) {
    const Trace& trace = selection.run()->trace;
    const Launch* launch = visibleLaunch(selection);
    Focus focus = selection.focus();
    if (options.focusedBlock) {
        requireAmong("--focus-block", "block", *options.focusedBlock, 0,
                     launch ? launch->config.grid.count() : 0);
        focus = {.block = LaunchBlock{static_cast<std::uint32_t>(launch - trace.launches.data()),
                                      BlockId{*options.focusedBlock}}};
    }
    if (options.focusedLine) {
        const SourceFile* file = launch ? sourceNamed(selection.run()->whole().trace, launch->file) : nullptr;
        const std::size_t lines =
            file ? std::ranges::count(file->text, '\n') + !file->text.ends_with('\n') : 0;
        requireAmong("--focus-line", "line", *options.focusedLine, 1, lines);
        focus.line = SourcePosition{launch->file, *options.focusedLine};
    }
    selection.pickFocus(focus);
}

Framing framingAsked(Framing framing, const ExportOptions& options) {
    framing.timeline.rowKind = options.rowKind.value_or(framing.timeline.rowKind);
    framing.timeline.time = options.timeZoom.value_or(framing.timeline.time);
    framing.heatmap.columns = options.columnZoom.value_or(framing.heatmap.columns);
    framing.heatmap.rows = options.rowZoom.value_or(framing.heatmap.rows);
    framing.flow = {options.columnZoom.value_or(framing.flow.columns),
                    options.rowZoom.value_or(framing.flow.rows)};
    framing.showsPtx = framing.showsPtx || options.showsPtx;
    framing.costedKernel = options.costedKernel.value_or(framing.costedKernel);
    if (options.page)
        framing.details = options.page;
    return framing;
}

} // namespace

void applySelectionOptions(Workspace& workspace, const ExportOptions& options) {
    Selection& selection = *workspace.selection();
    pickWhatToShow(workspace, options);
    pickFocusAsked(selection, options);
    if (const std::vector<Launch>& launches = selection.run()->trace.launches;
        options.costedKernel && std::ranges::count(launches, *options.costedKernel, &Launch::kernel) == 0)
        throw unknownName("--cost-of", "kernel of the visible launches", *options.costedKernel,
                          namesIn(launches, &Launch::kernel));
    selection.setFraming(framingAsked(selection.framing(), options));
    awaitWorkspace(workspace);
    if (options.view == View::Flow || options.view == View::Warp)
        awaitWorkspace(workspace, [&selection] { seekDetailOfOneBlock(selection); });
    if (const StepIndex* steps = workspace.playback()->steps(); options.moment && steps)
        selection.pickMoment(requireMoment(*steps, *options.moment));
}

} // namespace blockscope
