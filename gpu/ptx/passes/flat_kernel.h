#pragma once

#include "gpu/ptx/syntax/module.h"

#include <unordered_map>

namespace blockscope::ptx {

/// The local variable that holds the frames of recursive calls, and the register that points at the newest.
constexpr std::string_view kStackVariable = "$stack";
constexpr std::string_view kFramePointer = "%frame";

// Modifiers that say why `flatten` made a `trap`. Like those of `bra.call` and `bra.ret`, they are not PTX.
constexpr std::string_view kStackOverflow = "stack_overflow";
constexpr std::string_view kBadFunctionPointer = "bad_function_pointer";

// The checks that are added to a flat kernel have an instruction that is not PTX either. `report.REASON a, b`
// logs an `EventKind::Fault` with up to two values, and the thread goes on.

/// What unoptimized code may do with some bytes of a load, beyond what it is certain to compute with.
struct PossibleUse {
    enum class Kind : std::uint8_t {
        /// A thread that comes to the user computes with them.
        Computes,
        /// The user stores them outside the thread, and nothing beside them.
        StoresField,
        /// The user applies a mask or a shift that is no constant.
        Selects
    };

    Kind kind = Kind::Computes;
    /// As `Instruction::number`.
    std::uint32_t load = 0;
    std::uint32_t user = 0;
    std::uint32_t bytes = 0;
    /// As in `Site`.
    std::uint64_t fieldBits = 0;
};

/// One kernel with every call inlined or made a branch, and every name unique: a single list of instructions.
/// A thread's whole state is then its registers and local variables.
struct FlatKernel {
    std::string version;
    std::string target;
    std::map<std::uint32_t, std::string> files;
    std::string name;
    Location location;
    std::vector<Variable> parameters;
    std::vector<Tuning> tunings;
    /// Type names by register.
    std::map<std::string, std::string> registers;
    std::vector<Variable> locals;
    /// By local variable: how much was added to its end to record which of its bytes are written.
    std::map<std::string, std::uint64_t> shadowBytes;
    /// What the third operand of a `report` indexes.
    std::vector<SourceVariable> faultVariables;
    std::vector<PossibleUse> possibleUses;
    /// The stack's live part ends within this distance of `kFramePointer`.
    std::uint64_t largestFrameBytes = 0;
    /// At most one is `extern`, and stands for all of the source's dynamic shared arrays.
    std::vector<Variable> shared;
    /// By address: what is not logged, chiefly the toolkit's own tables of constants. Seeding one cuRAND
    /// state reads them thousands of times.
    std::map<std::uint64_t, Variable> tables;
    /// The functions that are still called, such as vprintf. Their arguments are registers.
    std::vector<Function> externals;
    /// It ends in `exit` and holds no `ret`.
    std::vector<Instruction> code;
    /// Index into `code` by label.
    std::unordered_map<std::string, std::size_t> labels;

    /// Where a `bra` goes.
    [[nodiscard]] std::size_t targetOf(const Instruction& branch) const {
        return labels.at(branch.operands.at(0).name);
    }
    /// The width of a register, or 0 for any other name.
    [[nodiscard]] std::uint32_t registerBits(const std::string& registerName) const;
    /// A module that holds just this kernel, for printing.
    [[nodiscard]] Module toModule() const;
    /// The same with only the program's own instructions.
    [[nodiscard]] Module toModuleWithoutChecks() const;
};

/// The operands that an instruction writes and reads, down to single names. The guard is read.
struct OperandRoles {
    std::vector<const Operand*> written;
    std::vector<const Operand*> read;
};
[[nodiscard]] OperandRoles rolesOf(const Instruction& instruction);

/// The parts of a `call` as it is written, before `flatten`.
struct CallOperands {
    std::vector<Operand> results;
    /// A function, or a register that points at one.
    Operand target;
    std::vector<Operand> arguments;
};
[[nodiscard]] CallOperands operandsOfCall(const Instruction& call);

/// The mask of a `.pragma "used_bytes_mask 0xf"`, by which the compiler marks the next load's other bytes as
/// a struct's padding, or as added by widening.
[[nodiscard]] std::optional<std::uint32_t> usedBytesMaskOf(const Instruction& pragma);

/// True if the instruction's inputs matter beyond the registers that it writes. A sleep's length does not.
[[nodiscard]] bool hasEffect(const Instruction& instruction);
/// True for a `mov` from `%clock`, `%globaltimer` or one of their kin.
[[nodiscard]] bool isClockRead(const Instruction& instruction);
/// The `[...]` operand, or null.
[[nodiscard]] const Operand* addressOf(const Instruction& instruction);
/// The elements of a vector operand, or else the operand alone.
[[nodiscard]] std::vector<Operand> elementsOf(const Operand& operand);

} // namespace blockscope::ptx
