#include "gpu/ptx/passes/unused_reads.h"

#include <algorithm>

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
    /// With `trustsIndices`, an index into an array that is a member of a struct is taken to stay in it.
    UseSearch(const FlatKernel& kernel, const LocalObjects& locals, bool trustsIndices)
        : m_locals(locals), m_trustsIndices(trustsIndices), m_objects(locals.objects.size()),
          m_isFollowed(kernel.code.size()) {
        do {
            m_hasChanged = false;
            for (std::size_t i = kernel.code.size(); i-- > 0;)
                follow(kernel.code[i], i);
        } while (m_hasChanged);
    }

    [[nodiscard]] UsedRegisters usedRegisters() const {
        UsedRegisters names;
        for (const auto& [name, bytes] : m_registers)
            names.insert(name);
        return names;
    }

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

    void useLocalBytes(std::size_t object, std::uint64_t begin, std::uint64_t end) {
        std::vector<bool>& isUsed = m_objects[object];
        isUsed.resize(m_locals.objects[object].source.sizeBytes);
        for (std::uint64_t byte = begin; byte < std::min<std::uint64_t>(end, isUsed.size()); ++byte) {
            m_hasChanged |= !isUsed[byte];
            isUsed[byte] = true;
        }
    }

    void followLocalLoad(const Instruction& load, const LocalAccess& access, std::size_t index) {
        std::uint32_t used = usedBytesOf(load);
        const auto offset = static_cast<std::uint64_t>(access.offsetBytes);
        if (m_locals.isPlaced(access)) {
            for (std::uint64_t byte = offset; used != 0; used >>= 1, ++byte)
                if ((used & 1) != 0)
                    useLocalBytes(access.object, byte, byte + 1);
            return;
        }
        if (used == 0 || m_isFollowed[index])
            return;
        m_isFollowed[index] = true;
        const LocalObject& object = m_locals.objects[access.object];
        const auto array = std::ranges::find_if(object.arrays, [&](const SourceVariable& each) {
            return m_trustsIndices && access.kind == LocalAccess::Offset::Indexed &&
                   object.source.offsetBytes + offset - each.offsetBytes < each.sizeBytes;
        });
        const SourceVariable& reached = array == object.arrays.end() ? object.source : *array;
        const std::uint64_t begin = reached.offsetBytes - object.source.offsetBytes;
        useLocalBytes(access.object, begin, begin + reached.sizeBytes);
    }

    void followLocalStore(const Instruction& store, const LocalAccess& access) {
        const Operand& values = store.operands[1];
        const std::size_t elementBytes = elementBytesOf(store);
        const std::vector<bool>& isUsed = m_objects[access.object];
        for (std::uint64_t byte = 0; !isUsed.empty() && byte < access.sizeBytes; ++byte)
            if (!m_locals.isPlaced(access) || isUsed[access.offsetBytes + byte])
                use(values.kind == Operand::Kind::Vector ? values.items[byte / elementBytes] : values,
                    1U << byte % elementBytes);
    }

    void follow(const Instruction& instruction, std::size_t index) {
        const std::vector<Operand>& operands = instruction.operands;
        if (const std::optional<LocalAccess>& access = m_locals.accesses[index];
            access && !m_locals.objects[access->object].escapes) {
            use(*addressOf(instruction), kWholeRegister);
            if (instruction.guard)
                use(*instruction.guard, kWholeRegister);
            if (instruction.opcode == "ld")
                return followLocalLoad(instruction, *access, index);
            if (!instruction.has("volatile"))
                return followLocalStore(instruction, *access);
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

    const LocalObjects& m_locals;
    bool m_trustsIndices;
    std::unordered_map<std::string, ByteMask> m_registers;
    /// By object: its used bytes, or nothing if it has none.
    std::vector<std::vector<bool>> m_objects;
    /// By instruction: a load with no constant place has marked all that it may reach.
    std::vector<bool> m_isFollowed;
    bool m_hasChanged = false;
};

/// A struct is copied by successive loads that share a line and a column, with at most steps of its address
/// or the stores of an unrolled copy between them.
std::vector<std::vector<std::size_t>> findCopies(const FlatKernel& kernel) {
    const std::vector<Instruction>& code = kernel.code;
    const auto loadsField = [&](std::size_t i) {
        return isNonAtomicLoad(code[i]) && spaceOf(code[i]) != Space::Parameter &&
               addressOf(code[i]) != nullptr && code[i].vectorLength() * elementBytesOf(code[i]) <= 16;
    };
    const auto liesBetween = [&](std::size_t i) {
        return (code[i].opcode == "add" && !code[i].operands.empty() &&
                code[i].operands.back().kind == Operand::Kind::Integer) ||
               (code[i].opcode == "st" && code[i].isPartOfCopy);
    };
    std::vector<std::vector<std::size_t>> copies;
    for (std::size_t begin = 0, end = 0; begin < code.size(); begin = std::max(end, begin + 1)) {
        std::vector<std::size_t> loads;
        for (end = begin; end < code.size() && (loadsField(end) || liesBetween(end)) &&
                          !code[end].origin.empty() && code[end].origin == code[begin].origin;
             ++end)
            if (loadsField(end))
                loads.push_back(end);
        if (loads.size() > 1)
            copies.push_back(std::move(loads));
    }
    return copies;
}

/// If no load of a copy is used, the source reads for the sake of reading, and they all stay.
std::vector<bool> findUnusedFields(const FlatKernel& kernel, const LocalObjects& locals,
                                   const std::vector<std::vector<std::size_t>>& copies,
                                   const UseSearch& uses) {
    std::vector<bool> isUnused(kernel.code.size());
    const auto isUsed = [&](std::size_t i) {
        return !locals.accesses[i] && uses.usedBytesOf(kernel.code[i]) != 0;
    };
    for (const std::vector<std::size_t>& loads : copies)
        if (std::ranges::any_of(loads, isUsed))
            for (const std::size_t i : loads)
                isUnused[i] = !locals.accesses[i] && !isUsed(i);
    return isUnused;
}

} // namespace

