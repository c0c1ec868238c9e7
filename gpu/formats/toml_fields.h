#pragma once

#include "gpu/formats/fields.h"
#include "gpu/formats/toml_value.h"

#include <map>
#include <optional>
#include <set>

/// Structs to and from TOML, by their `Fields`.
namespace blockscope::tomlfields {

/// Specialize with `static void read(const TomlValue&, Value&)` and `static std::string text(const Value&)`.
template <typename Value>
struct Codec;

/// In quotes, as TOML wants it.
[[nodiscard]] std::string quoted(const std::string& text);
/// The shortest digits that read back the same.
[[nodiscard]] std::string numberText(double number);
[[nodiscard]] std::string joined(const std::vector<std::string>& parts, const char* open, const char* close);

template <typename Value>
[[nodiscard]] Value valueOf(const TomlValue& toml) {
    Value value{};
    Codec<Value>::read(toml, value);
    return value;
}

template <typename Value>
[[nodiscard]] std::string textOf(const Value& value) {
    return Codec<Value>::text(value);
}

template <>
struct Codec<std::string> {
    static void read(const TomlValue& toml, std::string& value) { value = toml.string(); }
    static std::string text(const std::string& value) { return quoted(value); }
};

template <>
struct Codec<bool> {
    static void read(const TomlValue& toml, bool& value) { value = toml.boolean(); }
    static std::string text(bool value) { return value ? "true" : "false"; }
};

template <>
struct Codec<double> {
    static void read(const TomlValue& toml, double& value) { value = toml.number(); }
    static std::string text(double value) { return numberText(value); }
};

template <std::integral Number>
struct Codec<Number> {
    static void read(const TomlValue& toml, Number& value) {
        constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
        value = static_cast<Number>(toml.integer(std::numeric_limits<Number>::min(),
                                                 static_cast<std::int64_t>(std::min<std::uint64_t>(
                                                     std::numeric_limits<Number>::max(), kLargest))));
    }
    static std::string text(Number value) { return std::to_string(value); }
};

template <typename Enum>
requires std::is_enum_v<Enum>
struct Codec<Enum> {
    static void read(const TomlValue& toml, Enum& value) { value = toml.enumerator<Enum>(); }
    static std::string text(Enum value) { return quoted(std::string(nameOf(value))); }
};

/// Empty is written by leaving the key out.
template <typename Value>
struct Codec<std::optional<Value>> {
    static void read(const TomlValue& toml, std::optional<Value>& value) { value = valueOf<Value>(toml); }
    static std::string text(const std::optional<Value>& value) { return value ? textOf(*value) : ""; }
};

template <typename List>
struct ListCodec {
    static void read(const TomlValue& toml, List& list) {
        list.clear();
        for (const TomlValue& item : toml.items())
            list.insert(list.end(), valueOf<typename List::value_type>(item));
    }
    static std::string text(const List& list) {
        std::vector<std::string> items;
        items.reserve(list.size());
        for (const auto& item : list)
            items.push_back(textOf(item));
        return joined(items, "[", "]");
    }
};
template <typename Item>
struct Codec<std::vector<Item>> : ListCodec<std::vector<Item>> {};
template <typename Item>
struct Codec<std::set<Item>> : ListCodec<std::set<Item>> {};

/// Reading adds to what is there.
template <typename Value>
struct Codec<std::map<std::string, Value>> {
    static void read(const TomlValue& toml, std::map<std::string, Value>& table) {
        for (const TomlValue& member : toml.members())
            table[member.key()] = valueOf<Value>(member);
    }
    static std::string text(const std::map<std::string, Value>& table) {
        std::vector<std::string> members;
        members.reserve(table.size());
        for (const auto& [key, value] : table) {
            const bool isBare =
                !key.empty() && key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
            members.push_back((isBare ? key : quoted(key)) + " = " + textOf(value));
        }
        return joined(members, "{ ", " }");
    }
};

/// Keys that `table` lacks leave their member as it is. Throws `Error` for any key that neither the list nor
/// `otherKeys` has.
template <typename Thing, typename List = Fields<Thing>>
void readFields(const TomlValue& table, Thing& thing, List /*list*/ = {},
                std::vector<std::string> otherKeys = {}) {
    List::visit(
        [&otherKeys](const char* key, const auto& /*member*/, Presence = {}) { otherKeys.emplace_back(key); },
        thing);
    table.allowKeys(otherKeys);
    List::visit(
        [&table]<typename Value>(const char* key, Value& member, Presence = {}) {
            if (const TomlValue* toml = table.find(key))
                Codec<Value>::read(*toml, member);
        },
        thing);
}

/// A line for each member that differs from its default.
template <typename Thing, typename List = Fields<Thing>>
[[nodiscard]] std::string fieldsText(Thing thing, List /*list*/ = {}) {
    Thing usual{};
    std::map<std::string, std::string> defaults;
    List::visit(
        [&defaults](const char* key, const auto& member, Presence = {}) { defaults[key] = textOf(member); },
        usual);
    std::string lines;
    List::visit(
        [&](const char* key, const auto& member, Presence = {}) {
            if (const std::string text = textOf(member); text != defaults[key])
                lines += key + (" = " + text) + "\n";
        },
        thing);
    return lines;
}

} // namespace blockscope::tomlfields
