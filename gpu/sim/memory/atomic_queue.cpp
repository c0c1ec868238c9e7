#include "gpu/sim/memory/atomic_queue.h"

#include "gpu/sim/memory/transfer.h"

namespace blockscope::sim {
namespace {

/// Of one batch, and of all that have ended. A thread that has more waits for its turn.
constexpr std::size_t kMostQueuedAtomics = 1 << 20;

void applyAndClear(std::vector<QueuedAtomic>& atomics) {
    for (const QueuedAtomic& atomic : atomics)
        forElement(atomic.op->access.elementBytes, [&]<typename T>(T /*zero*/) {
            updateCell<T>(atomic.cell, atomic.op->update, atomic.first, atomic.second, MemorySpace::Global);
        });
    atomics.clear();
}

} // namespace

bool BatchOrder::waitUntilDue(std::uint64_t batch) {
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, [&] { return isDue(batch) || m_isAbandoned; });
    return !m_isAbandoned;
}

void BatchOrder::finish(std::uint64_t batch, std::vector<QueuedAtomic>& atomics) {
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock,
                   [&] { return isDue(batch) || m_isAbandoned || m_finishedAtomics < kMostQueuedAtomics; });
    if (!isDue(batch)) {
        m_finishedAtomics += atomics.size();
        m_finished[batch] = std::exchange(atomics, {});
        return;
    }
    applyAndClear(atomics);
    for (++batch; !m_finished.empty() && m_finished.begin()->first == batch; ++batch) {
        m_finishedAtomics -= m_finished.begin()->second.size();
        applyAndClear(m_finished.extract(m_finished.begin()).mapped());
    }
    m_due.store(batch, std::memory_order_release);
    m_changed.notify_all();
}

void BatchOrder::abandon() {
    const std::lock_guard lock(m_mutex);
    m_isAbandoned = true;
    m_changed.notify_all();
}

void AtomicQueue::finishBatch() {
    m_order.finish(m_batch, m_queued);
    m_buffers = 0;
}

bool AtomicQueue::queueOrCatchUp(const Warp& warp, const Op& op, const Request& request) {
    if (op.kind == OpKind::Atomic && !m_order.isDue(m_batch) && m_queued.size() < kMostQueuedAtomics) {
        forEachLane(request.lanes, [&](unsigned lane) {
            m_queued.push_back({request.bytes + request.shape->distances[lane], &op,
                                warp.registers.read(op.rows.inputs[0], lane),
                                warp.registers.read(op.rows.inputs[1], lane)});
        });
        m_buffers |= bitOf(request.buffer);
        return true;
    }
    // A block may read or overwrite what its own atomics have made.
    if (!m_order.isDue(m_batch) && !m_order.waitUntilDue(m_batch))
        return true;
    applyAndClear(m_queued);
    m_buffers = 0;
    return false;
}

} // namespace blockscope::sim
