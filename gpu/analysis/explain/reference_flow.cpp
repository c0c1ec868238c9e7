#include "gpu/analysis/explain/reference_flow.h"

#include "gpu/analysis/explain/descendants.h"
#include "gpu/analysis/explain/flow_difference.h"
#include "gpu/analysis/explain/flow_lines.h"
#include "gpu/analysis/explain/last_writes.h"
#include "gpu/analysis/explain/line_ranking.h"
#include "gpu/analysis/explain/unwritten_cell.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace blockscope {
namespace {

std::uint32_t launchCountOf(const Trace& trace) {
    return static_cast<std::uint32_t>(trace.launches.size());
}

/// A cell that two runs read, with what each got.
struct OtherValue {
    BufferCell place;
    std::uint64_t own = 0;
    std::uint64_t theirs = 0;
};

/// The source whose values are furthest apart, beyond what rounding explains.
std::optional<OtherValue> otherValueIn(const Trace& trace, const Lineage& own, const Lineage& theirs) {
    constexpr double kRounding = 1e-4;
    std::optional<OtherValue> found;
    double furthest = 0;
    for (const auto& [place, use] : own.sources) {
        const auto other = theirs.sources.find(place);
        const std::optional<std::uint64_t> wanted =
            other == theirs.sources.end() ? std::nullopt : other->second.bits;
        if (!use.bits || !wanted || use.bits == wanted || !use.isCertain)
            continue;
        const CellType type = trace.buffer(place.buffer).type;
        const double a = cellValue(type, std::as_bytes(std::span(&*use.bits, 1)), 0);
        const double b = cellValue(type, std::as_bytes(std::span(&*wanted, 1)), 0);
        const double apart = a == b ? 0 : std::fmin(1, std::abs(a - b) / std::max(std::abs(a), std::abs(b)));
        if (apart > furthest && (apart > kRounding || !isFloatingPoint(type))) {
            furthest = apart;
            found = {place, *use.bits, *wanted};
        }
    }
    return found;
}

/// A sentence on what all wrong cells of the buffer have in common, after a space; may be empty.
std::pair<Clues::Value, std::string> commonErrorOf(const Buffer& buffer) {
    constexpr double kRounding = 1e-3;
    constexpr std::size_t kFewestCells = 3;
    std::vector<double> offsets;
    std::vector<double> factors;
    for (std::size_t cell = 0; cell < buffer.cellCount(); ++cell) {
        if (!buffer.isWrong(buffer.after, cell))
            continue;
        const double own = cellValue(buffer.type, buffer.after, cell);
        const double expected = cellValue(buffer.type, buffer.expected, cell);
        offsets.push_back(own - expected);
        factors.push_back(own / expected);
    }
    const auto areAlike = [](const std::vector<double>& all) {
        return all.size() >= kFewestCells && std::ranges::all_of(all, [&](double each) {
                   return std::abs(each - all.front()) < kRounding * std::abs(all.front());
               });
    };
    const auto digitsOf = [](double value) {
        std::array<char, 32> text{};
        return std::string(text.data(),
                           std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 4).ptr);
    };
    // Where the expected values are all the same, both hold, and neither says anything.
    if (areAlike(offsets) == areAlike(factors))
        return {Clues::Value::Other, ""};
    if (areAlike(offsets))
        return {Clues::Value::Offset, " Every wrong cell is about " + digitsOf(std::abs(offsets.front())) +
                                          (offsets.front() > 0 ? " too high." : " too low.")};
    if (digitsOf(factors.front()) == "-1")
        return {Clues::Value::Sign, " Every wrong cell has the other sign."};
    return {Clues::Value::Factor,
            " Every wrong cell is about " + digitsOf(factors.front()) + " times the reference's."};
}

bool haveSameSources(const Lineage& a, const Lineage& b) {
    const auto placeOf = [](const auto& each) { return each.first; };
    return !a.isPartial && !b.isPartial && std::ranges::equal(a.sources, b.sources, {}, placeOf, placeOf);
}

} // namespace

