#include "widgets/model/selection_preferences.h"

#include <algorithm>

namespace blockscope {
namespace {

template <typename Thing>
LastingName lastingNameOf(const std::vector<Thing>& things, std::size_t index, std::string Thing::*name) {
    const std::string& own = things[index].*name;
    return {own, static_cast<std::size_t>(std::ranges::count(std::span(things).first(index), own, name))};
}

template <typename Index, typename Thing>
std::optional<Index> findNamed(const std::vector<Thing>& things, const LastingName& wanted,
                               std::string Thing::*name) {
    for (std::size_t index = 0, seen = 0; index < things.size(); ++index)
        if (things[index].*name == wanted.name && seen++ == wanted.occurrence)
            return static_cast<Index>(index);
    return std::nullopt;
}

/// The last launch that wrote to global memory, or else the last one.
std::uint32_t lastWritingLaunch(const Trace& trace) {
    for (auto launch = static_cast<std::uint32_t>(trace.launches.size()); launch-- > 0;)
        for (const SiteUse& use : trace.launches[launch].uses())
            if (use.buffer != kNoBuffer && trace.sites[indexOf(use.site)].kind != EventKind::Load &&
                trace.buffer(use.buffer).space == MemorySpace::Global && !trace.buffer(use.buffer).internal)
                return launch;
    const auto write = std::find_if(trace.events.rbegin(), trace.events.rend(), [&trace](const Event& event) {
        return event.writes() && event.touchesMemory() &&
               trace.buffer(event.buffer).space == MemorySpace::Global &&
               !trace.buffer(event.buffer).internal;
    });
    return write == trace.events.rend()
               ? static_cast<std::uint32_t>(trace.launches.size() - 1)
               : trace.launchIndexOf(static_cast<EventIndex>(trace.events.rend() - write - 1));
}

/// True if `range` has every launch, and the host wrote nothing after them.
bool endsAsWholeRun(const AnalyzedRun& whole, LaunchRange range) {
    return range.last - range.first + 1 == whole.trace.launches.size() &&
           std::ranges::none_of(whole.transfers(), [range](const Transfer& transfer) {
               return transfer.writes && transfer.launchesBefore > range.last;
           });
}

/// What the kernels wrote most, in global memory if they wrote there; else what they read most.
std::optional<BufferId> busiestBuffer(const AnalyzedRun& run) {
    std::optional<BufferId> best;
    std::tuple<bool, std::uint64_t, std::uint64_t> most;
    for (std::size_t id = 0; id < run.uses.size(); ++id) {
        const Buffer& buffer = run.trace.buffers[id];
        const BufferAccesses& use = run.uses[id];
        const std::tuple rank{buffer.space == MemorySpace::Global && use.writes > 0, use.writes,
                              use.accesses};
        if (!buffer.internal && (!best || rank > most)) {
            best = static_cast<BufferId>(id);
            most = rank;
        }
    }
    return best;
}

std::optional<BufferId> startingBuffer(const AnalyzedRun& run, const Finding* shown) {
    const Trace& trace = run.trace;
    if (const auto buffer = trace.findBuffer(trace.subject.firstBuffer))
        return buffer;
    if (shown && shown->buffer && !trace.buffer(*shown->buffer).internal)
        return shown->buffer;
    if (const auto checked = std::ranges::find_if(trace.buffers, &Buffer::isChecked);
        checked != trace.buffers.end())
        return static_cast<BufferId>(checked - trace.buffers.begin());
    return busiestBuffer(run);
}

} // namespace

LastingName LastingName::ofBuffer(const Trace& trace, BufferId buffer) {
    return lastingNameOf(trace.buffers, indexOf(buffer), &Buffer::name);
}

LastingName LastingName::ofLaunch(const Trace& trace, std::uint32_t launch) {
    return lastingNameOf(trace.launches, launch, &Launch::kernel);
}

std::optional<BufferId> LastingName::bufferIn(const Trace& trace) const {
    return findNamed<BufferId>(trace.buffers, *this, &Buffer::name);
}

std::optional<std::uint32_t> LastingName::launchIn(const Trace& trace) const {
    return findNamed<std::uint32_t>(trace.launches, *this, &Launch::kernel);
}

CellTypes SelectionPreferences::typesIn(const Trace& trace) const {
    CellTypes changed;
    for (const auto& [name, type] : types)
        if (const auto id = name.bufferIn(trace);
            id && trace.buffer(*id).type != type && canReadAs(trace.buffer(*id), type))
            changed[*id] = type;
    return changed;
}

std::optional<LaunchRange> SelectionPreferences::launchesIn(const AnalyzedRun& whole) const {
    const Trace& trace = whole.trace;
    if (!trace.program || trace.launches.empty() || allLaunches)
        return std::nullopt;
    std::optional<LaunchRange> range;
    if (launches) {
        const auto first = launches->front().launchIn(trace);
        const auto last = launches->back().launchIn(trace);
        if (first && last && *first <= *last)
            range = LaunchRange{*first, *last};
    }
    if (!range && whole.analysis.findings.empty()) {
        const std::uint32_t launch = lastWritingLaunch(trace);
        range = LaunchRange{launch, launch};
    } else if (!range) {
        range = launchesOfExample(trace, whole.analysis.findings[findingIn(whole)]);
    }
    return range && endsAsWholeRun(whole, *range) ? std::nullopt : range;
}

std::size_t SelectionPreferences::findingIn(const AnalyzedRun& run) const {
    // An edit moves a program's lines, so there the title alone will do.
    const auto rankOf = [&](std::size_t index) {
        const Finding& each = run.whole().analysis.findings[index];
        const bool sameTitle = finding && each.title == finding->title;
        return std::tuple(showsFinding(run, index), sameTitle && each.sites == finding->sites,
                          sameTitle && run.whole().trace.program);
    };
    std::size_t best = 0;
    for (std::size_t index = 1; index < run.analysis.findings.size(); ++index)
        if (rankOf(index) > rankOf(best))
            best = index;
    return best;
}

HeatmapMode SelectionPreferences::modeIn(const AnalyzedRun& run, const Finding* shown) const {
    if (mode)
        return *mode;
    if (!run.whole().trace.program || !shown || shown->isIntended)
        return run.trace.subject.firstMode;
    if (shown->kind == FindingKind::Race)
        return HeatmapMode::Races;
    if (shown->kind == FindingKind::UninitializedRead && shown->buffer &&
        run.trace.buffer(*shown->buffer).space == MemorySpace::Shared)
        return HeatmapMode::NeverWritten;
    // Cells that nothing wrote are blank among the values; a wrong index shows in who wrote where.
    const bool strays = shown->kind == FindingKind::OutOfBounds && shown->buffer &&
                        run.uses[indexOf(*shown->buffer)].writes > 0;
    return strays ? HeatmapMode::WrittenBy : HeatmapMode::Value;
}

std::optional<BufferCopy> SelectionPreferences::copyIn(const AnalyzedRun& run, const Finding* shown) const {
    if (copy) {
        if (const auto buffer = copy->buffer.bufferIn(run.trace)) {
            const BufferCopy same{*buffer, copy->copy.launch, copy->copy.block};
            return run.cellsOf(same) ? same : bestCopy(run, shown, *buffer);
        }
    }
    std::optional<BufferId> buffer = startingBuffer(run, shown);
    // An output has no reads to show.
    if (buffer && modeIn(run, shown) == HeatmapMode::Reads && run.uses[indexOf(*buffer)].reads == 0) {
        std::vector<BufferId> inputs = buffersByReads(run);
        std::erase_if(inputs, [&run](BufferId id) {
            return run.trace.buffer(id).space != MemorySpace::Global || run.trace.buffer(id).isConstant;
        });
        if (!inputs.empty())
            buffer = std::ranges::max(inputs, {},
                                      [&run](BufferId id) { return run.trace.buffer(id).cellCount(); });
    }
    return buffer ? std::optional(bestCopy(run, shown, *buffer)) : std::nullopt;
}

BufferCopy bestCopy(const AnalyzedRun& run, const Finding* shown, BufferId buffer) {
    if (shown && !shown->example.empty())
        if (const auto copy = run.copyOf(shown->example.front()); copy && copy->buffer == buffer)
            return *copy;
    for (const Detail& detail : run.trace.details)
        for (const BlockId block : detail.request.blocks)
            if (const BufferCopy copy{buffer, detail.request.launch, block};
                run.trace.buffer(buffer).space == MemorySpace::Shared && run.cellsOf(copy))
                return copy;
    const auto first = run.analysis.cells.lower_bound({buffer});
    return first != run.analysis.cells.end() && first->first.buffer == buffer ? first->first
                                                                              : BufferCopy{buffer};
}

} // namespace blockscope
