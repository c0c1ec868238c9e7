#include "gpu/ptx/tidy.h"

#include <set>

namespace blockscope::ptx {
namespace {

using Names = std::set<std::string, std::less<>>;

void collectNames(const std::vector<Operand>& operands, Names& names) {
    for (const Operand& operand : operands) {
        if (!operand.name.empty())
            names.insert(operand.name);
        collectNames(operand.items, names);
    }
}

Names namesUsedBy(const Function& function) {
    Names names;
    for (const Statement& statement : function.body)
        if (const auto* instruction = std::get_if<Instruction>(&statement))
            collectNames(instruction->operands, names);
    return names;
}

/// The kernels, and every function and variable that they lead to.
Names neededNames(const Module& module) {
    std::vector<std::string> pending;
    for (const Function& function : module.functions)
        if (function.isKernel)
            pending.push_back(function.name);
    Names needed(pending.begin(), pending.end());
    while (!pending.empty()) {
        const std::string name = std::move(pending.back());
        pending.pop_back();
        Names used;
        if (const Function* function = module.findFunction(name))
            used = namesUsedBy(*function);
        else if (const Variable* variable = module.findVariable(name))
            collectNames(variable->initializer, used);
        for (const std::string& each : used)
            if (needed.insert(each).second)
                pending.push_back(each);
    }
    return needed;
}

void tidyFunction(Function& function, const std::map<std::uint32_t, std::string>& userFiles) {
    const Names used = namesUsedBy(function);
    std::erase_if(function.body, [&](const Statement& statement) {
        if (const auto* variable = std::get_if<Variable>(&statement))
            return variable->name == "temp_param_reg" && !used.contains(variable->name);
        const auto* label = std::get_if<Label>(&statement);
        return label != nullptr && !used.contains(label->name);
    });
    const auto isForeign = [&](const Location& location) { return !userFiles.contains(location.file); };
    for (Statement& statement : function.body)
        if (auto* instruction = std::get_if<Instruction>(&statement))
            std::erase_if(instruction->origin, isForeign);
    if (isForeign(function.location))
        function.location = {};
}

} // namespace

Module tidy(Module module, const std::function<bool(const std::string& path)>& isUserFile) {
    const Names needed = neededNames(module);
    const auto isUnneeded = [&](const auto& definition) { return !needed.contains(definition.name); };
    std::erase_if(module.functions, isUnneeded);
    std::erase_if(module.variables, isUnneeded);
    std::erase_if(module.files, [&](const auto& file) { return !isUserFile(file.second); });
    for (auto& [number, path] : module.files)
        path.erase(0, path.rfind('/') + 1);
    for (Function& function : module.functions)
        tidyFunction(function, module.files);
    return module;
}

} // namespace blockscope::ptx
