#pragma once

#include <cstdint>
#include <optional>
#include <string>

// What the name of an argument or a macro suggests, where the indexing leaves its value open.

namespace blockscope::indexing {

/// True if `name`, in any letter case, holds one of `parts`, which have spaces between. A part that starts
/// with = must be all of it.
[[nodiscard]] bool nameHolds(std::string name, std::string_view parts);

/// Empty if the name says nothing.
[[nodiscard]] std::optional<double> smallValueNamed(const std::string& name);

/// For a template's value that has no default. 0 if its name says nothing.
[[nodiscard]] std::int64_t compileValueNamed(const std::string& name);

/// A value that suits a float of this name. `place` makes those differ whose names say nothing.
[[nodiscard]] std::string realValueNamed(const std::string& name, std::size_t place);

} // namespace blockscope::indexing
