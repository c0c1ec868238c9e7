#include "gpu/ptx/flatten.h"

#include "gpu/ptx/function_pointers.h"
#include "gpu/ptx/name_scope.h"
#include "gpu/ptx/names.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <utility>

namespace blockscope::ptx {
namespace {

constexpr std::size_t kLargestKernelInstructions = 2'000'000;

/// One inlined copy of a function.
struct Frame {
    const Function* function = nullptr;
    const Frame* caller = nullptr;
    Origin callOrigin;
    std::string endLabel;
    std::vector<NameScope> scopes;
};

class Flattener {
public:
    Flattener(const Module& module, const Bindings& bindings)
        : m_module(module), m_bindings(bindings), m_pointedAt(findPointedAtFunctions(module)) {}

    FlatKernel run(const Function& kernel) {
        m_flat = {.version = m_module.version,
                  .target = m_module.target,
                  .files = m_module.files,
                  .name = kernel.name,
                  .location = kernel.location,
                  .parameters = kernel.parameters,
                  .tunings = kernel.tunings};
        Frame frame{.function = &kernel};
        NameScope& scope = openScope(frame);
        for (const Variable& parameter : kernel.parameters)
            scope.names[parameter.name] = {Meaning::Kind::Symbol, parameter.name};
        copyBody(frame);
        emit("exit", {}, {});
        return std::move(m_flat);
    }

private:
    [[noreturn]] void refuse(const std::string& problem, const std::string& nextStep) const {
        throw Error(placeOf(m_current, m_module.files), problem, nextStep);
    }

    NameScope& openScope(Frame& frame) { return frame.scopes.emplace_back(NameScope{.suffix = newSuffix()}); }
    std::string newSuffix() { return "_" + std::to_string(m_suffixes++); }

    std::string newRegister(const std::string& type) {
        return m_flat.registers.emplace("%flat" + newSuffix(), type).first->first;
    }

    /// Adds an instruction at the place of the one being copied.
    void emit(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
              std::optional<Operand> guard = {}) {
        if (m_flat.code.size() >= kLargestKernelInstructions)
            refuse("the kernel has over two million instructions with its calls inlined",
                   "Run a smaller kernel.");
        m_flat.code.push_back({std::move(guard), std::move(opcode), std::move(modifiers), std::move(operands),
                               m_current.origin, m_current.ptxLine});
        m_flat.code.back().isInHeader = m_current.isInHeader;
    }

    void copyBody(Frame& frame) {
        const std::vector<Statement>& body = frame.function->body;
        frame.scopes.back().declareLabels(body, 0);
        for (std::size_t i = 0; i < body.size(); ++i) {
            if (const auto* instruction = std::get_if<Instruction>(&body[i]))
                copyInstruction(frame, *instruction, i + 1 == body.size());
            else if (const auto* label = std::get_if<Label>(&body[i]))
                m_flat.labels[label->name + frame.scopes.back().suffix] = m_flat.code.size();
            else if (const auto* variable = std::get_if<Variable>(&body[i]))
                declare(frame.scopes.back(), *variable);
            else if (std::holds_alternative<ScopeBegin>(body[i]))
                openScope(frame).declareLabels(body, i + 1);
            else if (std::holds_alternative<ScopeEnd>(body[i]))
                frame.scopes.pop_back();
        }
    }

    void declare(NameScope& scope, const Variable& variable) {
        if (variable.space == Space::Register) {
            scope.registers[variable.name] = &variable;
        } else if (variable.space == Space::Parameter && variable.dimensions.empty()) {
            const std::string type =
                "b" + std::to_string(std::max<std::uint64_t>(16, variable.sizeBytes() * 8));
            scope.names[variable.name] = {Meaning::Kind::ScalarArgument, newRegister(type)};
        } else if (variable.space == Space::Parameter || variable.space == Space::Local) {
            Variable& local = m_flat.locals.emplace_back(variable);
            local.space = Space::Local;
            local.name += scope.suffix;
            scope.names[variable.name] = {variable.space == Space::Local ? Meaning::Kind::Symbol
                                                                         : Meaning::Kind::ArrayArgument,
                                          local.name};
        } else {
            scope.names[variable.name] = meaningOfStatic(variable);
        }
    }

