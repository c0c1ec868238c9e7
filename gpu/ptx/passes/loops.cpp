#include "gpu/ptx/passes/loops.h"

#include "gpu/ptx/passes/control_flow.h"

#include <algorithm>
#include <utility>

namespace blockscope::ptx {
namespace {

using Indices = std::vector<std::size_t>;
using Graph = std::vector<Indices>;
using Marks = std::vector<bool>;
/// Edges between the few registers of one loop.
using SparseGraph = std::unordered_map<std::size_t, Indices>;

/// Walks that cost no more than what they reach: an inlined kernel has thousands of loops and registers.
class Walker {
public:
    explicit Walker(std::size_t nodes) : m_lastWalk(nodes) {}

    /// The nodes that `starts` lead to, themselves included, without going on from one where `stopsAt` holds.
    template <typename Edges, typename StopsAt>
    Indices walk(Edges& edges, const Indices& starts, StopsAt stopsAt) {
        ++m_walk;
        Indices reached;
        const auto reach = [&](const Indices& nodes) {
            for (const std::size_t node : nodes)
                if (std::exchange(m_lastWalk[node], m_walk) != m_walk)
                    reached.push_back(node);
        };
        reach(starts);
        for (std::size_t done = 0; done < reached.size(); ++done)
            if (!stopsAt(reached[done]))
                reach(edges[reached[done]]);
        return reached;
    }

    /// True if the latest walk reached `node`.
    [[nodiscard]] bool hasReached(std::size_t node) const { return m_lastWalk[node] == m_walk; }

private:
    Indices m_lastWalk;
    std::size_t m_walk = 0;
};

struct RegionFacts {
    /// What holds for each of its back edges.
    BackEdge common;
    /// The instructions that read each register which is written in the region and matters there.
    std::map<std::size_t, Indices> readersOfState;
};

class LoopFinder {
public:
    explicit LoopFinder(const FlatKernel& kernel)
        : m_kernel(kernel), m_flow(kernel), m_code(kernel.code.size()), m_registers(kernel.registers.size()),
          m_regionOf(kernel.code.size(), kNoRegion) {
        for (const auto& [name, type] : kernel.registers) {
            m_numbers[name] = m_names.size();
            m_names.push_back(name);
        }
        for (std::size_t i = 0; i < kernel.code.size(); ++i) {
            const Instruction& instruction = kernel.code[i];
            const OperandRoles roles = rolesOf(instruction);
            m_written.push_back(numbersOf(roles.written));
            m_read.push_back(numbersOf(roles.read));
        }
    }

    Loops run() {
        Loops loops{.mayRepeat = Marks(m_kernel.code.size())};
        for (std::size_t branch = 0; branch < m_kernel.code.size(); ++branch)
            if (isBackward(branch) && m_regionOf[branch] == kNoRegion)
                describeRegion(regionAround(branch), loops);
        return loops;
    }

private:
    static constexpr std::size_t kNoRegion = ~std::size_t{0};

    [[nodiscard]] std::size_t headOf(std::size_t branch) const {
        return m_kernel.targetOf(m_kernel.code[branch]);
    }
    [[nodiscard]] bool isBackward(std::size_t i) const {
        return m_kernel.code[i].opcode == "bra" && headOf(i) <= i;
    }

    /// The instructions that `start` leads to and that lead back to it: a loop with all those that enclose
    /// it.
    Indices regionAround(std::size_t start) {
        Marks isAhead(m_kernel.code.size());
        for (const std::size_t i : m_code.walk(m_flow.successors, {start}, [](std::size_t) { return false; }))
            isAhead[i] = true;
        const auto isBehind = [&](std::size_t i) { return !isAhead[i]; };
        Indices region = m_code.walk(m_flow.predecessors, {start}, isBehind);
        std::erase_if(region, isBehind);
        for (const std::size_t i : region)
            m_regionOf[i] = start;
        return region;
    }

