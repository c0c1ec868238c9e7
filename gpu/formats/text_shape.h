#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// The libraries that parse JSON and TOML build the whole tree before anything can be checked, and TOML's
// recurses once for each dot in a key. These look at the text first, in one pass that allocates nothing.

namespace blockscope {

/// A limit that a text is past.
struct Excess {
    std::size_t line = 0;
    /// Such as "is nested over 16 deep".
    std::string problem;
};

[[nodiscard]] std::optional<Excess> findJsonExcess(std::string_view text);
[[nodiscard]] std::optional<Excess> findTomlExcess(std::string_view text);

/// The position of the last quote of the TOML string that starts at `begin`.
[[nodiscard]] std::size_t lastOfTomlString(std::string_view text, std::size_t begin);

} // namespace blockscope
