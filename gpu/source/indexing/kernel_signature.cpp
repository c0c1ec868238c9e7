#include "gpu/source/indexing/kernel_signature.h"

#include "gpu/source/source_constants.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope::indexing {
namespace {

constexpr int kDeepestStruct = 6;
constexpr std::int64_t kLongestFieldArray = 64;

class InputReader {
public:
    InputReader(const SourceOutline& outline, const FunctionOutline& kernel, const TypeArguments& types,
                const std::string& file)
        : m_outline(outline), m_kernel(kernel), m_types(types), m_file(file) {}

    [[nodiscard]] KernelInput read(Declaration declared, const std::string& name, int depth) const {
        KernelInput input{.name = name, .typeName = std::string(typeNameOf(declared.type).name)};
        if (declared.type.empty() || declared.isReference || depth > kDeepestStruct)
            throw refusal(input, "its declaration cannot be read",
                          "Pass a number, a pointer or a plain struct.");
        if (const Variable* alias = m_outline.variableAt(input.typeName, nullptr);
            alias != nullptr && alias->stars > 0) {
            // An alias template is taken to point to its first argument.
            const std::vector<Tokens> arguments = typeNameOf(declared.type).arguments;
            declared.type = arguments.empty() ? alias->type : arguments.front();
            declared.stars += alias->stars;
            input.typeName = typeNameOf(declared.type).name;
        }
        // An alias of a struct, as `typedef Matrix<float> Image;` makes.
        if (const Variable* alias = m_outline.variableAt(input.typeName, nullptr);
            alias != nullptr && m_outline.classNamed(input.typeName) == nullptr &&
            m_outline.classNamed(typeNameOf(alias->type).name) != nullptr) {
            declared.type = alias->type;
            input.typeName = typeNameOf(declared.type).name;
        }
        if (input.typeName == "cudaTextureObject_t" && declared.stars == 0 && declared.dimensions.empty())
            return texture(std::move(input));
        const bool decays = depth == 0 && !declared.dimensions.empty() && !declared.pointsToArray;
        if (declared.stars > 0 || decays)
            return pointer(std::move(input), declared, decays, depth);
        if (!declared.dimensions.empty())
            return fieldArray(std::move(input), declared, depth);
        if (const ClassOutline* owner = m_outline.classNamed(input.typeName))
            return opened(std::move(input), *owner, typeNameOf(declared.type).arguments, depth);
        return number(std::move(input), declared);
    }

private:
    [[nodiscard]] Error refusal(const KernelInput& input, const std::string& reason,
                                const std::string& advice) const {
        return {m_file + ":" + std::to_string(m_kernel.tokens.front().line),
                "cannot fill argument '" + input.name + "' of kernel '" + std::string(m_kernel.name) +
                    "': " + reason,
                advice + " Or add a main() that launches it."};
    }

    [[nodiscard]] Error unknownType(const KernelInput& input) const {
        return refusal(input,
                       "its type '" + input.typeName + "' is no number and no plain struct of this file",
                       "Define the type here, or pass numbers and pointers to numbers.");
    }

    [[nodiscard]] bool isSubscripted(const Declaration& pointer) const {
        const Tokens code = m_kernel.tokens;
        for (std::size_t i = 0; pointer.name != nullptr && i < code.size(); ++i)
            if (code[i].text == pointer.name->text && isAmong(textAt(code, i + 1), "[ +") &&
                textAt(code, i + 2) != "0")
                return true;
        return false;
    }

