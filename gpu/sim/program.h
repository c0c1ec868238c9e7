#pragma once

#include "gpu/device/kernel.h"
#include "gpu/sim/ops/atomics.h"
#include "gpu/sim/ops/compute.h"
#include "gpu/sim/ops/special_registers.h"
#include "gpu/trace/trace.h"

#include <memory>

namespace blockscope::sim {

/// Index of a warp's register or, with `kConstantRow` set, of one of the program's constants.
using Row = std::uint32_t;
constexpr Row kConstantRow = 0x80000000;
constexpr Row kZeroRow = kConstantRow;
/// Takes results that nothing reads.
constexpr Row kSinkRow = 0;
constexpr Row kCarryRow = 1;

enum class OpKind : std::uint8_t {
    Arithmetic,
    Load,
    Store,
    Atomic,
    Branch,
    Exit,
    Barrier,
    Collective, ///< Waits for the lanes of a mask: a shuffle, a vote, a match or `__syncwarp`.
    ActiveMask,
    Clock,
    Fence,
    Sleep,
    Print,
    Trap,
    Nothing,
    Unsupported,
};

/// The operation of a `Collective`, or the reduction of a `Barrier`.
enum class Exchange : std::uint8_t {
    None,
    Up,
    Down,
    Butterfly,
    Index,
    All,
    Any,
    Uniform,
    Ballot,
    Count,
    MatchAny,
    MatchAll,
    Reduce, ///< By `Op::update`.
};

/// A decoded instruction.
struct Op {
    OpKind kind = OpKind::Unsupported;
    bool isGuarded = false;
    bool guardIsNegated = false;
    Row guard = kZeroRow;
    std::array<Row, kMostOperands> results{kSinkRow, kSinkRow, kSinkRow, kSinkRow};
    /// The operands that are read, in order, apart from the address.
    std::array<Row, kMostOperands> inputs{kZeroRow, kZeroRow, kZeroRow, kZeroRow};
    Compute compute;
    const InstructionFacts* facts = nullptr;
    /// Null if the instruction is not logged.
    const Site* site = nullptr;

    ptx::Space space = ptx::Space::Generic;
    Row address = kZeroRow;
    std::uint64_t addressMask = ~std::uint64_t{0};
    std::int64_t addressOffset = 0;
    std::uint8_t elementBytes = 0;
    std::uint8_t elements = 1;
    bool isSigned = false;
    AtomicUpdate update = nullptr;
    /// Index into `Warp::polls`, if `facts->folds`.
    std::uint32_t poll = 0;

    std::uint32_t target = 0;
    /// The rows of `BackEdge::state`.
    std::vector<Row> loopState;

    Exchange exchange = Exchange::None;
    /// A collective's mask of lanes, or a barrier's thread count.
    Row members = kZeroRow;
    /// The predicate that a vote or a barrier's reduction takes is `inputs[predicate]`.
    std::uint8_t predicate = 0;
    bool predicateIsNegated = false;
};

/// A kernel decoded for the interpreter. It points into the kernel, which it keeps alive.
struct Program {
    std::shared_ptr<const Kernel> kernel;
    std::vector<Op> ops;
    std::uint32_t rowCount = kCarryRow + 1;
    std::vector<Lanes> constants{Lanes{}};
    /// The special registers, such as `%tid.x`, that a warp gets at its start.
    std::vector<std::pair<SpecialRegister, Row>> specials;
    std::vector<std::uint32_t> parameterOffsets;
    std::uint32_t parameterBytes = 0;
    std::uint32_t localBytes = 0;
    std::uint32_t pollCount = 0;
};

/// An instruction that is not supported becomes an `Unsupported` op, which matters only if it is reached.
[[nodiscard]] Program decode(std::shared_ptr<const Kernel> kernel, Build build);

} // namespace blockscope::sim
