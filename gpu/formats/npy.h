#pragma once

#include "gpu/platform/large_array.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace blockscope {

/// A view of a file in NumPy's .npy format.
struct NpyArray {
    /// The dtype as Python writes it: `'<f4'`, or a list of fields.
    std::string dtype;
    std::vector<std::uint64_t> shape;
    std::string_view data;
};

/// `T` must be what the array's dtype describes.
template <typename T>
[[nodiscard]] std::vector<T> itemsOf(const NpyArray& array) {
    std::vector<T> items;
    reserveLarge(items, array.data.size() / sizeof(T));
    items.resize(array.data.size() / sizeof(T));
    array.data.copy(reinterpret_cast<char*>(items.data()), array.data.size());
    return items;
}

/// What goes before the data of an array in C order.
[[nodiscard]] std::string npyHeader(const std::string& dtype, std::span<const std::uint64_t> shape);

/// Throws `Error`, which names `where`, unless `file` is a whole array of `dtype` in C order.
[[nodiscard]] NpyArray parseNpy(std::string_view file, const std::string& dtype, std::size_t itemBytes,
                                const std::string& where);

} // namespace blockscope