ReferenceFlow::ReferenceFlow(LaunchLogs& own, Replays replays, const std::stop_token& stop)
    : m_ownLogs(own), m_trace(own.trace()),
      m_logs(*m_trace.reference.value().run, {.replays = replays}, stop),
      m_theirs(m_trace.reference.value().counterparts), m_own(m_logs.trace().buffers.size(), kNoBuffer) {
    m_theirs.resize(m_trace.buffers.size(), kNoBuffer);
    for (std::size_t id = 0; id < m_theirs.size(); ++id)
        if (m_theirs[id] != kNoBuffer)
            m_own[indexOf(m_theirs[id])] = static_cast<BufferId>(id);
    // What only kernels write and read corresponds by name.
    for (std::size_t id = 0; id < m_theirs.size(); ++id) {
        const Buffer& buffer = m_trace.buffers[id];
        const std::optional<BufferId> named = m_logs.trace().findBuffer(buffer.name);
        if (m_theirs[id] == kNoBuffer && named && m_own[indexOf(*named)] == kNoBuffer &&
            buffer.space == MemorySpace::Global &&
            m_logs.trace().buffer(*named).space == MemorySpace::Global &&
            m_logs.trace().buffer(*named).sizeBytes() == buffer.sizeBytes()) {
            m_theirs[id] = *named;
            m_own[indexOf(*named)] = static_cast<BufferId>(id);
        }
    }
}

std::size_t ReferenceFlow::theirCell(BufferCell place) const {
    return place.cell * sizeOf(m_trace.buffer(place.buffer).type) /
           sizeOf(m_logs.trace().buffer(m_theirs[indexOf(place.buffer)]).type);
}

std::optional<BufferCell> ReferenceFlow::ownCell(BufferCell theirs) const {
    const BufferId id = m_own[indexOf(theirs.buffer)];
    if (id == kNoBuffer)
        return std::nullopt;
    const std::size_t cell =
        theirs.cell * sizeOf(m_logs.trace().buffer(theirs.buffer).type) / sizeOf(m_trace.buffer(id).type);
    return cell < m_trace.buffer(id).cellCount() ? std::optional(BufferCell{id, cell}) : std::nullopt;
}

CellsByCopy ReferenceFlow::ownCells(const CellsByCopy& theirs) const {
    CellsByCopy own;
    for (const auto& [copy, cells] : theirs)
        for (const std::size_t cell : cells)
            if (const std::optional<BufferCell> place = ownCell({copy.buffer, cell}))
                own[{place->buffer}].push_back(place->cell);
    return own;
}

Lineage ReferenceFlow::theirLineage(BufferCell place, std::optional<std::uint32_t> end) {
    const BufferId id = m_theirs[indexOf(place.buffer)];
    if (id == kNoBuffer || theirCell(place) >= m_logs.trace().buffer(id).cellCount())
        return {.isPartial = true};
    if (end)
        return lineageOf(m_logs, {id}, theirCell(place), *end);
    if (!m_lineages.contains(place))
        m_lineages[place] = lineageOf(m_logs, {id}, theirCell(place), launchCountOf(m_logs.trace()));
    return m_lineages[place];
}

Lineage ReferenceFlow::translated(Lineage theirs) const {
    for (const auto& [place, use] : std::exchange(theirs.sources, {}))
        if (const std::optional<BufferCell> own = ownCell(place))
            theirs.sources.emplace(*own, use);
    for (const auto& [left, right] : std::exchange(theirs.products, {}))
        if (const auto a = ownCell(left), b = ownCell(right); a && b)
            theirs.products.emplace(*a, *b);
    return theirs;
}

Lineage ReferenceFlow::comparable(Lineage own) const {
    std::erase_if(own.sources, [&](const auto& each) { return !has(each.first.buffer); });
    return own;
}

