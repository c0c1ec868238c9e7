#include "gpu/analysis/wording/likely_causes.h"

#include "gpu/analysis/wording/phrases.h"
#include "gpu/source/source_constants.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

std::string sizeInElementsAdvice(const Trace& trace, const Buffer& buffer, std::int64_t elementBytes) {
    const auto sizeBytes = static_cast<std::int64_t>(buffer.sizeBytes());
    return "The size is probably in elements rather than bytes: the allocation" +
           atLinePhrase(trace, buffer.allocatedAt) + " asks for " + counted(sizeBytes, "byte") + ", and " +
           counted(sizeBytes, "element") + " of " + counted(elementBytes, "byte") + " need " +
           withThousands(sizeBytes * elementBytes) +
           ". Multiply the count by the element's sizeof, in cudaMalloc and in each copy.";
}

/// The size of an element, if the launch uses as many of them as the buffer has bytes; else 0.
std::int64_t elementBytesIfMiscounted(const Trace& trace, const Launch& launch, const Event& access) {
    const Buffer& buffer = trace.buffer(access.buffer);
    const auto sizeBytes = static_cast<std::int64_t>(buffer.sizeBytes());
    const std::int64_t accessBytes = trace.siteOf(access).sizeBytes;
    if (sizeBytes == 0 || access.offsetBytes < 0)
        return 0;
    // Only the first bad accesses of a summarized launch are known, so its threads stand for the elements.
    if (launch.summary) {
        const auto spare =
            static_cast<std::int64_t>(launch.config.grid.count() * launch.config.block.count()) - sizeBytes;
        return accessBytes > 1 && spare >= 0 && spare < static_cast<std::int64_t>(launch.config.block.count())
                   ? accessBytes
                   : 0;
    }
    std::int64_t end = 0;
    for (const Event& event : trace.eventsOf(launch))
        if (event.isAccess() && event.buffer == access.buffer)
            end = std::max<std::int64_t>(end, event.offsetBytes + trace.siteOf(event).sizeBytes);
    // A struct's fields are narrower than its elements.
    const std::int64_t elementBytes = (end + sizeBytes - 1) / sizeBytes;
    const bool endsInLastElement = end > (sizeBytes - 1) * elementBytes;
    return endsInLastElement && elementBytes > 1 && elementBytes % accessBytes == 0 && accessBytes > 1 &&
                   elementBytes < sizeBytes
               ? elementBytes
               : 0;
}

/// Line `line` of `text`, counting from 1.
std::string_view lineOfText(std::string_view text, std::uint32_t line) {
    for (; line > 1 && !text.empty(); --line)
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    return text.substr(0, text.find('\n'));
}

bool hasText(const Trace& trace, const SourcePosition& position, std::string_view text) {
    const auto source = std::ranges::find(trace.sources, position.file, &SourceFile::name);
    return source != trace.sources.end() &&
           lineOfText(source->text, position.line).find(text) != std::string_view::npos;
}

bool namesSizeof(const Trace& trace, const SourcePosition& position) {
    return hasText(trace, position, "sizeof");
}

/// The last `Block...<...>` of CUB that the source names at or before a line.
struct CubType {
    std::string_view name;
    std::uint32_t line = 0;
    /// Its `BLOCK_DIM_X`, if that can be told.
    std::optional<std::int64_t> width;
    /// It has enough arguments to give `BLOCK_DIM_Y`.
    bool mayHaveHeight = false;
};

std::optional<CubType> findCubType(const SourceOutline& outline, SourcePosition position) {
    constexpr std::uint32_t kMostLinesBack = 100;
    for (std::uint32_t lines = 0; position.line > 0 && lines < kMostLinesBack; --position.line, ++lines) {
        const Tokens tokens = outline.statementsAt(position);
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (textAt(tokens, i + 1) != "<" ||
                !isAmong(
                    tokens[i].text,
                    "BlockReduce BlockScan BlockLoad BlockStore BlockExchange BlockRadixSort "
                    "BlockMergeSort BlockHistogram BlockDiscontinuity BlockAdjacentDifference BlockShuffle"))
                continue;
            if (const std::vector<Tokens> arguments = listInBrackets(tokens, i + 1); arguments.size() > 1)
                return CubType{
                    tokens[i].text, tokens[i].line, constantValue(outline, arguments[1], &tokens[i]),
                    arguments.size() >
                        (isAmong(tokens[i].text, "BlockDiscontinuity BlockAdjacentDifference BlockShuffle")
                             ? 2U
                             : 3U)};
        }
    }
    return std::nullopt;
}

} // namespace

std::string likelyCauseInCubType(const Trace& trace, const Finding& finding) {
    if (finding.example.empty() || !finding.buffer ||
        trace.buffer(*finding.buffer).space != MemorySpace::Shared ||
        !trace.siteOf(trace.events[finding.example.front()]).isInHeader)
        return {};
    const SourceOutline outline(trace.sources);
    const std::optional<CubType> type =
        findCubType(outline, trace.siteOf(trace.events[finding.example.front()]).position);
    const Launch& launch = trace.launches[trace.launchIndexOf(finding.example.front())];
    const Dim3& block = launch.config.block;
    const bool isRow = block.count() == block.x;
    if (!type || (type->width.value_or(block.x) == block.x && (isRow || type->mayHaveHeight)))
        return {};
    const std::string shape = std::to_string(block.x) + (isRow ? "" : " by " + std::to_string(block.y)) +
                              (block.z == 1 ? "" : " by " + std::to_string(block.z));
    return "The block's shape probably does not fit the CUB type: the cub::" + std::string(type->name) +
           " at line " + std::to_string(type->line) + " is declared for " +
           (type->mayHaveHeight ? "rows of " : "one row of ") +
           (type->width ? counted(*type->width, "thread") : "threads") + ", and the block has " + shape +
           ". Give the type the block's dimensions, as BLOCK_DIM_X, BLOCK_DIM_Y and BLOCK_DIM_Z, or launch "
           "the shape that it names.";
}

