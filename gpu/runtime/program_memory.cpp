#include "gpu/runtime/program_memory.h"

#include "gpu/runtime/call_failure.h"
#include "gpu/support/wording.h"

namespace blockscope::runtime {

using wire::MemoryKind;

wire::Allocation ProgramMemory::allocate(const wire::Allocate& call, const CallSite& site) {
    if (call.rowBytes == 0 || call.rows == 0)
        return {};
    const std::uint64_t roomBytes =
        call.kind == MemoryKind::Device ? freeBytes() : m_recorder.device().info().memoryBytes;
    if (call.rowBytes > roomBytes / call.rows)
        throw CallFailure(wire::Status::MemoryAllocation,
                          "it asks for more than the " +
                              counted(static_cast<std::int64_t>(roomBytes), "byte") + " that are free" +
                              (m_recorder.device().info().backend == Backend::Simulator
                                   ? "; if your GPU has more, choose a larger --device-model, such as h100"
                                   : ""));
    const BufferId id = m_recorder.allocate(
        {.name = "alloc" + std::to_string(m_origins.allocatedAt.size()),
         .type = CellType::UInt8,
         .shape = call.rows > 1 ? std::vector{call.rows, call.rowBytes} : std::vector{call.rowBytes},
         .initialized = call.kind != MemoryKind::Device,
         .allocatedAt = site.position()});
    m_origins.allocatedAt[id] = site.stack;
    wire::Allocation allocation{{indexOf(m_recorder.addressOf(id)), call.rowBytes * call.rows}, call.kind};
    if (call.kind == MemoryKind::Device)
        m_usedBytes += allocation.range.sizeBytes;
    else
        allocation.fileOffset = m_host.add(id);
    if (call.kind != MemoryKind::Device && !call.isStandIn)
        m_guards.watch(id, allocation.range);
    if (call.isFromPool)
        m_fromPool.insert(allocation.range.begin);
    return m_allocations[id] = allocation;
}

wire::Allocation ProgramMemory::free(const wire::Free& call) {
    if (call.begin == 0)
        return {};
    const auto place = m_recorder.locate(call.begin);
    if (!place || place->offsetBytes != 0 || !m_origins.allocatedAt.contains(place->buffer))
        throw CallFailure(wire::Status::InvalidValue, "the pointer is not the start of an allocation");
    if (!m_allocations.contains(place->buffer))
        throw CallFailure(wire::Status::InvalidValue, "the memory was freed before");
    const wire::Allocation freed = m_allocations[place->buffer];
    if ((freed.kind == MemoryKind::Pinned) != call.isPinned)
        throw CallFailure(wire::Status::InvalidValue,
                          call.isPinned ? "this memory needs cudaFree" : "this memory needs cudaFreeHost");
    m_usedBytes -= freed.kind == MemoryKind::Device ? freed.range.sizeBytes : 0;
    m_allocations.erase(place->buffer);
    m_fromPool.erase(call.begin);
    m_guards.forget(place->buffer);
    m_host.remove(place->buffer);
    m_recorder.release(place->buffer);
    return freed;
}

void ProgramMemory::reset() {
    for (const auto& [id, allocation] : std::map(m_allocations))
        if (!m_origins.allocatedAt.contains(id))
            m_host.takeFromDevice(id);
        else if (!isFromPool(allocation.range.begin))
            free({allocation.range.begin, allocation.kind == MemoryKind::Pinned});
    for (const auto& [id, address] : m_recorder.liveBuffers())
        m_snapshots.noteChange(id);
}

void ProgramMemory::manageVariable(DevicePointer address) {
    const auto place = m_recorder.locate(indexOf(address));
    if (!place || m_allocations.contains(place->buffer))
        return;
    const wire::Range range{indexOf(address), m_recorder.trace().buffer(place->buffer).sizeBytes()};
    m_allocations[place->buffer] = {range, MemoryKind::Managed, m_host.add(place->buffer)};
    m_host.takeFromDevice(place->buffer);
    m_guards.watch(place->buffer, range);
}

wire::Allocation ProgramMemory::describe(wire::Address address) const {
    const auto place = m_recorder.locate(address);
    if (!place)
        return {};
    const Buffer& buffer = m_recorder.trace().buffer(place->buffer);
    if (buffer.freedAfterLaunches || place->offsetBytes >= buffer.sizeBytes())
        return {};
    const auto allocation = m_allocations.find(place->buffer);
    return allocation != m_allocations.end()
               ? allocation->second
               : wire::Allocation{{address - place->offsetBytes, buffer.sizeBytes()}, MemoryKind::Device};
}

bool ProgramMemory::resumeAfterFault(const wire::Fault& fault, const CallSite& site) {
    const auto place = m_recorder.locate(fault.address);
    const std::size_t sizeBytes = place ? m_host.bytesOf(place->buffer).size() : 0;
    if (!place || place->offsetBytes >= (sizeBytes + pageBytes() - 1) / pageBytes() * pageBytes())
        return false;
    // Not every system says whether it was a write.
    const IndexSet::Range opened = m_host.allowWrite(place->buffer, place->offsetBytes);
    if (m_guards.openAfterFault(place->buffer, place->offsetBytes)) {
        m_transfers.push_back(
            {.position = site.position(),
             .buffer = place->buffer,
             .writes = fault.writes,
             .offsetBytes = place->offsetBytes,
             .rowBytes = 1,
             .launchesBefore = static_cast<std::uint32_t>(m_recorder.trace().launches.size()),
             .place = m_order.issueOnHost()});
        m_recorder.noteTransfer(m_transfers.back(), m_order.clockOf(m_transfers.back().place));
    }
    addProtections(place->buffer, opened, m_protections);
    return true;
}

void ProgramMemory::addProtections(BufferId buffer, std::optional<IndexSet::Range> pages,
                                   std::vector<wire::Guard>& guards) const {
    m_host.addProtections(buffer, pages, guards);
    m_guards.addProtections(buffer, guards);
}

std::vector<wire::Guard> ProgramMemory::takeGuardChanges() {
    m_guards.openEnded();
    for (const BufferId buffer : m_guards.takeChanged())
        addProtections(buffer, std::nullopt, m_protections);
    return std::exchange(m_protections, {});
}

void ProgramMemory::beforeLaunch(std::span<const Bytes> arguments) {
    for (const Bytes& argument : arguments)
        m_host.notePointersIn(argument);
    const auto protect = [this](const std::vector<BufferId>& buffers) {
        std::vector<wire::Guard> guards;
        for (const BufferId buffer : buffers)
            addProtections(buffer, std::nullopt, guards);
        m_link.protect(guards);
    };
    for (const BufferId changed : m_host.pushChanges(protect))
        m_snapshots.noteChange(changed);
    m_snapshots.takeBefore();
}

void ProgramMemory::afterLaunch(const Launch& launch, const Kernel& kernel) {
    const std::map<BufferId, Footprint>& footprints = m_recorder.lastEffects().footprints;
    for (const auto& [id, footprint] : footprints) {
        const IndexSet changed = footprint.changed();
        if (changed.isEmpty())
            continue;
        if (!m_host.bytesOf(id).empty())
            m_host.pullChanges(id, changed);
        m_snapshots.noteChange(id);
    }
    m_snapshots.takeAfter();
    m_guards.closeAfter(m_recorder.trace(), launch, kernel, footprints);
}

void ProgramMemory::moveInto(ProgramRun& run) {
    // A GPU with a stuck kernel takes no more writes, and the host has not run since they were last made.
    if (m_recorder.options().keepsContents && !m_recorder.device().isLost())
        m_host.pushChanges([](const std::vector<BufferId>&) {});
    m_snapshots.moveInto(run);
    run.transfers = std::move(m_transfers);
    run.joins = m_order.joins();
}

} // namespace blockscope::runtime
