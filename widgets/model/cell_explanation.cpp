#include "widgets/model/cell_explanation.h"

#include "widgets/model/run_provenance.h"

#include <algorithm>
#include <map>

namespace blockscope {
namespace {

CellReach reachOf(const CellHistory& history) {
    const AnalyzedRun& run = *history.run;
    std::map<std::pair<std::string, std::uint32_t>, CellReach::Line> lines;
    const auto note = [&lines](const SourcePosition& position, bool reads, bool writes) {
        if (position.line == 0)
            return;
        CellReach::Line& line = lines[{position.file, position.line}];
        line = {{position.file, position.line}, line.reads || reads, line.writes || writes};
    };
    std::set<LaunchBlock> blocks;
    std::vector<bool> isNoted(run.trace.sites.size());
    for (const CellAccess access : history.accesses) {
        if (access.byHost) {
            const Transfer& transfer = run.transfers()[access.index];
            note(transfer.position, !transfer.writes, transfer.writes);
        } else if (const std::optional<EventIndex> index = history.visibleEvent(access)) {
            const Event& event = run.trace.events[*index];
            blocks.insert(blockOfEvent(run.trace, *index));
            if (!isNoted[indexOf(event.site)])
                note(run.trace.siteOf(event).position, event.reads(), event.writes());
            isNoted[indexOf(event.site)] = true;
        }
    }
    CellReach reach{.blocks = {blocks.begin(), blocks.end()}};
    for (const auto& entry : lines)
        reach.lines.push_back(entry.second);
    return reach;
}

BufferCopy copyInWhole(const AnalyzedRun& run, BufferCopy copy) {
    copy.launch += run.trace.buffer(copy.buffer).space == MemorySpace::Shared ? run.firstLaunch : 0;
    return copy;
}

CellQuestion questionOf(const CellExplanation& explanation, std::size_t favorite) {
    const Buffer& buffer = explanation.run->trace.buffer(explanation.place.copy.buffer);
    const bool isRead = explanation.place.read != kNoEvent;
    CellQuestion question{.copy = copyInWhole(*explanation.run, explanation.place.copy),
                          .cell = explanation.place.cell,
                          .access = isRead ? explanation.place.read : explanation.writer,
                          .isRead = isRead,
                          .isWrong = buffer.isWrong(buffer.after, explanation.place.cell),
                          .favorite = favorite};
    for (const CellAccess access : explanation.history.accesses)
        if (explanation.history.visibleEvent(access))
            question.history.push_back(access.index);
    return question;
}

/// The other half of `x += y`: the thread's access to the cell just before a write, or just after a read.
std::optional<CellAccess> otherHalfOf(const CellHistory& history, EventIndex index) {
    const Trace& trace = history.run->whole().trace;
    const Event& event = trace.events[index];
    const auto own = std::ranges::find(history.accesses, CellAccess{false, index});
    const std::ptrdiff_t step = event.writes() ? -1 : 1;
    for (std::ptrdiff_t row = own - history.accesses.begin() + step;
         row >= 0 && row < std::ssize(history.accesses); row += step) {
        const CellAccess other = history.accesses[row];
        if (other.byHost || trace.events[other.index].thread != event.thread)
            continue;
        const Event& half = trace.events[other.index];
        const bool isHalf = half.writes() != event.writes() &&
                            trace.siteOf(half).position.line == trace.siteOf(event).position.line &&
                            trace.launchIndexOf(other.index) == trace.launchIndexOf(index);
        return isHalf ? std::optional(other) : std::nullopt;
    }
    return std::nullopt;
}

/// The last write by the thread of `read` before that, or else the last by anyone before `write`.
std::optional<CellAccess> replacedBy(const CellHistory& history, EventIndex write, EventIndex read) {
    const std::vector<Event>& events = history.run->whole().trace.events;
    std::optional<CellAccess> last;
    std::optional<CellAccess> own;
    for (const CellAccess access : history.accesses) {
        if (access == CellAccess{false, read})
            break;
        if (access.byHost || !events[access.index].writes())
            continue;
        if (access.index < write)
            last = access;
        if (events[access.index].thread == events[read].thread)
            own = access;
    }
    return own ? own : last;
}

std::set<CellAccess> keyAccessesOf(const CellExplanation& explanation, const CellCase& cause,
                                   const Provenance& provenance) {
    const CellHistory& history = explanation.causeHistory ? *explanation.causeHistory : explanation.history;
    std::set<CellAccess> keys;
    for (const std::uint32_t transfer : cause.finding.exampleTransfers)
        keys.insert({true, transfer});
    std::vector<CellAccess> halves;
    for (const EventIndex event : cause.finding.example) {
        keys.insert({false, event});
        if (const std::optional<CellAccess> half = otherHalfOf(history, event))
            halves.push_back(*half);
    }
    if (halves.size() == 2) {
        keys.insert(halves.begin(), halves.end());
        return keys;
    }
    keys.insert({false, explanation.place.read != kNoEvent ? explanation.place.read : explanation.writer});
    // What the read got instead, or else what it would have got but for the racing write.
    for (const EventIndex event : cause.finding.example)
        if (const SeenWrite seen = provenance.writeSeenBy({event, cause.cell});
            seen.kind == SeenWrite::Kind::Write && !keys.insert({false, seen.write}).second)
            if (const std::optional<CellAccess> replaced = replacedBy(history, seen.write, event))
                keys.insert(*replaced);
    return keys;
}

} // namespace

std::optional<CellPlace> CellExplanation::placeOf(CellEvent read) const {
    std::optional<BufferCopy> copy = run->whole().copyOf(read.event);
    if (!copy || run->trace.buffer(copy->buffer).internal)
        return std::nullopt;
    if (run->trace.buffer(copy->buffer).space == MemorySpace::Shared) {
        copy->launch -= run->firstLaunch;
        if (copy->launch >= run->trace.launches.size())
            return std::nullopt;
    }
    return CellPlace{*copy, read.cell, read.event};
}

CellExplanation findCellExplanation(const RunPointer& run, const CellPlace& place, std::size_t favorite,
                                    const std::stop_token& stop) {
    const RunPointer whole = wholeOf(run);
    CellExplanation explanation{run, place,
                                findCellHistory(run, copyInWhole(*run, place.copy), place.cell, stop)};
    explanation.reach = reachOf(explanation.history);
    const std::shared_ptr<const Provenance> provenance = provenanceOf(whole, stop);
    if (place.read != kNoEvent) {
        explanation.seen = provenance->writeSeenBy({place.read, place.cell});
        explanation.writer =
            explanation.seen.kind == SeenWrite::Kind::Write ? explanation.seen.write : kNoEvent;
    } else if (const CellFacts facts = run->factsOf(place.copy, place.cell); facts.candidates == 1) {
        explanation.writer = run->firstEvent() + facts.writer;
    }
    if (explanation.writer != kNoEvent) {
        explanation.source = provenance->sourceOf({explanation.writer, place.cell});
        explanation.trail = provenance->trailOf({explanation.writer, place.cell});
    }
    const CellQuestion question = questionOf(explanation, favorite);
    explanation.cause = findCellCase(whole->trace, whole->analysis, *provenance, question, stop);
    if (!explanation.cause)
        return explanation;
    const CellCase& cause = *explanation.cause;
    if (cause.copy != question.copy || cause.cell != place.cell)
        explanation.causeHistory = findCellHistory(run, cause.copy, cause.cell, stop);
    explanation.shownCase = findingWithin(*run, cause.finding);
    explanation.keyAccesses = keyAccessesOf(explanation, cause, *provenance);
    return explanation;
}

CellFlow findCellFlow(const RunPointer& run, const CellPlace& place, Replays replays,
                      const std::stop_token& stop) {
    const RunPointer whole = wholeOf(run);
    return explainCellFlow(
        whole->recorded ? whole->recorded->trace : whole->trace, copyInWhole(*run, place.copy), place.cell,
        run->firstLaunch + static_cast<std::uint32_t>(run->trace.launches.size()),
        {replays, whole->recorded ? nullptr : provenanceOf(whole, stop), whole->details}, stop);
}

std::optional<CellPlace> placeOfExample(const AnalyzedRun& run, const Finding& finding) {
    std::optional<CellPlace> place;
    for (const EventIndex index : finding.example) {
        const Event& event = run.trace.events[index];
        const std::optional<BufferCopy> copy = run.copyOf(index);
        if (!copy || copy->buffer != finding.buffer || !event.touchesMemory() ||
            run.trace.buffer(copy->buffer).internal)
            continue;
        // Two accesses of unlike widths overlap from the later start on.
        const std::size_t cell = firstCellOf(run.trace, event);
        if (!place || (finding.kind == FindingKind::Race && cell > place->cell))
            place = {*copy, cell};
    }
    return place;
}

std::optional<CellPlace> nextWrongCell(const Trace& trace, const std::optional<CellPlace>& from,
                                       bool backwards) {
    const std::size_t count = trace.buffers.size();
    const std::size_t start = from ? indexOf(from->copy.buffer) : backwards ? count - 1 : 0;
    // The buffer of `from` comes twice: what follows the cell, and in the end all of it.
    for (std::size_t turn = 0; turn <= count && count > 0; ++turn) {
        const std::size_t id = (backwards ? start + count - turn : start + turn) % count;
        const Buffer& buffer = trace.buffers[id];
        const std::size_t cells = buffer.isChecked() && !buffer.after.empty() ? buffer.cellCount() : 0;
        std::size_t passed = 0;
        if (turn == 0 && from && cells > 0)
            passed = backwards ? cells - from->cell : from->cell + 1;
        for (; passed < cells; ++passed)
            if (const std::size_t cell = backwards ? cells - 1 - passed : passed;
                buffer.isWrong(buffer.after, cell))
                return CellPlace{{static_cast<BufferId>(id)}, cell};
    }
    return std::nullopt;
}

} // namespace blockscope
