#include "gpu/device/write_targets.h"

#include <algorithm>
#include <unordered_set>

namespace blockscope {
namespace {

/// No allocation lies below this address, so a smaller constant is an offset.
constexpr std::int64_t kLowestPointer = std::int64_t{1} << 32;

/// Follows 64-bit values back from the addresses of writes. A narrower value is an index, and no pointer.
class SourceSearch {
public:
    explicit SourceSearch(const ptx::FlatKernel& kernel) : m_kernel(kernel) {
        for (const ptx::Instruction& instruction : kernel.code)
            for (const ptx::Operand* written : ptx::rolesOf(instruction).written)
                if (kernel.registerBits(written->name) == 64)
                    m_definitions.emplace(written->name, &instruction);
    }

    /// Call it for the narrowest writes first: a register is followed only once.
    void follow(const ptx::Operand& address, std::uint32_t sizeBytes) {
        for (std::vector<const ptx::Operand*> open{&address}; !open.empty();) {
            const ptx::Operand& operand = *open.back();
            open.pop_back();
            if (operand.name.empty() && operand.number >= kLowestPointer)
                m_targets.sources.try_emplace({.number = static_cast<std::uint64_t>(operand.number)},
                                              sizeBytes);
            if (!m_followed.insert(operand.name).second)
                continue;
            for (auto [each, end] = m_definitions.equal_range(operand.name); each != end; ++each)
                if (!noteSource(*each->second, operand.name, sizeBytes))
                    addInputsOf(*each->second, open);
        }
    }

    [[nodiscard]] WriteTargets take() { return std::move(m_targets); }

private:
    /// Constants too: the address of a `__device__` variable is one.
    static void addInputsOf(const ptx::Instruction& definition, std::vector<const ptx::Operand*>& inputs) {
        std::ranges::copy(ptx::rolesOf(definition).read, std::back_inserter(inputs));
        for (const ptx::Operand& operand : definition.operands)
            if (operand.kind == ptx::Operand::Kind::Integer)
                inputs.push_back(&operand);
    }

    /// False if the value is computed from the instruction's inputs.
    bool noteSource(const ptx::Instruction& definition, const std::string& name, std::uint32_t sizeBytes) {
        const ptx::Operand* address = ptx::addressOf(definition);
        if (address == nullptr && definition.opcode != "call") {
            const ptx::Operand& last = definition.operands.back();
            const bool joinsHalves = !last.items.empty() || definition.opcode == "bfi" ||
                                     (definition.opcode == "shl" && last.number >= 32);
            m_targets.mayWriteAnywhere |= joinsHalves;
            return false;
        }
        const auto parameter =
            address == nullptr ? m_kernel.parameters.end()
                               : std::ranges::find(m_kernel.parameters, address->name, &ptx::Variable::name);
        if (parameter == m_kernel.parameters.end()) {
            m_targets.mayWriteAnywhere = true;
            return true;
        }
        const std::vector<ptx::Operand> elements = ptx::elementsOf(definition.operands.front());
        const auto element = std::ranges::find(elements, name, &ptx::Operand::name) - elements.begin();
        m_targets.sources.try_emplace({static_cast<std::uint32_t>(parameter - m_kernel.parameters.begin()),
                                       static_cast<std::uint64_t>(address->number + 8 * element)},
                                      sizeBytes);
        return true;
    }

    const ptx::FlatKernel& m_kernel;
    std::unordered_multimap<std::string, const ptx::Instruction*> m_definitions;
    std::unordered_set<std::string> m_followed;
    WriteTargets m_targets;
};

} // namespace

WriteTargets findWriteTargets(const ptx::FlatKernel& kernel,
                              const std::map<std::size_t, std::uint32_t>& writes) {
    SourceSearch search(kernel);
    for (std::uint32_t sizeBytes = 1; sizeBytes <= 16; sizeBytes *= 2)
        for (const auto& [index, size] : writes)
            if (size == sizeBytes)
                search.follow(*ptx::addressOf(kernel.code[index]), sizeBytes);
    return search.take();
}

} // namespace blockscope
