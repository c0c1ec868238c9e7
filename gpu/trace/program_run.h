#pragma once

#include "gpu/support/index_set.h"
#include "gpu/support/shared_bytes.h"
#include "gpu/trace/event.h"
#include "gpu/trace/source_position.h"
#include "gpu/trace/stream_place.h"

#include <algorithm>

// What the trace of a whole program holds beyond a scenario's.

namespace blockscope {

/// The host reads or writes part of a buffer: one side of a copy, a memset, or an operand of a library's
/// call.
struct Transfer {
    /// The runtime function, such as "cudaMemcpyAsync". Empty where host code itself touched managed or
    /// pinned memory while a kernel could be writing it.
    std::string call;
    SourcePosition position;
    BufferId buffer{};
    bool writes = false;
    /// It does not fit in the buffer, or the buffer was freed. The call failed, and nothing was moved.
    bool isOutOfBounds = false;
    /// `rows` runs of `rowBytes` bytes that start `pitchBytes` apart. Only a 2D copy has more than one.
    std::uint64_t offsetBytes = 0;
    std::uint64_t rowBytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t pitchBytes = 0;
    /// How many of the trace's launches had started before it.
    std::uint32_t launchesBefore = 0;
    StreamPlace place;
    /// The bytes of the buffer that a copy within the device filled from ones that nothing had written, or
    /// that a library read although nothing had written them.
    std::vector<IndexSet::Run> unwritten;
    /// Host code, at a time when all of its accesses were logged. Each row is the first byte of one.
    bool isFollowed = false;
    /// It may be an atomic read-modify-write.
    bool isUpdate = false;
    /// Host code that, by its source, neither polls nor sets a flag.
    bool isPlain = false;
    /// A loop went on through these bytes unobserved, and may have stopped short of their end.
    bool isEstimated = false;
    /// cuBLAS or cuRAND computes with these bytes, or has computed them. All operands of a call share a
    /// place.
    bool isComputed = false;

    bool operator==(const Transfer&) const = default;
};

/// A launch that was suspended went on, up to its next resumption or its end.
struct Resumption {
    std::uint32_t launch = 0;
    /// How many events it had logged before.
    std::uint32_t eventsBefore = 0;
    std::uint32_t launchesBefore = 0;
    std::uint32_t transfersBefore = 0;

    bool operator==(const Resumption&) const = default;
};

/// A launch that a kernel made, and all that it made in turn. Their places put them after all of the parent,
/// but only what happens before `event` is sure to be.
struct ChildLaunches {
    std::uint32_t parent = 0;
    /// The call, counted from the parent's first event.
    EventIndex event = 0;
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    bool operator==(const ChildLaunches&) const = default;
};

/// A host function that ended while host code was followed.
struct HostFunctionEnd {
    /// Its place in its stream.
    StreamMark function;
    /// The accesses by host code that are before its end.
    std::vector<StreamMark> after;
    /// The next `StreamPlace::number` at that time.
    std::uint32_t number = 0;

    bool operator==(const HostFunctionEnd&) const = default;
};

/// What a buffer held just before or just after a launch. There is one only where the contents differ from
/// the previous snapshot or, for the first, from `Buffer::before`.
struct Snapshot {
    BufferId buffer{};
    std::uint32_t launch = 0;
    bool isAfter = false;
    SharedBytes contents;

    bool operator==(const Snapshot&) const = default;
};

/// The calls of one runtime function, from one line, that failed in the same way.
struct FailedCall {
    std::string function;
    SourcePosition position;
    /// Such as "cudaErrorInvalidValue". Empty if the call is wrong and yet returns success: `reason` then
    /// completes "cublasSgemm at line 9 ...".
    std::string error;
    /// Completes "cudaMemcpy failed: ...". Advice may follow a semicolon.
    std::string reason;
    std::uint64_t count = 1;
    /// How many of the trace's launches the host had issued before the first of them.
    std::uint32_t launchesBefore = 0;

    bool operator==(const FailedCall&) const = default;
};

/// A launch or copy uses a buffer, and nothing orders it after the buffer's `cudaMallocAsync`, or before a
/// free that does not wait for the device.
struct LifetimeRace {
    struct Side {
        /// The runtime function. Empty for a launch.
        std::string call;
        SourcePosition position;
        StreamId stream{};
        /// How many of the trace's launches the host had issued before it.
        std::uint32_t launchesBefore = 0;

