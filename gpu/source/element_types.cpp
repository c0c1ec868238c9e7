#include "gpu/source/element_types.h"

#include "gpu/source/source_constants.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kDeepestType = 6;
constexpr ElementType kPointerType{CellType::UInt64, 8, 8};

struct KnownType {
    std::string_view names;
    CellType cell = CellType::UInt8;
    std::uint64_t cells = 1;
};

/// The names without a digit also start CUDA's vector types, as in uchar4.
constexpr std::array kKnownTypes{
    KnownType{"char int8_t", CellType::Int8},
    KnownType{"uchar uint8_t bool byte", CellType::UInt8},
    KnownType{"short int16_t", CellType::Int16},
    KnownType{"ushort uint16_t __nv_bfloat16 nv_bfloat16", CellType::UInt16},
    KnownType{"int int32_t", CellType::Int32},
    KnownType{"uint uint32_t", CellType::UInt32},
    KnownType{"long longlong int64_t ptrdiff_t ssize_t intptr_t clock_t", CellType::Int64},
    KnownType{"ulong ulonglong uint64_t size_t uintptr_t", CellType::UInt64},
    KnownType{"float cufftReal", CellType::Float32},
    KnownType{"double cufftDoubleReal", CellType::Float64},
    KnownType{"half __half _Float16", CellType::Float16},
    KnownType{"cuComplex cuFloatComplex cufftComplex", CellType::Float32, 2},
    KnownType{"cuDoubleComplex cufftDoubleComplex", CellType::Float64, 2},
    KnownType{"dim3", CellType::UInt32, 3},
};

ElementType vectorType(CellType cell, std::uint64_t cells) {
    return {cell, cells * sizeOf(cell), std::min<std::uint64_t>(16, (cells == 3 ? 1 : cells) * sizeOf(cell))};
}

std::optional<ElementType> knownType(std::string_view name) {
    for (const KnownType& known : kKnownTypes) {
        if (isAmong(name, known.names))
            return vectorType(known.cell, known.cells);
        if (name.size() > 1 && name.back() >= '1' && name.back() <= '4' &&
            isAmong(name.substr(0, name.size() - 1), known.names))
            return vectorType(known.cell, name.back() - '0');
    }
    return std::nullopt;
}

std::optional<ElementType> numberType(Tokens words) {
    const std::string sign = mentions(words, "unsigned") ? "u" : "";
    if (mentions(words, "double") && mentions(words, "long"))
        return std::nullopt;
    for (const char* word : {"float", "double", "bool", "char", "short", "long"})
        if (mentions(words, word))
            return knownType(sign + word);
    return knownType(sign + "int");
}

std::optional<ElementType> typeAtDepth(const SourceOutline& outline, Tokens type, const SourceToken* place,
                                       int depth);

std::optional<ElementType> withDimensions(const SourceOutline& outline, std::optional<ElementType> type,
                                          std::span<const Tokens> dimensions, const SourceToken* place) {
    constexpr std::int64_t kLargestElementBytes = std::int64_t{1} << 31;
    for (const Tokens dimension : dimensions) {
        const std::int64_t size = constantValue(outline, dimension, place).value_or(0);
        if (!type || size <= 0 || size > kLargestElementBytes / static_cast<std::int64_t>(type->sizeBytes))
            return std::nullopt;
        type->sizeBytes *= size;
    }
    return type;
}

std::optional<ElementType> wholeTypeOf(const SourceOutline& outline, const Declaration& variable, int depth) {
    const auto element =
        variable.stars > 0 ? kPointerType : typeAtDepth(outline, variable.type, variable.name, depth + 1);
    return withDimensions(outline, element, variable.dimensions, variable.name);
}

std::uint64_t roundedUp(std::uint64_t bytes, std::uint64_t alignmentBytes) {
    return (bytes + alignmentBytes - 1) / alignmentBytes * alignmentBytes;
}

std::vector<const Variable*> fieldsAtDepth(const SourceOutline& outline, const ClassOutline& owner,
                                           int depth) {
    if (depth > kDeepestType || mentions(owner.tokens, "virtual"))
        return {};
    std::vector<std::vector<const Variable*>> members;
    for (const Variable* field : outline.fieldsOf(owner))
        members.push_back({field});
    const SourceToken* nestedEnd = owner.tokens.data() + 1;
    for (const ClassOutline& inner : outline.classes()) {
        if (!isWithin(inner.tokens.data(), owner.tokens) || inner.tokens.data() < nestedEnd)
            continue;
        nestedEnd = inner.tokens.data() + inner.tokens.size();
        if (inner.name.empty() && (!isWithin(nestedEnd, owner.tokens) || nestedEnd->text != ";" ||
                                   members.emplace_back(fieldsAtDepth(outline, inner, depth + 1)).empty()))
            return {};
    }
    std::ranges::sort(members, {}, [](const auto& member) { return member.front()->name; });
    const auto bytesIn = [&](const std::vector<const Variable*>& member) {
        std::uint64_t bytes = 0;
        for (const Variable* field : member)
            bytes += wholeTypeOf(outline, *field, depth).value_or(ElementType()).sizeBytes;
        return bytes;
    };
    if (owner.isUnion && !members.empty())
        return *std::ranges::max_element(members, {}, bytesIn);
    std::vector<const Variable*> fields;
    if (owner.hasBase) {
        const Tokens head(owner.tokens.begin(), std::ranges::find(owner.tokens, "{", &SourceToken::text));
        const ClassOutline* base = mentions(head, ",") ? nullptr : outline.classNamed(head.back().text);
        if (base == nullptr || (fields = fieldsAtDepth(outline, *base, depth + 1)).empty())
            return {};
    }
    for (const auto& member : members)
        fields.insert(fields.end(), member.begin(), member.end());
    return fields;
}

