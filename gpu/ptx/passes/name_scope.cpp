#include "gpu/ptx/passes/name_scope.h"

#include <charconv>

namespace blockscope::ptx {

void NameScope::declareLabels(const std::vector<Statement>& body, std::size_t begin) {
    int depth = 0;
    for (std::size_t i = begin; i < body.size() && depth >= 0; ++i) {
        depth += std::holds_alternative<ScopeBegin>(body[i]) ? 1
                 : std::holds_alternative<ScopeEnd>(body[i]) ? -1
                                                             : 0;
        const auto* label = std::get_if<Label>(&body[i]);
        if (label == nullptr || depth > 0)
            continue;
        names[label->name] = {Meaning::Kind::Symbol, label->name + suffix};
        const auto* next = i + 1 < body.size() ? std::get_if<Instruction>(&body[i + 1]) : nullptr;
        if (next != nullptr && next->opcode == ".branchtargets")
            branchTables[label->name] = next->operands;
    }
}

const Variable* NameScope::registerDeclaration(std::string_view name) const {
    if (const auto single = registers.find(name); single != registers.end() && !single->second->registerCount)
        return single->second;
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    const auto range = registers.find(name.substr(0, digits));
    std::uint32_t number = 0;
    if (range == registers.end() ||
        std::from_chars(name.data() + digits, name.data() + name.size(), number).ec != std::errc())
        return nullptr;
    return number < range->second->registerCount.value_or(0) ? range->second : nullptr;
}

} // namespace blockscope::ptx
