#include "gpu/scenario/inference/kernel_guess.h"

#include "gpu/scenario/inference/memory_guess.h"
#include "gpu/scenario/inference/size_guess.h"
#include "gpu/scenario/scenario.h"
#include "gpu/source/inactive_code.h"
#include "gpu/source/numeric_macros.h"
#include "gpu/source/source_constants.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope::indexing {
namespace {

using Slider = KernelGuess::Slider;
using Memory = KernelGuess::Memory;

/// A header may define thousands. Beyond this, only the macros that the kernel reads are sliders.
constexpr std::size_t kMostNumbersWithUnusedOnes = 64;
constexpr std::size_t kMostRealsWithUnusedOnes = 8;

/// A scenario's expressions keep some names for themselves, and take only ASCII.
std::string scenarioNameOf(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter == '$' || letter >= 0x80; }, '_');
    const bool isTaken = isAmong(name, "index min max ceil_div sm_count threads_per_block shared_bytes "
                                       "shared_bytes_per_block resident_blocks grid.x grid.y grid.z block.x "
                                       "block.y block.z zeros ramp random");
    return isTaken ? name + "_" : name;
}

class KernelGuesser {
public:
    using Kind = Symbol::Kind;

    /// `open` are those of the context's values that are to be guessed.
    KernelGuesser(KernelContext context, const std::set<std::string>& open) : m_context(std::move(context)) {
        for (const auto& [name, value] : m_context.values) {
            const SymbolId id =
                m_symbols.find({.kind = Kind::Macro, .name = name, .value = static_cast<double>(value)});
            if (open.contains(name))
                m_unknowns.push_back(id);
        }
        m_model = modelOf(m_context, m_symbols);
    }

    /// `numbers` are the macros and template values that may become sliders.
    KernelGuess guess(const std::vector<Slider>& numbers) {
        m_guess = {.name = std::string(m_context.kernel.name),
                   .inputs = m_context.inputs,
                   .types = m_context.types,
                   .constants = m_model.constants};
        for (auto* inputs : {&m_guess.inputs, &m_guess.constants})
            for (KernelInput& input : *inputs)
                noteInput(input);
        m_unknowns.insert(m_unknowns.end(), m_arguments.begin(), m_arguments.end());
        m_launch = guessLaunch(m_model, m_symbols, m_arguments);
        m_guess.stridesByGrid = std::ranges::any_of(m_model.loops, [this](const Polynomial& loop) {
            return loop.has(m_symbols.ofAxis(Kind::GridSize, 0)) &&
                   loop.has(m_symbols.ofAxis(Kind::Block, 0));
        });
        heedLaunchBounds();
        bindLaunch();
        m_model = modelOf(m_context, m_symbols);
        const SizeGuess sizes = guessSizes(m_model, m_launch, m_unknowns, m_symbols, m_bounds);
        m_guess.hasFixedBlock = m_launch[0].threads.has_value();
        m_guess.isStrict = sizes.isStrict;
        m_guess.isCooperative = m_model.names.contains("this_grid") && m_model.names.contains("sync");
        for (const SymbolId id : m_arguments)
            addSlider(id, Slider::Kind::Size,
                      sizes.derived.contains(id) ? std::optional(sizes.derived.at(id)) : std::nullopt);
        for (Slider slider : numbers) {
            const std::int64_t value =
                wholeValueOf(Polynomial(m_symbols.find({.kind = Kind::Macro, .name = slider.id})));
            slider.isGuess = slider.isGuess || value != slider.value;
            slider.isMinor = slider.kind == Slider::Kind::Macro && !m_model.names.contains(slider.id);
            if (slider.isMinor && numbers.size() > kMostNumbersWithUnusedOnes)
                continue;
            slider.value = value;
            slider.usual = std::to_string(value);
            m_guess.sliders.push_back(slider);
        }
        addLaunchSliders();
        addMemory(guessArrays(m_model, m_launch, m_arguments, m_symbols, m_bounds));
        return m_guess;
    }

private:
    [[nodiscard]] std::int64_t wholeValueOf(const Polynomial& polynomial) const {
        return static_cast<std::int64_t>(std::clamp(m_symbols.valueOf(polynomial), -1e15, 1e15));
    }

    [[nodiscard]] std::string textOf(const Polynomial& polynomial) const {
        return m_symbols.textOf(polynomial, m_names);
    }

