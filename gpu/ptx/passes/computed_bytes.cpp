#include "gpu/ptx/passes/computed_bytes.h"

#include "gpu/ptx/passes/bit_demand.h"
#include "gpu/ptx/passes/definitions.h"
#include "gpu/ptx/passes/dominators.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

namespace blockscope::ptx {
namespace {

using UseKind = PossibleUse::Kind;

Demand computing(Bits bits) {
    return {{.computed = bits}};
}

/// Goes through the code backwards once. It misses what a later round of a loop does with a value.
class DemandSearch {
public:
    DemandSearch(FlatKernel& kernel, const LocalObjects& locals, bool isOptimized)
        : m_kernel(kernel), m_code(kernel.code), m_locals(locals), m_isOptimized(isOptimized),
          m_definitions(kernel), m_graph(kernel), m_later(kernel, m_graph, Dominators::Direction::ToEnd) {}

    void run() {
        findNeededRegisters();
        for (m_index = m_code.size(); m_index-- > 0;)
            follow(m_code[m_index]);
        markCopiesOfBitFields();
    }

private:
    using Readers = std::vector<std::pair<std::size_t, Demand>>;

    /// Leaves out what only feeds a choice, since the optimizer computes both sides of that.
    void findNeededRegisters() {
        std::vector<std::size_t> open;
        for (std::size_t i = 0; i < m_code.size(); ++i)
            if (hasEffect(m_code[i]))
                open.push_back(i);
        while (!open.empty()) {
            const Instruction& instruction = m_code[open.back()];
            open.pop_back();
            for (const Operand* input : rolesOf(instruction).read)
                if ((instruction.opcode != "selp" || input == &instruction.operands.back()) &&
                    m_needed.insert(input->name).second)
                    std::ranges::copy(m_definitions.writersOf(input->name), std::back_inserter(open));
        }
    }

    void ask(const Operand& input, const Demand& demand) {
        if (!input.name.empty() && !demand.isEmpty() && !m_code[m_index].guard)
            m_registers[input.name].emplace_back(m_index, demand);
    }

    /// Only there are possible uses followed: the optimizer computes with values that it then drops.
    [[nodiscard]] bool isUsersCode(std::size_t index) const {
        return !m_isOptimized && !m_code[index].isInHeader;
    }

    bool isOnEveryWayTo(std::size_t reader) {
        if (!m_earlier)
            m_earlier.emplace(m_kernel, m_graph, Dominators::Direction::FromStart);
        return m_earlier->dominates(m_index, reader);
    }

    /// Unless this is the last write, a loop may bring another value to the readers.
    template <typename Map, typename Key>
    Demand take(Map& readers, const Key& key, bool isLastWrite) {
        Demand taken;
        const auto found = readers.extract(key);
        if (!found)
            return taken;
        for (const auto& [reader, demand] : found.mapped()) {
            const bool isCertain = m_later.dominates(reader, m_index);
            if (isCertain)
                taken.certain |= demand.certain;
            if ((isCertain && demand.possible.empty()) || m_isOptimized || !isLastWrite ||
                !isOnEveryWayTo(reader))
                continue;
            taken |= {{}, demand.possible};
            if (!isCertain && isUsersCode(reader))
                taken.add({UseKind::Computes, reader, demand.certain});
        }
        return taken;
    }

    /// True if the loaded word goes back to its address with some of its bits replaced. That store is marked.
    bool replacesBits(std::size_t load) {
        static const std::set<std::string_view> merges{"and", "or", "bfi", "cvt", "selp"};
        std::vector<std::pair<std::size_t, Bits>> reached;
        for (const std::size_t index : m_definitions.usersOf(load, false))
            // Only the optimizer leaves out the mask, where it sets every bit of the field.
            if (const Instruction& user = m_code[index];
                user.opcode == "bfi" || ((user.opcode == "and" || (user.opcode == "or" && m_isOptimized)) &&
                                         m_definitions.constantOf(user.operands.back())))
                reached.emplace_back(index,
                                     isUsersCode(load) ? lowBits(m_code[load].types().front().bits) : 0);
        constexpr std::size_t kMostMerges = 200;
        for (std::size_t done = 0; done < std::min(reached.size(), kMostMerges); ++done) {
            auto [index, kept] = reached[done];
            Instruction& user = m_code[index];
            if (user.opcode == "st" && addressOf(user) != nullptr &&
                *addressOf(user) == *addressOf(m_code[load])) {
                user.fieldBits = kept;
                return true;
            }
            if (!merges.contains(user.opcode) || (user.opcode == "selp" && !m_isOptimized))
                continue;
            const std::optional<Bits> mask = m_definitions.constantOf(user.operands.back());
            kept &= user.opcode == "bfi" ? 0 : user.opcode == "and" ? mask.value_or(0) : ~mask.value_or(0);
            for (const std::size_t next : m_definitions.usersOf(index, false))
                reached.emplace_back(next, kept);
        }
        return false;
    }

