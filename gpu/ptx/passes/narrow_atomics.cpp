#include "gpu/ptx/passes/narrow_atomics.h"

#include "gpu/ptx/passes/definitions.h"

#include <algorithm>
#include <bit>

namespace blockscope::ptx {
namespace {

/// The instruction that rounds an address down, and the accesses to its result.
struct Rounding {
    /// The address before, and those of its bits that are dropped.
    Operand address;
    std::uint64_t droppedBits = 0;
    std::uint32_t sizeBytes = 1;
    std::vector<std::size_t> accesses;
    bool dependsOnContents = false;
    /// Gets the dropped bits.
    Operand place;
};

bool isAtomicAccess(const Instruction& access) {
    if (access.opcode == "ld")
        return access.has("relaxed") || access.has("acquire");
    return (access.opcode == "atom" || access.opcode == "red") &&
           (access.has("cas") || access.has("and") || access.has("or") || access.has("xor"));
}

class RoundingSearch {
public:
    RoundingSearch(const FlatKernel& kernel, const UsedRegisters& used)
        : m_code(kernel.code), m_used(used), m_definitions(kernel) {}

    /// By the index of the rounding instruction.
    std::map<std::size_t, Rounding> run() {
        std::map<std::size_t, Rounding> roundings;
        for (std::size_t i = 0; i < m_code.size(); ++i) {
            const Operand* address = addressOf(m_code[i]);
            if (address == nullptr || (m_code[i].opcode != "ld" && !isAtomicAccess(m_code[i])))
                continue;
            std::optional<std::size_t> origin = m_definitions.originOf(*address);
            // The optimizer may take a constant out of the address before a subtraction, and add it
            // afterwards.
            const bool isMoved = origin && m_code[*origin].opcode == "add" &&
                                 m_code[*origin].operands.back().kind == Operand::Kind::Integer;
            if (isMoved)
                origin = m_definitions.originOf(m_code[*origin].operands.at(1));
            if (origin && m_code[*origin].opcode == "and" && (isMoved || address->number != 0))
                continue;
            if (const std::optional<Rounding> rounding = origin ? roundingAt(*origin) : std::nullopt;
                origin && rounding && wordBytesOf(m_code[i]) == std::bit_ceil(rounding->droppedBits + 1))
                roundings.try_emplace(*origin, *rounding).first->second.accesses.push_back(i);
        }
        std::erase_if(roundings, [this](const auto& each) {
            return std::ranges::none_of(each.second.accesses,
                                        [this](std::size_t i) { return isAtomicAccess(m_code[i]); });
        });
        for (auto& [index, rounding] : roundings) {
            if (rounding.droppedBits == 2 || (rounding.droppedBits == 3 && masksHalfWord(rounding.address)))
                rounding.sizeBytes = 2;
            rounding.dependsOnContents =
                std::ranges::any_of(rounding.accesses, [this](std::size_t i) { return takesOldValue(i); });
        }
        return roundings;
    }

private:
    static std::uint64_t wordBytesOf(const Instruction& access) {
        const std::vector<Type> types = access.types();
        return types.size() == 1 && access.vectorLength() == 1 ? types[0].sizeBytes() : 0;
    }

    [[nodiscard]] const Instruction* definitionOf(const Operand& operand) const {
        const std::optional<std::size_t> origin = m_definitions.originOf(operand);
        return origin ? &m_code[*origin] : nullptr;
    }

    /// For `address & ~3`, `address - (address & 3)` and `address + -(address & 3)`, with 1, 2 or 3.
    [[nodiscard]] std::optional<Rounding> roundingAt(std::size_t index) const {
        const Instruction& rounding = m_code[index];
        if (rounding.operands.size() != 3 || rounding.guard || rounding.types().size() != 1)
            return std::nullopt;
        std::uint64_t dropped = 0;
        Operand address = rounding.operands[1];
        if (rounding.opcode == "and") {
            dropped = ~m_definitions.constantOf(rounding.operands[2]).value_or(~std::uint64_t{0});
            dropped &= rounding.types()[0].bits == 32 ? 0xffffffff : ~std::uint64_t{0};
        } else if (const Instruction* low = definitionOf(rounding.operands[2])) {
            const bool negates = low->opcode == "neg" ||
                                 (low->opcode == "sub" && m_definitions.constantOf(low->operands.at(1)) == 0);
            if (negates)
                low = definitionOf(low->operands.back());
            if (rounding.opcode == (negates ? "add" : "sub") && low != nullptr && low->opcode == "and" &&
                low->operands.size() == 3 &&
                low->types() == std::vector{Type{.bits = rounding.types()[0].bits}}) {
                dropped = m_definitions.constantOf(low->operands[2]).value_or(0);
                address = low->operands[1];
            }
        }
        return dropped >= 1 && dropped <= 3 ? std::optional(Rounding{address, dropped}) : std::nullopt;
    }

