#pragma once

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

/// What goes before the data of an array in C order.
[[nodiscard]] std::string npyHeader(const std::string& dtype, std::span<const std::uint64_t> shape);

/// Throws `Error`, which names `where`, unless `file` is a whole array of `dtype` in C order.
[[nodiscard]] NpyArray parseNpy(std::string_view file, const std::string& dtype, std::size_t itemBytes,
                                const std::string& where);

} // namespace blockscope
