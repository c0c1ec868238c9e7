#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace blockscope::ptx {

/// A `.loc`: `file` is a key of `Module::files`.
struct Location {
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t column = 0;

    auto operator<=>(const Location&) const = default;
};

/// Where an instruction came from: its own place, then each call that it was inlined at, innermost first.
using Origin = std::vector<Location>;

struct Operand {
    enum class Kind : std::uint8_t {
        Name,    ///< A register, variable, label or function, plus `number`.
        Integer, ///< `number`
        Float32, ///< `number` holds the bits.
        Float64, ///< `number` holds the bits.
        Address, ///< `[name+number]`; `name` may be empty. A texture's further operands are `items`.
        Vector,  ///< `{items}`
        List,    ///< `(items)`
        Pair,    ///< `items[0]|items[1]`
    };

    Kind kind = Kind::Name;
    std::string name;
    std::int64_t number = 0;
    /// `!name`
    bool negated = false;
    std::vector<Operand> items;

    [[nodiscard]] static Operand named(std::string name) { return {.name = std::move(name)}; }
    [[nodiscard]] static Operand integer(std::int64_t number) {
        return {.kind = Kind::Integer, .number = number};
    }

    bool operator==(const Operand&) const = default;
};

/// A fundamental type such as `.u32`.
struct Type {
    enum class Kind : std::uint8_t { Bits, Unsigned, Signed, Float, Half, BFloat, Predicate };

    Kind kind = Kind::Bits;
    /// Of the whole value: `.f16x2` has 32.
    std::uint8_t bits = 0;

    /// `name` has no dot.
    [[nodiscard]] static std::optional<Type> named(std::string_view name);
    [[nodiscard]] std::size_t sizeBytes() const { return (bits + 7U) / 8U; }

    bool operator==(const Type&) const = default;
};

/// Why an instruction is in a flat kernel. A GPU's unlogged run has only the program's.
enum class Author : std::uint8_t {
    Program,
    Check,   ///< Part of a check. Its accesses are not logged.
    Variant, ///< Runs in place of the program's next access, and is logged with other `ownBytes`.
};

struct Instruction {
    /// The predicate after `@`.
    std::optional<Operand> guard;
    std::string opcode;
    /// Without their dots, in order.
    std::vector<std::string> modifiers;
    std::vector<Operand> operands;
    Origin origin;
    /// Line in the parsed text.
    std::uint32_t ptxLine = 0;
    /// A bit per byte that a load was meant to read. Only `flatten` clears any.
    std::uint32_t usedBytes = ~0U;
    /// Its own place was in a toolkit header, which `tidy` has taken out of `origin`.
    bool isInHeader = false;
    /// The full name of the instruction whose work this one does, if a pass has replaced that.
    std::string standsFor;

    // What `flatten` finds out. `Site` explains the last five.
    Author author = Author::Program;
    /// For `PossibleUse`, or 0.
    std::uint32_t number = 0;
    /// The local variable and offset of an access, if only accesses with a place touch those bytes.
    std::optional<Operand> localPlace;
    /// A bit per byte that it means to touch. Only an atomic that stands for a narrower one lacks any.
    std::uint32_t ownBytes = ~0U;
    std::uint32_t computedBytes = 0;
    std::uint64_t fieldBits = 0;
    bool onlyWritesBack = false;
    bool isPartOfCopy = false;
    bool isUnusedField = false;

    [[nodiscard]] bool has(std::string_view modifier) const;
    /// The modifiers that are types, in order.
    [[nodiscard]] std::vector<Type> types() const;
    /// 2, 4 or 8 with `.v2`, `.v4` or `.v8`; else 1.
    [[nodiscard]] std::size_t vectorLength() const;
    /// "ld.global.f32"
    [[nodiscard]] std::string fullName() const;
    /// Another instruction from the same place in the source.
    [[nodiscard]] Instruction replacedBy(std::string newOpcode, std::vector<std::string> newModifiers,
                                         std::vector<Operand> newOperands,
                                         std::optional<Operand> newGuard) const;
};

enum class Space : std::uint8_t { Generic, Register, Parameter, Local, Shared, Global, Constant };
/// `name` has no dot.
[[nodiscard]] std::optional<Space> spaceNamed(std::string_view name);
[[nodiscard]] std::string_view nameOf(Space space);
/// The state space among the modifiers, or `Generic`.
[[nodiscard]] Space spaceOf(const Instruction& instruction);

/// A variable of the source, or an array inside one, in the local memory that the compiler gives a function.
struct SourceVariable {
    /// "sums", or "particle.weights"
    std::string name;
    std::uint64_t offsetBytes = 0;
    std::uint64_t sizeBytes = 0;
    /// Of an array: the step of each index.
    std::vector<std::uint64_t> stridesBytes;
};

struct Variable {
    /// "extern", "visible", "weak" or "common"; may be empty.
    std::string linkage;
    Space space = Space::Register;
    /// 0 for the type's own.
    std::uint32_t alignment = 0;
    std::uint32_t vectorLength = 1;
    /// Without its dot.
    std::string type;
    std::string name;
    /// `name<count>` declares name0 to name(count-1).
    std::optional<std::uint32_t> registerCount;
    /// 0 stands for `[]`.
    std::vector<std::uint64_t> dimensions;
    /// Flattened. The address of a variable is a `Name`. A value with an item is the byte of it which that
    /// item masks.
    std::vector<Operand> initializer;
    bool managed = false;
    /// What the debug sections say that it holds. An array follows the variable that it is a member of.
    std::vector<SourceVariable> contents;

    [[nodiscard]] std::uint64_t sizeBytes() const;
    [[nodiscard]] std::uint32_t alignmentBytes() const;
};

struct Label {
    std::string name;
};
struct ScopeBegin {};
struct ScopeEnd {};
/// A statement that is only carried along, such as a `.callprototype`.
struct Directive {
    std::string text;
};
using Statement = std::variant<Instruction, Label, Variable, ScopeBegin, ScopeEnd, Directive>;

/// A directive between a function's parameters and its body, such as `.maxntid 256, 1, 1`.
struct Tuning {
    std::string name;
    std::vector<std::int64_t> values;
};

struct Function {
    std::string linkage;
    bool isKernel = false;
    std::string name;
    std::vector<Variable> results;
    std::vector<Variable> parameters;
    std::vector<Tuning> tunings;
    /// False for a declaration.
    bool hasBody = false;
    std::vector<Statement> body;
    /// The first `.loc` of the body.
    Location location;
};

/// A PTX file without its debug sections.
struct Module {
    std::string version;
    /// Such as "sm_75". `debug` is left out, since the sections that it promises are.
    std::string target;
    std::map<std::uint32_t, std::string> files;
    std::vector<Variable> variables;
    std::vector<Function> functions;

    /// The definition of that name if there is one, else its declaration, else null.
    [[nodiscard]] const Function* findFunction(std::string_view name) const;
    [[nodiscard]] const Variable* findVariable(std::string_view name) const;
};

} // namespace blockscope::ptx
