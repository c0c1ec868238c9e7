#pragma once

#include "gpu/cuda/device_memory.h"
#include "gpu/cuda/gpu_context.h"
#include "gpu/cuda/instrumenter.h"
#include "gpu/cuda/log_protocol.h"

namespace blockscope::cuda {

/// What one launch at a time runs in. A suspended kernel keeps its context to itself: there the driver would
/// wait for it before it loads another kernel, and it may fill every SM.
class LaunchContext {
public:
    std::optional<GpuContext> context;
    std::uint64_t printfBufferBytes = 0;
    /// The next run often has the same kernels, which then need not be instrumented again.
    std::map<std::tuple<std::shared_ptr<const Kernel>, Build, KernelForm>, FunctionHandle> functions;
    bool isTaken = false;

    // Both need `context` to be the current one.

    /// Makes the control block, the counters and the log ready for an instrumented launch.
    [[nodiscard]] LogArguments prepare(const LaunchRequest& request, const AddressSpace& space,
                                       const shadow::State& state);
    /// A suspended kernel may be handed a buffer that is newer than itself.
    void updateAllocations(const AddressSpace& space);

private:
    /// Returns the events that there is room for.
    std::uint64_t reserveLog(const LaunchRequest& request);
    /// Returns true if they are not those that the control block has.
    bool takeAllocations(const AddressSpace& space);

    /// The `ControlBlock`, and after it the `VisitCounters`.
    MappedMemory m_control;
    MappedMemory m_log;
    std::optional<std::vector<AddressSpace::Allocation>> m_allocations;
};

} // namespace blockscope::cuda