    /// A copy of a local word brings none of the bits that no store to it sets.
    void markCopiesOfBitFields() {
        std::map<LocalByte, Bits> unset;
        for (m_index = 0; m_index < m_code.size(); ++m_index) {
            const Instruction& store = m_code[m_index];
            const std::optional<LocalAccess> to =
                store.opcode == "st" ? followedAccess(m_index) : std::nullopt;
            for (std::uint64_t byte = 0; to && byte < to->sizeBytes; ++byte)
                unset.try_emplace({to->object, to->offsetBytes + byte}, kEveryBit).first->second &=
                    byte == 0 ? store.fieldBits : 0;
        }
        std::erase_if(unset, [&](const auto& each) {
            return each.second == 0 || m_storedObjects.contains(each.first.first);
        });
        for (m_index = 0; m_index < m_code.size() && !unset.empty(); ++m_index) {
            Instruction& store = m_code[m_index];
            const std::optional<std::size_t> load = store.opcode == "st" && !m_locals.accesses[m_index]
                                                        ? m_definitions.originOf(store.operands.back(), false)
                                                        : std::nullopt;
            if (const std::optional<LocalAccess> from = load ? followedAccess(*load) : std::nullopt)
                if (const auto bits = unset.find({from->object, from->offsetBytes}); bits != unset.end())
                    store.fieldBits = bits->second;
        }
    }

    [[nodiscard]] std::optional<LocalAccess> followedAccess(std::size_t index) const {
        const std::optional<LocalAccess>& access = m_locals.accesses[index];
        return access && !m_locals.objects[access->object].escapes && m_locals.isPlaced(*access)
                   ? access
                   : std::nullopt;
    }

    /// For a load of one field of a local struct.
    void addStoresOfField(const Instruction& load, Demand& result) const {
        for (const std::size_t user : m_definitions.usersOf(m_index, false))
            if (const Instruction& store = m_code[user];
                store.opcode == "st" && !m_locals.accesses[user] && store.vectorLength() == 1 &&
                store.types().front().bits == load.types().front().bits &&
                m_definitions.originOf(store.operands.back(), false) == m_index)
                result.add({UseKind::StoresField, user, {.copied = lowBits(load.types().front().bits)}});
    }

    /// 0 if they are all of the load's.
    [[nodiscard]] static Bits fieldBitsOf(const Instruction& load, const BitFates& fates) {
        const Bits whole = lowBits(load.types().front().bits);
        const Bits bits = (fates.computed | fates.extracted) & whole;
        return load.vectorLength() == 1 && bits != whole ? bits : 0;
    }

    void notePossibleUses(Instruction& load, const Demand& ofElement, std::uint64_t firstByte) {
        for (const auto& [kind, user, fates] : ofElement.possible) {
            const Bits bits = kind == UseKind::StoresField ? fates.copied : fates.computed | fates.extracted;
            PossibleUse use{kind, static_cast<std::uint32_t>(m_index + 1),
                            static_cast<std::uint32_t>(user + 1), 0, fieldBitsOf(load, fates)};
            for (std::uint64_t byte = 0; byte < load.types().front().sizeBytes() && firstByte + byte < 32;
                 ++byte)
                use.bytes |= (bits >> 8 * byte & 0xff) != 0 ? 1U << (firstByte + byte) : 0;
            if ((use.bytes & ~load.computedBytes) == 0 && use.fieldBits == 0)
                continue;
            load.number = use.load;
            m_code[user].number = use.user;
            m_kernel.possibleUses.push_back(use);
        }
    }

