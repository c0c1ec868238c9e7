#include "widgets/model/run_wording.h"

#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/file_kinds.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

QString coordinatesText(const Dim3& size, std::uint32_t linear) {
    return qtText(coordinatesPhrase(size, linear));
}

QString extentText(const Dim3& extent) {
    if (extent.z != 1)
        return QString("(%1, %2, %3)").arg(extent.x).arg(extent.y).arg(extent.z);
    return extent.y != 1 ? QString("(%1, %2)").arg(extent.x).arg(extent.y) : QString::number(extent.x);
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

/// Empty if the log has to tell.
QString summarizedWriterSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell) {
    if (run.coverageOf(copy) == Coverage::Whole)
        return {};
    if (run.trace.buffer(copy.buffer).space == MemorySpace::Shared)
        return QObject::tr("The log lacks the end of this block.");
    switch (const BlockWriter writer = run.summarizedWriterOf(copy.buffer, cell); writer.kind) {
    case BlockWriter::Kind::Block:
        return QObject::tr("Last written by %1.").arg(blockName(run, {writer.launch, writer.block}));
    case BlockWriter::Kind::Several:
        return QObject::tr("Last written by one of several blocks.");
    case BlockWriter::Kind::Host:
        return QObject::tr("Last written by the host.");
    case BlockWriter::Kind::Unknown:
        return QObject::tr("It was written again later, and the summary keeps only the last writer.");
    case BlockWriter::Kind::None:
        break;
    }
    if (!run.trace.launches.front().summary)
        return {};
    return run.trace.launches.size() == 1 ? QObject::tr("This launch did not write it.")
                                          : QObject::tr("None of these launches wrote it.");
}

QString lastWriterSentence(const AnalyzedRun& run, const CellFacts& facts) {
    if (facts.candidates == 0 && run.trace.run.loggedBlocks && !run.summary)
        return QObject::tr("With only some blocks logged, its last writer is not known.");
    if (facts.candidates == 0 && run.cutFrom)
        return run.trace.launches.size() == 1 ? QObject::tr("No logged write of this launch explains it.")
                                              : QObject::tr("No logged write of these launches explains it.");
    if (facts.candidates == 0)
        return QObject::tr("No logged write explains it.");
    if (facts.candidates == 1)
        return QObject::tr("Last written by %1.").arg(actorName(run, facts.writer));
    const QString where = facts.candidateBlocks == 1
                              ? blockName(run, blockOfEvent(run.trace, facts.writer))
                              : QObject::tr("%1 blocks").arg(numberText(facts.candidateBlocks));
    return QObject::tr("Last written by one of %1 threads in %2.").arg(numberText(facts.candidates), where);
}

} // namespace

QString numberText(std::uint64_t number) {
    return qtText(withThousands(static_cast<std::int64_t>(number)));
}

QString countedText(std::uint64_t count, std::string_view noun) {
    return qtText(counted(static_cast<std::int64_t>(count), noun));
}

QString blockName(const AnalyzedRun& run, LaunchBlock block) {
    const QString index = coordinatesText(run.trace.launches[block.launch].config.grid, indexOf(block.block));
    return run.trace.launches.size() > 1
               ? QObject::tr("launch %1, block %2").arg(run.launchNumber(block.launch)).arg(index)
               : QObject::tr("block %1").arg(index);
}

QString shortBlockName(const AnalyzedRun& run, LaunchBlock block) {
    const QString index = coordinatesText(run.trace.launches[block.launch].config.grid, indexOf(block.block));
    return run.trace.launches.size() > 1 ? QString("%1:%2").arg(run.launchNumber(block.launch)).arg(index)
                                         : index;
}

QString threadName(const Trace& trace, EventIndex event) {
    const Launch& launch = trace.launches[trace.launchIndexOf(event)];
    return QObject::tr("thread %1")
        .arg(coordinatesText(launch.config.block, launch.indexInBlock(trace.events[event].thread)));
}