    Meaning meaningOfStatic(const Variable& variable) {
        if (variable.space != Space::Shared)
            return {.kind = Meaning::Kind::Value, .value = m_bindings.addressOf(variable)};
        const auto known = std::ranges::find_if(m_flat.shared, [&](const Variable& other) {
            return other.name == variable.name || (other.linkage == "extern" && variable.linkage == "extern");
        });
        if (known != m_flat.shared.end()) {
            known->alignment = std::max(known->alignmentBytes(), variable.alignmentBytes());
            return {Meaning::Kind::Symbol, known->name};
        }
        m_flat.shared.push_back(variable);
        m_flat.shared.back().linkage = variable.linkage == "extern" ? "extern" : "";
        return {Meaning::Kind::Symbol, variable.name};
    }

    Meaning lookUp(const Frame& frame, const std::string& name) {
        for (auto scope = frame.scopes.rbegin(); scope != frame.scopes.rend(); ++scope) {
            if (const auto found = scope->names.find(name); found != scope->names.end())
                return found->second;
            if (const Variable* declaration = scope->registerDeclaration(name)) {
                const std::string unique = (name.starts_with('%') ? "" : "%asm_") + name + scope->suffix;
                m_flat.registers[unique] = declaration->type;
                return {Meaning::Kind::Register, unique};
            }
        }
        if (const Variable* variable = m_module.findVariable(name))
            return meaningOfStatic(*variable);
        if (name == "%envreg1" || name == "%envreg2")
            return {.kind = Meaning::Kind::Value,
                    .value = name == "%envreg1" ? m_bindings.gridWorkspace >> 32
                                                : m_bindings.gridWorkspace & 0xffffffff};
        if (const Function* function = m_module.findFunction(name))
            return {.kind = Meaning::Kind::Value, .value = pointerTo(m_module, *function)};
        if (!name.starts_with('%') && name != "_")
            refuse("'" + name + "' is not declared", "Check that ptxas accepts this PTX.");
        return {Meaning::Kind::Register, name};
    }

    Operand renamed(const Frame& frame, Operand operand) {
        for (Operand& item : operand.items)
            item = renamed(frame, item);
        if (operand.name.empty())
            return operand;
        const Meaning meaning = lookUp(frame, operand.name);
        if (meaning.kind != Meaning::Kind::Value) {
            operand.name = meaning.name;
            return operand;
        }
        Operand value = Operand::integer(static_cast<std::int64_t>(meaning.value + operand.number));
        if (operand.kind == Operand::Kind::Name && m_current.opcode == "mov")
            return value;
        // An immediate address has 32 bits at most.
        const std::string address = newRegister("b64");
        emit("mov", {"u64"}, {Operand::named(address), value});
        return {.kind = operand.kind, .name = address};
    }

    void copyInstruction(Frame& frame, const Instruction& original, bool isLast) {
        m_current = original;
        m_current.origin.insert(m_current.origin.end(), frame.callOrigin.begin(), frame.callOrigin.end());
        const std::optional<Operand> guard =
            original.guard ? std::optional(renamed(frame, *original.guard)) : std::nullopt;
        if (original.opcode == "ret" && frame.caller == nullptr) {
            emit("exit", {}, {}, guard);
        } else if (original.opcode == "ret") {
            if (!isLast)
                emit("bra", {}, {Operand::named(frame.endLabel)}, guard);
        } else if (original.opcode == "call" || original.opcode == "brx") {
            const std::string skip = "$skip" + newSuffix();
            if (guard)
                emit("bra", {}, {Operand::named(skip)},
                     Operand{.name = guard->name, .negated = !guard->negated});
            original.opcode == "call" ? copyCall(frame, original) : copyIndexedBranch(frame, original);
            if (guard)
                m_flat.labels[skip] = m_flat.code.size();
        } else if (original.opcode == ".pragma") {
            // Left in the code, a mask would apply to whichever load the instrumenter puts next.
            if (const auto mask = usedBytesMaskOf(original))
                m_usedBytesOfNextLoad = *mask;
            else
                emit(original.opcode, {}, original.operands);
        } else if (original.opcode != ".branchtargets") {
            copyOrdinary(frame, original, guard);
            if (original.opcode == "ld")
                m_flat.code.back().usedBytes = std::exchange(m_usedBytesOfNextLoad, ~0U);
        }
    }