    void noteInput(KernelInput& input) {
        const std::string id = scenarioNameOf(input.name);
        if (input.kind == KernelInput::Kind::Real) {
            m_guess.reals[id] = realValueNamed(id, m_guess.reals.size());
        } else if (input.kind == KernelInput::Kind::Pointer) {
            m_pointees[input.name] = input.typeName;
        } else if (input.kind != KernelInput::Kind::Struct) {
            const SymbolId symbol = m_symbols.find({.kind = Kind::Argument, .name = input.name});
            m_names[symbol] = id;
            if (input.kind == KernelInput::Kind::Integer)
                m_arguments.push_back(symbol);
            else
                m_guess.sliders.push_back({id, Slider::Kind::Flag, "0"});
        }
        input.name = id;
        for (KernelInput& field : input.fields)
            noteInput(field);
    }

    void heedLaunchBounds() {
        const Tokens lead = m_context.kernel.lead;
        const auto word = std::ranges::find(lead, "__launch_bounds__", &SourceToken::text);
        if (word == lead.end() || m_launch[0].threads || m_launch[1].usesThread)
            return;
        const std::vector<Tokens> limits = listInBrackets(lead, word - lead.begin() + 1);
        if (const auto most =
                limits.empty() ? std::nullopt : constantValue(m_context.outline, limits[0], nullptr))
            m_launch[0].threads = *most;
    }

