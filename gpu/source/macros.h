#pragma once

#include "gpu/source/tokens.h"

#include <deque>
#include <map>

namespace blockscope {

/// The `#define`s of a program, wherever they stand.
class Macros {
public:
    /// Takes in the definitions among a file's tokens.
    void read(Tokens file);

    /// The body of a macro without parameters. Empty if there is none, or if it is defined in several ways.
    [[nodiscard]] Tokens bodyOf(std::string_view name) const;
    /// `tokens` with each macro replaced once; one that is defined in several ways, by its first body.
    [[nodiscard]] std::vector<SourceToken> expandedOnce(Tokens tokens) const;

private:
    struct Macro {
        bool takesArguments = false;
        bool isAmbiguous = false;
        std::vector<std::string> parameters;
        std::vector<SourceToken> body;
    };

    void appendExpansion(const Macro& macro, std::span<const Tokens> arguments,
                         std::vector<SourceToken>& out) const;

    std::map<std::string_view, Macro> m_macros;
    /// The text of the words that ## made.
    mutable std::deque<std::string> m_pasted;
};

} // namespace blockscope
