#include "gpu/source/indexing/kernel_walker.h"

#include <algorithm>
#include <utility>

namespace blockscope::indexing {
namespace {

constexpr int kDeepestWalk = 120;
constexpr std::size_t kLongestWalk = 100'000;
constexpr int kMostMacroLevels = 8;

std::size_t afterWalkedStatement(Tokens tokens, std::size_t i, int depth = 0) {
    const std::string_view first = textAt(tokens, i);
    if (first == "{")
        return closingBracket(tokens, i) + 1;
    if (isAmong(first, "if for while switch do") && depth < kDeepestWalk) {
        const std::size_t body = first == "do" ? i + 1 : closingBracket(tokens, i + 1) + 1;
        const std::size_t end = afterWalkedStatement(tokens, body, depth + 1);
        if (first == "do")
            return afterWalkedStatement(tokens, end, depth + 1);
        return first == "if" && textAt(tokens, end) == "else"
                   ? afterWalkedStatement(tokens, end + 1, depth + 1)
                   : end;
    }
    for (; i < tokens.size() && tokens[i].text != ";"; ++i)
        if (isAmong(tokens[i].text, "( [ {"))
            i = closingBracket(tokens, i);
    return i + 1;
}

Tokens bodyOfFunction(const FunctionOutline& function) {
    return tokensBetween(function.tokens, openingBracket(function.tokens, function.tokens.size() - 1),
                         function.tokens.size());
}

} // namespace

KernelModel modelOf(const KernelContext& context, Symbols& symbols) {
    return KernelWalker(context, symbols).walk();
}

bool KernelWalker::mayGoOn() {
    return ++m_steps < kLongestWalk && m_depth < kDeepestWalk;
}

KernelModel KernelWalker::walk() {
    m_model.kernel = m_context.kernel.name;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::string ending{'.', "xyz"[axis]};
        const auto own = [&](Kind kind) { return Polynomial(m_symbols.ofAxis(kind, axis)); };
        m_outside["threadIdx" + ending].number = own(Kind::Thread);
        m_outside["blockIdx" + ending].number = own(Kind::Block);
        m_outside["blockDim" + ending].number = m_context.block[axis].value_or(own(Kind::BlockSize));
        m_outside["gridDim" + ending].number = m_context.grid[axis].value_or(own(Kind::GridSize));
    }
    m_outside["warpSize"].number = 32;
    m_outside["true"].number = 1;
    m_outside["false"].number = 0;
    for (const KernelInput& input : m_context.inputs)
        declareInput(input);
    const std::vector<SourceToken> body = expanded(bodyOfFunction(m_context.kernel));
    // An axis is used even where the code around it cannot be followed.
    for (std::size_t i = 0; i < body.size(); ++i)
        if (isAmong(body[i].text, "threadIdx blockIdx"))
            m_model.names.insert(spellingOf(tokensBetween(body, i, i + 3)));
    run(body);
    return std::move(m_model);
}

void KernelWalker::declareInput(const KernelInput& input) {
    Operand operand;
    if (input.kind == KernelInput::Kind::Pointer) {
        operand = {.isReal = isFloatingPoint(input.cell), .array = m_model.arrays.size()};
        operand.widthBytes = static_cast<std::int64_t>(input.elementBytes);
        std::vector<Tokens> sizes = input.rowSizes;
        sizes.insert(sizes.begin(), Tokens());
        operand.steps = stepsOf(sizes, operand.widthBytes);
        const auto cells = static_cast<std::int64_t>(input.elementBytes / sizeOf(input.cell));
        Array& array = m_model.arrays.emplace_back(Array{
            .name = input.name, .cell = input.cell, .textureAxes = input.textureAxes, .elementCells = cells});
        for (const KernelInput& width : input.fields) {
            const Polynomial elements(m_symbols.find({.kind = Kind::Argument, .name = width.name}));
            operand.steps.insert(operand.steps.begin(), {elements * operand.widthBytes, 0});
            array.rowLength = elements * cells;
        }
    } else if (input.kind == KernelInput::Kind::Real) {
        operand = unknown(true);
    } else if (input.kind != KernelInput::Kind::Struct) {
        operand.number = Polynomial(m_symbols.find({.kind = Kind::Argument, .name = input.name}));
    }
    m_variables.emplace_back(input.name, operand);
    for (const KernelInput& field : input.fields)
        declareInput(field);
}

std::vector<SourceToken> KernelWalker::expanded(Tokens tokens) const {
    std::vector<SourceToken> result(tokens.begin(), tokens.end());
    for (int level = 0; level < kMostMacroLevels; ++level) {
        std::vector<SourceToken> next = m_context.macros.expandedOnce(result);
        if (std::ranges::equal(next, result, {}, &SourceToken::text, &SourceToken::text))
            break;
        result = std::move(next);
    }
    return result;
}