    /// A block's size stays a symbol wherever the kernel goes by `blockDim`, so that buffers follow its
    /// slider.
    void bindLaunch() {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const AxisGuess& guess = m_launch[axis];
            if (!guess.usesThread)
                m_context.block[axis] = 1;
            else if (!m_symbols.holds(guess.perBlock, Kind::BlockSize))
                m_context.block[axis] = guess.threads;
        }
        for (std::size_t axis = 0; axis < 3; ++axis) {
            AxisGuess& guess = m_launch[axis];
            for (std::size_t other = 0; other < 3; ++other)
                if (const auto& size = m_context.block[other])
                    guess.perBlock = guess.perBlock.replaced(m_symbols.ofAxis(Kind::BlockSize, other), *size);
            // A mistake in such a loop shows only in its second round.
            const int rounds = axis == 0 && m_guess.stridesByGrid ? 2 : 1;
            if (guess.extent || !guess.usesBlock)
                m_context.grid[axis] = m_symbols.ceiling(guess.extent.value_or(1), guess.perBlock * rounds);
            m_bounds.counts[m_symbols.ofAxis(Kind::Thread, axis)] =
                m_context.block[axis].value_or(Polynomial(m_symbols.ofAxis(Kind::BlockSize, axis)));
            m_bounds.counts[m_symbols.ofAxis(Kind::Block, axis)] =
                m_context.grid[axis].value_or(Polynomial(m_symbols.ofAxis(Kind::GridSize, axis)));
        }
    }

    Slider& addSlider(SymbolId id, Slider::Kind kind, const std::optional<Polynomial>& usual) {
        const std::int64_t value = wholeValueOf(usual.value_or(Polynomial(id)));
        return m_guess.sliders.emplace_back(
            Slider{textOf(Polynomial(id)), kind, textOf(usual.value_or(value)), value});
    }

    void addLaunchSliders() {
        for (std::size_t axis = 0; axis < 3; ++axis)
            addSlider(m_symbols.ofAxis(Kind::GridSize, axis), Slider::Kind::Grid, m_context.grid[axis])
                .isMinor = axis > 0 && !m_launch[axis].usesBlock;
        for (std::size_t axis = 0; axis < 3; ++axis)
            addSlider(m_symbols.ofAxis(Kind::BlockSize, axis), Slider::Kind::Block, m_launch[axis].threads)
                .isMinor = axis > 0 && !m_launch[axis].usesThread;
        // From here on, a cell for each block is "grid.x" cells.
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (const auto blocks = m_context.grid[axis].value_or(0).symbol();
                blocks && m_symbols[*blocks].kind == Kind::Ceiling)
                m_names[*blocks] = std::string("grid.") + "xyz"[axis];
    }

    [[nodiscard]] std::string fillOf(std::size_t array, const ArrayGuess& guess, Memory::Use use) const {
        using Holds = ArrayGuess::Holds;
        const Array& own = m_model.arrays[array];
        if (use != Memory::Use::Read)
            return !m_model.minima.contains(array) ? "zeros" : sizeOf(own.cell) < 4 ? "127" : "2147483647";
        if (guess.holds == Holds::Size)
            return textOf(guess.end);
        if (guess.holds == Holds::Indexes && guess.first > 0)
            return "random(" + std::to_string(guess.first) + ", " + textOf(guess.end - 1) + ")";
        if (guess.holds != Holds::Values)
            return (guess.holds == Holds::Indexes   ? "indexes("
                    : guess.holds == Holds::Offsets ? "offsets("
                                                    : "random(1, ") +
                   textOf(guess.end) + ")";
        const auto pointee = m_pointees.find(own.name);
        const std::string type = pointee == m_pointees.end() ? "" : pointee->second;
        if (nameHolds(own.name, "mutex =lock =locks spinlock _lock semaphore"))
            return "zeros";
        if (type == "bool" || type == "enum")
            return "random(0, 1)";
        // The bits of the numbers from 0.125 to 1.
        if (type.ends_with("bfloat16"))
            return "random(15872, 16256)";
        if (nameHolds(own.name, "sorted") ||
            (nameHolds(m_guess.name, "merge search") && !nameHolds(m_guess.name, "sort")))
            return isFloatingPoint(own.cell) || sizeOf(own.cell) < 4 ? "ramp" : "offsets(1000)";
        return "random";
    }

    void addMemory(const std::vector<ArrayGuess>& guesses) {
        Polynomial sharedBytes;
        for (std::size_t array = 0; array < guesses.size(); ++array) {
            const Array& own = m_model.arrays[array];
            std::set<Access::Kind> kinds;
            for (const Access& access : m_model.accesses)
                if (access.array == array)
                    kinds.insert(access.kind);
            Memory memory{.name = own.kind == Array::Kind::Argument ? scenarioNameOf(own.name) : own.name,
                          .type = own.cell};
            memory.isWritten = kinds.size() > kinds.count(Access::Kind::Load);
            if (memory.isWritten && !kinds.contains(Access::Kind::Load) &&
                !kinds.contains(Access::Kind::Passed))
                memory.use =
                    kinds.contains(Access::Kind::Store) ? Memory::Use::Overwritten : Memory::Use::AddedTo;
            else if (kinds.contains(Access::Kind::Atomic) &&
                     guesses[array].holds == ArrayGuess::Holds::Values)
                memory.use = Memory::Use::AddedTo;
            memory.fill = fillOf(array, guesses[array], memory.use);
            Polynomial bytes = static_cast<std::int64_t>(sizeOf(own.cell));
            for (const Polynomial& size : guesses[array].shape) {
                memory.shape += own.kind != Array::Kind::Argument
                                    ? ""
                                    : (memory.shape.empty() ? "" : ", ") + textOf(size);
                bytes = bytes * size;
            }
            if (const Polynomial& padding = guesses[array].padding; !padding.isZero()) {
                const std::string id = memory.name + kOffsetSuffix;
                m_guess.sliders.push_back({id, Slider::Kind::Size, textOf(padding), wholeValueOf(padding)});
                memory.shape += " + " + id;
            }
            if (own.kind == Array::Kind::DynamicShared && wholeValueOf(bytes - sharedBytes) > 0)
                sharedBytes = bytes;
            if (own.kind == Array::Kind::Argument || (own.lacksContents && !memory.isWritten))
                m_guess.memory.push_back(std::move(memory));
        }
        m_guess.sliders.push_back({.id = "shared_bytes",
                                   .kind = Slider::Kind::SharedBytes,
                                   .usual = textOf(sharedBytes),
                                   .value = wholeValueOf(sharedBytes),
                                   .isMinor = sharedBytes.isZero()});
    }

    KernelContext m_context;
    Symbols m_symbols;
    IndexBounds m_bounds{m_symbols};
    KernelModel m_model;
    LaunchGuess m_launch;
    /// The integers that it is given; and those with the template's open values.
    std::vector<SymbolId> m_arguments;
    std::vector<SymbolId> m_unknowns;
    std::map<SymbolId, std::string> m_names;
    /// The type that each pointer points to.
    std::map<std::string, std::string> m_pointees;
    KernelGuess m_guess;
};

std::string typeArgumentOf(const TemplateParameter& parameter,
                           const std::map<std::string, std::string>& choices, const SourceOutline& outline,
                           const TypeArguments& earlier) {
    const std::string usual = spellingOf(parameter.usual);
    if (usual.empty() || choices.contains(parameter.name))
        return typeNamed(parameter.name, choices, outline);
    return earlier.contains(usual) ? earlier.at(usual) : usual;
}

} // namespace

std::string typeNamed(const std::string& name, const std::map<std::string, std::string>& choices,
                      const SourceOutline& outline) {
    const auto chosen = choices.find(name);
    if (chosen == choices.end())
        return nameHolds(name, "uchar byte =u8")                         ? "unsigned char"
               : nameHolds(name, "uint =u32")                            ? "unsigned"
               : nameHolds(name, "ind idx int size offset count key =i") ? "int"
                                                                         : "float";
    if (!elementTypeOf(outline, scanSource(chosen->second), nullptr))
        throw Error("--set " + name, "'" + chosen->second + "' is no known type",
                    "Name one such as float, double or int.");
    return chosen->second;
}

