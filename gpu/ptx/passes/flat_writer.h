#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <functional>

namespace blockscope::ptx {

/// Appends to a flat kernel on behalf of one instruction of the source at a time.
class FlatWriter {
public:
    explicit FlatWriter(FlatKernel kernel = {}) : flat(std::move(kernel)) {}

    FlatKernel flat;
    /// The instruction being copied, with the calls that led to it in its origin.
    Instruction current;

    /// Throws `Error` at the current instruction.
    [[noreturn]] void refuse(const std::string& problem,
                             const std::string& nextStep = "Check that ptxas accepts this PTX.") const;

    [[nodiscard]] std::string newSuffix() { return "_" + std::to_string(m_suffixes++); }
    [[nodiscard]] Operand newRegister(const std::string& type);
    /// The label goes before the next instruction.
    void placeLabel(const std::string& label) { flat.labels[label] = flat.code.size(); }

    void emit(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
              std::optional<Operand> guard = {});
    /// `fullName` is such as "setp.lt.u32".
    Instruction& emitNamed(std::string_view fullName, std::vector<Operand> operands,
                           std::optional<Operand> guard = {});
    /// Emits an instruction whose result is a new register of `type`, and returns that.
    Operand compute(std::string_view fullName, const std::string& type, std::vector<Operand> inputs);
    /// A predicate that holds if `condition` and `guard`, if there is one, both do.
    [[nodiscard]] Operand both(const Operand& condition, const std::optional<Operand>& guard);
    /// Appends an instruction of a check.
    void emitCheck(std::string_view fullName, std::vector<Operand> operands,
                   std::optional<Operand> guard = {});
    /// Emits a check's branch to `label`, which is taken where the current instruction's guard fails.
    void emitCheckOfGuard(const std::string& label);
    /// Gives the current instruction's results the zeros that it leaves if `isSkipped` holds.
    void emitZerosIf(const Operand& isSkipped);
    /// Appends the current instruction as it is.
    void keep() { flat.code.push_back(current); }
    /// Writes the code anew: `replace` is called with each instruction's index, and has it in `current`.
    void rewrite(const std::function<void(std::size_t)>& replace);

    /// For an `ld.param` or `st.param` of a scalar that is now a register.
    void emitScalarArgumentAccess(std::vector<Operand> operands, const std::optional<Operand>& guard);
    /// Returns a new local variable that holds what the kernel's parameter does.
    [[nodiscard]] std::string emitLocalCopy(const Variable& parameter);

private:
    std::size_t m_suffixes = 0;
};

} // namespace blockscope::ptx
