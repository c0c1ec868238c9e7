#include "gpu/ptx/passes/inlined_locals.h"

#include <algorithm>

namespace blockscope::ptx {
namespace {

constexpr std::string_view kInlinedLocals = "$inlined";

} // namespace

std::string InlinedLocals::add(FlatKernel& kernel, const Variable& variable) {
    Variable& local = kernel.locals.emplace_back(variable);
    local.name = std::string(kInlinedLocals) + std::to_string(m_offsetsBytes.size());
    m_offsetsBytes[local.name] = layout.place(variable);
    return local.name;
}

void InlinedLocals::redirect(std::vector<Operand>& operands) const {
    for (Operand& operand : operands) {
        redirect(operand.items);
        if (!operand.name.starts_with(kInlinedLocals))
            continue;
        if (const auto found = m_offsetsBytes.find(operand.name); found != m_offsetsBytes.end()) {
            operand.name = kInlinedLocals;
            operand.number =
                static_cast<std::int64_t>(static_cast<std::uint64_t>(operand.number) + found->second);
        }
    }
}

void InlinedLocals::overlay(FlatKernel& kernel) const {
    for (Instruction& instruction : kernel.code)
        redirect(instruction.operands);
    std::erase_if(kernel.locals, [&](const Variable& local) { return m_offsetsBytes.contains(local.name); });
    // The stack stays last, so that a thread takes memory only for the part that it reaches.
    if (layout.sizeBytes > 0)
        kernel.locals.insert(std::ranges::find(kernel.locals, kStackVariable, &Variable::name),
                             layout.asVariable(kInlinedLocals));
}

} // namespace blockscope::ptx
