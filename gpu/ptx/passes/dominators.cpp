#include "gpu/ptx/passes/dominators.h"

#include <utility>

namespace blockscope::ptx {
namespace {

constexpr std::size_t kUnreached = ~std::size_t{0};

ControlFlow::Indices postOrderOf(const std::vector<ControlFlow::Indices>& edges,
                                 const ControlFlow::Indices& roots) {
    ControlFlow::Indices order;
    std::vector<bool> isSeen(edges.size());
    std::vector<std::pair<std::size_t, bool>> open;
    for (const std::size_t root : roots)
        open.emplace_back(root, false);
    while (!open.empty()) {
        const auto [node, isDone] = open.back();
        open.pop_back();
        if (isDone) {
            order.push_back(node);
        } else if (!isSeen[node]) {
            isSeen[node] = true;
            open.emplace_back(node, true);
            for (const std::size_t next : edges[node])
                open.emplace_back(next, false);
        }
    }
    return order;
}

} // namespace

// The iterative method of Cooper, Harvey and Kennedy. One node past the code stands above all roots.
Dominators::Dominators(const FlatKernel& kernel, const ControlFlow& flow, Direction direction) {
    const bool isForward = direction == Direction::FromStart;
    const std::size_t top = kernel.code.size();
    const std::vector<ControlFlow::Indices>& before = isForward ? flow.predecessors : flow.successors;
    const auto isRoot = [&](std::size_t i) {
        const std::string& opcode = kernel.code[i].opcode;
        return isForward ? i == 0 || kernel.code[i - 1].opcode == "ret" || before[i].empty()
                         : opcode == "exit" || opcode == "ret";
    };
    ControlFlow::Indices roots;
    ControlFlow::Indices parents(top + 1, kUnreached);
    for (std::size_t i = 0; i < top; ++i)
        if (isRoot(i))
            parents[roots.emplace_back(i)] = top;
    const ControlFlow::Indices order = postOrderOf(isForward ? flow.successors : flow.predecessors, roots);
    const ControlFlow::Indices reversed(order.rbegin(), order.rend());
    ControlFlow::Indices ranks(top + 1, top);
    for (std::size_t rank = 0; rank < order.size(); ++rank)
        ranks[order[rank]] = rank;
    const auto common = [&](std::size_t a, std::size_t b) {
        while (a != b && a != kUnreached) {
            std::size_t& lower = ranks[a] < ranks[b] ? a : b;
            lower = parents[lower];
        }
        return b;
    };
    for (bool hasChanged = true; std::exchange(hasChanged, false);) {
        for (const std::size_t node : reversed) {
            std::size_t parent = parents[node] == top ? top : kUnreached;
            for (const std::size_t other : before[node])
                if (parents[other] != kUnreached && parent != top)
                    parent = common(parent, other);
            hasChanged |= std::exchange(parents[node], parent) != parent;
        }
    }
    m_sizes.resize(top + 1);
    m_numbers.resize(top + 1);
    for (const std::size_t node : order)
        m_sizes[parents[node]] += ++m_sizes[node];
    ControlFlow::Indices nextNumbers(top + 1);
    for (const std::size_t node : reversed) {
        m_numbers[node] = nextNumbers[parents[node]];
        nextNumbers[parents[node]] += m_sizes[node];
        nextNumbers[node] = m_numbers[node] + 1;
    }
    m_parents = std::move(parents);
}

} // namespace blockscope::ptx