std::string likelyCauseOfBadAccess(const Trace& trace, EventIndex access) {
    const Event& event = trace.events[access];
    const Buffer& buffer = trace.buffer(event.buffer);
    const std::int64_t elementBytes = trace.siteOf(event).sizeBytes;
    if (trace.siteOf(event).isOfTile())
        return "The whole tile must lie inside the matrix. Check its first element and its leading "
               "dimension, "
               "which is the length of the matrix's rows, or of its columns if it is column-major.";
    if (trace.siteOf(event).isTextureFetch())
        return "The texture claims more than its memory holds. Compare its size, or its pitch and height, "
               "with the "
               "allocation's.";
    if (const std::int64_t unwrapped = event.offsetBytes + (elementBytes << 32);
        event.offsetBytes < 0 && unwrapped >= 0 && unwrapped < static_cast<std::int64_t>(buffer.sizeBytes()))
        return "The index has probably overflowed an int: without the overflow it is " +
               withThousands(unwrapped / elementBytes) +
               ", which is in bounds. Compute it in size_t, and cast before you multiply.";
    if (elementBytes > 1 && hasText(trace, buffer.allocatedAt, "cudaMallocPitch") &&
        hasText(trace, trace.siteOf(event).position, "itch") &&
        !hasText(trace, trace.siteOf(event).position, "char") &&
        !hasText(trace, trace.siteOf(event).position, "/"))
        return "The pitch is probably taken for a number of elements, but the cudaMallocPitch" +
               atLinePhrase(trace, buffer.allocatedAt) +
               " gives it in bytes. Step from row to row by (char*)base + y * pitch.";
    if (buffer.allocatedAt.line == 0 || namesSizeof(trace, buffer.allocatedAt))
        return {};
    const std::int64_t miscounted =
        elementBytesIfMiscounted(trace, trace.launches[trace.launchIndexOf(access)], event);
    return miscounted == 0 ? "" : sizeInElementsAdvice(trace, buffer, miscounted);
}

std::string likelyCauseOfBadTransfer(const Trace& trace, const Transfer& transfer) {
    const Buffer& buffer = trace.buffer(transfer.buffer);
    if (buffer.allocatedAt.line == 0 || namesSizeof(trace, buffer.allocatedAt) || transfer.rows != 1 ||
        transfer.offsetBytes != 0 || buffer.sizeBytes() == 0 || transfer.rowBytes % buffer.sizeBytes() != 0)
        return {};
    const std::uint64_t ratio = transfer.rowBytes / buffer.sizeBytes();
    const bool isUntyped = sizeOf(buffer.type) == 1;
    return ratio > 1 && (ratio == sizeOf(buffer.type) || (isUntyped && (ratio == 4 || ratio == 8)))
               ? sizeInElementsAdvice(trace, buffer, static_cast<std::int64_t>(ratio))
               : "";
}

std::string likelyCauseOfUnfilledRead(const Trace& trace, const Event& read, const Transfer& fill) {
    const std::uint64_t offset = static_cast<std::uint64_t>(read.offsetBytes) - fill.offsetBytes;
    if (fill.rows <= 1 || fill.pitchBytes <= fill.rowBytes || offset / fill.pitchBytes >= fill.rows ||
        offset % fill.pitchBytes < fill.rowBytes)
        return {};
    return "That byte is padding between rows, so the width was probably taken for the pitch: " +
           transferPhrase(trace, fill) + " wrote rows of " +
           counted(static_cast<std::int64_t>(fill.rowBytes), "byte") + " that start " +
           withThousands(static_cast<std::int64_t>(fill.pitchBytes)) +
           " apart. Step from row to row by the pitch, which is in bytes: (char*)base + y * pitch.";
}

std::string likelyCauseOfStreamRace(const Trace& trace, const StreamPlace& first, const StreamPlace& second) {
    if (!trace.program)
        return {};
    for (const ReplacedRecord& record : trace.program->replacedRecords)
        if (record.covered.stream == first.stream && first.number < record.covered.below &&
            record.covered.below <= second.number)
            return "An event is recorded twice: on " + streamPhrase(first.stream) +
                   atLinePhrase(trace, record.position) + ", and on another stream" +
                   atLinePhrase(trace, record.replacedAt) +
                   " before anything waits for it. A wait covers only the latest record. Use one event for "
                   "each stream, and wait for them all.";
    return {};
}

std::string likelyCauseOfTrap(const Trace& trace, EventIndex trap) {
    const Launch& launch = trace.launches[trace.launchIndexOf(trap)];
    // A grid sync finds its barrier through these registers, which only a cooperative launch sets.
    if (launch.config.cooperative || !launch.detail.empty() ||
        trace.ptx.find("%envreg") == std::string::npos ||
        !hasText(trace, trace.siteOf(trace.events[trap]).position, "sync"))
        return {};
    return "A grid sync needs a cooperative launch, and the launch" + atLinePhrase(trace, launch.launchedAt) +
           " is a plain one. " +
           (trace.program ? "Use cudaLaunchCooperativeKernel, with" : "Make it cooperative, with") +
           " no more blocks than the device holds at once.";
}

} // namespace blockscope