QString actorName(const AnalyzedRun& run, EventIndex event) {
    return blockName(run, blockOfEvent(run.trace, event)) + ", " + threadName(run.trace, event);
}

QString cellName(const Buffer& buffer, std::size_t cell) {
    return buffer.cellCount() == 1
               ? qtText(buffer.name)
               : qtText(cellPhrase(buffer, static_cast<std::int64_t>(cell * sizeOf(buffer.type))));
}

QString declarationOf(const Buffer& buffer) {
    QString text = qtText(cudaNameOf(buffer.type)) + " " + qtText(buffer.name);
    for (const std::uint64_t extent : buffer.shape)
        text += QString("[%1]").arg(extent);
    return text;
}

QString copyTitle(const AnalyzedRun& run, const BufferCopy& copy) {
    const Buffer& buffer = run.trace.buffer(copy.buffer);
    const QString text = declarationOf(buffer);
    if (buffer.space == MemorySpace::Global)
        return (buffer.isConstant ? QObject::tr("%1, constant") : QObject::tr("%1, global")).arg(text);
    if (copy.launch >= run.trace.launches.size())
        return QObject::tr("%1, shared").arg(text);
    return QObject::tr("%1, shared in %2").arg(text, blockName(run, {copy.launch, copy.block}));
}

QString valueText(CellType type, std::uint64_t bits, bool brief) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(&bits, 1));
    QString exact = qtText(cellText(type, bytes, 0));
    if (!brief || !exact.contains('.'))
        return exact;
    // From afar, a tilde would pass for a minus sign.
    const QString rounded = "\u2248" + QString::number(cellValue(type, bytes, 0), 'g', 3);
    return rounded.size() < exact.size() ? rounded : exact;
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
    if (buffer.isChecked() && buffer.unwritten.contains(cell))
        return QObject::tr("Never written, expected %1.")
            .arg(qtText(cellText(buffer.type, buffer.expected, cell)));
    if (!run.knowsValue(copy.buffer, cell, run.factsOf(copy, cell)))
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
    const CellFacts facts = run.factsOf(copy, cell);
    const QString summarized = facts.candidates == 0 ? summarizedWriterSentence(run, copy, cell) : QString();
    return (summarized.isEmpty() ? lastWriterSentence(run, facts) : summarized) + raceSentence(facts);
}

QString casesText(const Finding& finding) {
    const QString cases = countedText(finding.count, "case");
    return finding.mayHaveMoreCases ? QObject::tr("at least %1").arg(cases) : cases;
}

QString detailText(const AnalyzedRun& run) {
    if (run.trace.details.empty())
        return {};
    const Detail& detail = run.trace.details.back();
    QStringList parts;
    const std::vector<BlockId>& blocks = detail.request.blocks;
    if (blocks.size() > 2)
        parts << QObject::tr("%1 blocks").arg(numberText(blocks.size()));
    else
        for (const BlockId block : detail.request.blocks)
            parts << blockName(run, {detail.request.launch, block});
    for (const DetailRequest::Cells& cells : detail.request.cells) {
        const Buffer& buffer = run.trace.buffer(cells.buffer);
        parts << cellName(buffer, cells.offsetBytes / sizeOf(buffer.type));
    }
    const QString text = parts.join(QObject::tr(" and "));
    return detail.isWhole ? text : QObject::tr("the beginning of %1").arg(text);
}

QString raceSentence(const CellFacts& facts) {
    return facts.race ? " " + QObject::tr("It has a race.") : QString();
}

QString lineText(const Trace& trace, const std::string& file, std::uint32_t line) {
    if (line == 0)
        return {};
    return file.empty() || trace.sources.empty() || file == trace.sources.front().name
               ? QObject::tr("line %1").arg(line)
               : qtText(file) + ":" + QString::number(line);
}