    [[nodiscard]] KernelInput pointer(KernelInput input, const Declaration& declared, bool decays,
                                      int depth) const {
        const ClassOutline* owner = m_outline.classNamed(input.typeName);
        const auto fields =
            owner != nullptr ? storedFieldsOf(m_outline, *owner) : std::vector<const Variable*>();
        const int levels = declared.stars + (decays ? 1 : 0);
        const bool holdsPointers =
            std::ranges::any_of(fields, [](const Variable* field) { return field->stars > 0; });
        if (holdsPointers && levels == 1 && depth == 0 && !isSubscripted(declared)) {
            input.isBehindPointer = true;
            return opened(std::move(input), *owner, typeNameOf(declared.type).arguments, depth);
        }
        if (levels == 2)
            input.fields.push_back({.name = input.name + ".width"});
        if (levels > 2 || holdsPointers)
            throw refusal(input,
                          levels > 2 ? "it has three levels of pointers"
                                     : "it may be an array of structs that hold pointers",
                          "Pass one flat array, and indexes into it.");
        if (m_outline.hasEnumNamed(input.typeName))
            input.typeName = "enum";
        const auto type = input.typeName == "enum"   ? ElementType{CellType::Int32, 4}
                          : input.typeName == "void" ? ElementType{CellType::UInt8, 1}
                                                     : elementTypeWith(m_outline, declared.type, m_types);
        if (!type)
            throw unknownType(input);
        input.kind = KernelInput::Kind::Pointer;
        input.elementBytes = type->sizeBytes;
        const bool hasFloats = owner != nullptr && mentions(owner->tokens, "float");
        input.cell = type->cell.value_or(type->sizeBytes % 4 != 0 ? CellType::UInt8
                                         : hasFloats              ? CellType::Float32
                                                                  : CellType::Int32);
        input.rowSizes.assign(declared.dimensions.begin() + (decays ? 1 : 0), declared.dimensions.end());
        return input;
    }

    /// Its texels are what a fetch from it gives, or else the first fetch from any.
    [[nodiscard]] KernelInput texture(KernelInput input) const {
        for (const FunctionOutline& function : m_outline.functions())
            for (std::size_t i = 0; i < function.tokens.size(); ++i) {
                const std::string_view call = function.tokens[i].text;
                if (!isAmong(call, "tex1Dfetch tex1D tex2D tex3D") || textAt(function.tokens, i + 1) != "<")
                    continue;
                const std::size_t opening = afterTemplateArguments(function.tokens, i + 1);
                const auto type =
                    elementTypeWith(m_outline, tokensBetween(function.tokens, i + 2, opening - 1), m_types);
                if (type && type->cell &&
                    (input.textureAxes == 0 ||
                     (&function == &m_kernel && textAt(function.tokens, opening + 1) == input.name))) {
                    input.textureAxes = call[3] - '0';
                    input.cell = *type->cell;
                    input.elementBytes = type->sizeBytes;
                }
            }
        if (input.textureAxes == 0)
            throw refusal(input, "no tex1Dfetch, tex1D, tex2D or tex3D shows the type of its texels",
                          "Pass a pointer instead.");
        input.kind = KernelInput::Kind::Pointer;
        return input;
    }

    [[nodiscard]] KernelInput fieldArray(KernelInput input, Declaration declared, int depth) const {
        const std::int64_t count = constantValue(m_outline, declared.dimensions.front(), nullptr).value_or(0);
        if (count < 1 || count > kLongestFieldArray || declared.dimensions.size() > 1)
            throw refusal(input, "it is a large array inside a struct", "Pass the array as a pointer.");
        input.kind = KernelInput::Kind::Struct;
        declared.dimensions.clear();
        for (std::int64_t i = 0; i < count; ++i)
            input.fields.push_back(read(declared, input.name + "." + std::to_string(i), depth + 1));
        return input;
    }

    [[nodiscard]] KernelInput opened(KernelInput input, const ClassOutline& owner,
                                     const std::vector<Tokens>& arguments, int depth) const {
        const std::vector<const Variable*> fields = storedFieldsOf(m_outline, owner);
        if (fields.empty() && (owner.hasBase || mentions(owner.tokens.subspan(1), "virtual union struct")))
            throw unknownType(input);
        input.kind = KernelInput::Kind::Struct;
        TypeArguments types = m_types;
        const std::vector<TemplateParameter> parameters = templateParametersOf(owner.lead);
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const std::string given = spellingOf(i < arguments.size() ? arguments[i] : parameters[i].usual);
            types[parameters[i].name] = m_types.contains(given) ? m_types.at(given) : given;
        }
        for (const Variable* field : fields)
            input.fields.push_back(
                InputReader(m_outline, m_kernel, types, m_file)
                    .read(*field, input.name + "." + std::string(field->name->text), depth + 1));
        if (input.fields.empty())
            input.fields.push_back({.name = input.name + ".padding", .cell = CellType::UInt8});
        return input;
    }