    void copyOrdinary(const Frame& frame, const Instruction& original, const std::optional<Operand>& guard) {
        std::vector<Operand> operands;
        operands.reserve(original.operands.size());
        for (const Operand& operand : original.operands)
            operands.push_back(renamed(frame, operand));
        const Operand* address = spaceOf(original) == Space::Parameter ? addressOf(original) : nullptr;
        const Meaning::Kind parameter =
            address != nullptr ? lookUp(frame, address->name).kind : Meaning::Kind::Symbol;
        if (parameter == Meaning::Kind::ScalarArgument)
            return copyScalarArgumentAccess(original, operands, guard);
        const bool isLocal = parameter == Meaning::Kind::ArrayArgument ||
                             (parameter == Meaning::Kind::Register && frame.caller != nullptr);
        std::vector<std::string> modifiers = original.modifiers;
        // `.uni` promises that no lane branches differently, which the watchdog's additions would break.
        if (original.opcode == "bra")
            modifiers.clear();
        for (std::string& modifier : modifiers)
            if (const auto space = spaceNamed(modifier); space == Space::Constant || (space && isLocal))
                modifier = isLocal ? "local" : "global";
        emit(original.opcode, std::move(modifiers), std::move(operands), guard);
    }

    /// `ld.param` or `st.param` of a scalar that is now a register. Either side may be wider than the type.
    void copyScalarArgumentAccess(const Instruction& original, std::vector<Operand> operands,
                                  const std::optional<Operand>& guard) {
        const std::vector<Type> types = original.types();
        if (types.size() != 1 || operands.size() != 2 || original.vectorLength() > 1)
            refuse("unsupported instruction '" + original.fullName() + "' on a scalar argument",
                   "Pass a struct instead.");
        Operand& argument = operands[original.opcode == "ld" ? 1 : 0];
        const std::int64_t offsetBytes = std::exchange(argument, Operand::named(argument.name)).number;
        if (offsetBytes != 0 && original.opcode == "ld") {
            const std::string type = m_flat.registers.at(argument.name);
            const Operand shifted = Operand::named(newRegister(type));
            emit("shr", {type}, {shifted, argument, Operand::integer(offsetBytes * 8)});
            argument = shifted;
        }
        const std::uint32_t toBits = m_flat.registerBits(operands[0].name);
        const std::uint32_t fromBits = m_flat.registerBits(operands[1].name);
        const std::string sign = types[0].kind == Type::Kind::Signed ? "s" : "u";
        if (fromBits == 0 && operands[1].kind == Operand::Kind::Integer)
            emit("mov", {"b" + std::to_string(toBits)}, operands, guard);
        else if (fromBits == 0 || (toBits == types[0].bits && fromBits == toBits))
            emit("mov", {original.modifiers.back()}, operands, guard);
        else
            emit("cvt", {sign + std::to_string(toBits), sign + std::to_string(types[0].bits)}, operands,
                 guard);
    }

    void copyIndexedBranch(const Frame& frame, const Instruction& branch) {
        for (auto scope = frame.scopes.rbegin(); scope != frame.scopes.rend() && branch.operands.size() == 2;
             ++scope) {
            const auto table = scope->branchTables.find(branch.operands[1].name);
            if (table == scope->branchTables.end())
                continue;
            const Operand taken = Operand::named(newRegister("pred"));
            std::int64_t index = 0;
            for (const Operand& target : table->second) {
                emit("setp", {"eq", "u32"},
                     {taken, renamed(frame, branch.operands[0]), Operand::integer(index++)});
                emit("bra", {}, {renamed(frame, target)}, taken);
            }
            return;
        }
        refuse("brx.idx has no list of targets", "Check that ptxas accepts this PTX.");
    }

    /// True if `actuals` can be passed as `formals`: as many, and each alike in kind and size.
    bool fits(const Frame& frame, const std::vector<Operand>& actuals, const std::vector<Variable>& formals) {
        return std::ranges::equal(actuals, formals, [&](const Operand& actual, const Variable& formal) {
            if (actual.name.empty())
                return formal.dimensions.empty();
            const Meaning meaning = lookUp(frame, actual.name);
            if (meaning.kind != Meaning::Kind::ArrayArgument)
                return formal.dimensions.empty() && m_flat.registerBits(meaning.name) ==
                                                        std::max<std::uint64_t>(16, formal.sizeBytes() * 8);
            return !formal.dimensions.empty() &&
                   std::ranges::find(m_flat.locals, meaning.name, &Variable::name)->sizeBytes() ==
                       formal.sizeBytes();
        });
    }

