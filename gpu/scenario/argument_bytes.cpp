#include "gpu/scenario/argument_bytes.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

/// Bytes are a struct, laid out.
using ArgumentValue = std::variant<DevicePointer, std::int64_t, double, Bytes>;

std::size_t alignedTo(std::size_t size, std::size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

struct ArgumentEvaluator {
    const NamedValues& values;
    const ArgumentAddresses& addresses;
    const std::string& where;

    [[nodiscard]] ArgumentValue valueOf(const Argument& argument) const {
        if (const auto* buffer = std::get_if<BufferArgument>(&argument))
            return addresses.ofBuffer(*buffer);
        if (const auto* expression = std::get_if<Expression>(&argument))
            return expression->evaluate(values);
        if (const auto* real = std::get_if<double>(&argument))
            return *real;
        if (const auto* whole = std::get_if<StructArgument>(&argument); whole && whole->isBehindPointer)
            return addresses.ofStruct(laidOut(StructArgument{whole->fields}).first);
        return laidOut(argument).first;
    }

    /// A field's bytes and its alignment.
    [[nodiscard]] std::pair<Bytes, std::size_t> laidOut(const Argument& field) const {
        const auto number = [this](CellType type, const NumberValue& value) {
            return std::pair(cellBytes(type, value, values, where), sizeOf(type));
        };
        if (const auto* buffer = std::get_if<BufferArgument>(&field))
            return {bytesOf(addresses.ofBuffer(*buffer)), sizeof(DevicePointer)};
        if (const auto* expression = std::get_if<Expression>(&field))
            return number(CellType::Int32, *expression);
        if (const auto* real = std::get_if<double>(&field))
            return number(CellType::Float32, *real);
        if (const auto* typed = std::get_if<TypedArgument>(&field))
            return number(typed->type, typed->value);
        if (std::get<StructArgument>(field).isBehindPointer)
            return {bytesOf(std::get<DevicePointer>(valueOf(field))), sizeof(DevicePointer)};
        Bytes whole;
        std::size_t largest = 1;
        for (const Argument& inner : std::get<StructArgument>(field).fields) {
            const auto [bytes, alignment] = laidOut(inner);
            whole.resize(alignedTo(whole.size(), alignment));
            whole.insert(whole.end(), bytes.begin(), bytes.end());
            largest = std::max(largest, alignment);
        }
        whole.resize(alignedTo(whole.size(), largest));
        return {whole, largest};
    }
};

std::optional<Bytes> floatBytes(double value, std::size_t size) {
    return size == sizeof(float) ? bytesOf(static_cast<float>(value)) : bytesOf(value);
}

std::optional<Bytes> integerBytes(std::int64_t value, std::size_t size) {
    // PTX does not say whether a parameter is signed, so a value of either kind is taken.
    if (size < sizeof value) {
        const std::int64_t span = std::int64_t{1} << (8 * size);
        if (value < -span / 2 || value >= span)
            return std::nullopt;
    }
    Bytes bytes = bytesOf(value);
    bytes.resize(size);
    return bytes;
}

std::optional<Bytes> bytesFor(const ptx::Variable& parameter, const ArgumentValue& value) {
    const std::size_t size = parameter.sizeBytes();
    const bool isFloat = parameter.type == "f32" || parameter.type == "f64";
    if (const auto* fields = std::get_if<Bytes>(&value)) {
        Bytes padded = *fields;
        padded.resize(alignedTo(padded.size(), parameter.alignmentBytes()));
        return padded.size() == size ? std::optional(padded) : std::nullopt;
    }
    if (!parameter.dimensions.empty() || size > sizeof(std::int64_t))
        return std::nullopt;
    if (const auto* pointer = std::get_if<DevicePointer>(&value))
        return !isFloat && size == sizeof *pointer ? std::optional(bytesOf(*pointer)) : std::nullopt;
    if (const auto* integer = std::get_if<std::int64_t>(&value))
        return isFloat ? floatBytes(static_cast<double>(*integer), size) : integerBytes(*integer, size);
    // PTX for the newest targets declares floats as untyped bits.
    const bool mayBeFloat = isFloat || parameter.type == "b32" || parameter.type == "b64";
    return mayBeFloat ? floatBytes(std::get<double>(value), size) : std::nullopt;
}

std::string describeArgument(const ArgumentValue& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value))
        return withThousands(*integer);
    if (const auto* fields = std::get_if<Bytes>(&value))
        return "fields of " + counted(std::ssize(*fields), "byte");
    return std::holds_alternative<double>(value) ? "a float" : "a buffer";
}

} // namespace

std::vector<Bytes> argumentBytes(const ptx::Function& kernel, const LaunchPlan& plan,
                                 const NamedValues& values, const ArgumentAddresses& addresses) {
    const auto refuse = [&](const std::string& problem) {
        return Error(plan.where, "kernel '" + ptx::sourceName(kernel.name) + "' " + problem,
                     "Make 'args' match its parameters, with a list of fields for a struct.");
    };
    if (plan.arguments.size() != kernel.parameters.size())
        throw refuse("takes " + counted(std::ssize(kernel.parameters), "argument") + ", not " +
                     std::to_string(plan.arguments.size()));
    std::vector<Bytes> arguments;
    for (std::size_t i = 0; i < plan.arguments.size(); ++i) {
        const ptx::Variable& parameter = kernel.parameters[i];
        const ArgumentValue value =
            ArgumentEvaluator{values, addresses, plan.where}.valueOf(plan.arguments[i]);
        std::optional<Bytes> bytes = bytesFor(parameter, value);
        if (!bytes)
            throw refuse("cannot take " + describeArgument(value) + " as argument " + std::to_string(i + 1) +
                         ", which is " +
                         (parameter.dimensions.empty()
                              ? "." + parameter.type
                              : "a struct of " + counted(parameter.sizeBytes(), "byte")));
        arguments.push_back(std::move(*bytes));
    }
    return arguments;
}

} // namespace blockscope
