#pragma once

#include "gpu/source/indexing/kernel_model.h"

namespace blockscope::indexing {

/// What an expression gives: a number, a pointer, or a place in an array.
struct Operand {
    /// With an array: the offset in bytes.
    Polynomial number;
    bool isReal = false;
    std::optional<std::size_t> array;
    /// For each subscript that may follow, the bytes of a step, and the declared size or 0. A place has none.
    std::vector<Subscript> steps;
    Polynomial widthBytes;
    std::vector<Subscript> subscripts;
    /// Of a cooperative group, whose `number` is its size: the rank of the thread.
    Polynomial rank;
    /// What holds if it is true, and if it is false.
    Guards ifTrue;
    Guards ifFalse;
    /// Of an equation between sizes.
    Polynomial zeroIfTrue;
    /// The variable that it is, or the struct whose fields are variables.
    std::string variable;

    [[nodiscard]] bool isPointer() const { return array && !steps.empty(); }
    [[nodiscard]] bool isPlace() const { return array && steps.empty(); }
};

/// The work of `modelOf`. Statements are in kernel_walker.cpp, operators in kernel_expressions.cpp, and
/// variables and built-in functions in kernel_names.cpp.
class KernelWalker {
public:
    KernelWalker(const KernelContext& context, Symbols& symbols) : m_context(context), m_symbols(symbols) {}

    [[nodiscard]] KernelModel walk();

private:
    using Kind = Symbol::Kind;
    using Variables = std::vector<std::pair<std::string, Operand>>;
    using Outcomes = std::vector<std::pair<Operand, Guards>>;

    static constexpr const char* kReturned = "return";

    struct Cursor {
        Tokens tokens;
        std::size_t at = 0;

        [[nodiscard]] std::string_view next(std::size_t ahead = 0) const {
            return textAt(tokens, at + ahead);
        }
        /// The operator that starts here, such as "<<=".
        [[nodiscard]] std::string sign() const;
        /// What stands in the brackets that open here, which are passed.
        Tokens bracketed();
    };

    void declareInput(const KernelInput& input);
    [[nodiscard]] std::vector<SourceToken> expanded(Tokens tokens) const;
    /// These return true if what follows is not reached.
    bool runBlock(Tokens statements);
    bool run(Tokens statement);
    bool runIf(Tokens statement);
    void runLoop(Tokens condition, Tokens body, Tokens step);
    void runSimple(Tokens statement);
    void declare(const Declaration& declared);
    [[nodiscard]] Polynomial valueInLoop(const std::array<Polynomial, 3>& firstRounds, SymbolId counter);
    [[nodiscard]] Operand called(const FunctionOutline& function,
                                 const std::vector<Tokens>& templateArguments, std::vector<Operand> arguments,
                                 Variables bound = {});
    [[nodiscard]] Operand oneOf(Outcomes outcomes);
    [[nodiscard]] Operand arrayOperand(Array array, const Declaration& declared);
    [[nodiscard]] std::vector<Subscript> stepsOf(std::span<const Tokens> sizes,
                                                 const Polynomial& elementBytes);
    [[nodiscard]] std::optional<ElementType> typeOf(Tokens type) const;

    [[nodiscard]] Operand* variableNamed(std::string_view name);
    /// The fields of the struct `source`, renamed for a copy of it called `name`.
    [[nodiscard]] Variables fieldsOf(const std::string& source, const std::string& name) const;
    [[nodiscard]] Operand named(const std::string& name);
    [[nodiscard]] std::optional<Operand> outsideVariable(const std::string& name);
    Operand evaluate(Tokens expression);
    [[nodiscard]] Operand assignment(Cursor& cursor);
    [[nodiscard]] Operand binary(Cursor& cursor, int lowest);
    [[nodiscard]] Operand unary(Cursor& cursor);
    [[nodiscard]] Operand primary(Cursor& cursor);
    [[nodiscard]] Operand postfix(Cursor& cursor, Operand operand);
    [[nodiscard]] Operand call(const std::string& name, const std::vector<Tokens>& templateArguments,
                               const std::vector<Tokens>& given);
    [[nodiscard]] std::vector<Operand> argumentsOf(const std::vector<Tokens>& given);
    /// Of a struct in a variable, or of a cooperative group.
    [[nodiscard]] Operand methodCall(const Operand& group, std::string_view method,
                                     std::vector<Operand> arguments);
    /// For a variable of a class that hands out dynamic shared memory, or a pointer from one. Empty for any
    /// other.
    [[nodiscard]] std::optional<Operand> sharedThroughClass(const Declaration& declared);
    [[nodiscard]] Operand converted(Operand operand, Tokens type, int stars);
    [[nodiscard]] Operand subscripted(Operand pointer, const Polynomial& index);
    [[nodiscard]] Operand applied(const std::string& sign, Operand a, Operand b);
    [[nodiscard]] Polynomial arithmetic(const std::string& sign, const Polynomial& a, const Polynomial& b);
    [[nodiscard]] Polynomial withRemainders(Polynomial difference);
    [[nodiscard]] Guards atMostZero(const Polynomial& polynomial, int depth = 0);
    Operand assign(const Operand& target, const std::string& sign, Operand value);
    /// Loads it, if it is a place.
    Operand read(Operand operand);
    void note(Access::Kind kind, const Operand& place);
    [[nodiscard]] Operand unknown(bool isReal = false);
    [[nodiscard]] Operand under(const Guards& guards, const std::function<Operand()>& compute);
    /// False once the kernel has proved too long or too deeply nested to follow.
    [[nodiscard]] bool mayGoOn();

    const KernelContext& m_context;
    Symbols& m_symbols;
    KernelModel m_model;
    Variables m_variables;
    /// Where the variables of the present function start.
    std::size_t m_frame = 0;
    std::map<std::string, Operand, std::less<>> m_outside;
    Guards m_guards;
    Outcomes m_returned;
    /// Those of the struct that was returned last, as fields of `kReturned`.
    Variables m_returnedFields;
    /// While a loop is tried out, to see what it changes, accesses are not noted.
    bool m_isTrial = false;
    int m_depth = 0;
    std::size_t m_steps = 0;
};

/// Counts a level of nesting while it lives.
class Nesting {
public:
    explicit Nesting(int& depth) : m_depth(++depth) {}
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --m_depth; }

private:
    int& m_depth;
};

} // namespace blockscope::indexing