UsedRegisters markUnusedReads(FlatWriter& writer, const LocalObjects& locals) {
    FlatKernel& kernel = writer.flat;
    const UseSearch uses(kernel, locals, false);
    const std::vector<std::vector<std::size_t>> copies = findCopies(kernel);
    const std::vector<bool> isUnused = findUnusedFields(kernel, locals, copies, uses);
    if (std::ranges::any_of(locals.objects,
                            [](const LocalObject& each) { return each.isIndexed && !each.arrays.empty(); })) {
        const std::vector<bool> seemsUnused =
            findUnusedFields(kernel, locals, copies, UseSearch(kernel, locals, true));
        for (std::size_t i = 0; i < kernel.code.size(); ++i)
            kernel.code[i].isUnusedField = seemsUnused[i];
    }
    for (const std::vector<std::size_t>& loads : copies)
        for (const std::size_t i : loads)
            kernel.code[i].isPartOfCopy = true;
    for (Instruction& instruction : kernel.code)
        if (addressOf(instruction) != nullptr)
            instruction.usedBytes &= uses.usedBytesOf(instruction);
    if (std::ranges::count(isUnused, true) == 0)
        return uses.usedRegisters();
    writer.rewrite([&](std::size_t index) {
        const std::vector<const Operand*> results = rolesOf(writer.current).written;
        const auto bitsOf = [&](const Operand* result) { return kernel.registerBits(result->name); };
        if (!isUnused[index] || results.empty() ||
            std::ranges::any_of(results, [&](const Operand* each) { return bitsOf(each) < 16; }))
            return writer.keep();
        for (const Operand* result : results)
            writer.emit("mov", {"b" + std::to_string(bitsOf(result))}, {*result, Operand::integer(0)},
                        writer.current.guard);
    });
    return uses.usedRegisters();
}

} // namespace blockscope::ptx
