#pragma once

#include "gpu/ptx/passes/definitions.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace blockscope::ptx {

/// Finds a power of two that always divides a value. The local variables of a function start at such a
/// multiple.
class AlignmentSearch {
public:
    explicit AlignmentSearch(const FlatKernel& kernel) : m_kernel(kernel), m_definitions(kernel) {}

    [[nodiscard]] std::uint64_t of(const Operand& operand) {
        m_stepsLeft = kMostSteps;
        return follow(operand);
    }

private:
    static constexpr std::uint64_t kWidestBytes = 16;
    static constexpr int kMostSteps = 100;

    static std::uint64_t ofNumber(std::uint64_t number) { return std::gcd(number, kWidestBytes); }

    std::uint64_t follow(const Operand& operand) {
        if (operand.kind != Operand::Kind::Integer && operand.name.empty())
            return 1;
        std::uint64_t alignment = ofNumber(static_cast<std::uint64_t>(operand.number));
        if (!m_kernel.registers.contains(operand.name)) {
            const auto local = std::ranges::find(m_kernel.locals, operand.name, &Variable::name);
            return operand.name.empty()
                       ? alignment
                       : std::gcd(alignment, local == m_kernel.locals.end() ? 1 : local->alignmentBytes());
        }
        // A value that is computed from its own keeps the alignment that it gets elsewhere.
        if (!m_path.insert(operand.name).second)
            return alignment;
        const std::vector<std::size_t>& writers = m_definitions.writersOf(operand.name);
        for (const std::size_t writer : writers)
            alignment = m_stepsLeft-- > 0 ? std::min(alignment, ofResult(m_kernel.code[writer])) : 1;
        m_path.erase(operand.name);
        return writers.empty() ? 1 : alignment;
    }

    std::uint64_t ofResult(const Instruction& instruction) {
        const std::string& opcode = instruction.opcode;
        const std::vector<Operand>& operands = instruction.operands;
        const auto isInteger = [](Type type) { return type.kind <= Type::Kind::Signed; };
        if (operands.size() < 2 || !operands[0].items.empty() || instruction.has("hi") ||
            instruction.has("sat") || !std::ranges::all_of(instruction.types(), isInteger))
            return 1;
        if (opcode == "mov" || opcode == "cvt" || opcode == "cvta" || opcode == "neg")
            return follow(operands[1]);
        if (opcode == "add" || opcode == "sub" || opcode == "or")
            return std::min(follow(operands[1]), follow(operands.back()));
        const std::optional<std::uint64_t> constant = m_definitions.constantOf(operands.back());
        if (opcode == "shl" && constant && *constant < 32)
            return ofNumber(std::uint64_t{1} << *constant);
        return opcode == "mul" && constant ? ofNumber(*constant) : 1;
    }

    const FlatKernel& m_kernel;
    Definitions m_definitions;
    std::set<std::string> m_path;
    int m_stepsLeft = 0;
};

} // namespace blockscope::ptx
