#pragma once

#include "gpu/formats/toml_fields.h"
#include "gpu/scenario/scenario.h"

// Reads the launches of a scenario.toml, and the expressions that they share with its other tables. All of
// these throw `Error`.

namespace blockscope {

using NameList = std::vector<std::string>;

/// Of launches, and of one launch's arguments.
inline constexpr std::int64_t kLongestList = 4096;

[[nodiscard]] NameList extended(NameList names, const NameList& more);
[[nodiscard]] bool isAmong(const std::string& name, const NameList& names);

[[nodiscard]] Expression readExpression(const TomlValue& value, const NameList& names);
/// One size, or a list of up to `mostSizes`.
[[nodiscard]] std::vector<Expression> readSizes(const TomlValue& value, const NameList& names,
                                                std::size_t mostSizes);

void allowLaunchKeys(const TomlValue& table);
/// `variant` must have its parameters and buffers. A block may read `blockNames`, and the rest `names`.
/// `list` may be null.
[[nodiscard]] std::vector<LaunchPlan> readLaunches(const Variant& variant, const NameList& blockNames,
                                                   const TomlValue* list, const NameList& names);

} // namespace blockscope
