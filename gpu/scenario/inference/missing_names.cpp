#include "gpu/scenario/inference/missing_names.h"

#include "gpu/compile/compiler.h"
#include "gpu/compile/standard_headers.h"
#include "gpu/scenario/inference/kernel_guess.h"
#include "gpu/scenario/inference/missing_types.h"
#include "gpu/scenario/inference/name_hints.h"
#include "gpu/scenario/scenario.h"
#include "gpu/source/host_code.h"
#include "gpu/source/inactive_code.h"

#include <algorithm>
#include <cctype>
#include <mutex>

namespace blockscope::indexing {
namespace {

constexpr std::size_t kMostGuessedNames = 24;
constexpr std::size_t kMostNamesRead = 1000;
constexpr std::string_view kNamesOfSizes =
    "size width height dim radius len count block tile thread num rows cols bins tpb steps iter stride pitch "
    "=n =nx =ny =nz =mx =my =mz";
constexpr std::string_view kNamesOfFilters = "mask filter kernel coef weight stencil const =f =m =mc";
constexpr std::string_view kNamesOfReals =
    "=pi =inf eps tol =dt =dx =dy =dz alpha beta gamma sigma omega soften =g =lr rate scale damp";

/// How the source uses a name that it does not declare.
struct MissingName {
    std::string name;
    std::size_t subscripts = 0;
    bool sizesAnArray = false;
};

bool isBuiltIn(std::string_view word) {
    static const std::set<std::string_view> kWords = [] {
        std::set<std::string_view> words{"warpSize", "NULL", "size_t", "sizeof", "blockDim", "gridDim"};
        for (const SourceFile& header : standardHeaders())
            for (const SourceToken& token : scanSource(header.text))
                if (token.text.size() > 3)
                    words.insert(token.text);
        return words;
    }();
    return word.starts_with('_') || word.starts_with("cuda") || word.starts_with("CUDA") ||
           kWords.contains(word);
}

/// Leaves out the conditions of `#if`, and the parameters of macros.
std::vector<SourceToken> withoutPreprocessorNames(const std::vector<SourceToken>& tokens) {
    std::vector<SourceToken> kept;
    std::string_view directive;
    Tokens parameters;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (i == 0 || tokens[i].directiveLine != tokens[i - 1].directiveLine) {
            directive = tokens[i].directiveLine != 0 ? textAt(tokens, i + 1) : "";
            const bool takesArguments =
                directive == "define" && textAt(tokens, i + 3) == "(" &&
                tokens[i + 3].text.data() == tokens[i + 2].text.data() + tokens[i + 2].text.size();
            parameters =
                takesArguments ? tokensBetween(tokens, i + 4, closingBracket(tokens, i + 3)) : Tokens();
        }
        if (!isAmong(directive, "if elif ifndef error") &&
            !(tokens[i].isWord() && mentions(parameters, tokens[i].text)))
            kept.push_back(tokens[i]);
    }
    return kept;
}

/// True if the function around `use` declares that name, in any of its scopes, or a class does.
bool isLocal(const SourceToken& use, const SourceOutline& outline) {
    const auto holds = [](const FunctionOutline& function, const SourceToken& token) {
        return !std::less()(token.text.data(), function.tokens.front().text.data()) &&
               std::less()(token.text.data(), function.tokens.back().text.data());
    };
    return std::ranges::any_of(outline.variablesNamed(use.text), [&](const Variable* variable) {
        return variable->owner != nullptr ||
               std::ranges::any_of(outline.functions(), [&](const FunctionOutline& function) {
                   return holds(function, *variable->name) && holds(function, use);
               });
    });
}

/// False if the word at `at` is declared or assigned there, or is a type, a function or a struct. `next` is
/// the index after its subscripts.
bool isOnlyRead(Tokens code, std::size_t at, std::size_t next) {
    const std::string_view before = textAt(code, at - 1);
    const auto isWordOfSameLine = [&](std::size_t i) {
        return i < code.size() && code[i].isWord() && code[i].directiveLine == code[at].directiveLine;
    };
    const bool followsType = isWordOfSameLine(at - 1) && !isAmong(before, "return else case unroll") &&
                             (code[at].directiveLine == 0 || isAmong(before, "define ifdef"));
    const bool isAssigned = textAt(code, next) == "=" && textAt(code, next + 1) != "=";
    return !followsType && !isAssigned && !isWordOfSameLine(next) && !isAmong(before, "; }") &&
           !isAmong(textAt(code, next), "( . -> ::");
}

bool isNamedLikeAConstant(const MissingName& missing) {
    const std::string& name = missing.name;
    const bool isOnDevice =
        name.starts_with("c_") || name.starts_with("d_") || name.ends_with("_c") || name.ends_with("_d");
    if (missing.subscripts > 0)
        return missing.subscripts <= 3 && (isOnDevice || nameHolds(name, kNamesOfFilters));
    return std::isupper(static_cast<unsigned char>(name[name[0] == 'k' ? 1 : 0])) != 0 || isOnDevice ||
           missing.sizesAnArray || nameHolds(name, kNamesOfSizes);
}

/// `Row` beside a variable `row`. A name in capitals is no slip: `N` and `n` are often both meant.
bool differsOnlyInCase(std::string name, const SourceOutline& outline) {
    const auto isLower = [](unsigned char letter) { return std::islower(letter) != 0; };
    const auto first = static_cast<unsigned char>(name[0]);
    name[0] = static_cast<char>(isLower(first) ? std::toupper(first) : std::tolower(first));
    return std::any_of(name.begin() + 1, name.end(), isLower) && !outline.variablesNamed(name).empty();
}

/// The first in use first.
std::vector<MissingName> undeclaredNamesIn(Tokens code, const SourceOutline& outline) {
    std::set<std::string_view> others;
    for (const FunctionOutline& function : outline.functions())
        for (const Declaration& parameter : function.parameters)
            for (const SourceToken& word : parameter.type)
                others.insert(word.text);
    std::vector<MissingName> names;
    bool isInArray = false;
    bool isInEnum = false;
    for (std::size_t i = 0; i < code.size() && names.size() <= kMostNamesRead; ++i) {
        const std::string_view word = code[i].text;
        isInArray = word != ";" && (isInArray || isAmong(word, "__shared__ __constant__"));
        isInEnum = word != ";" && (isInEnum || word == "enum");
        if (!code[i].isWord() || isAmong(textAt(code, i - 1), ". -> ::") || isBuiltIn(word) ||
            others.contains(word) || isLocal(code[i], outline))
            continue;
        std::size_t next = i + 1;
        std::size_t subscripts = 0;
        for (; textAt(code, next) == "["; ++subscripts)
            next = closingBracket(code, next) + 1;
        if (isInEnum || !isOnlyRead(code, i, next) || outline.variableAt(word, nullptr) != nullptr) {
            others.insert(word);
            continue;
        }
        auto known = std::ranges::find(names, word, &MissingName::name);
        if (known == names.end())
            known = names.insert(known, {std::string(word), subscripts});
        known->sizesAnArray |= isInArray;
    }
    std::erase_if(names, [&](const MissingName& each) {
        return others.contains(each.name) || !isNamedLikeAConstant(each) ||
               (!each.sizesAnArray && differsOnlyInCase(each.name, outline));
    });
    return names;
}

/// What the compiler says of the sources. A guess must not hide a name that the toolkit declares.
std::string compilerErrorsIn(std::vector<SourceFile> sources, const NamedValues& defined) {
    static std::mutex mutex;
    static std::pair<std::vector<SourceFile>, std::string> last;
    std::string definitions;
    for (const auto& [name, value] : defined)
        definitions += "#define " + name + " " + std::to_string(value) + "\n";
    sources.front().text.insert(0, definitions + sources.back().text);
    sources.pop_back();
    const std::scoped_lock lock(mutex);
    if (last.first != sources) {
        last = {sources, ""};
        try {
            static_cast<void>(compileToPtx(sources.front(), Build::Optimized, std::span(sources).subspan(1)));
        } catch (const Error& error) {
            last.second = error.what();
        }
    }
    return last.second;
}

/// With room to spare where `side` is not known, or one subscript may stand for several dimensions.
std::string filterSizeOf(std::size_t subscripts, const std::string& side, Tokens code) {
    if (subscripts == 1 && (side.empty() || mentions(code, "y")))
        return "[128]";
    std::string size;
    for (std::size_t i = 0; i < subscripts; ++i)
        size += "[" + (side.empty() ? "7" : side) + "]";
    return size;
}

/// Writes the declarations of the missing values.
class ValueGuesser {
public:
    ValueGuesser(std::vector<SourceFile> sources, const NamedValues& defined, std::vector<MissingName> names)
        : m_sources(std::move(sources)), m_start(m_sources.back().text), m_defined(defined),
          m_names(std::move(names)) {}

