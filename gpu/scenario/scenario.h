#pragma once

#include "gpu/analysis/finding.h"
#include "gpu/formats/expression.h"
#include "gpu/scenario/fill.h"
#include "gpu/scenario/first_view.h"
#include "gpu/scenario/guess.h"
#include "gpu/support/error.h"

#include <memory>
#include <set>
#include <variant>

namespace blockscope {

constexpr int kScenarioFormat = 1;

enum class Role : std::uint8_t { Bug, FalseFix, Slow, Fix, None };
template <>
struct EnumNames<Role> {
    static constexpr std::array kNames{"bug", "false-fix", "slow", "fix", "none"};
};

/// True for a variant that must give the right result with no finding that fails a run.
[[nodiscard]] constexpr bool isCorrect(Role role) {
    return role == Role::Slow || role == Role::Fix;
}

/// A slider. Its expressions may read the other parameters; `settingsFor` turns them into numbers.
struct Parameter {
    std::string id;
    std::string label;
    Expression min;
    Expression max;
    Expression step{1};
    /// Each stop is twice the one before; `step` is not used.
    bool doubling = false;
    Expression simulatorDefault;
    Expression gpuDefault;
    /// It is a block's size, so its slider ends at the device's limit.
    bool isBlockSize = false;
    /// Its value replaces that of the source's macro of this name.
    bool isMacro = false;
    /// The range is only the slider's: any value may be set, and the default is not moved to a stop.
    bool isOpen = false;
    /// Its slider is shown on demand.
    bool isMinor = false;
    /// Its default is a guess about a file of kernels.
    bool isGuess = false;
    /// A sentence on why the range is what it is; may be empty.
    std::string reason;
};

/// A buffer in global memory. For a `__constant__` or `__device__` variable, only its type and contents.
struct BufferPlan {
    /// The place in scenario.toml.
    std::string where;
    std::string name;
    CellType type = CellType::Int32;
    std::vector<Expression> shape;
    /// False for memory that the program would leave as `cudaMalloc` returns it.
    bool initialized = true;
    /// From a .npy file. With neither this nor a fill it starts as zeros.
    std::shared_ptr<const Bytes> contents;
    std::optional<Fill> fill;
    /// It must end as the reference kernels leave it.
    bool checked = false;
    double tolerance = 0;
};

/// How to read a `__shared__` variable, of which PTX knows only the size in bytes.
struct SharedPlan {
    std::string name;
    CellType type = CellType::Int32;
    /// Cells in a row; one row if empty.
    std::optional<Expression> columns;
};

struct BufferArgument {
    /// What the kernel gets: the address, a table of the rows' addresses, or a texture object of 1, 2 or 4
    /// cells a texel.
    enum class View : std::uint8_t { Address, Rows, Texture, Texture2, Texture4 };

    std::string name;
    View view = View::Address;
    /// In cells, for an address.
    std::optional<Expression> offset;
};
template <>
struct EnumNames<BufferArgument::View> {
    static constexpr std::array kNames{"address", "rows", "texture", "texture2", "texture4"};
};
/// A field of a struct whose type is not int32 or float32.
struct TypedArgument {
    CellType type = CellType::Int32;
    NumberValue value;
};
struct StructArgument;
using Argument = std::variant<BufferArgument, Expression, double, TypedArgument, StructArgument>;
struct StructArgument {
    std::vector<Argument> fields;
    /// It is put into device memory, and the kernel gets its address.
    bool isBehindPointer = false;
};

/// As it would stand in a call, with braces around a struct.
[[nodiscard]] std::string argumentText(const Argument& argument);

struct LaunchPlan {
    /// The place in scenario.toml.
    std::string where;
    std::string kernel;
    /// Set if the kernel is a template that is instantiated with these. Text is C++, such as a type.
    std::optional<std::vector<std::variant<Expression, std::string>>> templateArguments;
    /// One to three entries each.
    std::vector<Expression> grid;
    std::vector<Expression> block;
    std::vector<Argument> arguments;
    Expression dynamicSharedBytes;
    bool largeSharedOptIn = false;
    bool cooperative = false;
    /// The launch is made this often, with `index` counting from 0.
    Expression repeat{1};
    /// No buffers, or two that change places in the arguments at each odd `index`.
    std::vector<std::string> swapped;