    void describeRegion(const Indices& region, Loops& loops) {
        const auto isOutside = [&](std::size_t i) { return m_regionOf[i] != m_regionOf[region.front()]; };
        Indices branches;
        for (const std::size_t branch : region) {
            if (!isBackward(branch) || isOutside(headOf(branch)))
                continue;
            branches.push_back(branch);
            Indices loop =
                m_code.walk(m_flow.predecessors, {branch},
                            [&, head = headOf(branch)](std::size_t i) { return i == head || isOutside(i); });
            std::erase_if(loop, isOutside);
            markRepeats(loop, loops.mayRepeat);
        }
        // The state is that of all enclosing loops: an inner loop looks alike on every outer round.
        const RegionFacts facts = factsOf(region);
        std::vector<std::pair<std::size_t, BackEdge*>> edges;
        edges.reserve(branches.size());
        for (const std::size_t branch : branches) {
            BackEdge& edge = loops.backEdges[branch] = facts.common;
            edge.isCall = !m_kernel.code[branch].modifiers.empty();
            edges.emplace_back(headOf(branch), &edge);
        }
        for (const auto& [number, readers] : facts.readersOfState) {
            const auto endsLife = [&, number = number](std::size_t i) {
                return isOutside(i) || overwrites(i, number);
            };
            m_code.walk(m_flow.predecessors, readers, endsLife);
            for (const auto& [head, edge] : edges)
                if (m_code.hasReached(head) && !endsLife(head))
                    edge->state.push_back(m_names[number]);
        }
    }

    [[nodiscard]] Indices numbersOf(const std::vector<const Operand*>& operands) const {
        Indices numbers;
        for (const Operand* operand : operands)
            if (const auto found = m_numbers.find(operand->name); found != m_numbers.end())
                numbers.push_back(found->second);
        return numbers;
    }

    /// A register advances if it is computed from its own earlier value, or from a register that is.
    void markRepeats(const Indices& loop, Marks& mayRepeat) const {
        SparseGraph flow;
        std::unordered_map<std::size_t, std::size_t> openInputs;
        for (const std::size_t i : loop)
            for (const std::size_t from : m_read[i])
                for (const std::size_t result : m_written[i]) {
                    flow[from].push_back(result);
                    ++openInputs[result];
                }
        Indices steady;
        for (const auto& [from, results] : flow)
            if (!openInputs.contains(from))
                steady.push_back(from);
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

    RegionFacts factsOf(const Indices& region) {
        RegionFacts facts;
        SparseGraph inputsOf;
        SparseGraph readers;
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
            facts.common.accessesMemory |= addressOf(m_kernel.code[i]) != nullptr;
            const Space space = spaceOf(m_kernel.code[i]);
            facts.common.writesLocalMemory |=
                m_kernel.code[i].opcode == "st" && (space == Space::Local || space == Space::Generic);
        }
        for (const std::size_t number :
             m_registers.walk(inputsOf, observed, [](std::size_t) { return false; }))
            if (!inputsOf[number].empty())
                facts.readersOfState[number] = std::move(readers[number]);
        facts.common.readsClock = std::ranges::any_of(region, [&](std::size_t i) {
            return isClockRead(m_kernel.code[i]) && !m_written[i].empty() &&
                   m_registers.hasReached(m_written[i].front());
        });
        return facts;
    }

    /// True if nothing from instruction `i` on can see the value that the register had before it.
    [[nodiscard]] bool overwrites(std::size_t i, std::size_t number) const {
        return !m_kernel.code[i].guard && std::ranges::count(m_written[i], number) > 0 &&
               std::ranges::count(m_read[i], number) == 0;
    }

    const FlatKernel& m_kernel;
    ControlFlow m_flow;
    std::vector<std::string> m_names;
    std::unordered_map<std::string, std::size_t> m_numbers;
    Graph m_written;
    Graph m_read;
    Walker m_code;
    Walker m_registers;
    /// By instruction: the one that its region was found from.
    Indices m_regionOf;
};

} // namespace

Loops findLoops(const FlatKernel& kernel) {
    return LoopFinder(kernel).run();
}

} // namespace blockscope::ptx