    /// True if 0xffff is shifted by something that is computed from the address.
    [[nodiscard]] bool masksHalfWord(const Operand& address) const {
        constexpr std::size_t kMostSteps = 400;
        const std::optional<std::size_t> origin = m_definitions.originOf(address);
        std::vector<std::size_t> reached =
            origin ? m_definitions.usersOf(*origin) : std::vector<std::size_t>();
        for (std::size_t done = 0; done < std::min(reached.size(), kMostSteps); ++done) {
            const Instruction& user = m_code[reached[done]];
            const std::optional<std::uint64_t> shifted =
                user.opcode == "shl" ? m_definitions.constantOf(user.operands.at(1)) : std::nullopt;
            if (shifted == 0xffff)
                return true;
            // A sum would be another address.
            if (!shifted && (user.opcode == "and" || user.opcode == "cvt" || user.opcode == "mul" ||
                             user.opcode == "shl"))
                std::ranges::copy(m_definitions.usersOf(reached[done]), std::back_inserter(reached));
        }
        return false;
    }

    /// False for the accesses of a store, which never shifts the old value out of the word.
    [[nodiscard]] bool takesOldValue(std::size_t access) const {
        if (m_code[access].opcode != "ld" && !m_code[access].has("cas"))
            return true;
        return std::ranges::any_of(m_definitions.usersOf(access), [this](std::size_t i) {
            const Instruction& user = m_code[i];
            return (user.opcode == "shr" || user.opcode == "bfe" || user.opcode == "cvt") &&
                   m_used.contains(user.operands.at(0).name);
        });
    }

    const std::vector<Instruction>& m_code;
    const UsedRegisters& m_used;
    Definitions m_definitions;
};

void emitVariants(FlatWriter& writer, const Rounding& rounding) {
    const std::string done = "$narrowed" + writer.newSuffix();
    const Operand isThere = writer.newRegister("pred");
    const std::string bits = std::to_string(writer.flat.registerBits(rounding.place.name));
    Instruction& access = writer.current;
    access.onlyWritesBack = !rounding.dependsOnContents;
    access.computedBytes = rounding.dependsOnContents ? ~0U : 0;
    access.ownBytes = (1U << rounding.sizeBytes) - 1;
    writer.emitCheckOfGuard(done);
    for (std::uint32_t place = rounding.sizeBytes; place <= rounding.droppedBits;
         place += rounding.sizeBytes) {
        writer.emitCheck("setp.eq.u" + bits, {isThere, rounding.place, Operand::integer(place)});
        Instruction& variant = writer.flat.code.emplace_back(access);
        variant.author = Author::Variant;
        variant.guard = isThere;
        variant.ownBytes <<= place;
        writer.emitCheck("bra", {Operand::named(done)}, isThere);
    }
    writer.keep();
    writer.placeLabel(done);
}

} // namespace

void narrowAtomics(FlatWriter& writer, const UsedRegisters& used) {
    if (std::ranges::none_of(writer.flat.code, isAtomicAccess))
        return;
    std::map<std::size_t, Rounding> roundings = RoundingSearch(writer.flat, used).run();
    std::map<std::size_t, const Rounding*> accesses;
    for (auto& [index, rounding] : roundings) {
        rounding.place = writer.newRegister("b" + std::to_string(writer.flat.code[index].types()[0].bits));
        for (const std::size_t access : rounding.accesses)
            accesses[access] = &rounding;
    }
    if (accesses.empty())
        return;
    writer.rewrite([&](std::size_t index) {
        if (const auto found = roundings.find(index); found != roundings.end()) {
            const Rounding& rounding = found->second;
            writer.emitCheck("and." + writer.flat.registers.at(rounding.place.name),
                             {rounding.place, rounding.address,
                              Operand::integer(static_cast<std::int64_t>(rounding.droppedBits))});
        }
        if (const auto found = accesses.find(index); found != accesses.end())
            emitVariants(writer, *found->second);
        else
            writer.keep();
    });
}

} // namespace blockscope::ptx
