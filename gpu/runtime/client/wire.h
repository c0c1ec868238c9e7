#pragma once

#include "gpu/runtime/client/texture_wire.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

/// What a program's process and Blockscope's say to each other. Both sides are built from this one file, so
/// it has no version. The program sends a `Request`, the call and its payload, and waits for the `Reply`.
namespace blockscope::wire {

/// The descriptors that the program starts with, well above those that it opens itself.
constexpr int kSocket = 200;
/// The file behind all managed and pinned memory, which both processes map.
constexpr int kHostMemoryFile = 201;
/// For a script: the stand-in driver, which it preloads.
constexpr int kDriverLibrary = 202;
/// Pageable memory is copied in pieces, through the start of that file. A piece lies at its offset in the
/// copy's packed rows, modulo `kStagingBytes`.
constexpr std::uint64_t kPieceBytes = 1 << 20;
constexpr std::uint64_t kStagingBytes = 2 * kPieceBytes;

/// The values of `cudaError_t` that Blockscope's side gives.
enum class Status : std::int32_t {
    Success = 0,
    InvalidValue = 1,
    MemoryAllocation = 2,
    InvalidConfiguration = 9,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidResourceHandle = 400,
    /// The call would have to wait for work that is held up, and has done nothing.
    NotReady = 600,
    IllegalAddress = 700,
    LaunchOutOfResources = 701,
    Assert = 710,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
};

using Address = std::uint64_t;
/// A `cudaStream_t`. 0 is the legacy default stream.
enum class Stream : std::uint64_t {};
enum class Event : std::uint64_t {};
enum class Module : std::uint64_t {};

struct Nothing {};
struct Range {
    Address begin = 0;
    std::uint64_t sizeBytes = 0;
};
enum class MemoryKind : std::uint32_t { Device, Managed, Pinned, Pageable };
struct Allocation {
    Range range;
    MemoryKind kind = MemoryKind::Pageable;
    /// Where in `kHostMemoryFile` managed or pinned memory lies.
    std::uint64_t fileOffset = 0;
};
/// Rows of bytes.
struct Rows {
    Address begin = 0;
    std::uint64_t pitchBytes = 0;
};

/// Says what host code may do to pages of managed or pinned memory. They are closed while the device may
/// still be writing in them, and read-only while it may be reading in them, so that code which comes early
/// faults. They are read-only too while the device has the same bytes, so that a change is noticed.
struct Guard {
    enum class Access : std::uint8_t { None, Read, All };
    Range pages;
    Access access = Access::All;
    /// `pages` are then bytes of registered memory. All of a registration is opened before any is closed.
    bool isRegistered = false;
};

/// Host threads are numbered below this. Those that share a number count as one.
constexpr std::uint32_t kThreads = 64;
/// The one that runs host functions.
constexpr std::uint32_t kFunctionThread = kThreads - 1;

struct Caller {
    std::uint32_t thread = 0;
    /// For each other thread: its calls up to this number happen before this one.
    std::array<std::uint32_t, kThreads> clock{};
    /// The program has no other thread that could make a call.
    bool isAlone = true;
    /// Those that it has are in a join, or wait for a condition variable or for the device.
    bool othersAreBlocked = true;
};

// The calls. One that answers with more than its status names the type as `Answer`.

struct GetDeviceAddresses {
    using Answer = Range;
};
/// The answer's payload is the device's name.
struct GetMemoryInfo {
    struct Answer {
        std::uint64_t freeBytes;
        std::uint64_t totalBytes;
    };
};
struct GetAttribute {
    using Answer = std::int32_t;
    std::int32_t attribute;
};
struct UseLimit {
    using Answer = std::uint64_t;
    std::int32_t limit;
    bool sets;
    std::uint64_t value;
};
struct ResetDevice {};

/// The payload is its PTX.
struct RegisterModule {
    using Answer = Module;
};
/// A kernel or a variable. The payload is its name in the PTX.
struct RegisterSymbol {
    Module module;
    Address hostAddress;
    bool isKernel;
};
struct LocateVariable {
    using Answer = Allocation;
    Address hostAddress;
};
/// The answer's payload is a `std::uint32_t` for the size of each parameter.
struct GetParameters {
    Address kernel;
};
struct DescribeKernel {
    struct Answer {
        std::uint64_t sharedBytes;
        std::uint64_t localBytes;
        std::int32_t mostThreads;
        std::int32_t mostDynamicSharedBytes;
        std::int32_t ptxVersion;
        std::int32_t registers;
    };
    Address kernel;
};
struct AllowDynamicShared {
    Address kernel;
    std::int32_t sizeBytes;
};
struct GetBlocksPerSm {
    using Answer = std::int32_t;
    Address kernel;
    std::int32_t threads;
    std::uint64_t dynamicSharedBytes;
};
/// The payload is the arguments, one after another.
struct Launch {
    Address kernel;
    std::array<std::uint32_t, 3> grid;
    std::array<std::uint32_t, 3> block;
    std::uint64_t dynamicSharedBytes;
    Stream stream;
    bool isCooperative;
    /// Programmatic dependent launch: it may start before the kernel ahead of it has ended.
    bool mayStartEarly;
    /// It is only refused if it breaks a limit, and else nothing happens.
    bool isTrial;
};

struct Allocate {
    using Answer = Allocation;
    MemoryKind kind;
    std::uint64_t rowBytes;
    std::uint64_t rows;
    /// The registered memory for which it stands in, or 0. Only the runtime's own host code touches a
    /// stand-in.
    Address standsInFor;
    /// It comes from `cudaMallocAsync`, in `stream`.
    bool isFromPool;
    Stream stream;
};
struct Free {
    using Answer = Allocation;
    Address begin;
    bool isPinned;
    bool waits;
    /// For one that does not wait.
    Stream stream;
};
/// For an allocation of a graph's, which keeps its address from launch to launch.
struct UseGraphMemory {
    enum Step : std::uint8_t {
        Adopt,        ///< It is not there until a launch allocates it.
        RequireFreed, ///< Fails if an earlier launch's is still there.
        Allocate,
        Drop, ///< No graph has it any more.
    };
    Step step;
    Address begin;
    Stream stream;
};
/// The program has mapped managed or pinned memory, which work may be using already. It gets its guards.
struct NoteMapped {
    Address begin;
};
struct DescribePointer {
    using Answer = Allocation;
    Address address;
};
struct Copy {
    Rows to;
    Rows from;
    std::uint64_t rowBytes;
    std::uint64_t rows;
    Stream stream;
    bool isAsync;
    /// What the program's `cudaMemcpyKind` claims.
    bool mustGoToDevice;
    bool mustComeFromDevice;
};
struct Fill {
    Rows to;
    std::uint64_t rowBytes;
    std::uint64_t rows;
    Stream stream;
    bool isAsync;
    /// Its lowest `valueBytes` are repeated: 1, 2 or 4.
    std::uint32_t value;
    std::uint8_t valueBytes = 1;
};

struct CreateStream {
    using Answer = Stream;
    std::uint32_t flags;
    std::int32_t priority;
    /// A thread's default stream, which outlasts a reset.
    bool isPerThread;
};
/// Makes one of the streams on which an executable graph's nodes run.
struct CreateBranch {
    using Answer = Stream;
    std::uint32_t graph;
    std::uint32_t branch;
};
/// Reads the value of a graph's conditional handle, after the work in `stream`. It is no wait of the host's.
struct ReadCondition {
    using Answer = std::uint32_t;
    Address handle;
    Stream stream;
};
struct DescribeStream {
    using Answer = CreateStream;
    Stream stream;
};
struct DestroyStream {
    Stream stream;
};
struct CreateEvent {
    using Answer = Event;
    bool isTimed;
};
struct DestroyEvent {
    Event event;
};
struct RecordEvent {
    Event event;
    Stream stream;
};
struct MakeStreamWait {
    Stream stream;
    Event event;
};
struct GetElapsedMs {
    using Answer = float;
    Event start;
    Event end;
};
/// All that any stream is given from now on follows all that any was given so far. The host does not wait.
struct JoinStreams {};
struct WaitForDevice {};
struct WaitForStream {
    Stream stream;
    bool isQuery = false;
};
struct WaitForEvent {
    Event event;
    bool isQuery = false;
};
struct QueueHostFunction {
    /// True if nothing holds it up.
    using Answer = bool;
    Stream stream;
    Address function;
};
/// `kFunctionThread` waits for a host function that nothing holds up any more.
struct BeginHostFunction {
    struct Answer {
        Address function;
        /// Of the work before it.
        Status status;
    };
};
struct EndHostFunction {};
/// Lets suspended launches go on, for a program whose accesses to registered memory do not all fault.
struct Advance {};
/// Host code touched an address that it may not.
struct Fault {
    struct Answer {
        bool mayRetry;
        /// Set if the page must be opened for this one instruction, and then be protected so again.
        Guard::Access afterStep = Guard::Access::All;
        /// The same answer holds for such accesses to these bytes, until a call other than this is made.
        Range alike;
    };
    Address address;
    bool writes;
    /// The processor can step, and has not yet done so too often.
    bool canStep;
    bool hasTrapFlag;
    /// The instruction has a lock prefix, or is an exchange.
    bool isUpdate;
    /// It has faulted before, and has still not run.
    bool isSameInstruction;
};
/// The program's side could not close some registered memory.
struct NoteUnguarded {};

/// The program's side has failed a call by itself. The payload is the reason.
struct NoteFailure {
    Status status;
};

/// Gets no reply. The payload is the problem, a zero byte, and the next step.
struct StopAsUnsupported {};

/// Starts a line of the answer to `ListSymbols`.
enum class SymbolKind : char { Kernel = 'K', Variable = 'V', ManagedVariable = 'M', SourceFile = 'F' };
/// The payload is PTX. The answer's has a line for each name or path in it; after a kernel's name come the
/// offset and size of each parameter.
struct ListSymbols {};
/// The answer is true in the as-written build. Its payload is the path of NVIDIA's library, if there is one.
struct LocateNvrtc {
    using Answer = bool;
};
// See script_hooks.h for these three. Each payload is the function's texts, with a zero byte after each.
struct AddSource {
    using Answer = std::uint32_t;
};
struct PlaceText {};
struct DescribeArray {
    Address address;
    std::int32_t dimensions;
    std::array<std::uint64_t, 8> shape;
};
/// Set in each frame of a script's stack, so that none is 0.
constexpr Address kScriptFrame = Address{1} << 63;

// These are in library_wire.h.
struct RunBlas;
struct UseGenerator;
struct NoteLibraryFailure;

/// A call's number is its place here.
using Calls =
    std::tuple<GetDeviceAddresses, GetMemoryInfo, GetAttribute, UseLimit, ResetDevice, RegisterModule,
               RegisterSymbol, LocateVariable, GetParameters, DescribeKernel, AllowDynamicShared,
               GetBlocksPerSm, ListSymbols, LocateNvrtc, AddSource, PlaceText, DescribeArray, Launch,
               Allocate, Free, DescribePointer, Copy, Fill, CreateStream, DescribeStream, DestroyStream,
               CreateEvent, DestroyEvent, RecordEvent, MakeStreamWait, GetElapsedMs, WaitForDevice,
               WaitForStream, WaitForEvent, Fault, NoteFailure, JoinStreams, QueueHostFunction,
               BeginHostFunction, EndHostFunction, Advance, NoteUnguarded, NoteMapped, CreateTexture,
               DestroyTexture, StopAsUnsupported, RunBlas, UseGenerator, NoteLibraryFailure, CreateBranch,
               UseGraphMemory, ReadCondition>;

template <typename Call, std::uint32_t Number = 0>
constexpr std::uint32_t numberOf() {
    if constexpr (std::is_same_v<Call, std::tuple_element_t<Number, Calls>>)
        return Number;
    else
        return numberOf<Call, Number + 1>();
}

template <typename Call, typename = void>
struct AnswerOf {
    using Type = Nothing;
};
template <typename Call>
struct AnswerOf<Call, std::void_t<typename Call::Answer>> {
    using Type = typename Call::Answer;
};

struct Request {
    std::uint32_t number = 0;
    std::uint64_t payloadBytes = 0;
    /// Counts the calls of all threads.
    std::uint32_t callNumber = 0;
    Caller caller;
    /// The runtime function that the program called.
    std::array<char, 64> function{};
    /// Return addresses, innermost first, and then zeros.
    std::array<Address, 48> stack{};
    std::array<std::byte, 96> call{};
};

/// After it come the payload, the two texts and the guards.
struct Reply {
    Status status = Status::Success;
    /// The call goes on. The program moves the piece, applies the guards, sends one byte and waits again.
    bool isInterim = false;
    /// Work is held up, so any call or fault may run some, and all accesses to memory that it can reach
    /// fault.
    bool isFollowed = false;
    /// Pages are open for a thread that has waited, and a later call closes them for the others.
    bool hasPagesToClose = false;
    /// Of a copy, as offsets into its packed rows.
    Range piece;
    std::uint64_t payloadBytes = 0;
    /// What kernels printed, for the program's standard output and standard error.
    std::uint64_t outputBytes = 0;
    std::uint64_t errorOutputBytes = 0;
    /// How many `Guard`s follow.
    std::uint64_t guards = 0;
    std::array<std::byte, 48> answer{};
};

} // namespace blockscope::wire
