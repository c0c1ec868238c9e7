#include "gpu/cuda/function_bounds.h"

#include <algorithm>

namespace blockscope::cuda {

FunctionBounds::FunctionBounds(const Kernel& kernel, const Reconvergence& reconvergence,
                               const std::vector<bool>& folds)
    : m_kernel(kernel), m_isTarget(folds.size() + 1), m_fits(folds.size()) {
    const ptx::FlatKernel& flat = kernel.flat();
    const auto isVisible = [&](const ptx::Operand* operand) {
        return operand->name.empty() || operand->name.starts_with('%') ||
               flat.registers.contains(operand->name) ||
               std::ranges::count(flat.shared, operand->name, &ptx::Variable::name) > 0;
    };
    for (const auto& [label, index] : flat.labels)
        m_isTarget[index] = true;
    for (std::size_t i = 0; i + 1 < flat.code.size(); ++i)
        m_fits[i] = !folds[i] && !m_isTarget[i] && !reconvergence.isJoin(i) &&
                    flat.code[i].opcode != ".pragma" && flat.code[i].opcode != "bra" &&
                    std::ranges::all_of(ptx::rolesOf(flat.code[i]).read, isVisible);
}

/// `isPast` gets an instruction and the sites before it.
template <typename IsPast>
std::size_t FunctionBounds::endOfRun(std::size_t index, std::size_t leastSites, IsPast isPast) const {
    std::size_t end = index;
    std::size_t sites = 0;
    for (; m_fits[end] && !isPast(end, sites); ++end)
        sites += m_kernel.factsOf(end).site ? 1 : 0;
    return sites >= leastSites ? end : index;
}

std::size_t FunctionBounds::endOfGroup(std::size_t index) const {
    const std::vector<ptx::Instruction>& code = m_kernel.flat().code;
    const std::string& opcode = code[index].opcode;
    if (opcode != "match" && (!m_kernel.factsOf(index).site || opcode == "bar" || opcode == "await"))
        return index;
    return endOfRun(index, 3,
                    [&](std::size_t at, std::size_t) { return code[at].ptxLine != code[index].ptxLine; });
}

std::size_t FunctionBounds::endOfPart(std::size_t index) const {
    const std::vector<ptx::Instruction>& code = m_kernel.flat().code;
    return endOfRun(index, kMostSitesOfPart / 8, [&](std::size_t at, std::size_t sites) {
        return sites >= kMostSitesOfPart && code[at].ptxLine != code[at - 1].ptxLine;
    });
}

} // namespace blockscope::cuda