    void followLoad(Instruction& load, std::vector<Demand> results, std::uint64_t elementBytes) {
        load.onlyWritesBack = load.opcode == "ld" && results.size() == 1 && replacesBits(m_index);
        const std::optional<LocalAccess> local = followedAccess(m_index);
        if (load.onlyWritesBack || m_isOptimized)
            for (Demand& result : results)
                result = result.changed([](BitFates own) {
                    return BitFates{own.computed, own.copied | own.extracted};
                });
        const bool isScalar = results.size() == 1 && !load.isPartOfCopy;
        if (local && isScalar && isUsersCode(m_index))
            addStoresOfField(load, results.front());
        if (results.size() == 1 && !m_isOptimized)
            load.fieldBits = fieldBitsOf(load, results.front().certain);
        for (std::uint64_t byte = 0; byte < std::min<std::uint64_t>(results.size() * elementBytes, 32);
             ++byte) {
            const Demand demand = results[byte / elementBytes].part(byte % elementBytes * 8, 8);
            load.computedBytes |= (demand.certain.computed | demand.certain.extracted) != 0 ? 1U << byte : 0;
            if (local && !demand.isEmpty() && !load.guard)
                m_localBytes[{local->object, local->offsetBytes + byte}].emplace_back(m_index, demand);
        }
        load.computedBytes &= load.usedBytes;
        // A lone float is written whole or not at all.
        if (m_locals.accesses[m_index] || !isUsersCode(m_index) || spaceOf(load) == Space::Parameter ||
            (isScalar && load.types().front().kind == Type::Kind::Float))
            return;
        for (std::size_t i = 0; i < results.size(); ++i)
            notePossibleUses(load, results[i], i * elementBytes);
    }

    void followStore(const Instruction& store, std::uint64_t elementBytes) {
        const std::optional<LocalAccess>& local = m_locals.accesses[m_index];
        const std::optional<LocalAccess> followed = followedAccess(m_index);
        if (local && !followed) {
            m_localBytes.erase(m_localBytes.lower_bound({local->object, 0}),
                               m_localBytes.lower_bound({local->object + 1, 0}));
            m_storedObjects.insert(local->object);
        }
        std::uint64_t first = 0;
        for (const Operand& element : elementsOf(store.operands.back())) {
            Demand demand{{.computed = local && m_locals.objects[local->object].isArgument
                                           ? lowBits(8 * elementBytes)
                                           : 0,
                           .copied = local ? 0 : lowBits(8 * elementBytes)}};
            for (std::uint64_t byte = 0; followed && byte < elementBytes; ++byte) {
                const LocalByte place(followed->object, followed->offsetBytes + first + byte);
                const bool isLastWrite =
                    m_storedBytes.insert(place).second && !m_storedObjects.contains(place.first);
                demand |= take(m_localBytes, place, isLastWrite).placedAt(8 * byte);
            }
            ask(element, demand);
            first += elementBytes;
        }
    }

    void followAccess(Instruction& access, const std::vector<Demand>& results) {
        static const std::set<std::string_view> arithmetic{"add", "min", "max", "inc", "dec"};
        const std::vector<Type> types = access.types();
        const std::uint64_t elementBytes = types.empty() ? 0 : types.front().sizeBytes();
        ask(*addressOf(access), computing(kEveryBit));
        if (elementBytes == 0 || elementBytes > sizeof(Bits))
            return;
        if (access.opcode == "st") {
            followStore(access, elementBytes);
        } else if (access.opcode == "ld" || access.opcode == "ldu") {
            followLoad(access, results, elementBytes);
        } else if (std::ranges::any_of(access.modifiers,
                                       [](const std::string& each) { return arithmetic.contains(each); })) {
            access.computedBytes = (1U << elementBytes) - 1;
            ask(access.operands.back(), computing(lowBits(8 * elementBytes)));
        }
    }

    void followMove(const Instruction& move, const std::vector<Demand>& results, std::uint64_t bits) {
        Demand whole;
        for (std::size_t i = 0; i < results.size(); ++i)
            whole |= results[i].part(0, bits / results.size()).placedAt(i * bits / results.size());
        const std::vector<Operand> inputs = elementsOf(move.operands[1]);
        for (std::size_t i = 0; i < inputs.size(); ++i)
            ask(inputs[i], whole.part(i * bits / inputs.size(), bits / inputs.size()));
    }

    void followPermutation(const Instruction& permutation, const Demand& result) {
        const std::optional<Bits> selector = m_definitions.constantOf(permutation.operands[3]);
        for (std::uint64_t byte = 0; selector && permutation.modifiers.size() == 1 && byte < 4; ++byte) {
            const std::uint64_t source = *selector >> 4 * byte & 7;
            ask(permutation.operands[1 + source / 4], result.part(8 * byte, 8).placedAt(source % 4 * 8));
        }
    }

