#pragma once

#include "gpu/source/source_outline.h"

namespace blockscope {

/// What an array is made of.
struct ElementType {
    /// Empty for a struct of different types.
    std::optional<CellType> cell;
    /// 16 for float4, and for the rows of a `float (*)[4]`.
    std::uint64_t sizeBytes = 0;
    std::uint64_t alignmentBytes = 1;

    bool operator==(const ElementType&) const = default;
};

/// The last part of a type's name, and its template arguments: `atomic` and `int` for `const
/// cuda::atomic<int>`.
struct TypeName {
    std::string_view name;
    std::vector<Tokens> arguments;
    bool isPointer = false;
};

[[nodiscard]] TypeName typeNameOf(Tokens type);

/// The type that `type` spells at `place` (which may be null), through aliases, macros and structs. Empty
/// for void, a template's parameter, and whatever else cannot be told.
[[nodiscard]] std::optional<ElementType> elementTypeOf(const SourceOutline& outline, Tokens type,
                                                       const SourceToken* place);

/// In the order of memory, with those of a base and of anonymous members. Of a union, the largest member.
/// Empty if they cannot be told.
[[nodiscard]] std::vector<const Variable*> storedFieldsOf(const SourceOutline& outline,
                                                          const ClassOutline& owner);

/// As `elementTypeOf`, for what a declaration holds apart from its dimensions. A pointer is 64 bits.
[[nodiscard]] std::optional<ElementType> heldTypeOf(const SourceOutline& outline,
                                                    const Declaration& variable);

/// What a declared pointer points to, or what a container such as `device_vector<float>` holds.
[[nodiscard]] std::optional<ElementType> pointeeTypeOf(const SourceOutline& outline,
                                                       const Declaration& pointer);

} // namespace blockscope