    [[nodiscard]] KernelInput number(KernelInput input, const Declaration& declared) const {
        const auto type = m_outline.hasEnumNamed(input.typeName)
                              ? ElementType{CellType::Int32, 4}
                              : elementTypeWith(m_outline, declared.type, m_types);
        if (!type || !type->cell || type->sizeBytes > 4 * sizeOf(*type->cell))
            throw unknownType(input);
        input.cell = *type->cell;
        input.kind = isFloatingPoint(input.cell) ? KernelInput::Kind::Real
                     : input.typeName == "bool" || m_outline.hasEnumNamed(input.typeName)
                         ? KernelInput::Kind::Flag
                         : KernelInput::Kind::Integer;
        if (type->sizeBytes == sizeOf(input.cell) && input.cell != CellType::Float16)
            return input;
        KernelInput whole{.name = input.name, .kind = KernelInput::Kind::Struct};
        for (std::size_t i = 0; i < type->sizeBytes / sizeOf(input.cell); ++i)
            whole.fields.emplace_back(input).name += type->sizeBytes == 2 ? "" : std::string{'.', "xyzw"[i]};
        return whole;
    }

    const SourceOutline& m_outline;
    const FunctionOutline& m_kernel;
    const TypeArguments& m_types;
    const std::string& m_file;
};

} // namespace

std::vector<const FunctionOutline*> kernelsOf(const SourceOutline& outline) {
    std::vector<const FunctionOutline*> kernels;
    for (const FunctionOutline& function : outline.functions())
        if (mentions(outline.macros().expandedOnce(function.lead), "__global__") &&
            std::ranges::count(kernels, function.name, &FunctionOutline::name) == 0)
            kernels.push_back(&function);
    return kernels;
}

std::vector<TemplateParameter> templateParametersOf(Tokens lead) {
    const auto keyword = std::ranges::find(lead, "template", &SourceToken::text);
    std::vector<TemplateParameter> parameters;
    if (keyword == lead.end())
        return parameters;
    for (const Tokens item : listInBrackets(lead, keyword - lead.begin() + 1)) {
        const auto equals =
            static_cast<std::size_t>(std::ranges::find(item, "=", &SourceToken::text) - item.begin());
        if (equals >= 2)
            parameters.push_back({.name = std::string(item[equals - 1].text),
                                  .isType = isAmong(item[0].text, "typename class"),
                                  .isFlag = mentions(item.first(equals), "bool"),
                                  .usual = tokensBetween(item, equals + 1, item.size())});
    }
    return parameters;
}

std::optional<ElementType> elementTypeWith(const SourceOutline& outline, Tokens type,
                                           const TypeArguments& types) {
    const std::string_view name = typeNameOf(type).name;
    if (const auto given = types.find(name); given != types.end())
        return elementTypeOf(outline, scanSource(given->second), nullptr);
    // Any bits are a state of this generator.
    if (isAmong(name, "curandState curandState_t curandStateXORWOW curandStateXORWOW_t"))
        return ElementType{CellType::UInt32, 48, 8};
    return elementTypeOf(outline, type, nullptr);
}

std::vector<KernelInput> inputsOf(const SourceOutline& outline, const FunctionOutline& kernel,
                                  const TypeArguments& types, const std::string& file) {
    for (const TemplateParameter& parameter : templateParametersOf(kernel.lead))
        if (parameter.name.find_first_of("().") != std::string::npos)
            throw Error(file + ":" + std::to_string(kernel.tokens.front().line),
                        "cannot choose a function for the template of kernel '" + std::string(kernel.name) +
                            "'",
                        "Call the function by its name, or add a main() that launches the kernel.");
    std::vector<KernelInput> inputs;
    for (const Declaration& parameter : kernel.parameters)
        if (parameter.name != nullptr || spellingOf(parameter.type) != "void")
            inputs.push_back(InputReader(outline, kernel, types, file)
                                 .read(parameter,
                                       parameter.name != nullptr
                                           ? std::string(parameter.name->text)
                                           : "argument" + std::to_string(inputs.size() + 1),
                                       0));
    return inputs;
}

} // namespace blockscope::indexing
