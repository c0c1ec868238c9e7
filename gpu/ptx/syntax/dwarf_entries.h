#pragma once

#include "gpu/ptx/syntax/debug_info.h"

namespace blockscope::ptx {

enum class DwarfTag : std::uint64_t {
    Array = 0x01,
    Parameter = 0x05,
    Member = 0x0d,
    Pointer = 0x0f,
    Reference = 0x10,
    Inheritance = 0x1c,
    InlinedSubroutine = 0x1d,
    Subrange = 0x21,
    Variable = 0x34,
    RvalueReference = 0x42,
};

/// What is read of one entry of `.debug_info`. Entries refer to each other by their offsets there.
struct DwarfEntry {
    DwarfTag tag{};
    std::string_view name;
    std::uint64_t type = 0;
    /// The entry that has the name and type of this inlined copy.
    std::uint64_t original = 0;
    /// Of a type; or the count of a subrange.
    std::optional<std::uint64_t> size;
    /// Where a variable lies in `symbol`, or a member in its struct.
    std::optional<std::uint64_t> offsetBytes;
    std::string_view symbol;
    /// Of an inlined call.
    std::string_view beginLabel;
    std::string_view endLabel;
    Location call;
    std::vector<std::uint64_t> children;
};
using DwarfEntries = std::map<std::uint64_t, DwarfEntry>;

/// As far as the sections can be read. The entries point into `info`.
[[nodiscard]] DwarfEntries readDwarfEntries(const DebugSection& abbreviations, const DebugSection& info);

} // namespace blockscope::ptx
