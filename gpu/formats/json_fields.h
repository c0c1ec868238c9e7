#pragma once

#include "gpu/formats/fields.h"
#include "gpu/formats/text_shape.h"
#include "gpu/support/names.h"

#include <nlohmann/json.hpp>

#include <utility>

/// Structs to and from JSON, by their `Fields`. Reading checks every type and every integer's range.
/// This header is slow to compile; include it from .cpp files only.
namespace blockscope::json {

using Json = nlohmann::ordered_json;
/// For reading long texts: an ordered object copies all of its members whenever it grows.
using Unordered = nlohmann::json;

template <typename T, template <typename...> class Template>
constexpr bool kIsA = false;
template <template <typename...> class Template, typename... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

/// An enum with no names is a number with a type of its own.
template <typename T>
constexpr bool kIsId = std::is_enum_v<T> && !requires {
    EnumNames<T>::kNames;
};

/// JSON of the wrong form. The caller knows whose it is, and turns this into an `Error`.
class Mismatch : public std::runtime_error {
public:
    Mismatch(const std::string& path, const std::string& problem)
        : std::runtime_error(path.empty() ? problem : "'" + path + "' " + problem) {}
};

/// Whether an object may lack fields, which then keep their defaults. It may have no others in that case,
/// since a misspelt one would pass unnoticed.
enum class Keys : std::uint8_t { AllRequired, AllOptional };

/// On one line. Bytes that are no UTF-8, as a kernel may print them, become U+FFFD.
[[nodiscard]] inline std::string toText(const Json& value, int indent = -1) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Gives a discarded value for what is no JSON, or is past a limit of `findJsonExcess`.
template <typename Value = Json>
[[nodiscard]] Value parse(std::string_view text) {
    return findJsonExcess(text) ? Value(Value::value_t::discarded) : Value::parse(text, nullptr, false);
}

template <typename T>
[[nodiscard]] Json write(const T& value) {
    if constexpr (kIsId<T>) {
        return indexOf(value);
    } else if constexpr (std::is_enum_v<T>) {
        return nameOf(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || kIsA<T, std::map>) {
        return value;
    } else if constexpr (kIsA<T, std::optional>) {
        return value ? write(*value) : Json();
    } else if constexpr (kIsA<T, std::vector>) {
        Json items = Json::array();
        for (const auto& item : value)
            items.push_back(write(item));
        return items;
    } else {
        Json object = Json::object();
        auto& members = object.get_ref<Json::object_t&>();
        std::size_t count = 0;
        Fields<T>::visit([&count](const char*, const auto&, Presence = {}) { ++count; }, value);
        members.reserve(count);
        Fields<T>::visit([&members](const char* name, const auto& member,
                                    Presence = {}) { members.emplace_back(name, write(member)); },
                         value);
        return object;
    }
}

inline void require(bool isSo, const std::string& path, const char* wanted) {
    if (!isSo)
        throw Mismatch(path, std::string("must be ") + wanted);
}

template <typename T>
void read(const auto& from, T& value, const std::string& path, Keys keys);

template <typename T>
void readFields(const auto& from, T& value, const std::string& path, Keys keys) {
    require(from.is_object(), path, "an object");
    const std::string prefix = path.empty() ? "" : path + ".";
    std::vector<std::string_view> names;
    const auto readField = [&](const char* name, auto& member, Presence presence = Presence::Always) {
        if (keys == Keys::AllOptional)
            names.emplace_back(name);
        if (const auto found = from.find(name); found != from.end())
            read(*found, member, prefix + name, keys);
        else if (keys == Keys::AllRequired && presence == Presence::Always)
            throw Mismatch(prefix + name, "is missing");
    };
    Fields<T>::visit(readField, value);
    for (auto member = from.begin(); keys == Keys::AllOptional && member != from.end(); ++member)
        if (std::ranges::find(names, member.key()) == names.end())
            throw Mismatch(prefix + member.key(), "is no known key");
}

template <typename T>
void read(const auto& from, T& value, const std::string& path, Keys keys) {
    if constexpr (std::is_same_v<T, std::string>) {
        require(from.is_string(), path, "a string");
        value = from.template get<std::string>();
    } else if constexpr (kIsId<T>) {
        std::underlying_type_t<T> number = 0;
        read(from, number, path, keys);
        value = T{number};
    } else if constexpr (std::is_enum_v<T>) {
        const auto named = from.is_string() ? enumNamed<T>(from.template get<std::string>()) : std::nullopt;
        if (!named)
            throw Mismatch(path, "cannot be " + from.dump());
        value = *named;
    } else if constexpr (std::is_same_v<T, bool>) {
        require(from.is_boolean(), path, "true or false");
        value = from.template get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
        require(from.is_number_unsigned()
                    ? std::in_range<T>(from.template get<std::uint64_t>())
                    : from.is_number_integer() && std::in_range<T>(from.template get<std::int64_t>()),
                path, "a whole number within its range");
        value = from.template get<T>();
    } else if constexpr (std::is_floating_point_v<T>) {
        require(from.is_number(), path, "a number");
        value = from.template get<T>();
    } else if constexpr (kIsA<T, std::optional>) {
        if (!from.is_null())
            read(from, value.emplace(), path, keys);
    } else if constexpr (kIsA<T, std::vector>) {
        require(from.is_array(), path, "a list");
        for (const auto& item : from)
            read(item, value.emplace_back(), path, keys);
    } else if constexpr (kIsA<T, std::map>) {
        require(from.is_object(), path, "an object");
        for (auto member = from.begin(); member != from.end(); ++member)
            read(*member, value[member.key()], path + "." + member.key(), keys);
    } else {
        readFields(from, value, path, keys);
    }
}

} // namespace blockscope::json
