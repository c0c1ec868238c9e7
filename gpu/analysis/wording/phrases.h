#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

// The parts that findings' sentences are made of.

/// "37", or "(5, 2)" where `extent` has more than one dimension.
[[nodiscard]] std::string coordinatesPhrase(Dim3 extent, std::uint32_t linear);
/// "thread 37 of block 2", with coordinates where the launch has more than one dimension.
[[nodiscard]] std::string threadPhrase(const Trace& trace, EventIndex event);
/// "threads 0 and 37 of block 2", or both in full. The events are of one launch.
[[nodiscard]] std::string threadPairPhrase(const Trace& trace, EventIndex first, EventIndex second);
/// The kernel's name. Long template arguments, as a library's kernels have, become "<...>".
[[nodiscard]] std::string kernelPhrase(const Launch& launch);
/// "block 2" or "block (2, 1)"
[[nodiscard]] std::string blockPhrase(const Launch& launch, BlockId block);
/// "a[2085]", or "address 0x10" near no buffer.
[[nodiscard]] std::string cellPhrase(const Trace& trace, const Event& access);
/// True for a matrix, whose cells are named by row and column. A few long rows are only a way to draw an
/// array.
[[nodiscard]] bool hasRowsAndColumns(const Buffer& buffer);
/// "a[2085]" or "P[4][7]" for the cell that holds a byte. One outside the buffer has a single index.
[[nodiscard]] std::string cellPhrase(const Buffer& buffer, std::int64_t offsetBytes);
/// "line 14", with the file where the trace has several.
[[nodiscard]] std::string linePhrase(const Trace& trace, const Event& event);
/// The same for a place in host code.
[[nodiscard]] std::string linePhrase(const Trace& trace, const SourcePosition& position);
/// " at line 14", or nothing if the line is unknown.
[[nodiscard]] std::string atLinePhrase(const Trace& trace, const SourcePosition& position);
/// "the cudaMemcpy at line 30", or "host code at line 30"
[[nodiscard]] std::string transferPhrase(const Trace& trace, const Transfer& transfer);
/// "stream 2" or "the default stream"
[[nodiscard]] std::string streamPhrase(StreamId stream);
/// "reads", "writes" or "atomically updates".
[[nodiscard]] std::string verbOf(const Event& access);
/// "thread 37 of block 2 reads a[2085] at line 14"
[[nodiscard]] std::string accessPhrase(const Trace& trace, EventIndex access);
/// " In all, 300 lines take part in such races: 5-304.", or nothing unless the race is merged.
[[nodiscard]] std::string mergedLinesSentence(const Trace& trace, const Finding& race);
[[nodiscard]] std::string capitalized(std::string text);
[[nodiscard]] FindingSite findingSiteOf(const Trace& trace, EventIndex event);
[[nodiscard]] FindingSite findingSiteOf(const Transfer& transfer);
/// `index` must name one.
[[nodiscard]] const Transfer& transferOf(const Trace& trace, std::uint32_t index);

} // namespace blockscope
