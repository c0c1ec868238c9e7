#include "gpu/ptx/passes/definitions.h"

#include <set>

namespace blockscope::ptx {
namespace {

/// Also ends a search that goes round in a circle.
constexpr int kLongestChainOfMoves = 256;

std::string placeKeyOf(const Instruction& access) {
    const Operand place = access.localPlace.value_or(Operand());
    return place.name + "+" + std::to_string(place.number);
}

} // namespace

Definitions::Definitions(const FlatKernel& kernel) : m_code(kernel.code) {
    for (std::size_t i = 0; i < m_code.size(); ++i) {
        if (m_code[i].author == Author::Check)
            continue;
        const OperandRoles roles = rolesOf(m_code[i]);
        for (const Operand* operand : roles.written)
            m_writers[operand->name].push_back(i);
        for (const Operand* operand : roles.read)
            m_readers[operand->name].push_back(i);
        if (m_code[i].localPlace)
            (m_code[i].opcode == "ld" ? m_readers : m_writers)[placeKeyOf(m_code[i])].push_back(i);
    }
}

const std::vector<std::size_t>& Definitions::writersOf(const std::string& name) const {
    static const std::vector<std::size_t> none;
    const auto found = m_writers.find(name);
    return found == m_writers.end() ? none : found->second;
}

bool Definitions::isMove(std::size_t index, bool isThroughMemory) const {
    const Instruction& instruction = m_code[index];
    const std::vector<Operand>& operands = instruction.operands;
    if (instruction.guard || operands.size() != 2 || !operands[0].items.empty() || !operands[1].items.empty())
        return false;
    return instruction.localPlace ? isThroughMemory
                                  : instruction.opcode == "mov" || instruction.opcode == "cvta";
}

std::optional<std::size_t> Definitions::originOf(const Operand& operand, bool isThroughMemory) const {
    std::optional<std::size_t> origin;
    std::string name = operand.name;
    for (int step = 0; step < kLongestChainOfMoves && writersOf(name).size() == 1; ++step) {
        const std::size_t writer = origin.emplace(writersOf(name).front());
        if (!isMove(writer, isThroughMemory))
            break;
        name = m_code[writer].opcode == "ld" ? placeKeyOf(m_code[writer]) : m_code[writer].operands[1].name;
    }
    return origin;
}

std::optional<std::uint64_t> Definitions::constantOf(const Operand& operand) const {
    const std::optional<std::size_t> origin = originOf(operand, false);
    const Operand& value = origin && isMove(*origin, false) ? m_code[*origin].operands[1] : operand;
    return value.kind == Operand::Kind::Integer ? std::optional(static_cast<std::uint64_t>(value.number))
                                                : std::nullopt;
}

std::vector<std::size_t> Definitions::usersOf(std::size_t index, bool isThroughMemory) const {
    std::vector<std::size_t> users;
    std::set<std::size_t> seen{index};
    for (std::vector<std::size_t> open{index}; !open.empty();) {
        const Instruction& writer = m_code[open.back()];
        open.pop_back();
        std::vector<std::string> names;
        for (const Operand* result : rolesOf(writer).written)
            names.push_back(result->name);
        if (writer.opcode == "st")
            names.push_back(placeKeyOf(writer));
        for (const std::string& name : names)
            if (const auto readers = m_readers.find(name); readers != m_readers.end())
                for (const std::size_t reader : readers->second)
                    if (seen.insert(reader).second)
                        (isMove(reader, isThroughMemory) ? open : users).push_back(reader);
    }
    return users;
}

} // namespace blockscope::ptx
