#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope::ptx {

/// What a name stands for in the flat kernel.
struct Meaning {
    enum class Kind : std::uint8_t {
        Register,
        Symbol,         ///< A label, a kernel parameter, or a local or shared variable.
        ScalarArgument, ///< A call's `.param` scalar, now a register.
        ArrayArgument,  ///< A call's `.param` array, now a local variable.
        Value,          ///< A number, such as a global variable's address.
    };
    Kind kind = Kind::Register;
    std::string name;
    /// A local variable may lie this far from the address that `name` gives.
    std::uint64_t value = 0;
    /// Of an `ArrayArgument`.
    std::uint64_t sizeBytes = 0;
};

/// The names declared between one pair of braces, in one inlined copy of a function.
struct NameScope {
    /// Makes these names unique in the flat kernel.
    std::string suffix;
    /// What the enclosing scopes use of the memory that inlined functions share.
    std::uint64_t inlinedBytesBefore = 0;
    std::map<std::string, Meaning, std::less<>> names;
    /// `.reg` declarations by name or prefix. Most of a range is never used, so registers are made on use.
    std::map<std::string, const Variable*, std::less<>> registers;
    std::map<std::string, std::vector<Operand>> branchTables;

    /// A branch may come before its label, so the labels are declared when the scope opens, at `begin`.
    void declareLabels(const std::vector<Statement>& body, std::size_t begin);
    /// The `.reg` declaration that covers `name`, or null.
    [[nodiscard]] const Variable* registerDeclaration(std::string_view name) const;
};

} // namespace blockscope::ptx
