#include "gpu/ptx/passes/copy_loops.h"

#include "gpu/ptx/passes/control_flow.h"
#include "gpu/ptx/passes/definitions.h"
#include "gpu/ptx/passes/local_objects.h"

#include <algorithm>
#include <set>

namespace blockscope::ptx {
namespace {

constexpr std::size_t kLongestCopyLoop = 24;
/// Each load that stays is logged by code of its own, which a GPU has to compile.
constexpr std::uint64_t kMostPiecesOfCopy = 1100;
constexpr std::uint64_t kMostPiecesInKernel = 8192;

/// A loop of one basic block, which stores each value that it loads, and else only counts.
struct CopyLoop {
    std::size_t head = 0;
    std::size_t branch = 0;
    /// 0 unless it is to be unrolled.
    std::uint64_t rounds = 0;
    /// The accesses of its first round, and how far they move on each round.
    std::vector<Instruction> accesses;
    std::uint64_t stepBytes = 0;
};

/// `base + factor * counter + constant`
struct LinearValue {
    std::string base;
    std::uint64_t factor = 0;
    std::uint64_t constant = 0;
};

std::optional<CopyLoop> copyLoopEndingAt(const FlatKernel& kernel, std::size_t branch) {
    static const std::set<std::string_view> arithmetic{"mov", "cvt", "shl", "mul", "add", "setp"};
    const std::vector<Instruction>& code = kernel.code;
    if (code[branch].opcode != "bra" || !code[branch].guard || code[branch].guard->negated)
        return std::nullopt;
    const CopyLoop loop{.head = kernel.targetOf(code[branch]), .branch = branch};
    std::vector<Operand> loaded;
    std::vector<Operand> stored;
    for (std::size_t i = loop.head; i < branch && branch - loop.head <= kLongestCopyLoop; ++i) {
        const Instruction& each = code[i];
        const bool isStore = each.opcode == "st";
        if (each.guard || each.operands.size() < 2)
            return std::nullopt;
        if ((isStore || each.opcode == "ld") && each.types().size() == 1 && !each.has("volatile") &&
            !each.has("relaxed") && !each.has("acquire") && !each.has("release") &&
            addressOf(each) == &each.operands[isStore ? 0 : 1])
            (isStore ? stored : loaded).push_back(each.operands[isStore ? 1 : 0]);
        else if (!arithmetic.contains(each.opcode) || (each.opcode == "setp" && !each.has("lt")))
            return std::nullopt;
    }
    if (stored.empty() || (!loaded.empty() && !std::ranges::is_permutation(loaded, stored)))
        return std::nullopt;
    return loop;
}

/// Works out a loop's addresses and rounds from its counter, which must start at 0.
class LoopSolver {
public:
    LoopSolver(const FlatKernel& kernel, const Definitions& definitions, CopyLoop& loop)
        : m_code(kernel.code), m_definitions(definitions), m_loop(loop) {}

    void run() {
        const Instruction& first = m_code[m_loop.head];
        const Operand& counter = first.operands[1];
        const std::vector<std::size_t>& writers = m_definitions.writersOf(counter.name);
        if (first.opcode != "mov" || writers.size() != 2 || writers[0] >= m_loop.head ||
            m_code[writers[0]].opcode != "mov" ||
            m_definitions.constantOf(m_code[writers[0]].operands.back()) != 0)
            return;
        m_values[counter.name] = LinearValue{.factor = 1};
        std::uint64_t rounds = 0;
        for (std::size_t i = m_loop.head; i < m_loop.branch; ++i) {
            const Instruction& each = m_code[i];
            if (isReadAfterLoop(i) || (addressOf(each) != nullptr && !addAccess(each)))
                return;
            if (each.opcode != "setp" && each.opcode != "st")
                m_values[each.operands[0].name] = each.opcode == "ld" ? std::nullopt : resultOf(each);
            else if (each.operands.size() == 3 && each.operands[0] == m_code[m_loop.branch].guard &&
                     isNextRound(each.operands[1]))
                rounds = m_definitions.constantOf(each.operands[2]).value_or(0);
        }
        m_loop.rounds = isNextRound(counter) ? rounds : 0;
    }

private:
    [[nodiscard]] bool isWrittenInLoop(const std::string& name) const {
        return std::ranges::any_of(m_definitions.writersOf(name),
                                   [this](std::size_t i) { return i >= m_loop.head && i < m_loop.branch; });
    }

    [[nodiscard]] bool isReadAfterLoop(std::size_t index) const {
        return std::ranges::any_of(m_definitions.usersOf(index, false), [this](std::size_t user) {
            return user < m_loop.head || user > m_loop.branch;
        });
    }

    [[nodiscard]] std::optional<LinearValue> valueOf(const Operand& operand) const {
        if (const auto known = m_values.find(operand.name); known != m_values.end())
            return known->second;
        if (isWrittenInLoop(operand.name) || !operand.items.empty())
            return std::nullopt;
        return LinearValue{.base = operand.name, .constant = static_cast<std::uint64_t>(operand.number)};
    }

    [[nodiscard]] bool isNextRound(const Operand& operand) const {
        const std::optional<LinearValue> value = valueOf(operand);
        return value && value->base.empty() && value->factor == 1 && value->constant == 1;
    }

