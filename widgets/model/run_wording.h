#pragma once

#include "widgets/model/analyzed_run.h"
#include "widgets/model/block_colors.h"

#include <QString>

namespace blockscope {

[[nodiscard]] inline QString qtText(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

constexpr const char* kSeparator = " \u00b7 ";

/// "4,096".
[[nodiscard]] QString numberText(std::uint64_t number);
/// "1 block", "4,096 blocks".
[[nodiscard]] QString countedText(std::uint64_t count, std::string_view noun);

/// "block 2", "block (2, 1)" in a 2D grid, and "launch 3, block 2" where the run has several launches.
[[nodiscard]] QString blockName(const AnalyzedRun& run, LaunchBlock block);
/// For tight places: "2", or "3:2" where the run has several launches.
[[nodiscard]] QString shortBlockName(const AnalyzedRun& run, LaunchBlock block);
/// "thread 37", counted within its block.
[[nodiscard]] QString threadName(const Trace& trace, EventIndex event);
/// "block 2, thread 37".
[[nodiscard]] QString actorName(const AnalyzedRun& run, EventIndex event);

/// "a[549]" or "P[4][7]"; only the name for a buffer of one cell.
[[nodiscard]] QString cellName(const Buffer& buffer, std::size_t cell);
/// "int a[4][1024]".
[[nodiscard]] QString declarationOf(const Buffer& buffer);
/// "int a[4][1024], global", or "float tile[256], shared by block 2".
[[nodiscard]] QString copyTitle(const AnalyzedRun& run, const BufferCopy& copy);
/// `brief` rounds a long fraction to three digits.
[[nodiscard]] QString valueText(CellType type, std::uint64_t bits, bool brief);
/// What an access did to one of the cells that it covers: "reads 0", "writes 4", "changes 6 to 28".
[[nodiscard]] QString accessText(const Trace& trace, const Event& event, std::size_t cell);
/// "Holds 0, expected 4."
[[nodiscard]] QString valueSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell);
/// Who wrote the cell last, as far as that can be proved, and whether it has a race.
[[nodiscard]] QString writerSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell);

/// "3 cases", or "at least 3 cases".
[[nodiscard]] QString casesText(const Finding& finding);

/// What a replay has put into the log: "block 2 and a[549]"; empty if nothing.
[[nodiscard]] QString detailText(const AnalyzedRun& run);

/// " It has a race.", to follow another sentence; empty if it has none.
[[nodiscard]] QString raceSentence(const CellFacts& facts);

/// "line 12" in the file that was opened, "sum.cuh:12" in another; empty if the line is not known.
[[nodiscard]] QString lineText(const Trace& trace, const std::string& file, std::uint32_t line);
/// "default stream", "stream 2".
[[nodiscard]] QString streamName(StreamId stream);
/// "sum<<<4, 256>>>" with its stream, its line and, unless it finished, how it ended.
[[nodiscard]] QString launchText(const Trace& trace, const Launch& launch);
/// "Launch 2 of 5: sum<<<4, 256>>> ...", or "All 5 launches" if `range` is empty. `trace` is a whole run's.
[[nodiscard]] QString launchesText(const Trace& trace, std::optional<LaunchRange> range);
/// "cudaMemset writes".
[[nodiscard]] QString transferText(const Transfer& transfer);
/// "Exited with status 0".
[[nodiscard]] QString endingText(const ProgramRun& program);

[[nodiscard]] Tone toneOf(const ProgramRun& program);
/// Neutral for an intended race.
[[nodiscard]] Tone toneOf(const Finding& finding);
/// The scenario's or the program's title, and the variant's.
[[nodiscard]] QString runTitle(const Trace& trace);

} // namespace blockscope
