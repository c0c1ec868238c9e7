#include "widgets/run_wording.h"

#include "gpu/analysis/phrases.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

QString coordinatesText(const Dim3& size, std::uint32_t linear) {
    return qtText(coordinatesPhrase(size, linear));
}

/// Empty if the access covers only part of the cell.
QString partOfValue(const Trace& trace, const Event& event, std::size_t cell,
                    const std::array<std::uint64_t, 2>& words) {
    const CellType type = trace.buffer(event.buffer).type;
    const auto size = static_cast<std::int64_t>(sizeOf(type));
    const std::int64_t start = static_cast<std::int64_t>(cell) * size - event.offsetBytes;
    if (start < 0 || start + size > trace.siteOf(event).sizeBytes)
        return {};
    return qtText(cellText(type, std::as_bytes(std::span(words)).subspan(start), 0));
}

CellFacts factsOf(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell) {
    const CellMap* map = run.cellsOf(copy);
    return map ? map->cells[cell] : CellFacts();
}

QString lastWriterSentence(const Trace& trace, const CellFacts& facts) {
    if (facts.candidates == 0)
        return QObject::tr("No logged write explains it.");
    if (facts.candidates == 1)
        return QObject::tr("Last written by %1.").arg(actorName(trace, facts.writer));
    const QString where = facts.candidateBlocks == 1
                              ? blockName(trace, blockOfEvent(trace, facts.writer))
                              : QObject::tr("%1 blocks").arg(numberText(facts.candidateBlocks));
    return QObject::tr("Last written by one of %1 threads in %2.").arg(numberText(facts.candidates), where);
}

} // namespace

QString numberText(std::uint64_t number) {
    return qtText(withThousands(static_cast<std::int64_t>(number)));
}

QString blockName(const Trace& trace, LaunchBlock block) {
    const QString index = coordinatesText(trace.launches[block.launch].config.grid, indexOf(block.block));
    return trace.launches.size() > 1 ? QObject::tr("launch %1, block %2").arg(block.launch + 1).arg(index)
                                     : QObject::tr("block %1").arg(index);
}

QString shortBlockName(const Trace& trace, LaunchBlock block) {
    const QString index = coordinatesText(trace.launches[block.launch].config.grid, indexOf(block.block));
    return trace.launches.size() > 1 ? QString("%1:%2").arg(block.launch + 1).arg(index) : index;
}

QString threadName(const Trace& trace, EventIndex event) {
    const Launch& launch = trace.launches[trace.launchIndexOf(event)];
    return QObject::tr("thread %1")
        .arg(coordinatesText(launch.config.block, launch.indexInBlock(trace.events[event].thread)));
}

QString actorName(const Trace& trace, EventIndex event) {
    return blockName(trace, blockOfEvent(trace, event)) + ", " + threadName(trace, event);
}

QString cellName(const Buffer& buffer, std::size_t cell) {
    return buffer.cellCount() == 1 ? qtText(buffer.name) : qtText(buffer.name) + QString("[%1]").arg(cell);
}

QString declarationOf(const Buffer& buffer) {
    QString text = qtText(cudaNameOf(buffer.type)) + " " + qtText(buffer.name);
    for (const std::uint64_t extent : buffer.shape)
        text += QString("[%1]").arg(extent);
    return text;
}

QString copyTitle(const Trace& trace, const BufferCopy& copy) {
    const Buffer& buffer = trace.buffer(copy.buffer);
    const QString text = declarationOf(buffer);
    if (buffer.space == MemorySpace::Global)
        return QObject::tr("%1, global").arg(text);
    if (copy.launch >= trace.launches.size())
        return QObject::tr("%1, shared").arg(text);
    return QObject::tr("%1, shared in %2").arg(text, blockName(trace, {copy.launch, copy.block}));
}

QString accessText(const Trace& trace, const Event& event, std::size_t cell) {
    const QString read = partOfValue(trace, event, cell, {event.value, event.value2});
    if (read.isEmpty())
        return event.writes() ? QObject::tr("writes a part") : QObject::tr("reads a part");
    if (event.kind == EventKind::Load)
        return QObject::tr("reads %1").arg(read);
    const QString written = partOfValue(trace, event, cell, event.written());
    return event.kind == EventKind::Store ? QObject::tr("writes %1").arg(written)
                                          : QObject::tr("changes %1 to %2").arg(read, written);
}

QString valueSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell) {
    const Buffer& buffer = run.trace.buffer(copy.buffer);
    if (!run.knowsValue(buffer, factsOf(run, copy, cell)))
        return QObject::tr("Its value is not known.");
    const QString value = qtText(cellText(buffer.type, run.valuesOf(copy), cell));
    if (!buffer.isChecked())
        return QObject::tr("Holds %1.").arg(value);
    if (!buffer.isWrong(buffer.after, cell))
        return QObject::tr("Holds %1, as expected.").arg(value);
    return QObject::tr("Holds %1, expected %2.")
        .arg(value, qtText(cellText(buffer.type, buffer.expected, cell)));
}

QString writerSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell) {
    const CellFacts facts = factsOf(run, copy, cell);
    const QString writer = lastWriterSentence(run.trace, facts);
    return facts.race ? writer + " " + QObject::tr("It has a race.") : writer;
}

Tone toneOf(Severity severity) {
    return severity == Severity::Error ? Tone::Bad : Tone::Warning;
}

} // namespace blockscope
