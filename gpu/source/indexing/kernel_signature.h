#pragma once

#include "gpu/source/element_types.h"

namespace blockscope::indexing {

/// The types that a template's parameters stand for, as C++ text, by name.
using TypeArguments = std::map<std::string, std::string, std::less<>>;

/// A kernel's parameter, or a field of one.
struct KernelInput {
    enum class Kind : std::uint8_t { Integer, Flag, Real, Pointer, Struct };

    /// As the kernel spells it, such as "matrix.rows".
    std::string name;
    Kind kind = Kind::Integer;
    /// Of the number, or of those that it points to.
    CellType cell = CellType::Int32;
    /// Of what it points to.
    std::uint64_t elementBytes = 0;
    /// The type's own name, such as "bool"; "enum" for an array of any.
    std::string typeName;
    /// `N` for `float a[][N]`.
    std::vector<Tokens> rowSizes;
    /// A pointer to pointers has the length of its rows as a field, which is not passed.
    std::vector<KernelInput> fields;
    /// For a texture object, which counts as a pointer to its texels: how many coordinates it is read with.
    std::size_t textureAxes = 0;
    /// For a struct: the kernel takes its address.
    bool isBehindPointer = false;
};

struct TemplateParameter {
    std::string name;
    bool isType = false;
    bool isFlag = false;
    /// Its default.
    Tokens usual;
};

/// The `__global__` functions that have a body, in the order of the sources.
[[nodiscard]] std::vector<const FunctionOutline*> kernelsOf(const SourceOutline& outline);

/// From what stands before the name of a function or a class. Empty unless that is a template.
[[nodiscard]] std::vector<TemplateParameter> templateParametersOf(Tokens lead);

/// `elementTypeOf`, with `types` put in.
[[nodiscard]] std::optional<ElementType> elementTypeWith(const SourceOutline& outline, Tokens type,
                                                         const TypeArguments& types);

/// Throws `Error`, which names `file`, for a parameter that cannot be filled.
[[nodiscard]] std::vector<KernelInput> inputsOf(const SourceOutline& outline, const FunctionOutline& kernel,
                                                const TypeArguments& types, const std::string& file);

} // namespace blockscope::indexing