KernelSource::KernelSource(std::span<const SourceFile> sources, const NamedValues& defined)
    : m_sources(withoutInactiveCode({sources.begin(), sources.end()}, defined)), m_outline(m_sources),
      m_numbers(defined.begin(), defined.end()) {
    std::set<std::string, std::less<>> numbers;
    for (const auto& number : defined)
        numbers.insert(number.first);
    for (const SourceFile& source : sources)
        for (const NumericMacro& macro : numericMacros(source.text))
            if (!macro.isAmbiguous && scenarioNameOf(macro.name) == macro.name &&
                std::abs(macro.value) < std::int64_t{1} << 31 && numbers.insert(macro.name).second)
                m_numbers.emplace_back(macro.name, macro.value);
    for (const SourceFile& source : m_sources) {
        const bool isGuessed = source.name == guessedHeaderOf(m_sources.front().name);
        for (const auto& [name, value] : realMacros(source.text))
            m_reals.insert({name, {value, isGuessed}});
        for (const SourceToken& token : scanSource(isGuessed ? source.text : std::string_view()))
            m_guessed.emplace(token.text);
        std::vector<SourceToken>& tokens = m_tokens.emplace_back(scanSource(source.text));
        for (std::size_t i = 1; i < tokens.size(); ++i)
            if (tokens[i - 1].text == "define" && numbers.contains(tokens[i].text))
                tokens[i - 1].text = "pragma";
        m_macros.read(tokens);
    }
}

std::vector<std::string> KernelSource::kernels() const {
    std::vector<std::string> names;
    for (const FunctionOutline* kernel : kernelsOf(m_outline))
        names.emplace_back(kernel->name);
    return names;
}

KernelGuess KernelSource::guess(const std::string& kernel, const std::map<std::string, std::string>& choices,
                                std::set<std::string> open) const {
    const std::vector<const FunctionOutline*> all = kernelsOf(m_outline);
    KernelContext context{m_outline, m_macros, **std::ranges::find(all, kernel, &FunctionOutline::name)};
    std::vector<Slider> numbers;
    const auto addNumber = [&](const std::string& name, Slider::Kind kind,
                               std::optional<std::int64_t> given) {
        const std::int64_t value = given.value_or(compileValueNamed(name));
        if (!given && value == 0)
            open.insert(name);
        else
            open.erase(name);
        // Until it is guessed, the value only puts strides in order: a tile's before a row's.
        const bool isOfData = kind == Slider::Kind::Macro &&
                              nameHolds(name, "=n =m =nx =ny =size =dim =width =height rows cols");
        if (context.values.emplace(name, given || value != 0 ? value : isOfData ? 4096 : 16).second)
            numbers.push_back(
                {.id = name, .kind = kind, .value = value, .isGuess = !given || m_guessed.contains(name)});
    };
    std::vector<std::string> templateNames;
    for (const TemplateParameter& parameter : templateParametersOf(context.kernel.lead)) {
        templateNames.push_back(parameter.name);
        if (parameter.isType)
            context.types[parameter.name] = typeArgumentOf(parameter, choices, m_outline, context.types);
        else if (parameter.isFlag)
            addNumber(parameter.name, Slider::Kind::Flag, mentions(parameter.usual, "true 1") ? 1 : 0);
        else
            addNumber(parameter.name, Slider::Kind::TemplateValue,
                      constantValue(m_outline, parameter.usual, nullptr));
    }
    context.inputs = inputsOf(m_outline, context.kernel, context.types, m_sources.front().name);
    for (const auto& [name, value] : m_numbers)
        if (std::ranges::count(context.inputs, name, &KernelInput::name) == 0)
            addNumber(name, Slider::Kind::Macro, open.contains(name) ? std::nullopt : std::optional(value));
    KernelGuess guess = KernelGuesser(context, open).guess(numbers);
    std::ranges::copy_if(m_reals, std::inserter(guess.realMacros, guess.realMacros.end()),
                         [&](const auto& each) {
                             return std::ranges::count(context.inputs, each.first, &KernelInput::name) == 0 &&
                                    (m_reals.size() <= kMostRealsWithUnusedOnes ||
                                     mentions(context.kernel.tokens, each.first));
                         });
    for (const std::string& name : m_guessed)
        if (const Variable* alias = m_outline.variableAt(name, nullptr);
            alias != nullptr && alias->name[-1].text == "using")
            guess.guessedTypes[name] = spellingOf(alias->type);
    guess.templateParameters = std::move(templateNames);
    return guess;
}

} // namespace blockscope::indexing