    std::string guess(const std::map<std::string, std::string>& choices, Tokens code) {
        const std::string filterType = mentions(code, "float double") ? "float" : "int";
        for (const auto& [name, subscripts, sizesAnArray] : m_names) {
            if (subscripts > 0)
                continue;
            if (nameHolds(name, "full_mask fullmask warp_mask all_lanes"))
                m_others += "const unsigned " + name + " = ~0u;\n";
            else if (nameHolds(name, "hist bins") && mentions(code, "char uint8_t uchar"))
                m_values.emplace_back(name, 256);
            else if (!sizesAnArray && (name.starts_with("c_") || nameHolds(name, kNamesOfReals)) &&
                     !nameHolds(name, kNamesOfSizes))
                m_others += "const float " + name + " = " + realValueNamed(name, m_others.size()) + ";\n";
            else
                m_open.insert(name);
        }
        const std::string side = relateWindows();
        for (const MissingName& each : m_names)
            if (each.subscripts > 0)
                m_others += "__constant__ " + filterType + " " + each.name +
                            filterSizeOf(each.subscripts, side, code) + ";\n";
        for (const std::string& kernel : KernelSource(withValues(), m_defined).kernels())
            takeValuesFor(kernel, choices);
        return withValues().back().text;
    }

private:
    /// Takes an open name that holds one of `parts`, and one of `furtherParts`. Empty if there is none.
    std::string take(std::string_view parts, std::string_view furtherParts) {
        const auto found = std::ranges::find_if(m_open, [&](const std::string& name) {
            return nameHolds(name, parts) && nameHolds(name, furtherParts);
        });
        return found == m_open.end() ? "" : m_open.extract(found).value();
    }

