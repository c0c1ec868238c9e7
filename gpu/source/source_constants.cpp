#include "gpu/source/source_constants.h"

#include "gpu/formats/expression.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

constexpr int kDeepestDefinition = 6;

/// A name that is given a value, whatever the source says of it.
struct Assumption {
    std::string_view name;
    std::int64_t value = 0;
};

Tokens definitionOf(const SourceOutline& outline, std::string_view name, const SourceToken* place) {
    if (const Tokens body = outline.macros().bodyOf(name); !body.empty())
        return body;
    const Variable* variable = outline.variableAt(name, place);
    const bool isConstant = variable != nullptr && mentions(variable->type, "const constexpr");
    return isConstant ? variable->initializer : Tokens();
}

std::optional<std::int64_t> evaluateTokens(const SourceOutline& outline, Tokens tokens,
                                           const SourceToken* place, Assumption assumed, int depth = 0) {
    if (tokens.empty() || depth > kDeepestDefinition)
        return std::nullopt;
    std::string text;
    for (const SourceToken& token : tokens) {
        if (token.kind == SourceToken::Kind::Number) {
            if (token.text.find_first_of(".'") != std::string_view::npos)
                return std::nullopt;
            text += std::to_string(std::strtoll(std::string(token.text).c_str(), nullptr, 0));
        } else if (!token.isWord()) {
            text += token.text;
        } else if (const auto value = token.text == assumed.name
                                          ? assumed.value
                                          : evaluateTokens(outline, definitionOf(outline, token.text, place),
                                                           place, assumed, depth + 1)) {
            text += "(" + std::to_string(*value) + ")";
        } else {
            return std::nullopt;
        }
    }
    try {
        return Expression(text, "").evaluate({});
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Adds the names that `tokens` depend on.
void collectNames(const SourceOutline& outline, Tokens tokens, const SourceToken* place,
                  std::set<std::string_view>& names) {
    for (const SourceToken& token : tokens)
        if (token.isWord() && names.insert(token.text).second)
            collectNames(outline, definitionOf(outline, token.text, place), place, names);
}

/// 0 for each that is unknown.
std::vector<std::uint64_t> evaluateDimensions(const SourceOutline& outline, const Declaration& array,
                                              Assumption assumed) {
    std::vector<std::uint64_t> sizes;
    sizes.reserve(array.dimensions.size());
    for (const Tokens dimension : array.dimensions)
        sizes.push_back(
            std::max<std::int64_t>(0, evaluateTokens(outline, dimension, array.name, assumed).value_or(0)));
    return sizes;
}

/// A double, so that no product overflows; the counts that it is compared with are exact in one.
double productOf(std::span<const std::uint64_t> sizes) {
    double product = 1;
    for (const std::uint64_t size : sizes)
        product *= static_cast<double>(size);
    return product;
}

/// The dimensions for the value of `name` that gives the count, taking them to grow with it.
std::vector<std::uint64_t> solveForName(const SourceOutline& outline, const Declaration& array,
                                        std::string_view name, std::uint64_t elementCount) {
    for (std::int64_t low = 0, high = static_cast<std::int64_t>(elementCount); low <= high;) {
        const std::int64_t middle = (low + high) / 2;
        std::vector<std::uint64_t> sizes = evaluateDimensions(outline, array, {name, middle});
        if (productOf(sizes) == static_cast<double>(elementCount))
            return sizes;
        if (productOf(sizes) < static_cast<double>(elementCount))
            low = middle + 1;
        else
            high = middle - 1;
    }
    return {};
}

} // namespace

std::optional<std::int64_t> constantValue(const SourceOutline& outline, Tokens expression,
                                          const SourceToken* place) {
    return evaluateTokens(outline, expression, place, {});
}

std::vector<std::uint64_t> dimensionsOf(const SourceOutline& outline, const Declaration& array,
                                        std::uint64_t elementCount) {
    std::vector<std::uint64_t> sizes = evaluateDimensions(outline, array, {});
    if (std::ranges::count(sizes, 0) == 1) {
        std::uint64_t& unknown = *std::ranges::find(sizes, 0);
        unknown = 1;
        unknown = static_cast<std::uint64_t>(static_cast<double>(elementCount) / productOf(sizes));
    }
    if (productOf(sizes) == static_cast<double>(elementCount))
        return sizes;

    std::set<std::string_view> names;
    for (const Tokens dimension : array.dimensions)
        collectNames(outline, dimension, array.name, names);
    std::set<std::vector<std::uint64_t>> solutions;
    for (const std::string_view name : names)
        solutions.insert(solveForName(outline, array, name, elementCount));
    solutions.erase(std::vector<std::uint64_t>());
    return solutions.size() == 1 ? *solutions.begin() : std::vector<std::uint64_t>();
}

} // namespace blockscope
