#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

namespace blockscope {

/// Specialize with `static constexpr std::array kNames`, in the order of the enumerators. These are the
/// spellings of the command line, JSON and stored files, so a released name never changes.
template <typename Enum>
struct EnumNames;

template <typename Enum>
[[nodiscard]] constexpr std::string_view nameOf(Enum value) {
    return EnumNames<Enum>::kNames.at(static_cast<std::size_t>(value));
}

template <typename Enum>
[[nodiscard]] constexpr std::optional<Enum> enumNamed(std::string_view name) {
    const auto& names = EnumNames<Enum>::kNames;
    for (std::size_t i = 0; i < names.size(); ++i)
        if (name == names[i])
            return static_cast<Enum>(i);
    return std::nullopt;
}

/// The number behind an id such as `BlockId`.
template <typename Enum>
requires std::is_enum_v<Enum>
[[nodiscard]] constexpr auto indexOf(Enum id) {
    return static_cast<std::underlying_type_t<Enum>>(id);
}

} // namespace blockscope
