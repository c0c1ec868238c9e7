#include "gpu/sim/ops/fusion.h"

#include "gpu/ptx/passes/control_flow.h"

#include <algorithm>

namespace blockscope::sim {
namespace {

bool mayBeFused(const ptx::Instruction& instruction) {
    const std::vector<std::string>& modifiers = instruction.modifiers;
    const auto type = modifiers.empty() ? std::nullopt : ptx::Type::named(modifiers.back());
    return type && type->kind >= ptx::Type::Kind::Float && instruction.operands.size() == 3 &&
           modifiers.size() == (instruction.has("ftz") ? 2 : 1);
}

class Fuser {
public:
    explicit Fuser(const ptx::FlatKernel& kernel) : m_code(kernel.code), m_flow(kernel) {
        for (std::size_t i = 0; i < m_code.size(); ++i) {
            const ptx::OperandRoles roles = ptx::rolesOf(m_code[i]);
            for (const ptx::Operand* operand : roles.written)
                m_uses[operand->name].writers.push_back(i);
            for (const ptx::Operand* operand : roles.read)
                m_uses[operand->name].readers.push_back(i);
        }
    }

    Replacements run() {
        Replacements fused;
        for (std::size_t i = 0; i < m_code.size(); ++i) {
            const ptx::Instruction& sum = m_code[i];
            if ((sum.opcode != "add" && sum.opcode != "sub") || !mayBeFused(sum))
                continue;
            for (const std::size_t term : {1, 2}) {
                const ptx::Instruction* product = productIn(sum.operands[term].name);
                if (product == nullptr)
                    continue;
                ptx::Instruction& fma = fused[i] = sum;
                fma.opcode = "fma";
                fma.operands = {sum.operands[0], product->operands[1], product->operands[2],
                                sum.operands[3 - term]};
                if (sum.opcode == "sub")
                    fma.modifiers.emplace_back(term == 1 ? FusedSigns::kMinusAddend
                                                         : FusedSigns::kMinusProduct);
                break;
            }
        }
        return fused;
    }

private:
    struct Uses {
        std::vector<std::size_t> writers;
        std::vector<std::size_t> readers;
    };

    /// The `mul` whose result the register holds, if all of its readers can compute it for themselves.
    const ptx::Instruction* productIn(const std::string& name) {
        const Uses& uses = m_uses[name];
        if (uses.writers.size() != 1)
            return nullptr;
        const std::size_t at = uses.writers.front();
        const ptx::Instruction& product = m_code[at];
        const auto canCompute = [&](std::size_t reader) {
            const ptx::Instruction& sum = m_code[reader];
            return (sum.opcode == "add" || sum.opcode == "sub") && sum.modifiers == product.modifiers &&
                   mayBeFused(sum) && sum.operands[1] != sum.operands[2] && at < reader &&
                   isUnchanged(product.operands[1], at, reader) &&
                   isUnchanged(product.operands[2], at, reader);
        };
        return product.opcode == "mul" && !product.guard && mayBeFused(product) &&
                       std::ranges::all_of(uses.readers, canCompute)
                   ? &product
                   : nullptr;
    }

    bool isUnchanged(const ptx::Operand& factor, std::size_t from, std::size_t to) {
        const std::vector<std::size_t>& writers = m_uses[factor.name].writers;
        if (writers.empty() || (writers.size() == 1 && writers.front() < from))
            return true;
        return m_flow.branchesTo.upper_bound(from) == m_flow.branchesTo.upper_bound(to) &&
               std::ranges::lower_bound(writers, from) == std::ranges::lower_bound(writers, to);
    }

    const std::vector<ptx::Instruction>& m_code;
    ptx::ControlFlow m_flow;
    std::unordered_map<std::string_view, Uses> m_uses;
};

} // namespace

Replacements fuseProducts(const ptx::FlatKernel& kernel) {
    return Fuser(kernel).run();
}

} // namespace blockscope::sim
