#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace blockscope {

/// A place in the user's source. Lines count from 1; 0 means unknown.
struct SourcePosition {
    std::string file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;

    auto operator<=>(const SourcePosition&) const = default;
};

} // namespace blockscope