std::optional<CellsByCopy> ReferenceFlow::usedBy(BufferCell place) {
    Lineage theirs = followToInputs(m_logs, theirLineage(place));
    for (const auto& [source, use] : theirs.sources)
        theirs.passed[{source.buffer}].push_back(source.cell);
    return theirs.isPartial ? std::nullopt : std::optional(ownCells(theirs.passed));
}

std::optional<CellsByCopy> ReferenceFlow::fedBy(BufferCell place) {
    const Lineage theirs = theirLineage(place);
    if (!theirs.writer && theirs.isPartial)
        return std::nullopt;
    const Descendants fed = descendantsOf(m_logs, {m_theirs[indexOf(place.buffer)]}, theirCell(place),
                                          launchCountOf(m_logs.trace()), theirs.writer);
    return fed.isPartial ? std::nullopt : std::optional(ownCells(fed.cells));
}

std::optional<Diagnosis> ReferenceFlow::describeMisplacedWrite(BufferCell place, const Lineage& own) {
    const LastWriter& writer = own.writer.value();
    const Lineage theirs = theirLineage(place);
    if (!theirs.writer || own.sources.empty() || haveSameSources(own, translated(theirs)))
        return std::nullopt;
    // The same thread of the reference tells a wrong write from wrong reads. So do reads of several buffers.
    const Buffer& buffer = m_trace.buffer(place.buffer);
    std::set<std::size_t> others;
    std::map<BufferId, CellList> differing = cellsByBuffer(own.sources);
    std::erase_if(differing, [wanted = cellsByBuffer(translated(theirs).sources)](const auto& each) {
        return wanted.contains(each.first) && wanted.at(each.first) == each.second;
    });
    if (const auto other = transposedCell(buffer, place.cell); other && differing.size() > 1)
        others.insert(*other);
    const Launch& launch = m_trace.launches[writer.launch];
    const ThreadId thread = writer.event().thread;
    const auto addWritesOfThread = [&](const LaunchLog& log) {
        for (const Event& event : log.trace->eventsOf(*log.launch))
            if (event.thread == thread && event.writes() && event.touchesMemory() &&
                m_own[indexOf(event.buffer)] == place.buffer && others.size() < 4)
                forEachCellUsed(*log.trace, event, [&](std::size_t cell) {
                    others.insert(ownCell({event.buffer, cell}).value_or(place).cell);
                });
    };
    if (const LaunchLog& log = theirs.writer->log; log.launch->config == launch.config) {
        if (log.launch->blockOf(theirs.writer->event().thread) == launch.blockOf(thread))
            addWritesOfThread(log);
        else
            m_logs.visitBlocks(theirs.writer->launch, std::array{launch.blockOf(thread)}, addWritesOfThread);
    }
    others.erase(place.cell);
    for (const std::size_t other : others) {
        if (!buffer.isWrong(buffer.after, other) ||
            !haveSameSources(own, translated(theirLineage({place.buffer, other}))))
            continue;
        Diagnosis told{"It was computed from the cells that the reference used for " +
                       nameOfCell(buffer, other) + ", so it seems to be written to the wrong place." +
                       relationSentence(buffer, {place.cell}, {other})};
        told.pointTo(m_trace.siteOf(writer.event()).position, "write");
        told.clues.cells = Clues::Cells::Others;
        told.clues.index = indexClueOf(buffer, {place.cell}, {other});
        return told;
    }
    return std::nullopt;
}