    [[nodiscard]] std::optional<LinearValue> resultOf(const Instruction& instruction) const {
        std::optional<LinearValue> a = valueOf(instruction.operands[1]);
        const std::optional<LinearValue> b = valueOf(instruction.operands.back());
        const auto isInteger = [](Type type) { return type.kind <= Type::Kind::Signed && type.bits >= 32; };
        if (!a || !b || !std::ranges::all_of(instruction.types(), isInteger) || instruction.has("hi"))
            return std::nullopt;
        if (instruction.opcode == "mov" || (instruction.opcode == "cvt" && a->base.empty()))
            return a;
        if (instruction.opcode == "add" && (a->base.empty() || b->base.empty()))
            return LinearValue{a->base + b->base, a->factor + b->factor, a->constant + b->constant};
        if (!a->base.empty() || !b->base.empty() || b->factor != 0 || b->constant > 32)
            return std::nullopt;
        const std::uint64_t scale =
            instruction.opcode == "shl" ? std::uint64_t{1} << b->constant : b->constant;
        return LinearValue{{}, a->factor * scale, a->constant * scale};
    }

    /// Returns false unless it moves on as the others do, and stores a loaded value or always the same.
    bool addAccess(Instruction access) {
        const bool isStore = access.opcode == "st";
        Operand& address = access.operands[isStore ? 0 : 1];
        const Operand& data = access.operands[isStore ? 1 : 0];
        const std::optional<LinearValue> value = valueOf(Operand::named(address.name));
        const auto loadsData = [&](const Instruction& other) {
            return other.opcode == "ld" && other.operands[0] == data;
        };
        if (!value || value->base.empty() || !data.items.empty() ||
            (!m_loop.accesses.empty() && value->factor != m_loop.stepBytes) ||
            (isStore && isWrittenInLoop(data.name) && std::ranges::none_of(m_loop.accesses, loadsData)))
            return false;
        m_loop.stepBytes = value->factor;
        address = {Operand::Kind::Address, value->base,
                   static_cast<std::int64_t>(value->constant + address.number)};
        m_loop.accesses.push_back(std::move(access));
        return true;
    }

    const std::vector<Instruction>& m_code;
    const Definitions& m_definitions;
    CopyLoop& m_loop;
    std::map<std::string, std::optional<LinearValue>> m_values;
};

/// Each round has registers of its own, so that the uses of its fields are its own too.
void emitUnrolled(FlatWriter& writer, const CopyLoop& loop) {
    for (std::uint64_t round = 0; round < loop.rounds; ++round) {
        std::map<std::string, Operand> renamed;
        for (Instruction access : loop.accesses) {
            const bool isStore = access.opcode == "st";
            std::int64_t& offset = access.operands[isStore ? 0 : 1].number;
            offset = static_cast<std::int64_t>(offset + round * loop.stepBytes);
            Operand& data = access.operands[isStore ? 1 : 0];
            if (const auto type = writer.flat.registers.find(data.name);
                !isStore && type != writer.flat.registers.end())
                renamed[data.name] = writer.newRegister(type->second);
            if (const auto own = renamed.find(data.name); own != renamed.end())
                data = own->second;
            access.isPartOfCopy = true;
            writer.flat.code.push_back(std::move(access));
        }
    }
}

/// Leaves only those that are to be unrolled.
void solve(const FlatKernel& kernel, std::vector<CopyLoop>& loops) {
    const Definitions definitions(kernel);
    const LocalObjects locals = findLocalObjects(kernel);
    const ControlFlow flow(kernel);
    std::uint64_t pieces = 0;
    for (CopyLoop& loop : loops) {
        const auto entry = flow.branchesTo.upper_bound(loop.head);
        bool fillsLocal = false;
        for (std::size_t i = loop.head; i < loop.branch; ++i)
            fillsLocal |= kernel.code[i].opcode == "st" && locals.accesses[i];
        if (fillsLocal && (entry == flow.branchesTo.end() || entry->first > loop.branch))
            LoopSolver(kernel, definitions, loop).run();
        const auto stores =
            static_cast<std::uint64_t>(std::ranges::count(loop.accesses, "st", &Instruction::opcode));
        if (loop.rounds > kMostPiecesOfCopy ||
            loop.rounds * stores > std::min(kMostPiecesOfCopy, kMostPiecesInKernel - pieces))
            loop.rounds = 0;
        pieces += loop.rounds * stores;
    }
    std::erase_if(loops, [](const CopyLoop& loop) { return loop.rounds == 0; });
}

} // namespace

void expandCopyLoops(FlatWriter& writer, bool isOptimized) {
    std::vector<Instruction>& code = writer.flat.code;
    std::vector<CopyLoop> loops;
    for (std::size_t i = 0; i < code.size(); ++i)
        if (const std::optional<CopyLoop> loop = copyLoopEndingAt(writer.flat, i))
            loops.push_back(*loop);
    for (const CopyLoop& loop : loops)
        for (std::size_t i = loop.head; i < loop.branch; ++i)
            code[i].isPartOfCopy = code[i].opcode == "ld";
    if (isOptimized || loops.empty() || writer.flat.locals.empty())
        return;
    solve(writer.flat, loops);
    writer.rewrite([&, next = loops.begin()](std::size_t index) mutable {
        if (next == loops.end() || index < next->head)
            writer.keep();
        else if (index == next->branch)
            emitUnrolled(writer, *next++);
    });
}

} // namespace blockscope::ptx
