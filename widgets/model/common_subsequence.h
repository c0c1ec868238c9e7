#pragma once

#include <string>
#include <utility>
#include <vector>

namespace blockscope {

using IndexPair = std::pair<std::size_t, std::size_t>;

/// The places of a longest common subsequence, in both sequences.
[[nodiscard]] std::vector<IndexPair> commonPlaces(const std::vector<std::string>& left,
                                                  const std::vector<std::string>& right);

} // namespace blockscope
