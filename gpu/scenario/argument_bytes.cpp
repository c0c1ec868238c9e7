#include "gpu/scenario/argument_bytes.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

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
    return std::holds_alternative<double>(value) ? "a float" : "a buffer";
}

} // namespace

std::vector<Bytes> argumentBytes(const ptx::Function& kernel, std::span<const ArgumentValue> values,
                                 const std::string& where) {
    const auto refuse = [&](const std::string& problem) {
        return Error(where, "kernel '" + ptx::sourceName(kernel.name) + "' " + problem,
                     "Make 'args' match its parameters, which must be pointers or numbers.");
    };
    if (values.size() != kernel.parameters.size())
        throw refuse("takes " + counted(std::ssize(kernel.parameters), "argument") + ", not " +
                     std::to_string(values.size()));
    std::vector<Bytes> arguments;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const ptx::Variable& parameter = kernel.parameters[i];
        std::optional<Bytes> bytes = bytesFor(parameter, values[i]);
        if (!bytes)
            throw refuse("cannot take " + describeArgument(values[i]) + " as argument " +
                         std::to_string(i + 1) + ", which is " +
                         (parameter.dimensions.empty() ? "." + parameter.type : "a struct"));
        arguments.push_back(std::move(*bytes));
    }
    return arguments;
}

} // namespace blockscope