std::optional<ElementType> KernelWalker::typeOf(Tokens type) const {
    return elementTypeWith(m_context.outline, type, m_context.types);
}

bool KernelWalker::runBlock(Tokens statements) {
    const std::size_t variables = m_variables.size();
    const std::size_t guards = m_guards.size();
    bool leaves = false;
    for (std::size_t i = 0, end = 0; i < statements.size() && !leaves; i = end) {
        end = afterWalkedStatement(statements, i);
        leaves = run(tokensBetween(statements, i, end));
    }
    m_variables.resize(variables);
    m_guards.resize(guards);
    return leaves;
}

bool KernelWalker::run(Tokens statement) {
    const Nesting nesting(m_depth);
    if (statement.empty() || !mayGoOn())
        return false;
    const std::string_view first = statement.front().text;
    const auto from = [&](std::size_t begin) { return tokensBetween(statement, begin, statement.size()); };
    const std::size_t closing = isAmong(first, "for while switch") ? closingBracket(statement, 1) : 0;
    const Tokens head = tokensBetween(statement, 2, closing);
    const Tokens simple = statement.first(statement.size() - (statement.back().text == ";" ? 1 : 0));
    if (first == "{")
        return runBlock(tokensBetween(statement, 1, statement.size() - 1));
    if (first == "if")
        return runIf(statement);
    if (first == "for") {
        const std::size_t variables = m_variables.size();
        const std::size_t condition = afterWalkedStatement(head, 0);
        const std::size_t step = afterWalkedStatement(head, condition);
        runSimple(tokensBetween(head, 0, condition - 1));
        runLoop(tokensBetween(head, condition, step - 1), from(closing + 1),
                tokensBetween(head, step, head.size()));
        m_variables.resize(variables);
    } else if (first == "while") {
        runLoop(head, from(closing + 1), {});
    } else if (first == "do") {
        const std::size_t end = afterWalkedStatement(statement, 1);
        runLoop(tokensBetween(simple, end + 1, simple.size()), tokensBetween(statement, 1, end), {});
    } else if (first == "switch") {
        evaluate(head);
        const Tokens cases = tokensBetween(statement, closing + 2, statement.size() - 1);
        for (std::size_t i = 0, end = 0; i < cases.size(); i = end) {
            const bool isLabel = isAmong(cases[i].text, "case default");
            end = isLabel ? std::ranges::find(cases.subspan(i), ":", &SourceToken::text) - cases.begin() + 1
                          : afterWalkedStatement(cases, i);
            if (!isLabel)
                runBlock(tokensBetween(cases, i, end));
        }
    } else if (first == "return") {
        const Operand result = evaluate(simple.subspan(1));
        m_returned.emplace_back(result, m_guards);
        m_returnedFields = fieldsOf(result.variable, kReturned);
    } else if (!isAmong(first, "break continue typedef using asm static_assert")) {
        runSimple(simple);
    }
    return isAmong(first, "return break continue");
}

bool KernelWalker::runIf(Tokens statement) {
    const std::size_t opening = textAt(statement, 1) == "constexpr" ? 2 : 1;
    const std::size_t closing = closingBracket(statement, opening);
    const std::size_t end = afterWalkedStatement(statement, closing + 1);
    const Operand condition = evaluate(tokensBetween(statement, opening + 1, closing));
    const auto leaves = [this](const Guards& guards, Tokens branch) {
        return !under(guards, [&] { return Operand{.number = runBlock(branch) ? 1 : 0}; }).number.isZero();
    };
    Variables other = m_variables;
    const bool firstLeaves = leaves(condition.ifTrue, tokensBetween(statement, closing + 1, end));
    std::swap(other, m_variables);
    const bool secondLeaves = leaves(condition.ifFalse, tokensBetween(statement, end + 1, statement.size()));
    if (firstLeaves || secondLeaves) {
        std::ranges::copy(firstLeaves ? condition.ifFalse : condition.ifTrue, std::back_inserter(m_guards));
        if (!firstLeaves)
            m_variables = std::move(other);
        return firstLeaves && secondLeaves;
    }
    for (std::size_t i = 0; i < other.size(); ++i)
        if (Operand& second = m_variables[i].second;
            second.number != other[i].second.number || second.array != other[i].second.array)
            second = oneOf({{other[i].second, condition.ifTrue}, {second, condition.ifFalse}});
    return false;
}

