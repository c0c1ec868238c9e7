#include "gpu/ptx/loops.h"

#include <algorithm>

namespace blockscope::ptx {
namespace {

using Indices = std::vector<std::size_t>;
using Graph = std::vector<Indices>;
using Marks = std::vector<bool>;

/// The nodes that `start` leads to, itself included, without going on from a node where `stopsAt` holds.
template <typename StopsAt>
Marks reachedFrom(const Graph& graph, Indices pending, StopsAt stopsAt) {
    Marks reached(graph.size());
    for (const std::size_t node : pending)
        reached[node] = true;
    while (!pending.empty()) {
        const std::size_t node = pending.back();
        pending.pop_back();
        if (stopsAt(node))
            continue;
        for (const std::size_t next : graph[node])
            if (!reached[next]) {
                reached[next] = true;
                pending.push_back(next);
            }
    }
    return reached;
}

Indices inBoth(const Marks& a, const Marks& b) {
    Indices both;
    for (std::size_t i = 0; i < a.size(); ++i)
        if (a[i] && b[i])
            both.push_back(i);
    return both;
}

class LoopFinder {
public:
    explicit LoopFinder(const FlatKernel& kernel)
        : m_kernel(kernel), m_successors(kernel.code.size()), m_predecessors(kernel.code.size()) {
        for (const auto& [name, type] : kernel.registers) {
            m_numbers[name] = m_names.size();
            m_names.push_back(name);
        }
        for (std::size_t i = 0; i < kernel.code.size(); ++i) {
            const Instruction& instruction = kernel.code[i];
            const OperandRoles roles = rolesOf(instruction);
            m_written.push_back(numbersOf(roles.written));
            m_read.push_back(numbersOf(roles.read));
            const bool leaves =
                instruction.opcode == "bra" || instruction.opcode == "exit" || instruction.opcode == "trap";
            if (instruction.opcode == "bra")
                link(i, kernel.targetOf(instruction));
            if ((!leaves || instruction.guard) && i + 1 < kernel.code.size())
                link(i, i + 1);
        }
    }

    Loops run() {
        Loops loops{.mayRepeat = Marks(m_kernel.code.size())};
        const auto never = [](std::size_t) { return false; };
        for (std::size_t branch = 0; branch < m_kernel.code.size(); ++branch) {
            if (m_kernel.code[branch].opcode != "bra")
                continue;
            const std::size_t head = m_kernel.targetOf(m_kernel.code[branch]);
            if (head > branch)
                continue;
            const Marks ahead = reachedFrom(m_successors, {head}, never);
            if (!ahead[branch])
                continue;
            const auto isHead = [head](std::size_t node) { return node == head; };
            markRepeats(inBoth(ahead, reachedFrom(m_predecessors, {branch}, isHead)), loops.mayRepeat);
            // The state is that of all enclosing loops: an inner loop looks alike on every outer round.
            loops.backEdges[branch] =
                describe(head, inBoth(ahead, reachedFrom(m_predecessors, {branch}, never)));
        }
        return loops;
    }

private:
    void link(std::size_t from, std::size_t to) {
        m_successors[from].push_back(to);
        m_predecessors[to].push_back(from);
    }

    [[nodiscard]] Indices numbersOf(const std::vector<const Operand*>& operands) const {
        Indices numbers;
        for (const Operand* operand : operands)
            if (const auto found = m_numbers.find(operand->name); found != m_numbers.end())
                numbers.push_back(found->second);
        return numbers;
    }

    /// Edges from each register to those computed from it in `region`.
    [[nodiscard]] Graph dataFlowIn(const Indices& region) const {
        Graph flow(m_names.size());
        for (const std::size_t i : region)
            for (const std::size_t from : m_read[i])
                flow[from].insert(flow[from].end(), m_written[i].begin(), m_written[i].end());
        return flow;
    }

    /// A register advances if it is computed from its own earlier value, or from a register that is.
    void markRepeats(const Indices& loop, Marks& mayRepeat) const {
        const Graph flow = dataFlowIn(loop);
        std::vector<std::size_t> openInputs(flow.size());
        for (const Indices& results : flow)
            for (const std::size_t result : results)
                ++openInputs[result];
        Indices steady;
        for (std::size_t i = 0; i < flow.size(); ++i)
            if (openInputs[i] == 0)
                steady.push_back(i);
        for (std::size_t done = 0; done < steady.size(); ++done)
            for (const std::size_t result : flow[steady[done]])
                if (--openInputs[result] == 0)
                    steady.push_back(result);
        for (const std::size_t i : loop) {
            const Operand* address = addressOf(m_kernel.code[i]);
            const auto base = address != nullptr ? m_numbers.find(address->name) : m_numbers.end();
            if (base == m_numbers.end() || openInputs[base->second] == 0)
                mayRepeat[i] = true;
        }
    }

    [[nodiscard]] BackEdge describe(std::size_t head, const Indices& region) const {
        BackEdge edge;
        Graph inputsOf(m_names.size());
        Graph readers(m_names.size());
        Indices observed;
        for (const std::size_t i : region) {
            for (const std::size_t result : m_written[i]) {
                // A self-edge marks the register as written here, even from constants.
                inputsOf[result].push_back(result);
                inputsOf[result].insert(inputsOf[result].end(), m_read[i].begin(), m_read[i].end());
            }
            for (const std::size_t input : m_read[i])
                readers[input].push_back(i);
            if (hasEffect(m_kernel.code[i]))
                observed.insert(observed.end(), m_read[i].begin(), m_read[i].end());
            edge.accessesMemory |= addressOf(m_kernel.code[i]) != nullptr;
            const Space space = spaceOf(m_kernel.code[i]);
            edge.writesLocalMemory |=
                m_kernel.code[i].opcode == "st" && (space == Space::Local || space == Space::Generic);
        }
        const Marks matters = reachedFrom(inputsOf, observed, [](std::size_t) { return false; });
        for (std::size_t number = 0; number < m_names.size(); ++number)
            if (matters[number] && !inputsOf[number].empty() && isLiveAt(head, number, readers[number]))
                edge.state.push_back(m_names[number]);
        edge.readsClock = std::ranges::any_of(region, [&](std::size_t i) {
            return isClockRead(m_kernel.code[i]) && !m_written[i].empty() && matters[m_written[i].front()];
        });
        return edge;
    }

    /// True if one of `readers` can see the value that the register has just before instruction `at`.
    [[nodiscard]] bool isLiveAt(std::size_t at, std::size_t number, const Indices& readers) const {
        const auto overwrites = [&](std::size_t i) {
            return !m_kernel.code[i].guard && std::ranges::count(m_written[i], number) > 0 &&
                   std::ranges::count(m_read[i], number) == 0;
        };
        return reachedFrom(m_predecessors, readers, overwrites)[at] && !overwrites(at);
    }

    const FlatKernel& m_kernel;
    std::vector<std::string> m_names;
    std::unordered_map<std::string, std::size_t> m_numbers;
    Graph m_successors;
    Graph m_predecessors;
    Graph m_written;
    Graph m_read;
};

} // namespace

Loops findLoops(const FlatKernel& kernel) {
    return LoopFinder(kernel).run();
}

} // namespace blockscope::ptx
