#pragma once

#include "gpu/runtime/buffer_lifetimes.h"
#include "gpu/runtime/host_memory.h"
#include "gpu/runtime/page_guards.h"
#include "gpu/runtime/program_link.h"
#include "gpu/runtime/snapshots.h"
#include "gpu/runtime/stream_queues.h"
#include "gpu/runtime/unwritten_copies.h"
#include "gpu/source/buffer_naming.h"

namespace blockscope::runtime {

/// Which runtime function the program called, and from where.
struct CallSite {
    std::string function;
    /// The user's call stack, innermost first.
    std::vector<SourcePosition> stack;

    [[nodiscard]] SourcePosition position() const { return stack.empty() ? SourcePosition() : stack.front(); }
};

/// A program's allocations, and what the host does to them. Calls that fail throw `CallFailure`.
class ProgramMemory {
public:
    ProgramMemory(Recorder& recorder, StreamOrder& order, StreamQueues& queues, BufferOrigins& origins)
        : m_recorder(recorder), m_order(order), m_queues(queues), m_origins(origins),
          m_host(recorder, m_link.file()), m_guards(order), m_snapshots(recorder) {}

    [[nodiscard]] ProgramLink& link() { return m_link; }
    [[nodiscard]] std::uint64_t freeBytes() const {
        return m_recorder.device().info().memoryBytes - m_usedBytes;
    }

    wire::Allocation allocate(const wire::Allocate& call, const CallSite& site);
    wire::Allocation free(const wire::Free& call, const CallSite& site);
    /// `cudaFree` does not wait for the device before it frees what `cudaMallocAsync` gave.
    [[nodiscard]] bool isFromPool(wire::Address begin) const { return m_fromPool.contains(begin); }
    /// Frees all allocations but the pool's, and gives the host what the device holds in each `__managed__`
    /// variable.
    void reset();
    /// Makes the `__device__` variable at `address` a `__managed__` one.
    void manageVariable(DevicePointer address);
    void noteMapped(wire::Address begin);
    /// Pageable unless a live buffer holds the address.
    [[nodiscard]] wire::Allocation describe(wire::Address address) const;

    /// Returns true if the host has waited for the copy.
    bool copy(const wire::Copy& call, const CallSite& site);
    void fill(const wire::Fill& call, const CallSite& site);
    /// `shape` at `begin`, marked if it does not fit. Empty if no buffer is there.
    [[nodiscard]] std::optional<Transfer> locateTransfer(wire::Address begin, Transfer shape) const;
    // These three are for a library's call, whose transfers have their place.
    void recordOutOfBounds(const Transfer& transfer) { m_transfers.push_back(transfer); }
    void readOperand(Transfer transfer, std::span<std::byte> to);
    void writeOperand(Transfer transfer, std::span<const std::byte> from);
    void useGraphMemory(const wire::UseGraphMemory& call, const CallSite& site);
    /// Host code may go on if the fault was at a page that was only protected.
    wire::Fault::Answer resolveFault(const wire::Fault& fault, const CallSite& site);
    void setHostFunctionRuns(bool runs) { m_guards.setFunctionRuns(runs); }
    /// Where host code faulted, if it is followed there. It is while `StreamQueues::overlapsHost` holds.
    [[nodiscard]] std::optional<Recorder::Place> locateFollowed(wire::Address address) const;
    [[nodiscard]] bool followsHost() const { return m_guards.closesAll(); }
    [[nodiscard]] bool hasPagesToClose() const { return m_guards.hasPagesToClose(); }
    /// True if host code has read this address before, and has written nothing since.
    [[nodiscard]] bool isPoll(const wire::Fault& fault) const;
    /// Call it at the start of each call, before the caller changes. `next` is that call if it is a fault.
    void logSteppedAccess(const wire::Fault* next);
    /// `sentence` says what is not checked. It makes the run incomplete.
    void noteUnchecked(const std::string& sentence);
    [[nodiscard]] std::vector<wire::Guard> takeGuardChanges();

