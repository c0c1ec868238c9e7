#include "gpu/sim/program.h"

#include "gpu/sim/memory/memory_map.h"
#include "gpu/sim/ops/half.h"
#include "gpu/sim/row_allocation.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope::sim {
namespace {

/// CUDA's own limit.
constexpr std::uint64_t kMostLocalBytes = 512 * 1024;

Exchange exchangeOf(const ptx::Instruction& instruction) {
    static const std::map<std::string_view, Exchange> exchanges{
        {"up", Exchange::Up},     {"down", Exchange::Down}, {"bfly", Exchange::Butterfly},
        {"idx", Exchange::Index}, {"all", Exchange::All},   {"and", Exchange::All},
        {"any", Exchange::Any},   {"or", Exchange::Any},    {"ballot", Exchange::Ballot},
        {"popc", Exchange::Count}};
    if (instruction.opcode == "redux")
        return Exchange::Reduce;
    if (instruction.opcode == "match")
        return instruction.has("any") ? Exchange::MatchAny : Exchange::MatchAll;
    for (const std::string& modifier : instruction.modifiers)
        if (const auto found = exchanges.find(modifier); found != exchanges.end())
            return found->second;
    return instruction.opcode == "vote" ? Exchange::Uniform : Exchange::None;
}

Compute computeOf(const ptx::Instruction& instruction, const std::vector<ptx::Type>& types) {
    if (types.empty())
        return convertCompute(instruction, {});
    if (std::ranges::any_of(types, isHalf))
        return halfCompute(instruction);
    for (const auto family : {convertCompute, integerCompute, bitCompute, floatCompute, compareCompute})
        if (Compute compute = family(instruction, types.front()))
            return compute;
    return {};
}

class Decoder {
public:
    explicit Decoder(std::shared_ptr<const Kernel> kernel) : m_flat(kernel->flat()) {
        m_program.kernel = std::move(kernel);
    }

    Program run(Build build) {
        m_program.parameterBytes = layOut(m_flat.parameters);
        for (const ptx::Variable& parameter : m_flat.parameters)
            m_program.parameterOffsets.push_back(static_cast<std::uint32_t>(m_addresses[parameter.name]));
        m_program.localBytes = layOut(m_flat.locals);
        for (const SharedVariable& variable : m_program.kernel->sharedVariables())
            m_addresses[variable.symbol] = kSharedStart + variable.offsetBytes;
        const Replacements fused = build == Build::Optimized ? fuseProducts(m_flat) : Replacements();
        m_rows = allocateRows(m_flat, fused, m_program.rowCount);
        m_program.ops.reserve(m_flat.code.size());
        for (std::size_t i = 0; i < m_flat.code.size(); ++i)
            m_program.ops.push_back(decodeInstruction(fused.contains(i) ? fused.at(i) : m_flat.code[i],
                                                      m_program.kernel->factsOf(i)));
        return std::move(m_program);
    }

private:
    std::uint32_t layOut(const std::vector<ptx::Variable>& variables) {
        std::uint64_t end = 0;
        for (const ptx::Variable& variable : variables) {
            const std::uint64_t alignment = variable.alignmentBytes();
            end = (end + alignment - 1) / alignment * alignment;
            m_addresses[variable.name] = end;
            end += variable.sizeBytes();
            if (end > kMostLocalBytes)
                throw Error(m_program.kernel->name() + " needs over 512 KB of local memory for each thread",
                            "Move its large arrays to global memory.");
        }
        return static_cast<std::uint32_t>(end);
    }

    Row constant(std::uint64_t bits) {
        const auto [entry, isNew] =
            m_constants.try_emplace(bits, static_cast<Row>(m_program.constants.size()));
        if (isNew)
            m_program.constants.emplace_back().fill(bits);
        return entry->second | kConstantRow;
    }