Operand KernelWalker::oneOf(Outcomes outcomes) {
    if (outcomes.empty())
        return unknown();
    const auto pointer =
        std::ranges::find_if(outcomes, [](const auto& each) { return each.first.isPointer(); });
    Operand result = pointer != outcomes.end() ? pointer->first : outcomes.front().first;
    if (outcomes.size() == 1)
        return result;
    Symbol either{.kind = Kind::Greatest};
    for (auto& [operand, guards] : outcomes) {
        if (operand.array != result.array) {
            note(Access::Kind::Passed, operand);
        } else if (operand.isReal && !operand.array) {
            return unknown(true);
        } else {
            either.operands.push_back(operand.number);
            either.guards.push_back(std::move(guards));
        }
    }
    if (std::ranges::count(either.operands, result.number) != std::ssize(either.operands)) {
        // The factor keeps a pointer's offset a whole number of cells.
        const Polynomial unit =
            result.array ? static_cast<std::int64_t>(sizeOf(m_model.arrays[*result.array].cell)) : 1;
        for (Polynomial& operand : either.operands)
            operand = m_symbols.floor(operand, unit);
        result.number = Polynomial(m_symbols.add(either)) * unit;
    }
    result.ifTrue.clear();
    result.ifFalse.clear();
    return result;
}

Polynomial KernelWalker::valueInLoop(const std::array<Polynomial, 3>& firstRounds, SymbolId counter) {
    const auto& [start, second, third] = firstRounds;
    if (second - start == third - second)
        return start + (second - start) * Polynomial(counter);
    // A value that swaps with another, or follows links.
    if (third == start || (second.symbol() && m_symbols[*second.symbol()].kind == Kind::Loaded))
        return Polynomial(m_symbols.add({.kind = Kind::Greatest, .operands = {start, second}}));
    const auto isPartOf = [this](const Polynomial& part, const Polynomial& whole) {
        return std::ranges::any_of(std::array{2, 4, 8, 32},
                                   [&](int divisor) { return part == m_symbols.floor(whole, divisor); });
    };
    return Polynomial(m_symbols.add(isPartOf(second, start) ? Symbol{.operands = {start}} : Symbol()));
}

/// Two rounds on trial show how each variable changes. Then one round stands for all.
void KernelWalker::runLoop(Tokens condition, Tokens body, Tokens step) {
    std::array<Variables, 3> rounds{m_variables};
    const bool wasTrial = std::exchange(m_isTrial, true);
    const std::size_t returned = m_returned.size();
    for (std::size_t round = 1; round < rounds.size(); ++round) {
        evaluate(condition);
        runBlock(body);
        evaluate(step);
        rounds[round] = m_variables;
    }
    m_isTrial = wasTrial;
    m_returned.resize(returned);
    m_variables = rounds[0];
    const SymbolId counter = m_symbols.add({.kind = Kind::Counter});
    for (std::size_t i = 0; i < m_variables.size(); ++i)
        if (Operand& variable = m_variables[i].second; variable.array == rounds[1][i].second.array)
            variable.number = valueInLoop(
                {variable.number, rounds[1][i].second.number, rounds[2][i].second.number}, counter);
    Variables after = m_variables;

    Guards guards;
    std::optional<Polynomial> count;
    for (const Polynomial& guard : evaluate(condition).ifTrue) {
        const auto [stride, rest] = guard.dividedBy(Polynomial(counter));
        const bool counts = !stride.isZero() && !m_symbols.isVarying(stride) &&
                            stride.terms().rbegin()->second > 0 && m_symbols[counter].operands.empty();
        if (counts)
            m_symbols[counter].operands = {1 - rest, stride};
        if (counts && !m_isTrial)
            m_model.loops.push_back(guard);
        if (counts && !m_symbols.isVarying(rest))
            count = m_symbols.ceiling(1 - rest, stride);
        else
            guards.push_back(guard);
    }
    if (!m_isTrial)
        static_cast<void>(under(guards, [&] {
            runBlock(body);
            return evaluate(step);
        }));
    if (count && mentions(body, "break"))
        count = Polynomial(m_symbols.add({.operands = {*count}}));
    for (auto& variable : after)
        if (count)
            variable.second.number = variable.second.number.replaced(counter, *count);
    m_variables = std::move(after);
}

void KernelWalker::runSimple(Tokens statement) {
    const std::vector<Declaration> declarations = variableNamed(textAt(statement, 0)) != nullptr
                                                      ? std::vector<Declaration>()
                                                      : readDeclarations(statement);
    if (declarations.empty() || declarations.front().name == nullptr) {
        evaluate(statement);
        return;
    }
    for (Declaration declared : declarations) {
        if (declared.name == nullptr)
            continue;
        if (const auto after = static_cast<std::size_t>(declared.name - statement.data()) + 1;
            textAt(statement, after) == "(")
            declared.initializer = tokensBetween(statement, after + 1, closingBracket(statement, after));
        declare(declared);
    }
}

std::vector<Subscript> KernelWalker::stepsOf(std::span<const Tokens> sizes, const Polynomial& elementBytes) {
    std::vector<Subscript> steps(sizes.size());
    Polynomial bytes = elementBytes;
    for (std::size_t i = sizes.size(); i-- > 0;) {
        steps[i] = {bytes, sizes[i].empty() ? 0 : evaluate(expanded(sizes[i])).number};
        bytes = bytes * steps[i].size;
    }
    return steps;
}

