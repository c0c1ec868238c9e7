#pragma once

#include "gpu/ptx/syntax/module.h"

// With `-G` the compiler still inlines `__forceinline__` functions, but writes no `inlined_at`. Only the
// DWARF sections then say which line made the call. They also name the variables in local memory.

namespace blockscope::ptx {

/// The contents of a `.section`. It points into the text that it was read from.
struct DebugSection {
    std::vector<std::uint8_t> bytes;
    /// By offset: the values that are given by name. Their bytes are zeros.
    struct Symbol {
        std::string_view name;
        std::size_t sizeBytes = 0;
    };
    std::map<std::size_t, Symbol> symbols;
};

class Lexer;
/// Reads from the opening brace through the closing one.
[[nodiscard]] DebugSection parseDebugSection(Lexer& lexer);

/// Gives local variables their `contents` and, if asked, adds to each instruction's origin the calls that it
/// was inlined at, as far as the sections can be read.
void addDebugFacts(Module& module, const DebugSection& abbreviations, const DebugSection& info,
                   bool lacksInlinedCalls);

} // namespace blockscope::ptx