std::optional<ElementType> classType(const SourceOutline& outline, const ClassOutline& owner, int depth) {
    constexpr std::int64_t kLargestAlignmentBytes = 4096;
    const std::vector<const Variable*> fields = fieldsAtDepth(outline, owner, depth);
    const Tokens attribute = tokensBetween(owner.tokens, 1, afterAttribute(owner.tokens, 1));
    const std::int64_t alignment =
        attribute.empty() ? 1 : constantValue(outline, attribute.subspan(1), attribute.data()).value_or(0);
    if (fields.empty() || alignment < 1 || alignment > kLargestAlignmentBytes ||
        mentions(owner.tokens.subspan(1 + attribute.size()), "__align__ alignas __attribute__"))
        return std::nullopt;
    ElementType whole{.alignmentBytes = static_cast<std::uint64_t>(alignment)};
    for (const Variable* field : fields) {
        const auto type = wholeTypeOf(outline, *field, depth);
        if (!type || field->name[1].text == ":")
            return std::nullopt;
        whole.cell = field == fields.front() || whole.cell == type->cell ? type->cell : std::nullopt;
        whole.sizeBytes = roundedUp(whole.sizeBytes, type->alignmentBytes) + type->sizeBytes;
        whole.alignmentBytes = std::max(whole.alignmentBytes, type->alignmentBytes);
    }
    whole.sizeBytes = roundedUp(whole.sizeBytes, whole.alignmentBytes);
    return whole;
}

std::optional<ElementType> typeAtDepth(const SourceOutline& outline, Tokens type, const SourceToken* place,
                                       int depth) {
    const TypeName named = typeNameOf(type);
    if (named.isPointer)
        return kPointerType;
    if (named.name.empty() || depth > kDeepestType)
        return std::nullopt;
    if (const Tokens body = outline.macros().bodyOf(named.name); !body.empty())
        return typeAtDepth(outline, body, place, depth + 1);
    if (isAmong(named.name, kNumberTypeWords))
        return numberType(type);
    if (const ClassOutline* owner = outline.classNamed(named.name))
        return classType(outline, *owner, depth);
    if (isAmong(named.name, "atomic complex") && !named.arguments.empty()) {
        auto inner = typeAtDepth(outline, named.arguments[0], place, depth + 1);
        if (inner && named.name == "complex")
            inner->sizeBytes *= 2;
        return inner;
    }
    const Variable* alias = outline.variableAt(named.name, place);
    if (alias == nullptr || mentions(alias->type, "struct class") || knownType(named.name))
        return knownType(named.name);
    // #if may choose among several.
    const auto meant = wholeTypeOf(outline, *alias, depth);
    for (const Variable* other : outline.variablesNamed(named.name))
        if (other != alias && other->scope.data() == alias->scope.data() &&
            wholeTypeOf(outline, *other, depth) != meant)
            return std::nullopt;
    return meant;
}

} // namespace

TypeName typeNameOf(Tokens type) {
    TypeName found;
    for (std::size_t i = 0; (i = afterAttribute(type, i)) < type.size(); ++i) {
        found.isPointer |= type[i].text == "*";
        if (!type[i].isWord() || isSpecifier(type[i].text))
            continue;
        found.name = type[i].text;
        found.arguments = textAt(type, i + 1) == "<" ? listInBrackets(type, i + 1) : std::vector<Tokens>();
        i = afterTemplateArguments(type, i + 1) - 1;
    }
    return found;
}

std::optional<ElementType> elementTypeOf(const SourceOutline& outline, Tokens type,
                                         const SourceToken* place) {
    return typeAtDepth(outline, type, place, 0);
}

std::vector<const Variable*> storedFieldsOf(const SourceOutline& outline, const ClassOutline& owner) {
    return fieldsAtDepth(outline, owner, 0);
}

std::optional<ElementType> heldTypeOf(const SourceOutline& outline, const Declaration& variable) {
    return variable.stars > 0 ? kPointerType : elementTypeOf(outline, variable.type, variable.name);
}

std::optional<ElementType> pointeeTypeOf(const SourceOutline& outline, const Declaration& pointer) {
    if (pointer.stars > 1)
        return kPointerType;
    if (pointer.stars == 1) {
        const auto type = elementTypeOf(outline, pointer.type, pointer.name);
        return pointer.pointsToArray ? withDimensions(outline, type, pointer.dimensions, pointer.name) : type;
    }
    // The element is the first argument, also of a `vector<float*>` whose members are allocated one by one.
    const TypeName container = typeNameOf(pointer.type);
    const std::vector<Declaration> element =
        container.arguments.empty() ? std::vector<Declaration>() : readDeclarations(container.arguments[0]);
    if (element.empty())
        return std::nullopt;
    if (isAmong(container.name, "vector array"))
        return pointeeTypeOf(outline, element[0]);
    return element[0].stars > 0 ? kPointerType : elementTypeOf(outline, element[0].type, pointer.name);
}

} // namespace blockscope
