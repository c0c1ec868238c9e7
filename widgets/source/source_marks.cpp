#include "widgets/source/source_marks.h"

#include "widgets/model/cell_explanation.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/step.h"
#include "widgets/source/source_ptx.h"

#include <algorithm>
#include <cstdlib>

namespace blockscope {
namespace {

/// The host's lines that bear on the picture, apart from the finding's own.
std::vector<FindingSite> hostLines(const AnalyzedRun& run, const Finding* finding) {
    std::vector<FindingSite> lines;
    const auto add = [&](const SourcePosition& position, const QString& role) {
        const auto isHere = [&](const FindingSite& site) {
            return site.file == position.file && site.line == position.line;
        };
        if (position.line > 0 && std::ranges::none_of(lines, isHere) &&
            !(finding && std::ranges::any_of(finding->sites, isHere)))
            lines.push_back({position.file, position.line, role.toStdString()});
    };
    const auto addLaunch = [&](std::uint32_t launch) {
        add(run.trace.launches[launch].launchedAt, QObject::tr("launch %1").arg(run.launchNumber(launch)));
    };
    if (finding) {
        for (const std::uint32_t index : finding->exampleTransfers) {
            const Transfer& transfer = run.transfers()[index];
            add(transfer.position, transfer.writes ? QObject::tr("host writes") : QObject::tr("host reads"));
        }
        for (const EventIndex event : finding->example)
            addLaunch(run.trace.launchIndexOf(event));
        if (finding->buffer && finding->kind != FindingKind::Race)
            add(run.trace.buffer(*finding->buffer).allocatedAt, QObject::tr("allocated"));
    }
    if (run.trace.launches.size() == 1)
        addLaunch(0);
    return lines;
}

/// A trace has the place only in its sentence about the crash.
std::optional<FindingSite> crashLineOf(const Trace& whole) {
    if (!whole.program || whole.program->end != ProgramEnd::Crashed)
        return std::nullopt;
    const std::string& detail = whole.program->detail;
    for (const SourceFile& source : whole.sources) {
        const std::string lead = " at " + source.name + ":";
        if (const std::size_t at = detail.find(lead); at != std::string::npos)
            return FindingSite{
                source.name,
                static_cast<std::uint32_t>(std::strtoul(detail.c_str() + at + lead.size(), nullptr, 10)),
                QObject::tr("crashed").toStdString()};
    }
    return std::nullopt;
}

std::optional<EventIndex> latestEventOf(const Selection& selection) {
    const std::optional<Moment> moment = selection.moment();
    const std::optional<EventIndex> event = moment ? moment->latestEvent() : std::nullopt;
    return event && *event < selection.run()->trace.events.size() ? event : std::nullopt;
}

QString focusedActorName(const Selection& selection) {
    const Focus& focus = selection.focus();
    return focus.thread ? QObject::tr("thread %1").arg(*focus.thread)
           : focus.warp ? QObject::tr("warp %1").arg(*focus.warp)
                        : blockName(*selection.run(), *focus.block);
}

bool isCaseOfPickedCell(const Selection& selection) {
    const Finding* finding = selection.shownCase();
    if (!finding || finding->example.empty() ||
        selection.run()->copyOf(finding->example.front()) != selection.copy())
        return false;
    const Trace& trace = selection.run()->trace;
    const Event& event = trace.events[finding->example.front()];
    return event.touchesMemory() && selection.cell() == firstCellOf(trace, event);
}

void noteLitLines(LineNotes& notes, const Selection& selection, const std::set<SourcePosition>& loggedLines,
                  const std::string& file) {
    const auto light = [&](const SourcePosition& place, const QString& activity, const QString& sentence) {
        if (place.file != file)
            return;
        LineNote& note = notes[place.line];
        note.isLit = true;
        note.activity = activity;
        addToNote(note.details, sentence, "\n");
    };
    if (selection.focus().block) {
        const QString actor = focusedActorName(selection);
        for (const SourcePosition& place : loggedLines)
            light(place, actor, QObject::tr("The log shows that %1 ran this line.").arg(actor));
    }
    if (!selection.cell() || !selection.copy())
        return;
    const QString cell = cellName(selection.run()->trace.buffer(selection.copy()->buffer), *selection.cell());
    for (const CellReach::Line& line : selection.cellReach().lines) {
        const QString deed = (line.reads && line.writes ? QObject::tr("reads, writes %1")
                              : line.writes             ? QObject::tr("writes %1")
                                                        : QObject::tr("reads %1"))
                                 .arg(cell);
        // Beside a role, the same in other words would only crowd the line.
        const bool isSaid = line.position.file == file && isCaseOfPickedCell(selection) &&
                            notes[line.position.line].isUrgent();
        light(line.position, isSaid ? QString() : deed, QObject::tr("This line %1.").arg(deed));
    }
}

void noteFlowLines(LineNotes& notes, const Selection& selection, const std::string& file) {
    const std::vector<FindingSite> sites = placesOfFlow(selection);
    for (const FindingSite& site : sites) {
        if (site.file != file)
            continue;
        LineNote& note = notes[site.line];
        const bool isFirst = &site == sites.data();
        note.tone = isFirst ? Tone::Bad : note.tone;
        addToNote(note.role, isFirst ? QObject::tr("look here") : qtText(site.role), ", ");
        addToNote(note.details, qtText(selection.flow()->sentence), "\n");
    }
}

void noteLatestLine(LineNotes& notes, const Selection& selection, const std::string& file) {
    const Site* site = latestSite(selection);
    if (!site)
        return;
    for (const SourcePosition& caller : site->callers)
        if (caller.file == file)
            notes[caller.line].arrow = LineNote::Arrow::Caller;
    if (site->position.file != file)
        return;
    LineNote& note = notes[site->position.line];
    note.arrow = LineNote::Arrow::Latest;
    if (const EventRun step = stepAt(selection.run()->trace, selection.moment(), selection.focus());
        !step.isEmpty()) {
        note.activity = stepActor(*selection.run(), step);
        addToNote(note.details, stepSentence(*selection.run(), step), "\n");
    }
}

QString memoryInstructionsOf(const CompiledLine& line) {
    QStringList kinds;
    if (line.loads > 0)
        kinds << QObject::tr("load");
    if (line.stores > 0)
        kinds << QObject::tr("store");
    if (line.atomics > 0)
        kinds << QObject::tr("atomic");
    return kinds.join(", ");
}

} // namespace

const SourceFile* sourceNamed(const Trace& trace, const std::string& name) {
    const auto file = std::ranges::find(trace.sources, name, &SourceFile::name);
    return file == trace.sources.end() ? nullptr : &*file;
}

const Launch* visibleLaunch(const Selection& selection) {
    const Trace& trace = selection.run()->trace;
    if (const auto event = latestEventOf(selection))
        return &trace.launches[trace.launchIndexOf(*event)];
    if (const auto& block = selection.focus().block; block && block->launch < trace.launches.size())
        return &trace.launches[block->launch];
    if (const Finding* finding = selection.shownCase(); finding && !finding->example.empty())
        return &trace.launches[trace.launchIndexOf(finding->example.front())];
    const auto busiest = std::ranges::max_element(trace.launches, {}, &Launch::eventCount);
    return busiest == trace.launches.end() ? nullptr : &*busiest;
}

const Site* latestSite(const Selection& selection) {
    const Trace& trace = selection.run()->trace;
    const auto event = latestEventOf(selection);
    return event ? &trace.siteOf(trace.events[*event]) : nullptr;
}

std::vector<FindingSite> placesOfFlow(const Selection& selection) {
    const auto flow = selection.flow();
    return flow && !selection.explanation()->cause ? flow->sites : std::vector<FindingSite>();
}

std::vector<FindingSite> visiblePlaces(const Selection& selection) {
    const Trace& whole = selection.run()->whole().trace;
    const Finding* finding = selection.shownCase();
    std::vector<FindingSite> places = placesOfFlow(selection);
    if (finding)
        places.insert(places.end(), finding->sites.begin(), finding->sites.end());
    if (const auto crash = crashLineOf(whole); crash && !selection.isConcealed())
        places.push_back(*crash);
    if (const Launch* launch = visibleLaunch(selection); launch && !finding)
        places.push_back({launch->file, launch->line, launch->kernel});
    std::ranges::copy(hostLines(*selection.run(), finding), std::back_inserter(places));
    std::erase_if(
        places, [&](const FindingSite& place) { return place.line == 0 || !sourceNamed(whole, place.file); });
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return places;
}

std::optional<SourcePosition> slowestLine(const Selection& selection) {
    constexpr double kLeastSlowness = 4;
    const auto ratio = [](std::uint64_t cost, std::uint64_t ideal) {
        return ideal == 0 ? 0 : static_cast<double>(cost) / static_cast<double>(ideal);
    };
    const auto slowness = [&](const LineMeasure& line) {
        return std::max(ratio(line.sectors, line.idealSectors), ratio(line.passes, line.idealPasses));
    };
    const std::vector<LineMeasure>& measures = selection.run()->analysis.measures;
    const auto slowest = std::ranges::max_element(measures, {}, slowness);
    if (selection.shownCase() || selection.isConcealed() || slowest == measures.end() ||
        slowness(*slowest) < kLeastSlowness)
        return std::nullopt;
    return SourcePosition{slowest->file, slowest->line};
}

std::set<std::uint32_t> linesKnownToRun(const Trace& trace, const std::string& file) {
    std::set<std::uint32_t> lines;
    for (const Launch& launch : trace.launches)
        if (launch.file == file)
            lines.insert(launch.line);
    // A run that is cut to some launches keeps the sites of all.
    for (const Site& site : trace.program ? std::span<const Site>() : std::span(trace.sites))
        if (site.position.file == file)
            lines.insert(site.position.line);
    return lines;
}

std::set<SourcePosition> linesLoggedBy(const Trace& trace, Focus focus, const std::stop_token& stop) {
    focus.line.reset();
    const Launch& launch = trace.launches.at(focus.block->launch);
    std::vector<bool> isLogged(trace.sites.size());
    std::size_t seen = 0;
    for (const Event& event : trace.eventsOf(launch)) {
        if (seen++ % 65536 == 0)
            throwIfStopped(stop);
        if (event.kind != EventKind::ThreadStart && event.kind != EventKind::ThreadEnd &&
            !isLogged[indexOf(event.site)] && focus.matches(trace, focus.block->launch, event))
            isLogged[indexOf(event.site)] = true;
    }
    std::set<SourcePosition> lines;
    for (std::size_t site = 0; site < isLogged.size(); ++site) {
        if (!isLogged[site])
            continue;
        lines.insert({trace.sites[site].position.file, trace.sites[site].position.line});
        for (const SourcePosition& caller : trace.sites[site].callers)
            lines.insert({caller.file, caller.line});
    }
    return lines;
}

LineNotes selectionNotes(const Selection& selection, const std::set<SourcePosition>& loggedLines,
                         const std::string& file) {
    const AnalyzedRun& run = *selection.run();
    LineNotes notes;
    if (!selection.isConcealed()) {
        notes = lineNotesOf(run.analysis, selection.shownCase(), file);
        for (const FindingSite& site : hostLines(run, selection.shownCase()))
            if (site.file == file)
                notes[site.line].role = qtText(site.role);
        if (const auto crash = crashLineOf(run.whole().trace); crash && crash->file == file) {
            LineNote& note = notes[crash->line];
            note.tone = Tone::Bad;
            addToNote(note.role, qtText(crash->role), ", ");
            addToNote(note.details, qtText(run.whole().trace.program->detail), "\n");
        }
        if (const auto slow = slowestLine(selection); slow && slow->file == file)
            notes[slow->line].isSlowest = true;
        noteFlowLines(notes, selection, file);
        noteLitLines(notes, selection, loggedLines, file);
        noteLatestLine(notes, selection, file);
    }
    if (const auto& line = selection.focus().line; line && line->file == file)
        notes[line->line].isFocused = true;
    return notes;
}

void addCompiledNotes(LineNotes& notes, const PtxListing& listing, const std::string& file, bool isWhole) {
    for (const auto& [place, line] : listing.lines) {
        const bool isEmpty = line.lack == CompiledLine::Lack::Instructions;
        const bool isLacking = line.lack != CompiledLine::Lack::None;
        if (place.file != file || !(isWhole || (isLacking && line.isLoop)))
            continue;
        LineNote& note = notes[place.line];
        note.compiled = isLacking ? line.lackText() : memoryInstructionsOf(line);
        note.isLacking = isLacking;
        note.isStruckOut = isEmpty;
        if (isLacking)
            addToNote(note.details, line.lackSentence(), "\n");
    }
}

} // namespace blockscope
