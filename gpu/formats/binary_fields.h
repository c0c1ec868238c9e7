#pragma once

#include "gpu/formats/fields.h"
#include "gpu/support/bytes.h"
#include "gpu/support/enum_names.h"
#include "gpu/support/error.h"

#include <map>
#include <optional>
#include <string>

/// Structs to and from bytes, by their `Fields`. There are no keys, so only the same build can read them.
namespace blockscope::binary {

class Writer {
public:
    template <typename T>
    void write(const T& value) {
        if constexpr (std::is_scalar_v<T>)
            append(std::as_bytes(std::span(&value, 1)));
        else
            Fields<T>::visit([this](const char*, const auto& member, Presence = {}) { write(member); },
                             value);
    }
    void write(const std::string& text) {
        write(text.size());
        append(std::as_bytes(std::span(text)));
    }
    template <typename T>
    void write(const std::optional<T>& value) {
        write(value.has_value());
        if (value)
            write(*value);
    }
    template <typename T>
    void write(const std::vector<T>& items) {
        write(items.size());
        for (const T& item : items)
            write(item);
    }
    template <typename T>
    void write(const std::map<std::string, T>& entries) {
        write(entries.size());
        for (const auto& [key, value] : entries) {
            write(key);
            write(value);
        }
    }

    [[nodiscard]] Bytes take() { return std::move(m_bytes); }

private:
    void append(std::span<const std::byte> bytes) {
        m_bytes.insert(m_bytes.end(), bytes.begin(), bytes.end());
    }

    Bytes m_bytes;
};

/// Checks every length and every named enum. What it throws is an `Error` with a cause only.
class Reader {
public:
    explicit Reader(std::span<const std::byte> bytes) : m_rest(bytes) {}

    template <typename T>
    void read(T& value) {
        if constexpr (std::is_same_v<T, bool>)
            value = next<std::uint8_t>() != 0;
        else if constexpr (std::is_scalar_v<T>)
            value = next<T>();
        else
            Fields<T>::visit([this](const char*, auto& member, Presence = {}) { read(member); }, value);
        if constexpr (requires { EnumNames<T>::kNames; })
            if (static_cast<std::size_t>(value) >= EnumNames<T>::kNames.size())
                throw Error("a field has no known value", "");
    }
    void read(std::string& text) {
        const std::span<const std::byte> bytes = take(next<std::size_t>());
        text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    template <typename T>
    void read(std::optional<T>& value) {
        if (next<std::uint8_t>() != 0)
            read(value.emplace());
    }
    template <typename T>
    void read(std::vector<T>& items) {
        for (auto left = next<std::size_t>(); left > 0; --left)
            read(items.emplace_back());
    }
    template <typename T>
    void read(std::map<std::string, T>& entries) {
        for (auto left = next<std::size_t>(); left > 0; --left) {
            std::string key;
            read(key);
            read(entries[key]);
        }
    }

    template <typename Number>
    [[nodiscard]] Number next() {
        return readAs<Number>(take(sizeof(Number)));
    }
    std::span<const std::byte> take(std::size_t sizeBytes) {
        if (sizeBytes > m_rest.size())
            throw Error("it is cut short", "");
        const std::span<const std::byte> taken = m_rest.first(sizeBytes);
        m_rest = m_rest.subspan(sizeBytes);
        return taken;
    }
    [[nodiscard]] bool isAtEnd() const { return m_rest.empty(); }

private:
    std::span<const std::byte> m_rest;
};

} // namespace blockscope::binary
