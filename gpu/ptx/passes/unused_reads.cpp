#include "gpu/ptx/passes/unused_reads.h"

#include "gpu/ptx/passes/local_places.h"

#include <algorithm>
#include <set>

namespace blockscope::ptx {
namespace {

/// A bit per byte of a register.
using ByteMask = std::uint32_t;
constexpr ByteMask kWholeRegister = 0xffff;

std::size_t elementBytesOf(const Instruction& access) {
    const std::vector<Type> types = access.types();
    return types.empty() ? 0 : types.front().sizeBytes();
}

bool isNonAtomicLoad(const Instruction& instruction) {
    return instruction.opcode == "ld" && !instruction.has("volatile") && !instruction.has("relaxed") &&
           !instruction.has("acquire");
}

class UseSearch {
public:
    explicit UseSearch(const FlatKernel& kernel) : m_places(findLocalPlaces(kernel)) {
        do {
            m_hasChanged = false;
            for (std::size_t i = kernel.code.size(); i-- > 0;)
                follow(kernel.code[i], m_places[i]);
        } while (m_hasChanged);
    }

    [[nodiscard]] bool staysInThread(std::size_t index) const { return m_places[index].has_value(); }

    /// A bit per byte that a load or an atomic reads.
    [[nodiscard]] std::uint32_t usedBytesOf(const Instruction& access) const {
        const std::size_t elementBytes = elementBytesOf(access);
        const ByteMask whole = (1U << elementBytes) - 1;
        const std::vector<const Operand*> results = rolesOf(access).written;
        std::uint32_t bytes = 0;
        for (std::size_t i = 0; i < results.size() && i * elementBytes < 32; ++i) {
            // The bytes of a wider register come from the element's sign.
            const ByteMask used = usedOf(*results[i]);
            bytes |= (used > whole || (used != 0 && !isNonAtomicLoad(access)) ? whole : used)
                     << i * elementBytes;
        }
        return bytes;
    }

private:
    [[nodiscard]] ByteMask usedOf(const Operand& operand) const {
        const auto found = m_registers.find(operand.name);
        return found == m_registers.end() ? 0 : found->second;
    }

    void use(const Operand& operand, ByteMask bytes) {
        if (bytes == 0 || operand.name.empty())
            return;
        ByteMask& used = m_registers[operand.name];
        m_hasChanged |= (bytes & ~used) != 0;
        used |= bytes;
    }

    void followLocalLoad(const Instruction& load, LocalPlace place) {
        for (std::uint32_t used = usedBytesOf(load); used != 0; used >>= 1, ++place.offsetBytes)
            if ((used & 1) != 0)
                m_hasChanged |= m_localBytes.insert(place).second;
    }

    void followLocalStore(const Instruction& store, LocalPlace place) {
        const Operand& values = store.operands[1];
        const std::size_t elementBytes = elementBytesOf(store);
        const LocalPlace end{place.variable, place.offsetBytes + elementBytes * store.vectorLength()};
        for (auto byte = m_localBytes.lower_bound(place); byte != m_localBytes.end() && *byte < end; ++byte) {
            const std::uint64_t offset = byte->offsetBytes - place.offsetBytes;
            use(values.kind == Operand::Kind::Vector ? values.items[offset / elementBytes] : values,
                1U << offset % elementBytes);
        }
    }

    void follow(const Instruction& instruction, const std::optional<LocalPlace>& place) {
        const std::vector<Operand>& operands = instruction.operands;
        if (place) {
            use(*addressOf(instruction), kWholeRegister);
            if (instruction.guard)
                use(*instruction.guard, kWholeRegister);
            return instruction.opcode == "ld" ? followLocalLoad(instruction, *place)
                                              : followLocalStore(instruction, *place);
        }
        if (instruction.opcode == "mov" && !instruction.guard && operands.size() == 2 &&
            operands[0].kind == Operand::Kind::Name && operands[1].items.empty())
            return use(operands[1], usedOf(operands[0]));
        const OperandRoles roles = rolesOf(instruction);
        if (hasEffect(instruction) || std::ranges::any_of(roles.written, [this](const Operand* result) {
                return usedOf(*result) != 0;
            }))
            for (const Operand* read : roles.read)
                use(*read, kWholeRegister);
    }

    std::vector<std::optional<LocalPlace>> m_places;
    std::unordered_map<std::string, ByteMask> m_registers;
    std::set<LocalPlace> m_localBytes;
    bool m_hasChanged = false;
};

/// A struct is copied by successive loads that share a line and a column, with at most steps of its address
/// between them. If none of them is used, the source reads for the sake of reading, and they all stay.
std::vector<bool> findUnusedFields(const FlatKernel& kernel, const UseSearch& uses) {
    const std::vector<Instruction>& code = kernel.code;
    const auto loadsField = [&](std::size_t i) {
        return isNonAtomicLoad(code[i]) && !uses.staysInThread(i) && spaceOf(code[i]) != Space::Parameter &&
               code[i].vectorLength() * elementBytesOf(code[i]) <= 16;
    };
    const auto stepsAddress = [&](std::size_t i) {
        return code[i].opcode == "add" && !code[i].operands.empty() &&
               code[i].operands.back().kind == Operand::Kind::Integer;
    };
    std::vector<bool> isUnused(code.size());
    for (std::size_t begin = 0, end = 0; begin < code.size(); begin = std::max(end, begin + 1)) {
        std::vector<std::size_t> unused;
        bool isAnyUsed = false;
        for (end = begin; end < code.size() && (loadsField(end) || stepsAddress(end)) &&
                          !code[end].origin.empty() && code[end].origin == code[begin].origin;
             ++end) {
            if (loadsField(end) && uses.usedBytesOf(code[end]) == 0)
                unused.push_back(end);
            else
                isAnyUsed |= loadsField(end);
        }
        for (const std::size_t index : unused)
            isUnused[index] = isAnyUsed;
    }
    return isUnused;
}

/// Each chosen load becomes a zero in each of its results.
void replaceByZeros(FlatKernel& kernel, const std::vector<bool>& isChosen) {
    std::vector<Instruction> code;
    std::vector<std::size_t> newIndex;
    for (Instruction& instruction : kernel.code) {
        newIndex.push_back(code.size());
        if (!isChosen[newIndex.size() - 1]) {
            code.push_back(std::move(instruction));
            continue;
        }
        for (const Operand* result : rolesOf(instruction).written)
            if (const std::uint32_t bits = kernel.registerBits(result->name); bits >= 16)
                code.push_back(instruction.replacedBy("mov", {"b" + std::to_string(bits)},
                                                      {*result, Operand::integer(0)}, instruction.guard));
    }
    newIndex.push_back(code.size());
    for (auto& [label, index] : kernel.labels)
        index = newIndex[index];
    kernel.code = std::move(code);
}

} // namespace

void markUnusedReads(FlatKernel& kernel) {
    const UseSearch uses(kernel);
    for (Instruction& instruction : kernel.code)
        if (addressOf(instruction) != nullptr)
            instruction.usedBytes &= uses.usedBytesOf(instruction);
    if (const std::vector<bool> fields = findUnusedFields(kernel, uses); std::ranges::count(fields, true) > 0)
        replaceByZeros(kernel, fields);
}

} // namespace blockscope::ptx
