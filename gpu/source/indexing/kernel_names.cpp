#include "gpu/source/indexing/kernel_walker.h"

#include <algorithm>

namespace blockscope::indexing {

Operand* KernelWalker::variableNamed(std::string_view name) {
    for (std::size_t i = m_variables.size(); i-- > m_frame;)
        if (m_variables[i].first == name)
            return &m_variables[i].second;
    return nullptr;
}

KernelWalker::Variables KernelWalker::fieldsOf(const std::string& source, const std::string& name) const {
    Variables fields;
    for (const auto& [path, operand] :
         source == kReturned ? std::span(m_returnedFields) : std::span(m_variables).subspan(m_frame))
        if (!source.empty() && path.starts_with(source + "."))
            fields.emplace_back(name + path.substr(source.size()), operand);
    return fields;
}

Operand KernelWalker::named(const std::string& name) {
    Operand operand;
    if (const Operand* variable = variableNamed(name)) {
        operand = *variable;
    } else if (const auto value = m_context.values.find(name); value != m_context.values.end()) {
        operand.number = Polynomial(
            m_symbols.find({.kind = Kind::Macro, .name = name, .value = static_cast<double>(value->second)}));
    } else if (const auto outside = outsideVariable(name)) {
        operand = *outside;
    } else {
        operand = unknown();
    }
    m_model.names.insert(name);
    operand.variable = name;
    return operand;
}

std::optional<Operand> KernelWalker::outsideVariable(const std::string& name) {
    if (const auto known = m_outside.find(name); known != m_outside.end())
        return known->second;
    const Variable* variable = m_context.outline.variableAt(name, nullptr);
    if (variable == nullptr)
        return std::nullopt;
    m_outside[name] = unknown();
    const bool isConstant = mentions(variable->type, "__constant__");
    const bool isNumber = variable->dimensions.empty() && variable->stars == 0;
    const auto type = typeOf(variable->type);
    if (isNumber && !variable->initializer.empty() &&
        (isConstant || mentions(variable->type, "const constexpr")))
        return m_outside[name] = converted(evaluate(expanded(variable->initializer)), variable->type, 0);
    if (isNumber && isConstant && type && type->cell && type->sizeBytes == sizeOf(*type->cell)) {
        const bool isReal = isFloatingPoint(*type->cell);
        m_model.constants.push_back(
            {name, isReal ? KernelInput::Kind::Real : KernelInput::Kind::Integer, *type->cell});
        return m_outside[name] =
                   isReal ? unknown(true)
                          : Operand{.number =
                                        Polynomial(m_symbols.find({.kind = Kind::Argument, .name = name}))};
    }
    if (variable->stars == 0)
        m_outside[name] =
            arrayOperand({.kind = Array::Kind::Variable,
                          .lacksContents = variable->initializer.empty() && (isConstant || !isNumber)},
                         *variable);
    return m_outside[name];
}

std::vector<Operand> KernelWalker::argumentsOf(const std::vector<Tokens>& given) {
    std::vector<Operand> arguments;
    for (const Tokens tokens : given) {
        // `listInBrackets` takes the `<` and `>` of two comparisons for a template's.
        for (Cursor cursor{tokens}; cursor.at < tokens.size(); ++cursor.at)
            arguments.push_back(assignment(cursor));
    }
    return arguments;
}

std::optional<Operand> KernelWalker::sharedThroughClass(const Declaration& declared) {
    const auto handsItOut = [&](const ClassOutline& owner) {
        return (mentions(declared.type, owner.name) || mentions(declared.initializer, owner.name)) &&
               mentions(owner.tokens, "extern") && mentions(owner.tokens, "__shared__");
    };
    if (std::ranges::none_of(m_context.outline.classes(), handsItOut))
        return std::nullopt;
    Declaration array{declared};
    array.dimensions = {Tokens()};
    if (const TypeName type = typeNameOf(declared.type); !type.arguments.empty())
        array.type = type.arguments.front();
    return arrayOperand({.kind = Array::Kind::DynamicShared}, array);
}

Operand KernelWalker::methodCall(const Operand& group, std::string_view method,
                                 std::vector<Operand> arguments) {
    m_model.names.emplace(method);
    if (group.isPointer() && m_model.arrays[*group.array].kind == Array::Kind::DynamicShared)
        return group;
    Variables fields = fieldsOf(group.variable, "");
    for (auto& field : fields)
        field.first.erase(0, 1);
    for (const FunctionOutline& function : m_context.outline.functions())
        if (!fields.empty() && function.name == method && !function.className.empty() &&
            function.parameters.size() == arguments.size() && mayGoOn())
            return called(function, {}, std::move(arguments), std::move(fields));
    for (const Operand& argument : arguments)
        read(argument);
    if (isAmong(method, "group_index thread_index group_dim dim_threads"))
        return named(method == "group_index"    ? "blockIdx"
                     : method == "thread_index" ? "threadIdx"
                                                : "blockDim");
    if (group.rank.isZero())
        return unknown();
    if (isAmong(method, "thread_rank size num_threads"))
        return {.number = method == "thread_rank" ? group.rank : group.number};
    if (isAmong(method, "meta_group_rank meta_group_size"))
        return {.number = m_symbols.floor(
                    named(method == "meta_group_rank" ? "threadIdx.x" : "blockDim.x").number, group.number)};
    return unknown();
}

Operand KernelWalker::call(const std::string& name, const std::vector<Tokens>& templateArguments,
                           const std::vector<Tokens>& given) {
    m_model.names.insert(name);
    if (name == "sizeof") {
        const auto type = given.empty() ? std::nullopt : typeOf(given[0]);
        return {.number = static_cast<std::int64_t>(type ? type->sizeBytes : 4)};
    }
    std::vector<Operand> arguments = argumentsOf(given);
    for (const FunctionOutline& function : m_context.outline.functions())
        if (function.name == name && function.className.empty() && &function != &m_context.kernel &&
            function.parameters.size() == arguments.size() && mayGoOn())
            // A lambda is a variable, and may capture the others.
            return called(function, templateArguments, arguments,
                          variableNamed(name) == nullptr
                              ? Variables()
                              : Variables(m_variables.begin() + static_cast<std::ptrdiff_t>(m_frame),
                                          m_variables.end()));
    for (Operand& argument : arguments)
        argument = read(argument);
    const auto number = [this](const char* builtIn) { return named(builtIn).number; };
    if (name == "this_thread_block")
        return {.number = number("blockDim.x"), .rank = number("threadIdx.x")};
    if (name == "this_grid")
        return {.number = number("gridDim.x") * number("blockDim.x"),
                .rank = number("blockIdx.x") * number("blockDim.x") + number("threadIdx.x")};
    if (arguments.empty())
        return unknown();
    const Operand& first = arguments.front();
    if (name == "assert" && !m_isTrial)
        m_model.assertedZeros.push_back(first.zeroIfTrue);
    if (name == "tiled_partition" && !templateArguments.empty()) {
        const Polynomial size = evaluate(templateArguments[0]).number;
        return {.number = size, .rank = m_symbols.combined(Kind::Remainder, number("threadIdx.x"), size)};
    }
    if (name.starts_with("make_") && arguments.size() <= 4) {
        m_returnedFields.clear();
        for (std::size_t i = 0; i < arguments.size(); ++i)
            m_returnedFields.emplace_back(std::string(kReturned) + "." + "xyzw"[i], arguments[i]);
        return {.number = unknown().number, .variable = kReturned};
    }
    if (name.ends_with("_cast") && !templateArguments.empty()) {
        const std::vector<Declaration> cast = readDeclarations(templateArguments[0]);
        return cast.empty() ? first : converted(first, cast[0].type, cast[0].stars);
    }
    if (const std::vector<SourceToken> type = scanSource(name); arguments.size() == 1 && typeOf(type))
        return converted(first, type, 0);
    if (isAmong(name, "ceil ceilf floor floorf"))
        return {.number = first.number};
    if (isAmong(name, "abs __builtin_assume_aligned") || name.starts_with("__shfl"))
        return name.starts_with("__shfl") && first.isReal ? unknown(true) : first;
    if (arguments.size() == 2 && isAmong(name, "__mul24 __umul24"))
        return applied("*", first, arguments[1]);
    if (arguments.size() == 2 && isAmong(name, "min max umin umax fminf fmaxf") && !first.array)
        return {.number =
                    m_symbols.combined(name.find("min") != std::string::npos ? Kind::Least : Kind::Greatest,
                                       first.number, arguments[1].number),
                .isReal = first.isReal || arguments[1].isReal};
    // Other fetches are clamped, so that a texture may have any size.
    if (first.isPointer() && m_model.arrays[*first.array].textureAxes > 0)
        return name == "tex1Dfetch" && arguments.size() == 2 ? read(subscripted(first, arguments[1].number))
                                                             : unknown(first.isReal);
    if (name.starts_with("__ld") && first.isPointer())
        return read(subscripted(first, 0));
    if (first.isPointer() && (name.starts_with("atomic") || name.starts_with("__st"))) {
        note(name.starts_with("atomic") ? Access::Kind::Atomic : Access::Kind::Store, subscripted(first, 0));
        if (name.starts_with("atomicMin"))
            m_model.minima.insert(*first.array);
        return unknown(first.isReal);
    }
    for (const Operand& argument : arguments)
        note(Access::Kind::Passed, argument);
    return unknown(first.isReal && !first.array);
}

} // namespace blockscope::indexing
