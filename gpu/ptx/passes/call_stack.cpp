#include "gpu/ptx/passes/call_stack.h"

#include "gpu/ptx/passes/control_flow.h"
#include "gpu/ptx/passes/definitions.h"

#include <algorithm>
#include <set>
#include <utility>

namespace blockscope::ptx {
namespace {

/// Large frames get room for this many, as far as CUDA's limit on local memory allows.
constexpr std::uint64_t kFewestFrames = 32;
constexpr std::uint64_t kLargestStackBytes = 256 * 1024;

std::uint64_t alignedUp(std::uint64_t bytes, std::uint64_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

class CallLowering {
public:
    CallLowering(FlatKernel& kernel, const std::deque<Routine>& routines, std::uint64_t limitBytes)
        : m_kernel(kernel), m_routines(routines), m_limitBytes(limitBytes), m_definitions(kernel) {
        for (const Routine& routine : routines) {
            m_linkage[routine.name] = {&routine, declare("%return" + routine.name, "b32")};
            m_starts.insert(kernel.labels.at(routine.name));
            m_alignmentBytes = std::max(m_alignmentBytes, routine.locals.alignmentBytes);
        }
        for (std::size_t i = 0; i < kernel.code.size(); ++i)
            if (Linkage* callee = calleeOf(kernel.code[i]))
                callee->calls.push_back(i);
    }

    void run(std::uint64_t stackBytes) {
        std::uint64_t largestFrame = 0;
        const ControlFlow flow(m_kernel);
        for (const Routine& routine : m_routines) {
            findLiveRegisters(routine, flow);
            largestFrame = std::max(largestFrame, layOutFrame(routine));
        }
        stackBytes = std::min(std::max(stackBytes, kFewestFrames * largestFrame), kLargestStackBytes);
        // With one spare frame, `largestFrameBytes` from any frame's start are inside the stack.
        const LocalLayout stack{.sizeBytes = stackBytes + largestFrame, .alignmentBytes = m_alignmentBytes};
        m_kernel.locals.push_back(stack.asVariable(kStackVariable));
        m_kernel.largestFrameBytes = largestFrame;

        m_place = &m_kernel.code.front();
        emit("mov", {"u64"}, {m_frame, Operand::named(std::string(kStackVariable))});
        emit("add", {"u64"}, {m_stackEnd, m_frame, numberOf(stackBytes)});
        emitCheck("mov", {"u32"}, {m_leastUsed, numberOf(0)});
        emit("bra", {}, {Operand::named("$kernel")});
        m_kernel.labels["$kernel"] = 0;
        // The simulator runs the lanes at the lowest address first, so those that have returned to the
        // kernel wait there for the rest.
        m_newIndex.resize(m_kernel.code.size());
        for (const Routine& routine : m_routines)
            copy(beginOf(routine), endOf(routine), m_linkage[routine.name]);
        copy(0, beginOf(m_routines.front()), {});
        for (auto& [label, index] : m_kernel.labels)
            index = m_newIndex[index];
        m_kernel.labels.merge(m_resumeLabels);
        m_kernel.code = std::move(m_code);
    }

private:
    struct Linkage {
        const Routine* routine = nullptr;
        /// Holds the index of the call to return to.
        Operand caller;
        std::vector<std::size_t> calls;
        std::uint64_t frameBytes = 0;
    };
    struct Saved {
        std::string name;
        std::uint64_t offsetBytes = 0;
    };

    static Operand numberOf(std::uint64_t value) {
        return Operand::integer(static_cast<std::int64_t>(value));
    }
    static std::string resumeLabel(std::size_t call) { return "$resume" + std::to_string(call); }

    [[nodiscard]] std::size_t beginOf(const Routine& routine) const {
        return m_kernel.labels.at(routine.name);
    }
    [[nodiscard]] std::size_t endOf(const Routine& routine) const {
        return *m_starts.upper_bound(beginOf(routine));
    }

    Operand declare(std::string name, const std::string& type) {
        m_kernel.registers[name] = type;
        return Operand::named(std::move(name));
    }

    Linkage* calleeOf(const Instruction& instruction) {
        if (instruction.opcode != "call")
            return nullptr;
        const auto found = m_linkage.find(operandsOfCall(instruction).target.name);
        return found == m_linkage.end() ? nullptr : &found->second;
    }

    /// Walks back from each read of a register to its writes, and notes the calls on the way.
    void findLiveRegisters(const Routine& routine, const ControlFlow& flow) {
        std::map<std::string, std::vector<std::size_t>> readers;
        for (std::size_t i = beginOf(routine); i < endOf(routine); ++i)
            for (const Operand* operand : rolesOf(m_kernel.code[i]).read)
                if (operand->name != kFramePointer && m_kernel.registers.contains(operand->name))
                    readers[operand->name].push_back(i);
        readers[m_linkage[routine.name].caller.name].push_back(endOf(routine) - 1);
        const std::size_t begin = beginOf(routine);
        for (auto& [name, pending] : readers) {
            const auto isIt = [&name = name](const Operand* operand) { return operand->name == name; };
            std::vector<bool> isSeen(endOf(routine) - beginOf(routine));
            while (!pending.empty()) {
                const std::vector<std::size_t>& before = flow.predecessors[pending.back()];
                pending.pop_back();
                for (const std::size_t i : before) {
                    const Instruction& instruction = m_kernel.code[i];
                    if (isSeen[i - begin] ||
                        (!instruction.guard && std::ranges::any_of(rolesOf(instruction).written, isIt)))
                        continue;
                    isSeen[i - begin] = true;
                    pending.push_back(i);
                    if (calleeOf(instruction) != nullptr)
                        m_saved[i].push_back({name});
                }
            }
        }
    }

    [[nodiscard]] std::uint32_t slotBytesOf(const Saved& saved) const {
        const std::uint32_t bits = m_kernel.registerBits(saved.name);
        return bits == 1 ? 4 : std::max(bits / 8, 1U);
    }

    std::uint64_t layOutFrame(const Routine& routine) {
        std::uint64_t frameBytes = routine.locals.sizeBytes;
        for (auto call = m_saved.lower_bound(beginOf(routine)); call != m_saved.lower_bound(endOf(routine));
             ++call) {
            std::ranges::stable_sort(call->second, std::greater(),
                                     [this](const Saved& saved) { return slotBytesOf(saved); });
            std::uint64_t end = routine.locals.sizeBytes;
            for (Saved& saved : call->second) {
                saved.offsetBytes = alignedUp(end, slotBytesOf(saved));
                end = saved.offsetBytes + slotBytesOf(saved);
            }
            frameBytes = std::max(frameBytes, end);
        }
        // An empty frame would let a call that never returns go on for ever.
        return m_linkage[routine.name].frameBytes =
                   alignedUp(std::max<std::uint64_t>(frameBytes, 1), m_alignmentBytes);
    }

    void emit(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
              std::optional<Operand> guard = {}) {
        m_code.push_back(m_place->replacedBy(std::move(opcode), std::move(modifiers), std::move(operands),
                                             std::move(guard)));
    }

    void emitCheck(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
                   std::optional<Operand> guard = {}) {
        emit(std::move(opcode), std::move(modifiers), std::move(operands), std::move(guard));
        m_code.back().author = Author::Check;
    }

    /// True if ptxas may compute the register again after a call, from constants and the stack pointer.
    [[nodiscard]] bool isRecomputable(const std::string& name, int depth = 0) const {
        if (!m_kernel.registers.contains(name) || name == kFramePointer)
            return true;
        const std::vector<std::size_t>& writers = m_definitions.writersOf(name);
        return depth < 4 && writers.size() == 1 && !hasEffect(m_kernel.code[writers[0]]) &&
               std::ranges::all_of(rolesOf(m_kernel.code[writers[0]]).read, [&](const Operand* input) {
                   return isRecomputable(input->name, depth + 1);
               });
    }

    /// What the call takes of a GPU's stack at least: the callee's arrays, the return address, and a register
    /// for each value that outlives the call.
    [[nodiscard]] std::uint64_t leastBytesOfCall(std::size_t index, const Linkage& callee) {
        constexpr std::uint64_t kRegisterBytes = 4;
        std::uint64_t registers = 0;
        for (const Saved& saved : m_saved[index])
            registers += saved.name.starts_with("%return")                                        ? 2
                         : m_kernel.registerBits(saved.name) >= 32 && !isRecomputable(saved.name) ? 1
                                                                                                  : 0;
        return alignedUp(callee.routine->arrayBytes + kRegisterBytes * registers, 2 * kRegisterBytes);
    }

    void copy(std::size_t begin, std::size_t end, const Linkage& own) {
        for (std::size_t i = begin; i < end; ++i) {
            m_place = &m_kernel.code[i];
            m_newIndex[i] = m_code.size();
            if (const Linkage* callee = calleeOf(*m_place))
                emitCall(i, own.frameBytes, *callee);
            else if (m_place->opcode == "ret")
                emitReturn(own);
            else
                m_code.push_back(*m_place);
        }
    }

    void emitMoves(const std::vector<Operand>& to, const std::vector<Operand>& from) {
        for (std::size_t i = 0; i < to.size(); ++i) {
            const std::uint32_t bits = m_kernel.registerBits(to[i].name);
            emit("mov", {bits == 1 ? "pred" : "b" + std::to_string(bits)}, {to[i], from[i]});
        }
    }

    void emitTransfer(const Saved& saved, bool isStore) {
        const Operand slot{.kind = Operand::Kind::Address,
                           .name = m_frame.name,
                           .number = static_cast<std::int64_t>(saved.offsetBytes)};
        const Operand own = Operand::named(saved.name);
        const bool isPredicate = m_kernel.registerBits(saved.name) == 1;
        const Operand& value = isPredicate ? m_word : own;
        if (isPredicate && isStore)
            emit("selp", {"b32"}, {m_word, numberOf(1), numberOf(0), own});
        emit(isStore ? "st" : "ld", {"local", "b" + std::to_string(slotBytesOf(saved) * 8)},
             isStore ? std::vector{slot, value} : std::vector{value, slot});
        if (isPredicate && !isStore)
            emit("setp", {"ne", "b32"}, {own, m_word, numberOf(0)});
    }

    void emitCall(std::size_t index, std::uint64_t frameBytes, const Linkage& callee) {
        const CallOperands call = operandsOfCall(*m_place);
        emit("add", {"u64"}, {m_top, m_frame, numberOf(frameBytes + callee.frameBytes)});
        emit("setp", {"gt", "u64"}, {m_holds, m_top, m_stackEnd});
        emit("trap", {std::string(kStackOverflow)}, {}, m_holds);
        const Operand leastBytes = numberOf(leastBytesOfCall(index, callee));
        if (m_limitBytes != 0) {
            emitCheck("add", {"u32"}, {m_leastUsed, m_leastUsed, leastBytes});
            emitCheck("setp", {"gt", "u32"},
                      {m_holds, m_leastUsed, numberOf(std::min(m_limitBytes, kLargestStackBytes * 2))});
            emitCheck("trap", {std::string(kStackOverflow)}, {}, m_holds);
        }
        for (const Saved& saved : m_saved[index])
            emitTransfer(saved, true);
        emitMoves(callee.routine->parameters, call.arguments);
        emit("mov", {"b32"}, {callee.caller, numberOf(index)});
        emit("add", {"u64"}, {m_frame, m_frame, numberOf(frameBytes)});
        emit("bra", {"call"}, {call.target});
        m_resumeLabels[resumeLabel(index)] = m_code.size();
        emit("sub", {"u64"}, {m_frame, m_frame, numberOf(frameBytes)});
        if (m_limitBytes != 0)
            emitCheck("sub", {"u32"}, {m_leastUsed, m_leastUsed, leastBytes});
        emitMoves(call.results, callee.routine->results);
        for (const Saved& saved : m_saved[index])
            emitTransfer(saved, false);
    }

    void emitReturn(const Linkage& own) {
        for (const std::size_t call : own.calls) {
            const bool isLast = call == own.calls.back();
            if (!isLast)
                emit("setp", {"eq", "b32"}, {m_holds, own.caller, numberOf(call)});
            emit("bra", {"ret"}, {Operand::named(resumeLabel(call))},
                 isLast ? std::nullopt : std::optional(m_holds));
        }
    }

    FlatKernel& m_kernel;
    const std::deque<Routine>& m_routines;
    std::uint64_t m_limitBytes;
    Definitions m_definitions;
    /// Where each routine starts, and the code ends.
    std::set<std::size_t> m_starts{m_kernel.code.size()};
    Operand m_leastUsed = declare("%stackUsed", "b32");
    Operand m_frame = declare(std::string(kFramePointer), "b64");
    Operand m_stackEnd = declare("%stackEnd", "b64");
    Operand m_top = declare("%stackTop", "b64");
    Operand m_word = declare("%stackWord", "b32");
    Operand m_holds = declare("%stackTest", "pred");
    std::uint32_t m_alignmentBytes = 1;
    std::map<std::string, Linkage> m_linkage;
    /// By the index of the call.
    std::map<std::size_t, std::vector<Saved>> m_saved;
    const Instruction* m_place = nullptr;
    std::vector<Instruction> m_code;
    std::vector<std::size_t> m_newIndex;
    std::unordered_map<std::string, std::size_t> m_resumeLabels;
};

} // namespace

std::uint64_t LocalLayout::place(const Variable& variable) {
    alignmentBytes = std::max(alignmentBytes, variable.alignmentBytes());
    const std::uint64_t offsetBytes = alignedUp(usedBytes, variable.alignmentBytes());
    usedBytes = offsetBytes + variable.sizeBytes();
    sizeBytes = std::max(sizeBytes, usedBytes);
    return offsetBytes;
}

Variable LocalLayout::asVariable(std::string_view name) const {
    return {.space = Space::Local,
            .alignment = alignmentBytes,
            .type = "b8",
            .name = std::string(name),
            .dimensions = {alignedUp(sizeBytes, alignmentBytes)}};
}

void lowerCalls(FlatKernel& kernel, const std::deque<Routine>& routines, std::uint64_t stackBytes,
                std::uint64_t limitBytes) {
    if (!routines.empty())
        CallLowering(kernel, routines, limitBytes).run(stackBytes);
}

} // namespace blockscope::ptx
