#include "gpu/ptx/passes/call_graph.h"

#include "gpu/ptx/passes/flat_kernel.h"
#include "gpu/ptx/passes/function_pointers.h"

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

} // namespace blockscope::ptx