Operand KernelWalker::arrayOperand(Array array, const Declaration& declared) {
    const ElementType type = typeOf(declared.type).value_or(ElementType{CellType::Float32, 4});
    array.name = declared.name->text;
    array.cell = type.cell.value_or(type.sizeBytes % 4 == 0 ? CellType::Float32 : CellType::UInt8);
    if (mentions(declared.type, "__shared__"))
        array.kind = mentions(declared.type, "extern") ? Array::Kind::DynamicShared : Array::Kind::Shared;
    auto known = std::ranges::find_if(m_model.arrays, [&](const Array& each) {
        return each.kind == array.kind && each.name == array.name;
    });
    if (known == m_model.arrays.end())
        known = m_model.arrays.insert(known, array);
    Operand operand{.isReal = isFloatingPoint(array.cell),
                    .array = known - m_model.arrays.begin(),
                    .widthBytes = static_cast<std::int64_t>(type.sizeBytes)};
    operand.steps = stepsOf(declared.dimensions, operand.widthBytes);
    return operand;
}

void KernelWalker::declare(const Declaration& declared) {
    const std::string name(declared.name->text);
    if (mentions(declared.type, "__shared__") && declared.stars == 0) {
        m_variables.emplace_back(name, arrayOperand({}, declared));
        return;
    }
    if (const std::optional<Operand> shared = sharedThroughClass(declared)) {
        m_variables.emplace_back(name, *shared);
        return;
    }
    // A lambda's body is followed where it is called.
    Cursor cursor{textAt(declared.initializer, 0) == "[" ? Tokens() : declared.initializer};
    Operand value = cursor.tokens.empty() ? unknown() : assignment(cursor);
    const std::string source = value.variable;
    if (!declared.dimensions.empty() && !declared.pointsToArray)
        value = unknown();
    else if (!declared.isReference || !value.isPlace())
        value = converted(read(value), declared.type, declared.stars);
    if (declared.pointsToArray && value.isPointer()) {
        std::vector<Tokens> sizes = declared.dimensions;
        sizes.insert(sizes.begin(), Tokens());
        value.steps = stepsOf(sizes, value.widthBytes);
    }
    const Variables fields = fieldsOf(source, name);
    m_variables.insert(m_variables.end(), fields.begin(), fields.end());
    m_variables.emplace_back(name, std::move(value));
    if (const ClassOutline* owner =
            m_context.outline.classNamed(textAt(declared.type, declared.type.size() - 1)))
        for (const Variable* field : m_context.outline.fieldsOf(*owner))
            if (const std::string path = name + "." + std::string(field->name->text);
                std::ranges::count(fields, path, &Variables::value_type::first) == 0)
                m_variables.emplace_back(path, unknown());
}

Operand KernelWalker::called(const FunctionOutline& function, const std::vector<Tokens>& templateArguments,
                             std::vector<Operand> arguments, Variables bound) {
    // A recursive function is followed only a few calls deep.
    constexpr int kDepthOfACall = 12;
    m_depth += kDepthOfACall;
    const std::vector<TemplateParameter> parameters = templateParametersOf(function.lead);
    for (std::size_t i = 0; i < std::min(parameters.size(), templateArguments.size()); ++i)
        if (!parameters[i].isType)
            bound.emplace_back(parameters[i].name, evaluate(templateArguments[i]));
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Declaration& parameter = function.parameters[i];
        if (parameter.name == nullptr)
            continue;
        const std::string name(parameter.name->text);
        std::ranges::copy(fieldsOf(arguments[i].variable, name), std::back_inserter(bound));
        const bool isAlias = parameter.isReference || !parameter.dimensions.empty();
        bound.emplace_back(name, isAlias ? arguments[i]
                                         : converted(read(arguments[i]), parameter.type, parameter.stars));
    }
    const std::size_t frame = std::exchange(m_frame, m_variables.size());
    std::ranges::copy(bound, std::back_inserter(m_variables));
    Outcomes outer = std::exchange(m_returned, {});
    run(expanded(bodyOfFunction(function)));
    Operand result = oneOf(std::exchange(m_returned, std::move(outer)));
    const Variables left(m_variables.begin() + static_cast<std::ptrdiff_t>(m_frame), m_variables.end());
    m_variables.resize(std::exchange(m_frame, frame));
    m_depth -= kDepthOfACall;
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (const Declaration& parameter = function.parameters[i]; parameter.isReference && parameter.name)
            if (Operand* variable = variableNamed(arguments[i].variable))
                *variable =
                    std::ranges::find(left, parameter.name->text, &Variables::value_type::first)->second;
    result.variable = kReturned;
    return result;
}

} // namespace blockscope::indexing