std::optional<Diagnosis> ReferenceFlow::describeCells(BufferCell place, const Lineage& own,
                                                      const Lineage& theirs) {
    // What earlier launches left can be compared cell by cell only if both runs go about it in the same way.
    const Lineage ownStage = comparable(own);
    const Lineage theirStage = translated(theirs);
    const std::uint32_t launch = own.writer.value().launch;
    const auto bufferOf = [](const auto& each) { return each.first; };
    const bool isSameWay = launch == theirs.writer.value().launch &&
                           ownStage.sources.size() == own.sources.size() &&
                           std::ranges::equal(cellsByBuffer(ownStage.sources),
                                              cellsByBuffer(theirStage.sources), {}, bufferOf, bufferOf) &&
                           std::ranges::equal(std::span(m_trace.launches).first(launch),
                                              std::span(m_logs.trace().launches).first(launch), {},
                                              &Launch::config, &Launch::config);
    if (isSameWay)
        return describeDifference({m_trace, m_logs.trace(), place, ownStage, theirStage});
    // Where only values differ, the launch before is asked next.
    if (haveSameSources(own, theirStage) && otherValueIn(m_trace, own, theirStage))
        return std::nullopt;
    return describeDifference({m_trace, m_logs.trace(), place, comparable(followToInputs(m_ownLogs, own)),
                               translated(followToInputs(m_logs, theirs))});
}

Diagnosis ReferenceFlow::describeLoneWriter(BufferCell place, const Lineage& own, std::uint32_t end) {
    Diagnosis told;
    if (own.writer) {
        const SourcePosition& position = m_trace.siteOf(own.writer->event()).position;
        const Transfer* const call =
            lastHostWrite(m_logs.trace(), {m_theirs[indexOf(place.buffer)], theirCell(place)},
                          launchCountOf(m_logs.trace()));
        const bool isComputed = call != nullptr && call->isComputed;
        told.text =
            "It was written" + atLinePhrase(m_trace, position) +
            (isComputed ? ", and in the reference by " + call->call + ", whose steps cannot be compared."
                        : ", and no kernel of the reference had written it.");
        told.pointTo(position, "write");
        if (isComputed)
            return told;
        told.pointTo(FlowLines(m_trace).conditionAround(m_trace.siteOf(own.writer->event())), "condition");
        told.clues = {.cells = Clues::Cells::More, .index = Clues::Index::Off};
    } else if (const Transfer* write = lastHostWrite(m_trace, place, end);
               write != nullptr && write->launchesBefore > 0) {
        told.text = "It was last written by " + transferPhrase(m_trace, *write) +
                    ", and in the reference by a kernel.";
        told.pointTo(write->position, "write");
    } else {
        told = describeUnwritten(m_ownLogs, place, end, &m_logs, m_theirs[indexOf(place.buffer)]);
    }
    if (const std::uint32_t theirs = launchCountOf(m_logs.trace());
        theirs != launchCountOf(m_trace) && end < launchCountOf(m_trace))
        told.text += " The run made " + std::to_string(launchCountOf(m_trace)) +
                     (launchCountOf(m_trace) == 1 ? " launch" : " launches") + ", and the reference " +
                     std::to_string(theirs) + ".";
    return told;
}

Diagnosis ReferenceFlow::describeSameCells(const Lineage& own, const Lineage& theirs) const {
    const LastWriter& writer = own.writer.value();
    const auto isCertain = [&](const auto& each) {
        return each.second.isCertain ||
               (writer.event().kind == EventKind::Atomic && each.first.buffer == writer.event().buffer);
    };
    const std::map<BufferId, CellList> used = cellsByBuffer(own.sources);
    // Which cell an atomic counts in depends on an index, and indexes are not followed.
    const bool isCount =
        std::ranges::all_of(own.sources,
                            [&](const auto& each) { return each.first.buffer == writer.event().buffer; }) &&
        (writer.event().kind == EventKind::Atomic || !own.passed.empty());
    Diagnosis told;
    if (writer.event().kind == EventKind::Atomic && theirs.writer && !own.isPartial && !theirs.isPartial &&
        theirs.writer->event().kind == EventKind::Atomic && writer.writes != theirs.writer->writes && isCount)
        told.text = "It got " + counted(static_cast<std::int64_t>(writer.writes), "atomic update") +
                    " where the reference's got " +
                    withThousands(static_cast<std::int64_t>(theirs.writer->writes)) + ".";
    else if (!haveSameSources(own, theirs) || !std::ranges::all_of(own.sources, isCertain) || isCount)
        told.text = "What could be followed shows no difference from the reference's reads.";
    else if (used.empty())
        told.text =
            "No cell went into it, here or in the reference. So the arithmetic differs, or a condition.";
    else
        told.text =
            "It used the same cells as the reference, with the same values: " + cellsPhrase(m_trace, used) +
            ". So the arithmetic differs, or a condition.";
    if (const Buffer& buffer = m_trace.buffer(writer.event().buffer); told.text.ends_with("a condition.")) {
        const auto [clue, sentence] = commonErrorOf(buffer);
        told.clues.value = clue == Clues::Value::Other && own.products.size() > theirs.products.size()
                               ? Clues::Value::Product
                               : clue;
        told.clues.cells = Clues::Cells::Same;
        told.text += sentence;
    }
    for (const auto& [buffer, cells] : used) {
        const CellUse& use = own.sources.at({buffer, cells.front()});
        if (use.bits)
            told.pointTo(m_trace.sites[indexOf(use.staging ? use.staging->readAt : use.loadedAt)].position,
                         "read");
    }
    told.pointTo(m_trace.siteOf(writer.event()).position, "write");
    for (const SourcePosition& loop : FlowLines(m_trace).loopsAround(m_trace.siteOf(writer.event())))
        told.pointTo(loop, "loop");
    return told;
}

