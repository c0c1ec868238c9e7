#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// A variable of the source in local memory. The compiler puts all of a function's into one of PTX's.
struct LocalObject {
    /// Its name in `FlatKernel::locals`.
    std::string variable;
    /// Without debug sections it has no name, and its size includes the padding after it.
    SourceVariable source;
    /// The arrays among its members.
    std::vector<SourceVariable> arrays;
    /// The instruction at which its function starts to use local memory.
    std::optional<std::size_t> birth;
    /// Accesses that are not known may reach it.
    bool escapes = false;
    /// An access to it is volatile, or has no constant place inside it.
    bool isIndexed = false;
    /// It is given to a function such as vprintf.
    bool isArgument = false;
};

/// A load or store whose address can have come from one local object only.
struct LocalAccess {
    enum class Offset : std::uint8_t {
        Constant,
        Indexed, ///< `offsetBytes` plus something that is not known.
        Unknown,
    };

    std::size_t object = 0;
    Offset kind = Offset::Constant;
    /// From the object's start.
    std::int64_t offsetBytes = 0;
    std::uint64_t sizeBytes = 0;
};

struct LocalObjects {
    std::vector<LocalObject> objects;
    /// By instruction.
    std::vector<std::optional<LocalAccess>> accesses;

    /// True if the access has a constant place inside its object.
    [[nodiscard]] bool isPlaced(const LocalAccess& access) const;
};

/// Follows pointers to local variables through registers and local memory. It needs the variables of inlined
/// functions still apart.
[[nodiscard]] LocalObjects findLocalObjects(const FlatKernel& kernel);

} // namespace blockscope::ptx
