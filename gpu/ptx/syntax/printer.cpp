#include "gpu/ptx/syntax/printer.h"

#include "gpu/ptx/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

namespace blockscope::ptx {
namespace {

template <typename Items, typename Print>
std::string joined(const Items& items, std::string_view separator, Print printItem) {
    std::string text;
    for (const auto& item : items)
        text.append(&item == &*items.begin() ? "" : separator).append(printItem(item));
    return text;
}

std::string printOperands(const std::vector<Operand>& operands, std::string_view separator = ", ") {
    return joined(operands, separator, [](const Operand& operand) { return print(operand); });
}

std::string withOffset(const Operand& operand) {
    return operand.number == 0 ? operand.name : operand.name + "+" + std::to_string(operand.number);
}

std::string printFloatBits(const Operand& operand) {
    std::array<char, 24> text{};
    const auto bits = static_cast<std::uint64_t>(operand.number);
    if (operand.kind == Operand::Kind::Float32)
        std::snprintf(text.data(), text.size(), "0f%08" PRIX64, bits);
    else
        std::snprintf(text.data(), text.size(), "0d%016" PRIX64, bits);
    return text.data();
}

/// `generic()` takes variables only.
std::string printInitialValue(const Operand& value, const Module& module) {
    const bool isVariable = value.kind == Operand::Kind::Name && module.findFunction(value.name) == nullptr;
    std::string text = isVariable
                           ? withOffset({.name = "generic(" + value.name + ")", .number = value.number})
                           : print(value);
    if (value.items.empty())
        return text;
    std::array<char, 24> mask{};
    std::snprintf(mask.data(), mask.size(), "0x%" PRIX64,
                  static_cast<std::uint64_t>(value.items.front().number));
    return mask.data() + ("(" + text + ")");
}

std::string printInitializer(const Variable& variable, const Module& module) {
    if (variable.initializer.empty())
        return "";
    const std::string values = joined(variable.initializer, ", ",
                                      [&](const Operand& value) { return printInitialValue(value, module); });
    const bool isScalar = variable.dimensions.empty() && variable.vectorLength == 1;
    return " = " + (isScalar ? values : "{" + values + "}");
}

std::string printLocation(const Location& location) {
    return std::to_string(location.file) + " " + std::to_string(location.line) + " " +
           std::to_string(location.column);
}

std::string printOrigin(const Origin& origin, bool isInHeader) {
    if (origin.empty())
        return "    " + std::string(kHeaderOnlyComment) + "\n";
    std::string text = "    .loc " + printLocation(origin.front());
    for (std::size_t i = 1; i < origin.size(); ++i)
        text.append(i == 1 ? " " + std::string(kCalledAtComment) : "").append(" " + printLocation(origin[i]));
    return text + (isInHeader ? " " + std::string(kInHeaderComment) : "") + "\n";
}

/// `ptxas` accepts ASCII only, so other bytes are written as the compiler writes them.
std::string quotedText(const std::string& raw) {
    std::string text = "\"";
    for (const char character : raw) {
        const auto byte = static_cast<unsigned char>(character);
        std::array<char, 8> escape{character};
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            std::snprintf(escape.data(), escape.size(), "\\%03o", byte);
        text += escape.data();
    }
    return text + "\"";
}

std::string printContents(const Variable& variable) {
    std::string text;
    for (const SourceVariable& each : variable.contents) {
        text += " " + std::string(kSourceVariableComment) + " " + quotedText(each.name) + " " +
                std::to_string(each.offsetBytes) + " " + std::to_string(each.sizeBytes);
        for (const std::uint64_t stride : each.stridesBytes)
            text += " " + std::to_string(stride);
    }
    return text;
}

std::string printBody(const Function& function, const Module& module) {
    std::string text;
    Origin origin;
    bool isInHeader = false;
    if (function.location.line != 0) {
        origin = {function.location};
        text += printOrigin(origin, false);
    }
    for (const Statement& statement : function.body) {
        if (const auto* instruction = std::get_if<Instruction>(&statement)) {
            if ((!instruction->origin.empty() || instruction->isInHeader) &&
                (instruction->origin != origin || instruction->isInHeader != isInHeader)) {
                origin = instruction->origin;
                isInHeader = instruction->isInHeader;
                text += printOrigin(origin, isInHeader);
            }
            text += "    " + print(*instruction) + "\n";
        } else if (const auto* label = std::get_if<Label>(&statement)) {
            text += label->name + ":\n";
        } else if (const auto* variable = std::get_if<Variable>(&statement)) {
            text += "    " + print(*variable) + printInitializer(*variable, module) + ";" +
                    printContents(*variable) + "\n";
        } else if (const auto* directive = std::get_if<Directive>(&statement)) {
            text += "    " + directive->text + "\n";
        } else {
            text += std::holds_alternative<ScopeBegin>(statement) ? "    {\n" : "    }\n";
        }
    }
    return text;
}

std::string printFunction(const Function& function, const Module& module) {
    const auto printVariable = [](const Variable& variable) { return print(variable); };
    std::string text = function.linkage.empty() ? "" : "." + function.linkage + " ";
    text += function.isKernel ? ".entry " : ".func ";
    if (!function.results.empty())
        text += "(" + joined(function.results, ", ", printVariable) + ") ";
    text += function.name + (function.parameters.empty() ? "(" : "(\n    ");
    text += joined(function.parameters, ",\n    ", printVariable) + ")";
    for (const Tuning& tuning : function.tunings)
        text += "\n." + tuning.name + " " +
                joined(tuning.values, ", ", [](std::int64_t value) { return std::to_string(value); });
    return text + (function.hasBody ? "\n{\n" + printBody(function, module) + "}\n" : ";\n");
}

} // namespace

std::string print(const Operand& operand) {
    switch (operand.kind) {
    case Operand::Kind::Name:
        return (operand.negated ? "!" : "") + withOffset(operand);
    case Operand::Kind::Integer:
        return std::to_string(operand.number);
    case Operand::Kind::Float32:
    case Operand::Kind::Float64:
        return printFloatBits(operand);
    case Operand::Kind::Address:
        return "[" + (operand.name.empty() ? std::to_string(operand.number) : withOffset(operand)) +
               (operand.items.empty() ? "" : ", " + printOperands(operand.items)) + "]";
    case Operand::Kind::Vector:
        return "{" + printOperands(operand.items) + "}";
    case Operand::Kind::List:
        return "(" + printOperands(operand.items) + ")";
    case Operand::Kind::Pair:
        break;
    }
    return printOperands(operand.items, "|");
}

std::string print(const Instruction& instruction) {
    return (instruction.guard ? "@" + print(*instruction.guard) + " " : "") + instruction.fullName() +
           (instruction.operands.empty() ? "" : " " + printOperands(instruction.operands)) + ";";
}

std::string print(const Variable& variable) {
    std::string text = variable.linkage.empty() ? "." : "." + variable.linkage + " .";
    text += nameOf(variable.space);
    if (variable.managed)
        text += " .attribute(.managed)";
    if (variable.alignment != 0)
        text += " .align " + std::to_string(variable.alignment);
    if (variable.vectorLength > 1)
        text += " .v" + std::to_string(variable.vectorLength);
    text += " ." + variable.type + " " + variable.name;
    if (variable.registerCount)
        text += "<" + std::to_string(*variable.registerCount) + ">";
    for (const std::uint64_t dimension : variable.dimensions)
        text += dimension == 0 ? "[]" : "[" + std::to_string(dimension) + "]";
    return text;
}

std::string print(const Module& module) {
    std::string text = ".version " + module.version + "\n.target " + module.target + "\n.address_size 64\n\n";
    for (const auto& [number, path] : module.files)
        text += ".file " + std::to_string(number) + " " + quotedText(path) + "\n";
    // A table of function pointers has to follow the declarations of those functions.
    const bool hasTable = std::ranges::any_of(module.variables, [&](const Variable& variable) {
        return std::ranges::any_of(variable.initializer, [&](const Operand& value) {
            return !value.name.empty() && module.findFunction(value.name) != nullptr;
        });
    });
    auto function = module.functions.begin();
    for (; hasTable && function != module.functions.end() && !function->hasBody; ++function)
        text += printFunction(*function, module);
    for (const Variable& variable : module.variables)
        text += print(variable) + printInitializer(variable, module) + ";\n";
    for (; function != module.functions.end(); ++function)
        text += "\n" + printFunction(*function, module);
    return text;
}

} // namespace blockscope::ptx