    /// A filter's width follows from its radius, and a tile with its halo from the tile without. Returns
    /// that width as C++, if it is known.
    std::string relateWindows() {
        constexpr std::string_view kOfWindow = "mask filter kernel stencil";
        std::string radius = take("radius halo =r", "r halo");
        radius = radius.empty() ? take(kOfWindow, "offset half") : radius;
        const std::string width = take(kOfWindow, "width dim size len");
        if (!radius.empty() || !width.empty())
            m_values.emplace_back(radius.empty() ? width : radius, radius.empty() ? 5 : 2);
        if (!radius.empty() && !width.empty())
            m_derived += "const int " + width + " = 2 * " + radius + " + 1;\n";
        const auto isInner = [](const std::string& name) {
            return nameHolds(name, "out_tile outtile o_tile output_tile");
        };
        if (const auto inner = std::ranges::find_if(m_open, isInner); inner != m_open.end()) {
            // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `take` changes `m_open`.
            const std::string tile = *inner;
            if (const std::string outer = take("in_tile intile i_tile input_tile block_width", "tile block");
                !outer.empty())
                m_derived += "const int " + outer + " = " + tile +
                             (!radius.empty()  ? " + 2 * " + radius
                              : !width.empty() ? " + " + width + " - 1"
                                               : " + 2") +
                             ";\n";
        }
        return !width.empty() || radius.empty() ? width : "2 * " + radius + " + 1";
    }

    void takeValuesFor(const std::string& kernel, const std::map<std::string, std::string>& choices) {
        try {
            if (!m_open.empty())
                for (const KernelGuess::Slider& slider :
                     KernelSource(withValues(), m_defined).guess(kernel, choices, m_open).sliders)
                    if (!slider.isMinor && m_open.erase(slider.id) > 0)
                        m_values.emplace_back(slider.id, slider.value);
        } catch (const Error&) {
            return; // Whoever wants this kernel is told why it cannot run.
        }
    }

    const std::vector<SourceFile>& withValues() {
        std::string& text = m_sources.back().text = m_start;
        for (const auto& [name, value] : m_values)
            text += "const int " + name + " = " + std::to_string(value) + ";\n";
        for (const std::string& name : m_open)
            text += "const int " + name + " = 16;\n";
        text += m_derived + m_others;
        return m_sources;
    }

    std::vector<SourceFile> m_sources;
    std::string m_start;
    const NamedValues& m_defined;
    std::vector<MissingName> m_names;
    /// The whole numbers that have no value yet, and those that have.
    std::set<std::string> m_open;
    std::vector<std::pair<std::string, std::int64_t>> m_values;
    std::string m_derived;
    std::string m_others;
};

} // namespace

std::string guessedDeclarations(std::vector<SourceFile> sources, const NamedValues& defined,
                                const std::map<std::string, std::string>& choices) {
    const std::vector<SourceFile> active = withoutHostCode(withoutInactiveCode(sources, defined), {});
    const SourceOutline outline(active);
    std::vector<SourceToken> code;
    for (const SourceFile& source : active)
        std::ranges::copy(withoutPreprocessorNames(scanSource(source.text)), std::back_inserter(code));
    std::string start = missingIncludes(code, outline) + missingFunctions(code, outline) +
                        missingTypes(code, outline, choices);
    sources.push_back({guessedHeaderOf(sources.front().name), start});
    std::vector<MissingName> names = undeclaredNamesIn(code, outline);
    std::erase_if(names, [&](const MissingName& each) { return defined.contains(each.name); });
    if (start.empty() && names.empty())
        return "";
    // Only these can declare a name unseen. The compiler reads no template that is not used.
    const bool needsCompiler = mentions(code, "include") || start.find("#include") != std::string::npos ||
                               (mentions(code, "namespace struct class") && !mentions(code, "template"));
    if (needsCompiler && compilerStatus().available) {
        const std::string errors = names.empty() ? "" : compilerErrorsIn(sources, defined);
        std::erase_if(names, [&](const MissingName& each) {
            return errors.find("identifier \"" + each.name + "\" is undefined") == std::string::npos;
        });
    }
    if (names.empty() || names.size() > kMostGuessedNames)
        return start;
    return ValueGuesser(std::move(sources), defined, std::move(names)).guess(choices, code);
}

} // namespace blockscope::indexing
