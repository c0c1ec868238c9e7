#include "widgets/source/source_ptx_loops.h"

#include "gpu/ptx/passes/flat_kernel.h"
#include "gpu/source/tokens.h"

#include <algorithm>

namespace blockscope {
namespace {

/// By statement. The index after the last stands for the function's end.
using FlowEdges = std::vector<std::vector<std::size_t>>;

/// Empty if the function has a branch whose target is not one known label.
FlowEdges successorsIn(const ptx::Function& function) {
    const std::size_t end = function.body.size();
    std::map<std::string, std::size_t> labels;
    for (std::size_t i = 0; i < end; ++i)
        if (const auto* label = std::get_if<ptx::Label>(&function.body[i]))
            if (!labels.emplace(label->name, i).second)
                return {};
    FlowEdges successors(end + 1);
    for (std::size_t i = 0; i < end; ++i) {
        const auto* instruction = std::get_if<ptx::Instruction>(&function.body[i]);
        if (instruction && isAmong(instruction->opcode, "bra brx")) {
            const auto target =
                instruction->operands.empty() ? labels.end() : labels.find(instruction->operands[0].name);
            if (target == labels.end())
                return {};
            successors[i].push_back(target->second);
        } else if (instruction && isAmong(instruction->opcode, "ret exit trap")) {
            successors[i].push_back(end);
        }
        if (successors[i].empty() || instruction->guard)
            successors[i].push_back(i + 1);
    }
    return successors;
}

/// What can be reached from `start` without going on from `last`.
std::vector<bool> reachedAlong(const FlowEdges& edges, std::size_t start, std::size_t last) {
    std::vector<bool> reached(edges.size());
    reached[start] = true;
    for (std::vector pending{start}; !pending.empty();) {
        const std::size_t from = pending.back();
        pending.pop_back();
        for (const std::size_t to : edges[from]) {
            if (from != last && !reached[to]) {
                reached[to] = true;
                pending.push_back(to);
            }
        }
    }
    return reached;
}

bool mayReadMemory(const ptx::Statement& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction &&
           (instruction->opcode == "call" || (ptx::addressOf(*instruction) && instruction->opcode != "st" &&
                                              ptx::spaceOf(*instruction) != ptx::Space::Parameter));
}

} // namespace

std::vector<WrittenLoop> loopsWrittenIn(const ptx::Function& function) {
    const FlowEdges successors = successorsIn(function);
    FlowEdges predecessors(successors.size());
    for (std::size_t from = 0; from < successors.size(); ++from)
        for (const std::size_t to : successors[from])
            predecessors[to].push_back(from);

    std::vector<WrittenLoop> loops;
    for (std::size_t branch = 0; branch + 1 < successors.size(); ++branch) {
        const std::size_t label = successors[branch].front();
        if (label > branch)
            continue;
        const std::vector<bool> ahead = reachedAlong(successors, label, successors.size());
        if (!ahead[branch])
            continue;
        const std::vector<bool> behind = reachedAlong(predecessors, branch, label);
        WrittenLoop loop{label, branch, true, true};
        for (std::size_t i = 0; i < function.body.size(); ++i) {
            loop.isBlind &= !(ahead[i] && behind[i] && mayReadMemory(function.body[i]));
            loop.isEndless &= !ahead[i] || behind[i];
        }
        loop.isEndless &= !ahead.back();
        loops.push_back(loop);
    }
    return loops;
}

} // namespace blockscope
