#pragma once

#include "gpu/source/source_scan.h"

#include <set>

namespace blockscope {

/// A simple statement, or the head of an if, a loop or a switch.
struct SourceStatement {
    std::uint32_t firstLine = 0;
    std::uint32_t lastLine = 0;
    bool isLoop = false;
    /// It looks like a read through a subscript or a pointer.
    bool readsMemory = false;
    /// The last line of what a loop or a branch controls, and else `lastLine`.
    std::uint32_t bodyEnd = 0;
};

struct FunctionBody {
    /// Of the closing brace; 0 if the function was not found.
    std::uint32_t lastLine = 0;
    /// Only those that compute or test something.
    std::vector<SourceStatement> statements;
};

/// Of the function `name` that is defined at `line`, as far as its tokens show.
[[nodiscard]] FunctionBody functionBodyAt(std::span<const SourceToken> tokens, std::string_view name,
                                          std::uint32_t line);

/// A `__global__` or `__device__` function with a body, or a macro with parameters.
struct DeviceFunctionLines {
    /// `first` takes in the comment above it, and `head` does not.
    std::uint32_t first = 0;
    std::uint32_t head = 0;
    std::uint32_t last = 0;
    bool isKernel = false;
    bool isUsed = false;
};

/// In the order of the text. One is used if it has one of `linesRun`, or if it is no kernel and is named by
/// one that is used, or anywhere outside these functions.
[[nodiscard]] std::vector<DeviceFunctionLines> deviceFunctionsIn(std::span<const SourceToken> tokens,
                                                                 const std::set<std::uint32_t>& linesRun);

} // namespace blockscope