    void copyCall(const Frame& frame, const Instruction& instruction) {
        const CallOperands call = operandsOfCall(instruction);
        if (const Function* callee = m_module.findFunction(call.target.name))
            return copyCallOf(frame, *callee, call);
        const Instruction place = m_current;
        const Operand pointer = renamed(frame, call.target);
        const Operand isOther = Operand::named(newRegister("pred"));
        const std::string done = "$called" + newSuffix();
        for (const Function* callee : m_pointedAt) {
            if (!fits(frame, call.results, callee->results) ||
                !fits(frame, call.arguments, callee->parameters))
                continue;
            const std::string next = "$other" + newSuffix();
            emit("setp", {"ne", "u64"},
                 {isOther, pointer,
                  Operand::integer(static_cast<std::int64_t>(pointerTo(m_module, *callee)))});
            emit("bra", {}, {Operand::named(next)}, isOther);
            copyCallOf(frame, *callee, call);
            m_current = place;
            emit("bra", {}, {Operand::named(done)});
            m_flat.labels[next] = m_flat.code.size();
        }
        emit("trap", {}, {});
        m_flat.labels[done] = m_flat.code.size();
    }

    void copyCallOf(const Frame& frame, const Function& callee, const CallOperands& call) {
        for (const Frame* active = &frame; active != nullptr; active = active->caller)
            if (active->function == &callee)
                refuse(sourceName(callee.name) +
                           (call.target.name == callee.name
                                ? " is recursive, which is not supported"
                                : " may call itself through a pointer, which is not supported"),
                       call.target.name == callee.name ? "Write it as a loop."
                                                       : "Call the function directly.");
        const auto& [results, target, arguments] = call;
        if (results.size() != callee.results.size() || arguments.size() != callee.parameters.size())
            refuse("the call does not match the parameters of " + sourceName(callee.name),
                   "Check that ptxas accepts this PTX.");
        if (!callee.hasBody) {
            if (std::ranges::find(m_flat.externals, callee.name, &Function::name) == m_flat.externals.end())
                m_flat.externals.push_back(callee);
            std::vector<Operand> operands{Operand::named(callee.name),
                                          renamed(frame, {.kind = Operand::Kind::List, .items = arguments})};
            if (!results.empty())
                operands.insert(operands.begin(),
                                renamed(frame, {.kind = Operand::Kind::List, .items = results}));
            return emit("call", {}, std::move(operands));
        }
        Frame inner{.function = &callee,
                    .caller = &frame,
                    .callOrigin = m_current.origin,
                    .endLabel = "$return" + newSuffix()};
        NameScope& scope = openScope(inner);
        for (std::size_t i = 0; i < arguments.size(); ++i)
            scope.names[callee.parameters[i].name] = passed(frame, arguments[i], callee.parameters[i], true);
        for (std::size_t i = 0; i < results.size(); ++i)
            scope.names[callee.results[i].name] = passed(frame, results[i], callee.results[i], false);
        copyBody(inner);
        m_flat.labels[inner.endLabel] = m_flat.code.size();
    }

    /// What the callee's `formal` stands for. A `.param` variable or a result is simply the caller's own.
    Meaning passed(const Frame& frame, const Operand& actual, const Variable& formal, bool isArgument) {
        const auto kind =
            formal.space == Space::Register ? Meaning::Kind::Register : Meaning::Kind::ScalarArgument;
        if (!actual.name.empty()) {
            Meaning meaning = lookUp(frame, actual.name);
            if (meaning.kind == Meaning::Kind::ArrayArgument)
                return meaning;
            if (meaning.kind == Meaning::Kind::ScalarArgument || !isArgument)
                return {kind, meaning.name};
        }
        const std::string copy = newRegister(formal.type);
        emit("mov", {formal.type}, {Operand::named(copy), renamed(frame, actual)});
        return {kind, copy};
    }

    const Module& m_module;
    const Bindings& m_bindings;
    std::vector<const Function*> m_pointedAt;
    FlatKernel m_flat;
    Instruction m_current;
    std::size_t m_suffixes = 0;
    std::uint32_t m_usedBytesOfNextLoad = ~0U;
};

} // namespace

FlatKernel flatten(const Module& module, const Function& kernel, const Bindings& bindings) {
    FlatKernel flat = Flattener(module, bindings).run(kernel);
    for (const Instruction& instruction : flat.code)
        if (instruction.opcode == "bra" &&
            (instruction.operands.empty() || !flat.labels.contains(instruction.operands[0].name)))
            throw Error(placeOf(instruction, flat.files), "a branch needs a label",
                        "Check that ptxas accepts this PTX.");
    return flat;
}

} // namespace blockscope::ptx
