#include "gpu/sim/ops/simplify.h"

#include "gpu/sim/memory/memory_map.h"

#include <algorithm>
#include <set>

namespace blockscope::sim {
namespace {

using ptx::Instruction;
using ptx::Operand;

class Simplifier {
public:
    Simplifier(const ptx::FlatKernel& kernel, Replacements& replacements)
        : m_kernel(kernel), m_code(replacements) {
        for (std::size_t i = 0; i < kernel.code.size(); ++i) {
            const Instruction& instruction = m_code.try_emplace(i, kernel.code[i]).first->second;
            if (instruction.opcode == "bra" && kernel.targetOf(instruction) == i + 1)
                remove(i);
            else if (instruction.opcode == "bra")
                m_targets.insert(kernel.targetOf(instruction));
        }
    }

    void run() {
        std::unordered_map<std::string, std::size_t> readers;
        for (std::size_t i = 0; i < m_code.size(); ++i) {
            Instruction& instruction = m_code[i];
            m_lastTarget = m_targets.contains(i) ? i : m_lastTarget;
            propagateCopies(instruction);
            combine(instruction);
            const ptx::OperandRoles roles = ptx::rolesOf(instruction);
            for (const Operand* operand : roles.written)
                m_lastWrites[operand->name] = i;
            for (const Operand* operand : roles.read)
                ++readers[operand->name];
        }
        for (std::size_t i = m_code.size(); i-- > 0;) {
            const ptx::OperandRoles roles = ptx::rolesOf(m_code[i]);
            if (roles.written.size() != 1 || readers[roles.written.front()->name] > 0 ||
                ptx::hasEffect(m_code[i]))
                continue;
            for (const Operand* operand : roles.read)
                --readers[operand->name];
            remove(i);
        }
    }

private:
    void remove(std::size_t index) { m_code[index] = {.opcode = ".pragma"}; }

    /// The instruction that wrote the register on every way here, if its inputs still hold what they did.
    [[nodiscard]] const Instruction* definitionOf(const Operand& operand) const {
        const auto write = m_lastWrites.find(operand.name);
        if (write == m_lastWrites.end() || write->second < m_lastTarget)
            return nullptr;
        const Instruction& definition = m_code.at(write->second);
        const auto hasChanged = [&](const Operand* input) {
            const auto found = m_lastWrites.find(input->name);
            return found != m_lastWrites.end() && found->second >= write->second;
        };
        return definition.guard || !definition.operands.front().items.empty() ||
                       std::ranges::any_of(ptx::rolesOf(definition).read, hasChanged)
                   ? nullptr
                   : &definition;
    }

    [[nodiscard]] const Instruction* definitionOf(const Operand& operand, std::string_view fullName) const {
        const Instruction* const definition = definitionOf(operand);
        return definition != nullptr && definition->fullName() == fullName ? definition : nullptr;
    }

    /// Null unless the register holds the address of a shared variable, or a constant away from it.
    [[nodiscard]] const Operand* sharedAddressIn(const Operand& operand) const {
        const Instruction* const definition = definitionOf(operand);
        return definition != nullptr && definition->opcode == "mov" &&
                       std::ranges::count(m_kernel.shared, definition->operands[1].name,
                                          &ptx::Variable::name) > 0
                   ? &definition->operands[1]
                   : nullptr;
    }

    void propagateCopies(Instruction& instruction) const {
        for (const Operand* operand : ptx::rolesOf(instruction).read) {
            const Instruction* const copy = definitionOf(*operand);
            if (copy == nullptr || (copy->opcode != "mov" && !copy->fullName().starts_with("cvta.to.global")))
                continue;
            const Operand& source = copy->operands[1];
            if (source.kind == Operand::Kind::Name && source.number == 0 && !source.negated &&
                m_kernel.registerBits(source.name) == m_kernel.registerBits(operand->name))
                const_cast<Operand*>(operand)->name = source.name;
        }
    }

    /// Makes one `mad.wide` of an index that is widened, scaled and added to a base.
    void combine(Instruction& instruction) const {
        std::vector<Operand>& operands = instruction.operands;
        const auto become = [&](std::string opcode, std::vector<std::string> modifiers,
                                std::vector<Operand> inputs) {
            inputs.insert(inputs.begin(), operands.front());
            instruction = instruction.replacedBy(std::move(opcode), std::move(modifiers), std::move(inputs),
                                                 instruction.guard);
        };
        const std::string name = instruction.fullName();
        if (name == "cvt.u64.u32" || name == "cvta.shared.u64") {
            if (const Operand* const address = sharedAddressIn(operands[1]);
                address != nullptr && address->number == 0) {
                Operand moved = *address;
                moved.number = instruction.opcode == "cvta" ? kSharedWindow : 0;
                become("mov", {"u64"}, {moved});
            }
            return;
        }
        for (const std::string sign : {"s", "u"}) {
            if (name == "shl.b64" && operands[2].kind == Operand::Kind::Integer &&
                std::uint64_t{30} >= toBits(operands[2].number)) {
                if (const Instruction* const widening =
                        definitionOf(operands[1], "cvt." + sign + "64." + sign + "32"))
                    return become(
                        "mul", {"wide", sign + "32"},
                        {widening->operands[1], Operand::integer(std::int64_t{1} << operands[2].number)});
            }
            for (std::size_t term = 1; name == "add.s64" && term <= 2; ++term) {
                if (const Instruction* const product =
                        definitionOf(operands[term], "mul.wide." + sign + "32")) {
                    const Operand* const address = sharedAddressIn(operands[3 - term]);
                    return become("mad", product->modifiers,
                                  {product->operands[1], product->operands[2],
                                   address != nullptr ? *address : operands[3 - term]});
                }
            }
        }
    }

    const ptx::FlatKernel& m_kernel;
    Replacements& m_code;
    std::set<std::size_t> m_targets;
    std::size_t m_lastTarget = 0;
    std::unordered_map<std::string, std::size_t> m_lastWrites;
};

} // namespace

void simplify(const ptx::FlatKernel& kernel, Replacements& replacements) {
    Simplifier(kernel, replacements).run();
}

} // namespace blockscope::sim