Diagnosis ReferenceFlow::diagnose(BufferCell place, Lineage own) {
    Lineage theirs = theirLineage(place);
    std::uint32_t end = launchCountOf(m_trace);
    // Of the earliest wrong value that has been found on the way back.
    std::string origin;
    SourcePosition readAt;
    const auto after = [&](Diagnosis told) {
        rankLines(m_trace, own.writer ? m_trace.siteOf(own.writer->event()).position : SourcePosition(),
                  told);
        // Of a scenario, the reference may be another kernel of the same file.
        if (theirs.writer && !m_trace.program)
            preferLinesThatDiffer(m_trace, m_logs.trace().siteOf(theirs.writer->event()).position, told);
        if (!origin.empty())
            told.text = origin + static_cast<char>(std::tolower(told.text.front())) + told.text.substr(1);
        return told;
    };
    while (own.writer && theirs.writer) {
        if (std::optional<Diagnosis> told = describeCells(place, own, theirs))
            return after(origin.empty() ? describeMisplacedWrite(place, comparable(own)).value_or(*told)
                                        : *told);
        const Lineage theirStage = translated(theirs);
        const std::optional<OtherValue> other = otherValueIn(m_trace, own, theirStage);
        if (!other)
            return after(describeSameCells(own, theirStage));
        place = other->place;
        const Buffer& buffer = m_trace.buffer(place.buffer);
        origin = "It goes back to " + nameOfCell(buffer, place.cell) + ", which held " +
                 bitsText(buffer.type, other->own) + " where the reference's held " +
                 bitsText(buffer.type, other->theirs) + ". As for that cell: ";
        readAt = m_trace.sites[indexOf(own.sources.at(place).loadedAt)].position;
        end = own.writer->launch;
        theirs = theirLineage(place, theirs.writer->launch);
        own = lineageOf(m_ownLogs, {place.buffer}, place.cell, end);
    }
    if ((!own.writer && own.isPartial) || (!theirs.writer && theirs.isPartial))
        return after({"How it was computed could not be followed in " +
                      std::string(own.writer ? "the reference." : "this run.")});
    if (own.writer || theirs.writer)
        return after(describeLoneWriter(place, own, end));
    const Transfer* write = lastHostWrite(m_trace, place, end);
    Diagnosis told{write != nullptr
                       ? "It was written by " + transferPhrase(m_trace, *write) + ", and by no kernel."
                   : m_trace.program ? "No copy and no kernel had written it."
                                     : "No kernel had written it."};
    if (write != nullptr)
        told.pointTo(write->position, "write");
    told.pointTo(readAt, "read");
    return after(told);
}

} // namespace blockscope
