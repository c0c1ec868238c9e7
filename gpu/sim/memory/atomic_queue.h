#pragma once

#include "gpu/sim/memory/request_shape.h"
#include "gpu/sim/warp.h"

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

// Where blocks run in parallel, their atomics on global memory take effect in the order of the blocks, so
// that a floating-point sum is the same on any number of cores. No kernel that runs so uses a global
// atomic's result.

namespace blockscope::sim {

struct QueuedAtomic {
    std::byte* cell = nullptr;
    const Op* op = nullptr;
    std::uint64_t first = 0;
    std::uint64_t second = 0;
};

/// The order of one launch's batches of blocks, which are numbered from 0. All host threads share it.
class BatchOrder {
public:
    /// True once all batches before this one have taken effect.
    [[nodiscard]] bool isDue(std::uint64_t batch) const {
        return m_due.load(std::memory_order_acquire) == batch;
    }
    /// Returns false if the launch is abandoned first.
    [[nodiscard]] bool waitUntilDue(std::uint64_t batch);
    /// Takes the atomics that an ended batch has left, and applies those of the batches that are then due.
    void finish(std::uint64_t batch, std::vector<QueuedAtomic>& atomics);

    void abandon();
    [[nodiscard]] bool isAbandoned() const { return m_isAbandoned; }

private:
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::atomic<std::uint64_t> m_due = 0;
    std::atomic<bool> m_isAbandoned = false;
    std::map<std::uint64_t, std::vector<QueuedAtomic>> m_finished;
    std::size_t m_finishedAtomics = 0;
};

/// Holds back the atomics of one host thread while its batch is not due.
class AtomicQueue {
public:
    explicit AtomicQueue(BatchOrder& order) : m_order(order) {}

    void startBatch(std::uint64_t batch) { m_batch = batch; }
    void finishBatch();

    /// Call it for each request to global memory. Returns true if it must not be made now.
    [[nodiscard]] bool takes(const Warp& warp, const Op& op, const Request& request) {
        return (op.kind == OpKind::Atomic || (m_buffers & bitOf(request.buffer)) != 0) &&
               queueOrCatchUp(warp, op, request);
    }

private:
    [[nodiscard]] static std::uint64_t bitOf(BufferId buffer) {
        return std::uint64_t{1} << indexOf(buffer) % 64;
    }
    bool queueOrCatchUp(const Warp& warp, const Op& op, const Request& request);

    BatchOrder& m_order;
    std::uint64_t m_batch = 0;
    std::vector<QueuedAtomic> m_queued;
    /// The bits of the buffers that those go to.
    std::uint64_t m_buffers = 0;
};

} // namespace blockscope::sim
