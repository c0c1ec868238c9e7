#include "gpu/ptx/passes/computed_bytes.h"

#include "gpu/ptx/passes/definitions.h"
#include "gpu/ptx/passes/dominators.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

namespace blockscope::ptx {
namespace {

using Bits = std::uint64_t;
constexpr Bits kEveryBit = ~Bits{0};

Bits lowBits(std::uint64_t count) {
    return count >= 64 ? kEveryBit : (Bits{1} << count) - 1;
}
Bits shiftedUp(Bits bits, std::uint64_t count) {
    return count >= 64 ? 0 : bits << count;
}
Bits shiftedDown(Bits bits, std::uint64_t count) {
    return count >= 64 ? 0 : bits >> count;
}

/// What becomes of the bits of a value.
struct Demand {
    Bits computed = 0;
    /// Stored outside the thread as they are, and after a shift or a mask.
    Bits copied = 0;
    Bits extracted = 0;

    [[nodiscard]] bool isEmpty() const { return (computed | copied | extracted) == 0; }
    Demand& operator|=(const Demand& other) {
        return *this = {computed | other.computed, copied | other.copied, extracted | other.extracted};
    }
    template <typename Move>
    [[nodiscard]] Demand moved(Move move) const {
        return {move(computed), move(copied), move(extracted)};
    }
    [[nodiscard]] Demand part(std::uint64_t first, std::uint64_t count) const {
        return moved([&](Bits bits) { return shiftedDown(bits, first) & lowBits(count); });
    }
    [[nodiscard]] Demand placedAt(std::uint64_t first) const {
        return moved([&](Bits bits) { return shiftedUp(bits, first); });
    }
};

/// Goes through the code backwards once. It misses what a later round of a loop does with a value.
class DemandSearch {
public:
    DemandSearch(FlatKernel& kernel, const LocalObjects& locals, bool isOptimized)
        : m_code(kernel.code), m_locals(locals), m_isOptimized(isOptimized), m_definitions(kernel),
          m_later(kernel, ControlFlow(kernel), Dominators::Direction::ToEnd) {}