QString streamName(StreamId stream) {
    if (const std::optional<GraphBranch> of = graphBranchOf(stream))
        return QObject::tr("graph %1, branch %2").arg(of->graph + 1).arg(of->branch + 1);
    return stream == StreamId{} ? QObject::tr("default stream")
                                : QObject::tr("stream %1").arg(indexOf(stream));
}

QString launchText(const Trace& trace, const Launch& launch) {
    QStringList sizes{extentText(launch.config.grid), extentText(launch.config.block)};
    const bool isOfScript = isScriptFile(launch.launchedAt.file);
    // Numba's third value is the stream.
    if (launch.config.dynamicSharedBytes > 0)
        sizes << (isOfScript ? "..., " : "") + QString::number(launch.config.dynamicSharedBytes);
    const QString brackets = isOfScript ? "[%1]" : "<<<%1>>>";
    QStringList parts{qtText(launch.kernel) + brackets.arg(sizes.join(", ")),
                      launch.place ? streamName(launch.place->stream) : QString(),
                      lineText(trace, launch.launchedAt.file, launch.launchedAt.line),
                      launch.end == LaunchEnd::Finished ? QString()
                                                        : qtText(nameOf(launch.end)).replace('-', ' ')};
    parts.removeAll(QString());
    return parts.join(kSeparator);
}

QString launchesText(const Trace& trace, std::optional<LaunchRange> range) {
    const std::size_t count = trace.launches.size();
    if (count == 0)
        return trace.program && std::ranges::any_of(trace.program->transfers, &Transfer::isComputed)
                   ? QObject::tr("Only library calls ran")
                   : QObject::tr("No kernel was launched");
    if (count > 1 && !range)
        return QObject::tr("All %1 launches").arg(numberText(count));
    const auto [first, last] = range.value_or(LaunchRange());
    if (first == last)
        return QObject::tr("Launch %1 of %2: %3")
            .arg(numberText(first + 1), numberText(count), launchText(trace, trace.launches[first]));
    const auto brief = [](const Launch& launch) {
        return qtText(launch.kernel) + (launch.place ? " (" + streamName(launch.place->stream) + ")" : "");
    };
    return (first + 1 == last ? QObject::tr("Launches %1 and %2 of %3: %4 and %5")
                              : QObject::tr("Launches %1 to %2 of %3: from %4 to %5"))
        .arg(numberText(first + 1), numberText(last + 1), numberText(count), brief(trace.launches[first]),
             brief(trace.launches[last]));
}

QString transferText(const Transfer& transfer) {
    return (transfer.writes ? QObject::tr("%1 writes") : QObject::tr("%1 reads"))
        .arg(transfer.call.empty() ? QObject::tr("host code") : qtText(transfer.call));
}

QString endingText(const ProgramRun& program) {
    switch (program.end) {
    case ProgramEnd::Exited:
        return QObject::tr("Exited with status %1").arg(program.status);
    case ProgramEnd::Crashed:
        return QObject::tr("Crashed with signal %1").arg(program.status);
    case ProgramEnd::TimedOut:
        return QObject::tr("Stopped at the time limit");
    case ProgramEnd::Stopped:
        break;
    }
    return QObject::tr("Stopped early");
}

Tone toneOf(const ProgramRun& program) {
    if (program.end == ProgramEnd::Exited)
        return program.hasFailed() ? Tone::Bad : Tone::Neutral;
    return program.end == ProgramEnd::Crashed ? Tone::Bad : Tone::Warning;
}

Tone toneOf(const Finding& finding) {
    return finding.isIntended                    ? Tone::Neutral
           : finding.severity == Severity::Error ? Tone::Bad
                                                 : Tone::Warning;
}

QString runTitle(const Trace& trace) {
    QStringList names{qtText(trace.subject.title), qtText(trace.subject.variantTitle)};
    names.removeAll(QString());
    return names.join(kSeparator);
}

} // namespace blockscope
