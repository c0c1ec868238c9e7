#pragma once

#include "gpu/ptx/passes/call_graph.h"
#include "gpu/ptx/passes/flat_writer.h"
#include "gpu/ptx/passes/flatten.h"
#include "gpu/ptx/passes/heap_checks.h"
#include "gpu/ptx/passes/inlined_locals.h"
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

/// One copy of a function.
struct Frame {
    const Function* function = nullptr;
    Origin callOrigin;
    /// Where a `ret` goes; empty in the kernel.
    std::string endLabel;
    std::vector<NameScope> scopes;
    /// Set if this copy is a routine, so that its variables are on the stack.
    Routine* routine = nullptr;
    /// How many inlined calls lead here.
    std::size_t depth = 0;
};

/// The type of the register that holds a scalar parameter or result.
[[nodiscard]] std::string registerTypeOf(const Variable& formal);

/// Gives each name in a copy of a function its register, variable or value in the flat kernel.
class NameResolver {
public:
    NameResolver(const Module& module, const Bindings& bindings, const CallGraph& calls, FlatWriter& writer);

    NameScope& openScope(Frame& frame);
    void closeScope(Frame& frame);
    /// Declares it in the innermost scope.
    void declare(Frame& frame, const Variable& variable);
    /// Throws `Error` for a name that is not declared.
    [[nodiscard]] Meaning lookUp(const Frame& frame, const std::string& name);
    /// The operand in the flat kernel's names. It may emit instructions that compute it.
    [[nodiscard]] Operand renamed(const Frame& frame, Operand operand);
    /// Null for a register. A `malloc` or `free` that the module only declares is the device heap's.
    [[nodiscard]] const Function* findCallee(const std::string& name) const;

    /// Empty unless a kernel of the module calls `malloc`. Any of them may then be given its blocks.
    [[nodiscard]] std::optional<HeapPlace> heapPlace();
    [[nodiscard]] InlinedLocals& inlinedLocals() { return m_inlined; }

private:
    [[nodiscard]] Meaning meaningOfStatic(const Variable& variable);

    const Module& m_module;
    const Bindings& m_bindings;
    const CallGraph& m_calls;
    FlatWriter& m_writer;
    FlatKernel& m_flat;
    const Module m_heap;
    InlinedLocals m_inlined;
};

} // namespace blockscope::ptx
