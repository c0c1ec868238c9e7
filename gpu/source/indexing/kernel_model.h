#pragma once

#include "gpu/source/indexing/kernel_signature.h"
#include "gpu/source/indexing/symbols.h"

#include <array>
#include <set>

namespace blockscope::indexing {

/// Memory that a kernel can index.
struct Array {
    enum class Kind : std::uint8_t { Argument, Variable, Shared, DynamicShared };

    Kind kind = Kind::Argument;
    std::string name;
    CellType cell = CellType::UInt8;
    /// A `__constant__` variable, or an array in `__device__` memory, that the source gives no value.
    bool lacksContents = false;
    /// In cells, for an array that is reached through pointers to its rows.
    std::optional<Polynomial> rowLength;
    /// Of a texture; else 0.
    std::size_t textureAxes = 0;
    std::int64_t elementCells = 1;
};

struct Subscript {
    Polynomial index;
    /// As declared.
    Polynomial size;
};

struct Access {
    /// `Update` is `+=` and its like. `Passed` is an address that goes to a function whose body is not known.
    enum class Kind : std::uint8_t { Load, Store, Update, Atomic, Passed };

    Kind kind = Kind::Load;
    std::size_t array = 0;
    /// In cells.
    Polynomial index;
    Polynomial width = 1;
    Guards guards;
    /// Those into dimensions of a declared size.
    std::vector<Subscript> subscripts;

    [[nodiscard]] bool writes() const { return kind != Kind::Load; }
};

/// How a kernel indexes memory, in terms of its arguments, its macros and its launch.
struct KernelModel {
    std::string kernel;
    std::vector<Array> arrays;
    std::vector<Access> accesses;
    /// The conditions of the loops that count.
    Guards loops;
    /// Those of all comparisons, whether or not they guard an access.
    std::set<Polynomial> comparisons;
    /// The kernel asserts that each of these is 0.
    std::vector<Polynomial> assertedZeros;
    /// `__constant__` numbers that the source gives no value.
    std::vector<KernelInput> constants;
    /// The functions called, and the variables read, such as "__shfl_down_sync" and "threadIdx.y".
    std::set<std::string, std::less<>> names;
    /// The arrays that an `atomicMin` writes.
    std::set<std::size_t> minima;
};

/// A kernel, and what its names mean.
struct KernelContext {
    const SourceOutline& outline;
    /// All but those in `values`.
    const Macros& macros;
    const FunctionOutline& kernel;
    std::vector<KernelInput> inputs;
    TypeArguments types;
    /// Of numeric macros and a template's parameters, which stay symbols.
    std::map<std::string, std::int64_t, std::less<>> values;
    /// What `blockDim` and `gridDim` stand for, if not for themselves.
    std::array<std::optional<Polynomial>, 3> block;
    std::array<std::optional<Polynomial>, 3> grid;
};

/// Follows the kernel, and the functions that it calls, with symbols for numbers. It accepts any text, and
/// leaves out what it cannot follow.
[[nodiscard]] KernelModel modelOf(const KernelContext& context, Symbols& symbols);

} // namespace blockscope::indexing
