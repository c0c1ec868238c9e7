#include "gpu/ptx/passes/call_graph.h"

#include "gpu/ptx/passes/flat_kernel.h"

#include <set>
#include <unordered_set>

namespace blockscope::ptx {

CallGraph::CallGraph(const Module& module) : m_pointedAt(findPointedAtFunctions(module)) {
    for (const Function& function : module.functions)
        if (function.hasBody || !m_functions.contains(function.name))
            m_functions[function.name] = &function;
}

const Function* CallGraph::find(std::string_view name) const {
    const auto found = m_functions.find(name);
    return found == m_functions.end() ? nullptr : found->second;
}

const std::vector<const Function*>& CallGraph::calleesOf(const Function& function) {
    const auto [entry, isNew] = m_callees.try_emplace(&function);
    for (std::size_t i = 0; isNew && i < function.body.size(); ++i) {
        const auto* instruction = std::get_if<Instruction>(&function.body[i]);
        if (instruction == nullptr || instruction->opcode != "call")
            continue;
        const CallOperands call = operandsOfCall(*instruction);
        if (const Function* callee = find(call.target.name)) {
            entry->second.push_back(callee);
            continue;
        }
        for (const Function* callee : m_pointedAt)
            if (callee->parameters.size() == call.arguments.size() &&
                callee->results.size() == call.results.size())
                entry->second.push_back(callee);
    }
    return entry->second;
}

bool CallGraph::isRecursive(const Function& function) {
    const auto [entry, isNew] = m_isRecursive.try_emplace(&function);
    if (!isNew)
        return entry->second;
    std::unordered_set<const Function*> reached;
    for (std::vector pending{&function}; !pending.empty();) {
        const Function* caller = pending.back();
        pending.pop_back();
        for (const Function* callee : calleesOf(*caller))
            if (reached.insert(callee).second)
                pending.push_back(callee);
    }
    return entry->second = reached.contains(&function);
}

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
