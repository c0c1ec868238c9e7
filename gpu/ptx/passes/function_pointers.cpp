#include "gpu/ptx/passes/function_pointers.h"

#include <set>

namespace blockscope::ptx {

std::uint64_t pointerTo(const Module& module, const Function& function) {
    // Even, since an odd pointer to a member function marks it as virtual.
    constexpr std::uint64_t kPointerStep = 16;
    return static_cast<std::uint64_t>(&function - module.functions.data() + 1) * kPointerStep;
}

std::vector<const Function*> findPointedAtFunctions(const Module& module) {
    std::set<std::string_view> taken;
    const auto take = [&](const std::vector<Operand>& operands) {
        for (const Operand& operand : operands)
            if (!operand.name.empty() && !operand.name.starts_with('%') &&
                operand.kind == Operand::Kind::Name)
                taken.insert(operand.name);
    };
    for (const Variable& variable : module.variables)
        take(variable.initializer);
    for (const Function& function : module.functions) {
        for (const Statement& statement : function.body) {
            if (const auto* variable = std::get_if<Variable>(&statement))
                take(variable->initializer);
            else if (const auto* code = std::get_if<Instruction>(&statement);
                     code != nullptr && code->opcode != "call")
                take(code->operands);
        }
    }
    std::vector<const Function*> functions;
    for (const Function& function : module.functions)
        if (function.hasBody && !function.isKernel && taken.contains(function.name))
            functions.push_back(&function);
    return functions;
}

} // namespace blockscope::ptx