        bool operator==(const Side&) const = default;
    };

    BufferId buffer{};
    Side use;
    Side allocationOrFree;
    bool isFree = false;
    std::uint64_t count = 1;
    /// No race after all: the use is ordered, and after the free of a graph's allocation.
    bool isAfterFree = false;

    bool operator==(const LifetimeRace&) const = default;
};

/// A `cudaEventRecord` that nothing waited for before one on another stream replaced it.
struct ReplacedRecord {
    /// What a wait would have covered.
    StreamMark covered;
    SourcePosition position;
    SourcePosition replacedAt;

    bool operator==(const ReplacedRecord&) const = default;
};

enum class ProgramEnd : std::uint8_t {
    Exited,   ///< `main` returned, or the program called exit. `status` is its exit status.
    Crashed,  ///< `status` is the signal, and `detail` says what is known: "SIGSEGV: the host read ...".
    TimedOut, ///< It met the time limit in host code or, if `detail` says so, between CUDA calls.
    /// Blockscope ended it. `detail` says why in whole sentences, or is empty if the last launch's end does.
    Stopped,
};
template <>
struct EnumNames<ProgramEnd> {
    static constexpr std::array kNames{"exited", "crashed", "timed-out", "stopped"};
};

/// A file as a program left it, for the comparison with a reference.
struct WrittenFile {
    std::string name;
    /// In base64. Empty if the file is too large.
    std::optional<std::string> contents;
    /// For a reference's: '1' for each number of a text, or else each byte, that comes from a kernel's
    /// result, and '0' for the others. Empty if that is not known.
    std::string resultMask;
    bool isText = false;

    bool operator==(const WrittenFile&) const = default;
};

struct ProgramRun {
    std::vector<std::string> arguments;
    ProgramEnd end = ProgramEnd::Exited;
    std::int32_t status = 0;
    std::string detail;
    /// Its standard error. Its standard output, with what the kernels printed, is `Trace::output`.
    std::string errorOutput;
    /// Sentences about what is no finding but worth knowing, such as output that was cut.
    std::vector<std::string> remarks;
    /// In the order carried out.
    std::vector<Transfer> transfers;
    /// By launch, with those from before it first. They cover the first `snapshotLaunches` launches.
    std::vector<Snapshot> snapshots;
    std::uint32_t snapshotLaunches = 0;
    /// Places at which no byte moves: allocations and frees in a stream, and joins. A join has a stream of
    /// its own, and a mark for it stands for all of its marks, which keeps every `StreamPlace::after` short.
    std::vector<StreamPlace> joins;
    /// Without those that another finding explains: a refused launch, a copy that does not fit, a kernel's
    /// fault.
    std::vector<FailedCall> failedCalls;
    std::vector<LifetimeRace> lifetimeRaces;
    std::vector<ReplacedRecord> replacedRecords;
    /// By `StreamPlace::number`: the first number given out after any host thread had waited for that
    /// operation, or 0. Empty unless host threads may order each other by means that are not followed.
    std::vector<std::uint32_t> firstWaits;
    /// Sentences on what host code did that could not be checked. They make the run incomplete.
    std::vector<std::string> uncheckedHostCode;
    /// The names of the sources in which the compiler found a kernel.
    std::vector<std::string> kernelSources;
    /// Both in the order in which they happened.
    std::vector<Resumption> resumptions;
    std::vector<HostFunctionEnd> hostFunctionEnds;
    /// Without tail launches, and without those of a summarized parent.
    std::vector<ChildLaunches> childLaunches;
    /// Only a reference keeps them, and only those that hold its results.
    std::vector<WrittenFile> writtenFiles;

    /// True if the launch waited for a flag while other work ran.
    [[nodiscard]] bool wasResumed(std::uint32_t launch) const {
        return std::ranges::find(resumptions, launch, &Resumption::launch) != resumptions.end();
    }
    /// True if it ended by itself, with a status other than 0.
    [[nodiscard]] bool hasFailed() const { return end == ProgramEnd::Exited && status != 0; }

    bool operator==(const ProgramRun&) const = default;
};

} // namespace blockscope
