#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/block_colors.h"

#include <QString>

namespace blockscope {

[[nodiscard]] inline QString qtText(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// "4,096".
[[nodiscard]] QString numberText(std::uint64_t number);

/// "block 2", "block (2, 1)" in a 2D grid, and "launch 3, block 2" where the run has several launches.
[[nodiscard]] QString blockName(const Trace& trace, LaunchBlock block);
/// For tight places: "2", or "3:2" where the run has several launches.
[[nodiscard]] QString shortBlockName(const Trace& trace, LaunchBlock block);
/// "thread 37", counted within its block.
[[nodiscard]] QString threadName(const Trace& trace, EventIndex event);
/// "block 2, thread 37".
[[nodiscard]] QString actorName(const Trace& trace, EventIndex event);

/// "a[549]", counting through all rows; only the name for a buffer of one cell.
[[nodiscard]] QString cellName(const Buffer& buffer, std::size_t cell);
/// "int a[4][1024]".
[[nodiscard]] QString declarationOf(const Buffer& buffer);
/// "int a[4][1024], global", or "float tile[256], shared by block 2".
[[nodiscard]] QString copyTitle(const Trace& trace, const BufferCopy& copy);
/// What an access did to one of the cells that it covers: "reads 0", "writes 4", "changes 6 to 28".
[[nodiscard]] QString accessText(const Trace& trace, const Event& event, std::size_t cell);
/// "Holds 0, expected 4."
[[nodiscard]] QString valueSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell);
/// Who wrote the cell last, as far as that can be proved, and whether it has a race.
[[nodiscard]] QString writerSentence(const AnalyzedRun& run, const BufferCopy& copy, std::size_t cell);

[[nodiscard]] Tone toneOf(Severity severity);

} // namespace blockscope
