#include "gpu/ptx/passes/control_flow.h"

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

} // namespace blockscope::ptx