    /// `type` is what the instruction reads, which decides the form of a floating-point constant.
    Row inputRow(const ptx::Operand& operand, ptx::Type type) {
        const auto bits = static_cast<std::uint64_t>(operand.number);
        const bool wantsFloat = type.kind == ptx::Type::Kind::Float;
        if (operand.kind == ptx::Operand::Kind::Float64 && wantsFloat && type.bits == 32)
            return constant(toBits(static_cast<float>(fromBits<double>(bits))));
        if (operand.kind == ptx::Operand::Kind::Float32 && wantsFloat && type.bits == 64)
            return constant(toBits(static_cast<double>(fromBits<float>(bits))));
        if (operand.name.empty())
            return constant(bits);
        if (const auto address = m_addresses.find(operand.name); address != m_addresses.end())
            return constant(address->second + bits);
        if (const auto row = m_rows.find(operand.name); row != m_rows.end() && bits == 0)
            return row->second;
        const SpecialRegister special = specialRegisterNamed(operand.name);
        m_isUnderstood &= special != nullptr && bits == 0;
        if (!m_isUnderstood)
            return kZeroRow;
        m_program.specials.emplace_back(special, m_program.rowCount);
        return m_rows[operand.name] = m_program.rowCount++;
    }

    Row resultRow(const ptx::Operand& operand) {
        if (m_flat.registers.contains(operand.name))
            return m_rows[operand.name];
        m_isUnderstood &= operand.name == "_";
        return kSinkRow;
    }

    /// Returns the number of inputs.
    std::size_t decodeOperands(Op& op, const ptx::Instruction& instruction, ptx::Type type) {
        const bool hasResult = !ptx::rolesOf(instruction).written.empty();
        std::size_t inputs = 0;
        for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
            const ptx::Operand& operand = instruction.operands[i];
            const std::vector<ptx::Operand> parts =
                operand.items.empty() ? std::vector{operand} : operand.items;
            const bool isResult = i == 0 && hasResult;
            if (operand.kind == ptx::Operand::Kind::Address) {
                op.address = inputRow(ptx::Operand::named(operand.name), {});
                op.addressOffset = operand.number;
                op.addressMask = m_flat.registerBits(operand.name) == 32 ? 0xffffffff : ~std::uint64_t{0};
            } else if (parts.size() + (isResult ? 0 : inputs) > kMostOperands) {
                m_isUnderstood = false;
            } else if (isResult) {
                for (std::size_t part = 0; part < parts.size(); ++part)
                    op.results[part] = resultRow(parts[part]);
            } else {
                for (const ptx::Operand& part : parts)
                    op.inputs[inputs++] = inputRow(part, type);
            }
        }
        return inputs;
    }

    Op decodeInstruction(const ptx::Instruction& instruction, const InstructionFacts& facts) {
        m_isUnderstood = true;
        Op op{.facts = &facts, .site = facts.site ? &m_program.kernel->site(*facts.site) : nullptr};
        if (instruction.guard) {
            op.isGuarded = true;
            op.guardIsNegated = instruction.guard->negated;
            op.guard = inputRow(*instruction.guard, {});
        }
        if (facts.folds)
            op.poll = m_program.pollCount++;
        op.kind = decodeOperation(op, instruction);
        if (!m_isUnderstood)
            op.kind = OpKind::Unsupported;
        return op;
    }

    OpKind decodeOperation(Op& op, const ptx::Instruction& instruction) {
        const std::string& opcode = instruction.opcode;
        if (opcode == "bra")
            return decodeBranch(op, instruction);
        if (opcode == "exit" || opcode == "trap" || opcode == "brkpt")
            return opcode == "exit" ? OpKind::Exit : OpKind::Trap;
        if (opcode == "membar" || opcode == "fence" || opcode == ".pragma" ||
            opcode.starts_with("prefetch") || opcode == "pmevent")
            return op.site != nullptr ? OpKind::Fence : OpKind::Nothing;
        if (opcode == "call")
            return decodeCall(op, instruction);
        if (instruction.operands.empty())
            return OpKind::Unsupported;
        if (ptx::isClockRead(instruction) && !instruction.operands[1].name.ends_with("_hi")) {
            op.results[0] = resultRow(instruction.operands[0]);
            return OpKind::Clock;
        }
        const std::vector<ptx::Type> types = instruction.types();
        const ptx::Type type = types.empty() ? ptx::Type{} : types.front();
        const std::size_t inputs =
            decodeOperands(op, instruction, types.empty() || opcode == "slct" ? type : types.back());
        if (ptx::addressOf(instruction) != nullptr)
            return decodeAccess(op, instruction, type);
        if (opcode == "bar" || opcode == "barrier" || opcode == "shfl" || opcode == "vote" ||
            opcode == "match" || opcode == "redux")
            return decodeSynchronization(op, instruction, inputs);
        if (opcode == "nanosleep" || opcode == "activemask")
            return opcode == "nanosleep" ? OpKind::Sleep : OpKind::ActiveMask;
        if (types.empty() && opcode != "isspacep")
            return OpKind::Unsupported;
        op.compute = computeOf(instruction, types);
        return op.compute ? OpKind::Arithmetic : OpKind::Unsupported;
    }

