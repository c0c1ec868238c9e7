#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <span>

namespace blockscope::cuda {

/// Moves pieces of instrumentation into functions. Pieces that differ only in the kernel's registers and in
/// `%bs_number` share one, which the driver then compiles once.
class Outliner {
public:
    /// `prologue` starts each function, and declares `LogWriter`'s registers.
    Outliner(const ptx::FlatKernel& kernel, std::string prologue);

    /// The PTX that does what `piece` would with the operand `number` in `%bs_number`. It may write the
    /// kernel's registers only as `code` does.
    [[nodiscard]] std::string call(std::string_view piece, const std::string& number,
                                   std::span<const ptx::Instruction> code);
    /// Those that have been called.
    [[nodiscard]] const std::string& functions() const { return m_functions; }

private:
    struct Passed;
    struct Linkage;

    using Names = std::unordered_map<std::string, Passed>;

    [[nodiscard]] Names registersIn(std::span<const ptx::Instruction> code) const;
    /// Empty if `name` is no register, or one that each function has for itself.
    [[nodiscard]] std::optional<Passed> passedAs(const std::string& name) const;
    /// Returns `piece` with formal names for all that it has to be `passed`.
    [[nodiscard]] std::string withFormals(std::string_view piece, Names known,
                                          std::vector<Passed>& passed) const;

    const ptx::FlatKernel& m_kernel;
    std::string m_prologue;
    /// How often the kernel names each register.
    std::unordered_map<std::string, std::size_t> m_mentions;
    /// By the function's text after its name.
    std::map<std::string, std::string> m_names;
    std::string m_functions;
};

} // namespace blockscope::cuda
