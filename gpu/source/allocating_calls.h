#pragma once

#include "gpu/source/call_targets.h"
#include "gpu/source/element_types.h"

namespace blockscope {

/// The toolkit's classes that allocate, but only once they are given elements.
inline constexpr std::string_view kLibraryContainers = "device_vector universal_vector";

/// How a callee hands over the pointer that it made.
struct Handover {
    enum class Kind : std::uint8_t { Argument, Result, Construction, Method };

    Kind kind = Kind::Argument;
    /// Of the function or, for a construction, of the class; several have spaces between.
    std::string_view names;
    std::size_t argument = 0;
    /// What leads from the caller's variable to the pointer, such as ".cells".
    std::string rest;
};

struct AllocatingCall {
    Target target;
    /// Where it stands once macros are expanded.
    std::size_t index = 0;
    /// Its token in the source, or that of the macro that makes it.
    const SourceToken* place = nullptr;
    std::optional<ElementType> sizeofType;
};

struct AllocatingCalls {
    std::vector<AllocatingCall> calls;
    /// Each is made whenever the first is, and as often.
    bool runInTurn = true;
};

/// The calls that one frame of a stack may stand for, those inside the user's macros included.
[[nodiscard]] AllocatingCalls findAllocatingCalls(const SourceOutline& outline, const SourcePosition& frame,
                                                  const Handover& handover);

} // namespace blockscope