    void run() {
        findNeededRegisters();
        for (m_index = m_code.size(); m_index-- > 0;)
            follow(m_code[m_index]);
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

    template <typename Map, typename Key>
    Demand take(Map& readers, const Key& key) {
        Demand certain;
        if (const auto found = readers.extract(key))
            for (const auto& [reader, demand] : found.mapped())
                if (m_later.dominates(reader, m_index))
                    certain |= demand;
        return certain;
    }

    /// True if the loaded word goes back to its address with some of its bits replaced.
    [[nodiscard]] bool replacesBits(std::size_t load) const {
        static const std::set<std::string_view> merges{"and", "or", "bfi", "cvt"};
        const Instruction& loaded = m_code[load];
        const auto startsMerge = [&](const Instruction& user) {
            // Only the optimizer leaves out the mask, where it sets every bit of the field.
            return user.opcode == "bfi" ||
                   ((user.opcode == "and" || (user.opcode == "or" && m_isOptimized)) &&
                    m_definitions.constantOf(user.operands.back()));
        };
        std::vector<std::size_t> reached = m_definitions.usersOf(load, false);
        std::erase_if(reached,
                      [&](std::size_t i) { return m_code[i].operands.empty() || !startsMerge(m_code[i]); });
        constexpr std::size_t kMostMerges = 200;
        for (std::size_t done = 0; done < std::min(reached.size(), kMostMerges); ++done) {
            const Instruction& user = m_code[reached[done]];
            if (user.opcode == "st" && addressOf(user) != nullptr && *addressOf(user) == *addressOf(loaded))
                return true;
            if (merges.contains(user.opcode))
                std::ranges::copy(m_definitions.usersOf(reached[done], false), std::back_inserter(reached));
        }
        return false;
    }

    [[nodiscard]] std::optional<LocalAccess> followedAccess() const {
        const std::optional<LocalAccess>& access = m_locals.accesses[m_index];
        return access && !m_locals.objects[access->object].escapes && m_locals.isPlaced(*access)
                   ? access
                   : std::nullopt;
    }

    void followLoad(Instruction& load, const std::vector<Demand>& results, std::uint64_t elementBytes) {
        load.onlyWritesBack = load.opcode == "ld" && results.size() == 1 && replacesBits(m_index);
        const std::optional<LocalAccess> local = followedAccess();
        for (std::uint64_t byte = 0; byte < std::min<std::uint64_t>(results.size() * elementBytes, 32);
             ++byte) {
            Demand demand = results[byte / elementBytes].part(byte % elementBytes * 8, 8);
            if (load.onlyWritesBack || m_isOptimized)
                demand.copied |= std::exchange(demand.extracted, 0);
            load.computedBytes |= (demand.computed | demand.extracted) != 0 ? 1U << byte : 0;
            if (local && !demand.isEmpty() && !load.guard)
                m_localBytes[{local->object, local->offsetBytes + byte}].emplace_back(m_index, demand);
        }
        load.computedBytes &= load.usedBytes;
    }

    void followStore(const Instruction& store, std::uint64_t elementBytes) {
        const std::optional<LocalAccess>& local = m_locals.accesses[m_index];
        const std::optional<LocalAccess> followed = followedAccess();
        if (local && !followed)
            m_localBytes.erase(m_localBytes.lower_bound({local->object, 0}),
                               m_localBytes.lower_bound({local->object + 1, 0}));
        std::uint64_t first = 0;
        for (const Operand& element : elementsOf(store.operands.back())) {
            Demand demand{.computed = local && m_locals.objects[local->object].isArgument
                                          ? lowBits(8 * elementBytes)
                                          : 0,
                          .copied = local ? 0 : lowBits(8 * elementBytes)};
            for (std::uint64_t byte = 0; followed && byte < elementBytes; ++byte)
                demand |=
                    take(m_localBytes, LocalByte(followed->object, followed->offsetBytes + first + byte))
                        .placedAt(8 * byte);
            ask(element, demand);
            first += elementBytes;
        }
    }

    void followAccess(Instruction& access, const std::vector<Demand>& results) {
        static const std::set<std::string_view> arithmetic{"add", "min", "max", "inc", "dec"};
        const std::vector<Type> types = access.types();
        const std::uint64_t elementBytes = types.empty() ? 0 : types.front().sizeBytes();
        ask(*addressOf(access), {kEveryBit});
        if (elementBytes == 0 || elementBytes > sizeof(Bits))
            return;
        if (access.opcode == "st") {
            followStore(access, elementBytes);
        } else if (access.opcode == "ld" || access.opcode == "ldu") {
            followLoad(access, results, elementBytes);
        } else if (std::ranges::any_of(access.modifiers,
                                       [](const std::string& each) { return arithmetic.contains(each); })) {
            access.computedBytes = (1U << elementBytes) - 1;
            ask(access.operands.back(), {lowBits(8 * elementBytes)});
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
    bool followBits(const Instruction& instruction, Demand result) {
        const std::string& opcode = instruction.opcode;
        const std::vector<Operand>& operands = instruction.operands;
        const auto constant = [&](std::size_t i) { return m_definitions.constantOf(operands[i]); };
        result.extracted |= std::exchange(result.copied, 0);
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
            results.push_back(take(m_registers, written->name));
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
            ask(*input, {isNeeded && instruction.opcode != "ret" ? kEveryBit : 0});
    }

    using LocalByte = std::pair<std::size_t, std::uint64_t>;

    std::vector<Instruction>& m_code;
    const LocalObjects& m_locals;
    bool m_isOptimized;
    Definitions m_definitions;
    Dominators m_later;
    std::unordered_set<std::string_view> m_needed;
    std::size_t m_index = 0;
    /// Who reads each register and local byte between `m_index` and its next write.
    std::unordered_map<std::string, Readers> m_registers;
    std::map<LocalByte, Readers> m_localBytes;
};

} // namespace

void markComputedBytes(FlatKernel& kernel, const LocalObjects& locals, bool isOptimized) {
    DemandSearch(kernel, locals, isOptimized).run();
}

} // namespace blockscope::ptx
