#pragma once

#include "gpu/source/tokens.h"

namespace blockscope {

/// One declared name: `b` in `static const float a, *b[4] = {};`.
struct Declaration {
    /// Null for a parameter that has none.
    const SourceToken* name = nullptr;
    /// What all names of the statement share, specifiers included: `static const float`.
    Tokens type;
    int stars = 0;
    bool isReference = false;
    /// As in `float (*rows)[16]`.
    bool pointsToArray = false;
    std::vector<Tokens> dimensions;
    /// What follows `=`.
    Tokens initializer;
};

/// What the statement or parameter that `tokens` start with declares, if it looks like a declaration.
[[nodiscard]] std::vector<Declaration> readDeclarations(Tokens tokens);

/// True for a word that may stand in a declaration but does not name its type, such as `const`.
[[nodiscard]] bool isSpecifier(std::string_view word);

/// The index after the attribute that starts at `index`, such as `__align__(16)`; `index` if none does.
[[nodiscard]] std::size_t afterAttribute(Tokens tokens, std::size_t index);

/// The words that C++'s own number types are made of.
inline constexpr std::string_view kNumberTypeWords = "unsigned signed char short int long float double bool";

} // namespace blockscope
