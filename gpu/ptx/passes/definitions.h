#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// Who writes and who reads each register and each place in local memory, anywhere in a kernel. Instructions
/// are given by their index, and those of checks are left out. The kernel's operands must not change while it
/// is in use.
class Definitions {
public:
    explicit Definitions(const FlatKernel& kernel);

    [[nodiscard]] const std::vector<std::size_t>& writersOf(const std::string& name) const;
    /// The one instruction that makes the operand's value, which is then only moved. Where `isThroughMemory`,
    /// a store to a local place and its load are a move too.
    [[nodiscard]] std::optional<std::size_t> originOf(const Operand& operand,
                                                      bool isThroughMemory = true) const;
    [[nodiscard]] std::optional<std::uint64_t> constantOf(const Operand& operand) const;
    /// The instructions that read what this one wrote, at once or after moves. The moves are left out.
    [[nodiscard]] std::vector<std::size_t> usersOf(std::size_t index, bool isThroughMemory = true) const;

private:
    using Index = std::unordered_map<std::string, std::vector<std::size_t>>;

    [[nodiscard]] bool isMove(std::size_t index, bool isThroughMemory) const;

    const std::vector<Instruction>& m_code;
    Index m_writers;
    Index m_readers;
};

} // namespace blockscope::ptx
