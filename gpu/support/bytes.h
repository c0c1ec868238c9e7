#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

namespace blockscope {

static_assert(std::endian::native == std::endian::little, "Device memory and trace files are little-endian");

using Bytes = std::vector<std::byte>;

/// The bytes of `value`, as a kernel argument or device memory holds them.
template <typename T>
requires std::is_trivially_copyable_v<T>
[[nodiscard]] Bytes bytesOf(const T& value) {
    Bytes bytes(sizeof(T));
    std::memcpy(bytes.data(), &value, sizeof(T));
    return bytes;
}

/// The `T` at `offsetBytes`, which need not be aligned.
template <typename T>
[[nodiscard]] T readAs(std::span<const std::byte> bytes, std::size_t offsetBytes = 0) {
    T value;
    std::memcpy(&value, bytes.data() + offsetBytes, sizeof(T));
    return value;
}

} // namespace blockscope
