#pragma once

#include "gpu/support/enum_names.h"
#include "gpu/support/error.h"

#include <functional>
#include <string>
#include <vector>

namespace blockscope {

/// The error for a `noun` (such as "variant") called `name` that is not among `known`. Its next step lists
/// them, after the nearest one if that looks like what was meant.
[[nodiscard]] Error unknownName(const std::string& where, std::string_view noun, std::string_view name,
                                const std::vector<std::string>& known);

/// Throws `unknownName`.
template <typename Enum>
[[nodiscard]] Enum requireEnum(const std::string& where, std::string_view noun, std::string_view name) {
    if (const auto value = enumNamed<Enum>(name))
        return *value;
    throw unknownName(where, noun, name, {EnumNames<Enum>::kNames.begin(), EnumNames<Enum>::kNames.end()});
}

/// One string member of each of `items`.
template <typename Items, typename Member>
[[nodiscard]] std::vector<std::string> namesIn(const Items& items, Member member) {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const auto& item : items)
        names.emplace_back(std::invoke(member, item));
    return names;
}

/// "sum(float*)" for "_Z3sumPf". A symbol that is not mangled stays as it is.
[[nodiscard]] std::string demangled(const std::string& symbol);

} // namespace blockscope
