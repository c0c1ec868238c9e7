#pragma once

#include "gpu/analysis/finding.h"

#include <unordered_map>

namespace blockscope {

/// In place of a first unwritten byte: the read takes bits that stores to other bit-fields have left out.
inline constexpr int kUnsetBitField = -1;

/// Writes the title, message and advice of each, from what the host did to its buffer.
/// `firstUnwritten` has the reads that are partly written, each with the place in it of a byte that is not.
void describeUninitializedReads(const Trace& trace, const std::unordered_map<EventIndex, int>& firstUnwritten,
                                std::vector<Finding>& findings);

} // namespace blockscope
