#pragma once

#include "gpu/source/tokens.h"

// Where, in a statement, a call puts the pointer that it makes.

namespace blockscope {

/// Something that can be assigned to, such as `grid.cells[i]`. Empty if it is unknown.
struct Target {
    /// The variable that it starts with, after any `this->`.
    std::string root;
    /// The rest, such as ".cells[i]".
    std::string rest;

    [[nodiscard]] bool isKnown() const { return !root.empty(); }
    bool operator==(const Target&) const = default;
};

/// What an argument passes, by address, by reference or by value: `d_a` for `(void**)&d_a`.
[[nodiscard]] Target targetOfArgument(Tokens argument);

/// What receives the value of the expression that starts at `index`: `a` in `a = (float*)make(n)`, in
/// `Owner a(make(n))` and in `a.reset(make(n))`. The root is "return" for a value that is returned.
[[nodiscard]] Target targetOfValue(Tokens statement, std::size_t index);

/// The object whose method is named at `index`.
[[nodiscard]] Target targetOfMethod(Tokens statement, std::size_t index);

} // namespace blockscope
