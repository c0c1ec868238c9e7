#pragma once

#include "gpu/formats/expression.h"
#include "gpu/source/indexing/kernel_signature.h"

#include <set>

namespace blockscope::indexing {

/// After a buffer's name, that of the slider for the cell from which it is passed.
inline constexpr const char* kOffsetSuffix = ".offset";

/// All that a scenario must say to run one kernel. Expressions are text, and names are those of the scenario.
struct KernelGuess {
    struct Slider {
        enum class Kind : std::uint8_t { Size, Flag, Macro, TemplateValue, Block, Grid, SharedBytes };

        std::string id;
        Kind kind = Kind::Size;
        /// Its default, and what that comes to.
        std::string usual;
        std::int64_t value = 0;
        bool isGuess = true;
        bool isMinor = false;
    };

    struct Memory {
        /// By what it needs at the start.
        enum class Use : std::uint8_t { Overwritten, AddedTo, Read };

        std::string name;
        CellType type = CellType::Int32;
        /// Empty for a `__constant__` or `__device__` variable.
        std::string shape;
        std::string fill;
        Use use = Use::Read;
        bool isWritten = false;
    };

    struct RealMacro {
        double value = 0;
        bool isGuess = false;
    };

    std::string name;
    std::vector<KernelInput> inputs;
    /// The names of its template's parameters, if it is one.
    std::vector<std::string> templateParameters;
    TypeArguments types;
    /// Those that the file uses and does not declare.
    TypeArguments guessedTypes;
    std::map<std::string, std::string> reals;
    std::map<std::string, RealMacro> realMacros;
    std::vector<Slider> sliders;
    std::vector<Memory> memory;
    /// `__constant__` numbers, each with a slider or among `reals`.
    std::vector<KernelInput> constants;
    bool isCooperative = false;
    /// It is written for one `block.x`.
    bool hasFixedBlock = false;
    /// A loop steps by the whole grid in x, so that any `grid.x` will do.
    bool stridesByGrid = false;
    /// It works with these sizes, and perhaps not with others.
    bool isStrict = false;
};

/// The kernels of a source and its headers.
class KernelSource {
public:
    /// `defined` are macros from outside, as from -D. What the source's `guessedHeaderOf` declares is a
    /// guess.
    KernelSource(std::span<const SourceFile> sources, const NamedValues& defined);

    [[nodiscard]] std::vector<std::string> kernels() const;
    /// `choices` may name a template's types. The macros among `open` get values that suit the kernel. Throws
    /// `Error` if an argument cannot be filled.
    [[nodiscard]] KernelGuess guess(const std::string& kernel,
                                    const std::map<std::string, std::string>& choices,
                                    std::set<std::string> open = {}) const;

private:
    std::vector<SourceFile> m_sources;
    SourceOutline m_outline;
    std::vector<std::vector<SourceToken>> m_tokens;
    Macros m_macros;
    /// In the order of their definitions.
    std::vector<std::pair<std::string, std::int64_t>> m_numbers;
    std::map<std::string, KernelGuess::RealMacro> m_reals;
    std::set<std::string, std::less<>> m_guessed;
};

/// The type that the user chose for `name`, or else one that suits the name. Throws `Error`.
[[nodiscard]] std::string typeNamed(const std::string& name,
                                    const std::map<std::string, std::string>& choices,
                                    const SourceOutline& outline);

} // namespace blockscope::indexing