    void beforeLaunch(std::span<const Bytes> arguments);
    void beforeResumption();
    /// Call it each time that a launch has run. `kernel` is null if it was resumed.
    void afterLaunch(std::uint32_t number, const Kernel* kernel);
    /// Call it before the recorder finishes.
    void moveInto(ProgramRun& run);

private:
    /// How far host code has gone up a buffer.
    struct Loop {
        std::uint64_t next = 0;
        std::uint32_t steps = 0;
    };

    [[nodiscard]] std::uint32_t launchCount() const {
        return static_cast<std::uint32_t>(m_recorder.trace().launches.size());
    }
    [[nodiscard]] bool isPlainAccess(const wire::Fault& fault, const CallSite& site);
    wire::Fault::Answer follow(const Recorder::Place& place, const wire::Fault& fault, const CallSite& site);
    /// Records a write that leaves every byte unwritten.
    void discardContents(BufferId buffer, const BufferLifetimes::Operation& allocation);
    void freeGraphMemory(BufferId buffer, const BufferLifetimes::Operation& operation);
    void release(BufferId buffer, const std::optional<BufferLifetimes::Operation>& unwaited);
    /// True if the buffer was freed while the transfer was held up, which is then recorded as out of bounds.
    [[nodiscard]] bool isTooLate(const std::optional<Transfer>& transfer, const StreamPlace& place);
    void addProtections(BufferId buffer, std::optional<IndexSet::Range> pages,
                        std::vector<wire::Guard>& guards) const;
    void moveBytes(const std::optional<Transfer>& source, const std::optional<Transfer>& target,
                   std::uint64_t sizeBytes);
    /// A piece of the packed rows of a transfer that fits.
    void readRows(const Transfer& transfer, std::uint64_t packedOffset, std::span<std::byte> to);
    void writeRows(const Transfer& transfer, std::uint64_t packedOffset, std::span<const std::byte> from);
    /// Empty for pageable memory. A transfer that does not fit is recorded, and fails the call.
    [[nodiscard]] std::optional<Transfer> planTransfer(const wire::Rows& side, Transfer shape,
                                                       wire::Stream stream);
    void record(Transfer transfer, const StreamPlace& place);
    /// Records a race if the access is one.
    wire::Fault::Answer judgeHostAccess(BufferId buffer, std::uint64_t offsetBytes, const wire::Fault& fault,
                                        const CallSite& site);
    [[nodiscard]] BufferLifetimes::Operation operationAt(const StreamPlace& place,
                                                         const CallSite& site) const;

    Recorder& m_recorder;
    StreamOrder& m_order;
    StreamQueues& m_queues;
    BufferOrigins& m_origins;
    ProgramLink m_link;
    HostMemory m_host;
    PageGuards m_guards;
    BufferLifetimes m_lifetimes{m_order};
    std::vector<std::string> m_unchecked;
    /// For the reply to the current call.
    std::vector<wire::Guard> m_protections;
    Snapshots m_snapshots;
    UnwrittenCopies m_unwritten{m_recorder};
    /// What the program allocated and has not freed, and its `__managed__` variables.
    std::map<BufferId, wire::Allocation> m_allocations;
    std::set<wire::Address> m_fromPool;
    /// Those that a graph has a node for, and whether a launch has left each allocated.
    std::map<BufferId, bool> m_ofGraphs;
    std::set<BufferId> m_allocatedByGraphs;
    std::uint64_t m_usedBytes = 0;
    std::vector<Transfer> m_transfers;
    std::vector<Resumption> m_resumptions;
    /// The access that host code is making, and its address.
    std::optional<std::pair<wire::Address, Transfer>> m_stepped;
    std::set<wire::Address> m_addressesRead;
    /// By call stack.
    std::map<std::vector<SourcePosition>, bool> m_isPlainRead;
    /// By buffer, and whether they write.
    std::map<std::pair<BufferId, bool>, Loop> m_loops;
};

} // namespace blockscope::runtime
