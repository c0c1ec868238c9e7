#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// Makes a copy of a flat kernel in which each instruction may have become several. A label stays before all
/// that came of its instruction.
class CodeRewriter {
public:
    /// The names of new registers start with `prefix`.
    CodeRewriter(const FlatKernel& kernel, std::string prefix);

    /// Call it for each instruction in turn. What is emitted then has that one's place in the source.
    const Instruction& begin(std::size_t index);
    /// `name` is such as "add.u32".
    Instruction& emit(std::string_view name, std::vector<Operand> operands,
                      std::optional<Operand> guard = {});
    /// Emits an instruction whose result is a new register of `type`, and returns that.
    Operand compute(std::string_view name, const std::string& type, std::vector<Operand> inputs);
    void keep(Instruction instruction) { m_result.code.push_back(std::move(instruction)); }
    [[nodiscard]] Operand newRegister(const std::string& type);
    /// A predicate that holds if `condition` and `guard`, if there is one, both do.
    [[nodiscard]] Operand both(const Operand& condition, const std::optional<Operand>& guard);
    [[nodiscard]] FlatKernel finish();

private:
    const FlatKernel& m_original;
    std::string m_prefix;
    FlatKernel m_result;
    /// By instruction that was begun.
    std::vector<std::size_t> m_newIndexes;
};

} // namespace blockscope::ptx