    /// Returns false for an instruction that does more than choose and move bits. Which of them matter is not
    /// known under a mask or a shift that is no constant.
    bool followBits(const Instruction& instruction, const Demand& ofResult) {
        const std::string& opcode = instruction.opcode;
        const std::vector<Operand>& operands = instruction.operands;
        const auto constant = [&](std::size_t i) { return m_definitions.constantOf(operands[i]); };
        const Demand result = ofResult.changed([](BitFates own) {
            return BitFates{own.computed, 0, own.copied | own.extracted};
        });
        if ((opcode == "and" || opcode == "shl" || opcode == "shr") && operands.size() == 3 && !constant(1) &&
            !constant(2) && !result.isEmpty() && isUsersCode(m_index))
            for (std::size_t input = 1; input <= (opcode == "and" ? 2 : 1); ++input)
                ask(operands[input], {{}, {{UseKind::Selects, m_index, {kEveryBit}}}});
        if (opcode == "and" || opcode == "or") {
            for (std::size_t input = 1; operands.size() == 3 && input <= 2; ++input) {
                const Bits other = constant(3 - input).value_or(0);
                ask(operands[input],
                    result.moved([&](Bits bits) { return bits & (opcode == "or" ? ~other : other); }));
            }
        } else if (opcode == "shl" || opcode == "shr") {
            if (const std::optional<Bits> count = operands.size() == 3 ? constant(2) : std::nullopt)
                ask(operands[1], opcode == "shl" ? result.part(*count, 64) : result.placedAt(*count));
        } else if (opcode == "bfe" || opcode == "bfi") {
            const std::optional<Bits> first =
                operands.size() < 4 ? std::nullopt : constant(operands.size() - 2);
            const std::optional<Bits> count = constant(operands.size() - 1);
            if (first && count)
                ask(operands[1],
                    opcode == "bfe" ? result.part(0, *count).placedAt(*first) : result.part(*first, *count));
            if (first && count && opcode == "bfi")
                ask(operands[2],
                    result.moved([&](Bits bits) { return bits & ~shiftedUp(lowBits(*count), *first); }));
        } else {
            return opcode == "shf" || opcode == "lop3" || opcode == "selp" || opcode == "slct" ||
                   opcode == "shfl";
        }
        return true;
    }

    void follow(Instruction& instruction) {
        const OperandRoles roles = rolesOf(instruction);
        std::vector<Demand> results;
        bool isNeeded = hasEffect(instruction);
        for (const Operand* written : roles.written) {
            results.push_back(
                take(m_registers, written->name, m_definitions.writersOf(written->name).size() == 1));
            isNeeded |= m_needed.contains(written->name);
        }
        if (addressOf(instruction) != nullptr)
            return followAccess(instruction, results);
        const std::vector<Operand>& operands = instruction.operands;
        const std::vector<Type> types = instruction.types();
        const bool isOnBits = !results.empty() && !types.empty() && operands.size() >= 2;
        const auto isInteger = [](Type type) { return type.kind <= Type::Kind::Signed; };
        if (isOnBits && instruction.opcode == "mov")
            return followMove(instruction, results, types[0].bits);
        if (isOnBits && instruction.opcode == "cvt" && std::ranges::all_of(types, isInteger) &&
            !instruction.has("sat"))
            return ask(operands[1], results[0].part(0, std::min(types.front().bits, types.back().bits)));
        if (isOnBits && instruction.opcode == "prmt" && operands.size() == 4)
            return followPermutation(instruction, results[0]);
        if (isOnBits && followBits(instruction, results[0].part(0, types[0].bits)))
            return;
        for (const Operand* input : roles.read)
            ask(*input, computing(isNeeded && instruction.opcode != "ret" ? kEveryBit : 0));
    }

    using LocalByte = std::pair<std::size_t, std::uint64_t>;

    FlatKernel& m_kernel;
    std::vector<Instruction>& m_code;
    const LocalObjects& m_locals;
    bool m_isOptimized;
    Definitions m_definitions;
    ControlFlow m_graph;
    Dominators m_later;
    std::optional<Dominators> m_earlier;
    std::unordered_set<std::string_view> m_needed;
    std::size_t m_index = 0;
    /// Who reads each register and local byte between `m_index` and its next write.
    std::unordered_map<std::string, Readers> m_registers;
    std::map<LocalByte, Readers> m_localBytes;
    /// The local bytes that are stored after `m_index`, and the objects that are stored to at unknown places.
    std::set<LocalByte> m_storedBytes;
    std::set<std::size_t> m_storedObjects;
};

} // namespace

void markComputedBytes(FlatKernel& kernel, const LocalObjects& locals, bool isOptimized) {
    DemandSearch(kernel, locals, isOptimized).run();
}

} // namespace blockscope::ptx
