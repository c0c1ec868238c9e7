#include "gpu/ptx/passes/flat_writer.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"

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
    return Operand::named(flat.registers.emplace("%flat" + newSuffix(), type).first->first);
}

void FlatWriter::emit(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
                      std::optional<Operand> guard) {
    if (flat.code.size() >= kLargestKernelInstructions)
        refuse("the kernel has over two million instructions with its calls inlined",
               "Run a smaller kernel.");
    flat.code.push_back(
        current.replacedBy(std::move(opcode), std::move(modifiers), std::move(operands), std::move(guard)));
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
