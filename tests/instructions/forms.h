#pragma once

#include "tests/instructions/inputs.h"

#include <string>

namespace blockscope::instructions {

/// One instruction with one choice of modifiers.
struct Form {
    /// Unique. It starts with the instruction's name and modifiers.
    std::string name;
    /// PTX in which $0, $1... are the results and $a, $b... the inputs. %global and %shared are the addresses
    /// of 8 bytes of the thread's own, and %half is the mask of its half of the warp.
    std::string code;
    std::vector<Domain> results;
    std::vector<Domain> inputs;
    /// The oldest compute capability that has it, times ten.
    std::uint32_t target = 75;

    [[nodiscard]] Column column(std::size_t position) const { return {inputs.at(position), position}; }
};

/// Every form of every instruction that the simulator computes and that sm_80 has, oldest target first.
[[nodiscard]] const std::vector<Form>& allForms();

} // namespace blockscope::instructions
