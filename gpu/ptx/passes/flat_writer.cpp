#include "gpu/ptx/passes/flat_writer.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace blockscope::ptx {
namespace {

constexpr std::size_t kLargestKernelInstructions = 2'000'000;

} // namespace

void FlatWriter::refuse(const std::string& problem, const std::string& nextStep) const {
    throw Error(placeOf(current, flat.files), problem, nextStep);
}

Operand FlatWriter::newRegister(const std::string& type) {
    return Operand::named(
        flat.registers.emplace("%flat" + std::to_string(flat.registers.size()), type).first->first);
}

void FlatWriter::emit(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
                      std::optional<Operand> guard) {
    if (flat.code.size() >= kLargestKernelInstructions)
        refuse("the kernel has over two million instructions with its calls inlined",
               "Run a smaller kernel.");
    flat.code.push_back(
        current.replacedBy(std::move(opcode), std::move(modifiers), std::move(operands), std::move(guard)));
}

Instruction& FlatWriter::emitNamed(std::string_view fullName, std::vector<Operand> operands,
                                   std::optional<Operand> guard) {
    std::vector<std::string> modifiers;
    for (std::size_t dot = 0; (dot = fullName.rfind('.')) != std::string_view::npos;
         fullName = fullName.substr(0, dot))
        modifiers.emplace(modifiers.begin(), fullName.substr(dot + 1));
    emit(std::string(fullName), std::move(modifiers), std::move(operands), std::move(guard));
    return flat.code.back();
}

Operand FlatWriter::compute(std::string_view fullName, const std::string& type, std::vector<Operand> inputs) {
    Operand result = newRegister(type);
    inputs.insert(inputs.begin(), result);
    emitNamed(fullName, std::move(inputs));
    return result;
}

Operand FlatWriter::both(const Operand& condition, const std::optional<Operand>& guard) {
    const auto value = [this](const Operand& predicate) {
        return predicate.negated ? compute("not.pred", "pred", {Operand::named(predicate.name)}) : predicate;
    };
    return guard ? compute("and.pred", "pred", {value(condition), value(*guard)}) : condition;
}

void FlatWriter::emitCheck(std::string_view fullName, std::vector<Operand> operands,
                           std::optional<Operand> guard) {
    emitNamed(fullName, std::move(operands), std::move(guard)).author = Author::Check;
}

void FlatWriter::emitCheckOfGuard(const std::string& label) {
    if (current.guard)
        emitCheck("bra", {Operand::named(label)},
                  Operand{.name = current.guard->name, .negated = !current.guard->negated});
}

// A guarded write would keep the register's old value alive, so only one that is also read gets a guard.
void FlatWriter::emitZerosIf(const Operand& isSkipped) {
    const OperandRoles roles = rolesOf(current);
    for (const Operand* result : roles.written) {
        const bool isRead = std::ranges::count(roles.read, result->name, &Operand::name) > 0;
        if (const std::uint32_t bits = flat.registerBits(result->name); bits >= 16)
            emitCheck("mov.b" + std::to_string(bits), {*result, Operand::integer(0)},
                      isRead ? std::optional(isSkipped) : std::nullopt);
    }
}

void FlatWriter::rewrite(const std::function<void(std::size_t)>& replace) {
    std::vector<Instruction> code = std::exchange(flat.code, {});
    auto labels = std::exchange(flat.labels, {});
    std::vector<std::size_t> newIndex;
    flat.code.reserve(code.size());
    for (std::size_t i = 0; i < code.size(); ++i) {
        newIndex.push_back(flat.code.size());
        current = std::move(code[i]);
        replace(i);
    }
    newIndex.push_back(flat.code.size());
    for (auto& [label, index] : labels)
        index = newIndex[index];
    flat.labels.merge(labels);
}

// Either side may be wider than the type.
void FlatWriter::emitScalarArgumentAccess(std::vector<Operand> operands,
                                          const std::optional<Operand>& guard) {
    const std::vector<Type> types = current.types();
    if (types.size() != 1 || operands.size() != 2 || current.vectorLength() > 1)
        refuse("unsupported instruction '" + current.fullName() + "' on a scalar argument",
               "Pass a struct instead.");
    Operand& argument = operands[current.opcode == "ld" ? 1 : 0];
    const std::int64_t offsetBytes = std::exchange(argument, Operand::named(argument.name)).number;
    if (offsetBytes < 0 || offsetBytes >= 16 || !flat.registers.contains(argument.name))
        refuse("'" + current.fullName() + "' lies outside its argument");
    if (offsetBytes != 0 && current.opcode == "ld") {
        const std::string type = flat.registers.at(argument.name);
        const Operand shifted = newRegister(type);
        emit("shr", {type}, {shifted, argument, Operand::integer(offsetBytes * 8)});
        argument = shifted;
    }
    const std::uint32_t toBits = flat.registerBits(operands[0].name);
    const std::uint32_t fromBits = flat.registerBits(operands[1].name);
    const std::string sign = types[0].kind == Type::Kind::Signed ? "s" : "u";
    if (fromBits == 0 && operands[1].kind == Operand::Kind::Integer)
        emit("mov", {"b" + std::to_string(toBits)}, operands, guard);
    else if (fromBits == 0 || (toBits == types[0].bits && fromBits == toBits))
        emit("mov", {current.modifiers.back()}, operands, guard);
    else
        emit("cvt", {sign + std::to_string(toBits), sign + std::to_string(types[0].bits)}, operands, guard);
}

std::string FlatWriter::emitLocalCopy(const Variable& parameter) {
    Variable& local = flat.locals.emplace_back(parameter);
    local.space = Space::Local;
    local.name += newSuffix();
    const std::uint64_t stepBytes = std::gcd(std::gcd(parameter.sizeBytes(), parameter.alignmentBytes()), 8U);
    const std::string type = "b" + std::to_string(stepBytes * 8);
    const Operand piece = newRegister(stepBytes == 1 ? "b16" : type);
    for (std::uint64_t done = 0; done < parameter.sizeBytes(); done += stepBytes) {
        const auto offset = static_cast<std::int64_t>(done);
        emit("ld", {"param", type}, {piece, {Operand::Kind::Address, parameter.name, offset}});
        emit("st", {"local", type}, {{Operand::Kind::Address, local.name, offset}, piece});
    }
    return local.name;
}

} // namespace blockscope::ptx