    /// `kernel` with its template arguments.
    [[nodiscard]] std::string kernelAt(const NamedValues& values) const;
    [[nodiscard]] bool takes(const std::string& buffer) const;
};

/// Everything is spelt out here, also what scenario.toml states once for all variants.
struct Variant {
    std::string id;
    /// A few words for a list, such as "Add a fence".
    std::string title;
    Role role = Role::Bug;
    /// Two or three plain sentences: what to look at, and why.
    std::string explanation;
    std::vector<Parameter> parameters;
    std::vector<BufferPlan> buffers;
    std::vector<BufferPlan> constants;
    std::vector<SharedPlan> shared;
    std::vector<LaunchPlan> setup;
    std::vector<LaunchPlan> reference;
    std::vector<LaunchPlan> launches;
    std::optional<Expression> printfBufferBytes;
    std::uint32_t gpuJitterNs = 0;
    /// As in `Trace`.
    std::vector<std::string> intendedRaces;
    std::string firstBuffer;
    HeatmapMode firstMode = HeatmapMode::Value;
    FirstView firstView;
    /// In the order of the kernel's signature. Empty unless the scenario is inferred.
    std::vector<Guess> guesses;

    /// The kinds of finding that it gives, at the settings where `findingsWhen` is not 0.
    std::map<Build, std::set<FindingKind>> declaredFindings;
    /// A kind that has no entry is given at every setting.
    std::map<FindingKind, Expression> findingsWhen;
    /// Kinds that a GPU gives in some runs only, such as a hang on a stale copy of a plain flag.
    std::set<FindingKind> chanceGpuFindings;

    [[nodiscard]] std::set<FindingKind> findingsDeclaredAt(Build build, const NamedValues& values) const;

    /// True if the parameter is a macro or a template's argument.
    [[nodiscard]] bool compiles(const Parameter& parameter) const;

    /// True if `buffer` belongs in this variant's trace: one of `launches` takes it, or it is checked.
    [[nodiscard]] bool uses(const BufferPlan& buffer) const;
};

struct Scenario {
    std::string id;
    /// A few words for a list, such as "Block swap".
    std::string name;
    /// A headline, such as "Blocks swap halves inside one kernel".
    std::string title;
    /// The explanation's text before its first variant, in Markdown.
    std::string introduction;
    /// Its heading in lists, such as "Memory traffic"; may be empty.
    std::string group;
    /// Lists show the lowest first.
    std::int64_t order = 0;
    /// CUDA C++, or PTX if the name ends in .ptx.
    SourceFile source;
    /// The folder's headers.
    std::vector<SourceFile> headers;
    /// Holds the reference kernels, if `source` does not.
    std::optional<SourceFile> referenceSource;
    /// PTX generated earlier. The first line of each says from what.
    std::vector<std::string> storedPtx;
    /// Never empty. The first is the default.
    std::vector<Variant> variants;
    /// It is a file of kernels, for which all that a scenario.toml would say was guessed.
    bool isInferred = false;
    /// In place of the values that its floating-point macros have.
    std::map<std::string, double> realMacros;
    /// Why some of that file's kernels are no variants, by name.
    std::map<std::string, Error> refusedKernels;

    /// True if the source is PTX, so that there is one build only.
    [[nodiscard]] bool isPtx() const { return source.name.ends_with(".ptx"); }
    /// The default variant if `variantId` is empty. Throws `Error`, which lists the variants.
    [[nodiscard]] const Variant& variant(const std::optional<std::string>& variantId) const;
};

class ScenarioFolder;

/// Throws `Error`.
[[nodiscard]] std::shared_ptr<Scenario> readScenario(const ScenarioFolder& folder);

/// The scenarios inside the program, by `order`.
[[nodiscard]] const std::vector<std::shared_ptr<const Scenario>>& builtInScenarios();

/// `target` is a built-in scenario's id, a folder, or a folder's scenario.toml. Throws `Error`.
[[nodiscard]] std::shared_ptr<const Scenario> loadScenario(const std::string& target);

/// "blur.guessed.h" for "blur.cu": a header that is included before that source, if the scenario has it.
[[nodiscard]] std::string guessedHeaderOf(const std::string& source);

} // namespace blockscope
