#include "gpu/ptx/passes/flat_kernel.h"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace blockscope::ptx {
namespace {

void collectLeaves(const Operand& operand, std::vector<const Operand*>& leaves) {
    if (!operand.name.empty())
        leaves.push_back(&operand);
    for (const Operand& item : operand.items)
        collectLeaves(item, leaves);
}

bool writesFirstOperand(const Instruction& instruction) {
    static const std::set<std::string_view> readOnly{"bra", "nanosleep", "pmevent", ".pragma",
                                                     "ret", "report",    "await",   "cp"};
    if (instruction.operands.empty() || readOnly.contains(instruction.opcode))
        return false;
    const Operand::Kind first = instruction.operands.front().kind;
    if (instruction.opcode == "bar" || instruction.opcode == "barrier")
        return instruction.has("red");
    if (instruction.opcode == "call")
        return first == Operand::Kind::List;
    return first != Operand::Kind::Address;
}

} // namespace

std::uint32_t FlatKernel::registerBits(const std::string& registerName) const {
    const auto found = registers.find(registerName);
    return found == registers.end() ? 0 : Type::named(found->second).value_or(Type{}).bits;
}

Module FlatKernel::toModule() const {
    Function kernel{.linkage = "visible",
                    .isKernel = true,
                    .name = name,
                    .parameters = parameters,
                    .tunings = tunings,
                    .hasBody = true,
                    .location = location};
    for (const auto& [registerName, type] : registers)
        kernel.body.emplace_back(Variable{.type = type, .name = registerName});
    for (Variable local : locals) {
        local.contents.clear();
        kernel.body.emplace_back(std::move(local));
    }
    std::set<std::pair<std::size_t, std::string>> inOrder;
    for (const auto& [label, index] : labels)
        inOrder.emplace(index, label);
    auto next = inOrder.begin();
    for (std::size_t index = 0; index < code.size(); ++index) {
        for (; next != inOrder.end() && next->first == index; ++next)
            kernel.body.emplace_back(Label{next->second});
        Instruction instruction = code[index];
        if (instruction.opcode == "bra" || instruction.opcode == "trap")
            instruction.modifiers.clear();
        kernel.body.emplace_back(std::move(instruction));
    }
    Module module{
        .version = version, .target = target, .files = files, .variables = shared, .functions = externals};
    module.functions.push_back(std::move(kernel));
    return module;
}

Module FlatKernel::toModuleWithoutChecks() const {
    Module module = toModule();
    std::vector<Statement>& body = module.functions.back().body;
    std::erase_if(body, [](const Statement& statement) {
        const auto* instruction = std::get_if<Instruction>(&statement);
        return instruction != nullptr && instruction->author != Author::Program;
    });
    for (Statement& statement : body)
        if (auto* local = std::get_if<Variable>(&statement);
            local != nullptr && shadowBytes.contains(local->name))
            local->dimensions.at(0) -= shadowBytes.at(local->name);
    return module;
}

OperandRoles rolesOf(const Instruction& instruction) {
    OperandRoles roles;
    const bool writes = writesFirstOperand(instruction);
    for (std::size_t i = 0; i < instruction.operands.size(); ++i)
        collectLeaves(instruction.operands[i], i == 0 && writes ? roles.written : roles.read);
    if (instruction.guard)
        roles.read.push_back(&*instruction.guard);
    return roles;
}

CallOperands operandsOfCall(const Instruction& call) {
    auto operand = call.operands.begin();
    const auto take = [&](Operand::Kind kind) {
        return operand != call.operands.end() && operand->kind == kind ? *operand++ : Operand{};
    };
    return {take(Operand::Kind::List).items, take(Operand::Kind::Name), take(Operand::Kind::List).items};
}

std::optional<std::uint32_t> usedBytesMaskOf(const Instruction& pragma) {
    constexpr std::string_view kStart = "\"used_bytes_mask ";
    if (pragma.operands.size() != 1 || !pragma.operands[0].name.starts_with(kStart))
        return std::nullopt;
    return static_cast<std::uint32_t>(
        std::strtoul(pragma.operands[0].name.c_str() + kStart.size(), nullptr, 0));
}

bool hasEffect(const Instruction& instruction) {
    static const std::set<std::string_view> beyondThread{"call",  "shfl", "vote",   "match",
                                                         "redux", "bar",  "barrier"};
    return beyondThread.contains(instruction.opcode) || addressOf(instruction) != nullptr ||
           instruction.has("cc") || (!writesFirstOperand(instruction) && instruction.opcode != "nanosleep");
}

bool isClockRead(const Instruction& instruction) {
    if (instruction.opcode != "mov" || instruction.operands.size() != 2)
        return false;
    static const std::set<std::string_view> clocks{"%clock",       "%clock_hi",       "%clock64",
                                                   "%globaltimer", "%globaltimer_lo", "%globaltimer_hi"};
    return clocks.contains(instruction.operands[1].name);
}

const Operand* addressOf(const Instruction& instruction) {
    const auto found = std::ranges::find(instruction.operands, Operand::Kind::Address, &Operand::kind);
    return found == instruction.operands.end() ? nullptr : &*found;
}

std::vector<Operand> elementsOf(const Operand& operand) {
    return operand.kind == Operand::Kind::Vector ? operand.items : std::vector{operand};
}

} // namespace blockscope::ptx
