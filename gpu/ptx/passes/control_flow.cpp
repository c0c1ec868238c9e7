#include "gpu/ptx/passes/control_flow.h"

#include <algorithm>
#include <utility>

namespace blockscope::ptx {

ControlFlow::ControlFlow(const FlatKernel& kernel)
    : successors(kernel.code.size()), predecessors(kernel.code.size()) {
    const auto link = [this](std::size_t from, std::size_t to) {
        if (to < predecessors.size()) {
            successors[from].push_back(to);
            predecessors[to].push_back(from);
        }
    };
    for (std::size_t i = 0; i < kernel.code.size(); ++i) {
        const Instruction& instruction = kernel.code[i];
        const std::string& opcode = instruction.opcode;
        if (opcode == "bra") {
            link(i, kernel.targetOf(instruction));
            branchesTo[kernel.targetOf(instruction)].push_back(i);
        }
        if (instruction.guard || (opcode != "bra" && opcode != "exit" && opcode != "trap" && opcode != "ret"))
            link(i, i + 1);
    }
}

// The iterative method of Cooper, Harvey and Kennedy, on the reversed graph.
ControlFlow::Indices findPostDominators(const FlatKernel& kernel, const ControlFlow& graph) {
    const std::size_t end = kernel.code.size();
    constexpr std::size_t kUnknown = ~std::size_t{0};
    const auto exits = [&](std::size_t index) { return kernel.code[index].opcode == "exit"; };
    ControlFlow::Indices postOrder;
    ControlFlow::Indices rank(end + 1, kUnknown);
    std::vector<std::pair<std::size_t, bool>> stack;
    for (std::size_t i = 0; i < end; ++i)
        if (exits(i))
            stack.emplace_back(i, false);
    while (!stack.empty()) {
        const auto [index, isDone] = stack.back();
        stack.pop_back();
        if (isDone) {
            rank[index] = postOrder.size();
            postOrder.push_back(index);
        } else if (rank[index] == kUnknown) {
            rank[index] = 0;
            stack.emplace_back(index, true);
            for (const std::size_t before : graph.predecessors[index])
                stack.emplace_back(before, false);
        }
    }
    ControlFlow::Indices dominators(end, kUnknown);
    const auto common = [&](std::size_t a, std::size_t b) {
        while (a != b && a != kUnknown)
            rank[a] < rank[b] ? a = dominators[a] : b = dominators[b];
        return b;
    };
    for (bool hasChanged = true; std::exchange(hasChanged, false);) {
        for (auto index = postOrder.rbegin(); index != postOrder.rend(); ++index) {
            std::size_t found = exits(*index) ? end : kUnknown;
            for (const std::size_t next : graph.successors[*index])
                if (dominators[next] != kUnknown)
                    found = common(found, next);
            hasChanged |= std::exchange(dominators[*index], found) != found;
        }
    }
    std::ranges::replace(dominators, kUnknown, end);
    return dominators;
}

} // namespace blockscope::ptx