    OpKind decodeBranch(Op& op, const ptx::Instruction& instruction) {
        op.target = static_cast<std::uint32_t>(m_flat.targetOf(instruction));
        if (op.facts->backEdge)
            for (const std::string& name : op.facts->backEdge->state)
                op.loopState.push_back(m_rows.at(name));
        return OpKind::Branch;
    }

    OpKind decodeCall(Op& op, const ptx::Instruction& instruction) {
        const std::vector<ptx::Operand>& arguments = instruction.operands.back().items;
        for (std::size_t i = 0; i < std::min(arguments.size(), kMostOperands); ++i)
            op.inputs[i] = inputRow(arguments[i], {});
        for (const ptx::Operand* result : ptx::rolesOf(instruction).written)
            op.results[0] = resultRow(*result);
        return op.site->kind == EventKind::Print ? OpKind::Print : OpKind::Trap;
    }

    static OpKind decodeAccess(Op& op, const ptx::Instruction& instruction, ptx::Type type) {
        op.space = ptx::spaceOf(instruction);
        op.elementBytes = static_cast<std::uint8_t>(type.sizeBytes());
        op.elements = static_cast<std::uint8_t>(instruction.vectorLength());
        op.isSigned = type.kind == ptx::Type::Kind::Signed;
        if (op.elementBytes > 8 || op.elements > kMostOperands || op.elementBytes * op.elements > 16)
            return OpKind::Unsupported;
        if (instruction.opcode == "ld" || instruction.opcode == "ldu")
            return OpKind::Load;
        if (op.space == ptx::Space::Parameter)
            return OpKind::Unsupported;
        if (instruction.opcode == "st")
            return OpKind::Store;
        op.update = atomicUpdateOf(instruction);
        return op.update != nullptr ? OpKind::Atomic : OpKind::Unsupported;
    }

    static OpKind decodeSynchronization(Op& op, const ptx::Instruction& instruction, std::size_t inputs) {
        if (inputs == 0 || (op.site == nullptr && !instruction.has("sync")))
            return OpKind::Unsupported;
        op.exchange = exchangeOf(instruction);
        if (op.site != nullptr && op.site->kind != EventKind::WarpSync) {
            const std::size_t countInputs = op.exchange == Exchange::None ? inputs : inputs - 1;
            op.members = countInputs == 2 ? op.inputs[1] : kZeroRow;
            op.predicate = static_cast<std::uint8_t>(inputs - 1);
            op.predicateIsNegated = instruction.operands.back().negated;
            return OpKind::Barrier;
        }
        op.members = op.inputs[inputs - 1];
        op.predicateIsNegated = instruction.operands.size() > 1 && instruction.operands[1].negated;
        op.elementBytes = instruction.has("b64") ? 8 : 4;
        if (op.exchange != Exchange::Reduce)
            return OpKind::Collective;
        op.update = instruction.types().empty() ? nullptr : atomicUpdateOf(instruction);
        return op.update != nullptr ? OpKind::Collective : OpKind::Unsupported;
    }

    const ptx::FlatKernel& m_flat;
    Program m_program;
    std::unordered_map<std::string, Row> m_rows;
    std::unordered_map<std::string, std::uint64_t> m_addresses;
    std::unordered_map<std::uint64_t, Row> m_constants;
    bool m_isUnderstood = true;
};

} // namespace

Program decode(std::shared_ptr<const Kernel> kernel, Build build) {
    return Decoder(std::move(kernel)).run(build);
}

} // namespace blockscope::sim
