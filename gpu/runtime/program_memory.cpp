#include "gpu/runtime/program_memory.h"

#include "gpu/runtime/call_failure.h"
#include "gpu/support/wording.h"
#include <algorithm>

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
    const std::optional<StreamPlace> inStream =
        call.isFromPool ? std::optional(m_order.issueWithoutBytes(call.stream)) : std::nullopt;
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
    if (call.standsInFor != 0)
        m_host.standInFor(id, call.standsInFor);
    if (call.standsInFor != 0)
        m_guards.watch(id, {call.standsInFor, allocation.range.sizeBytes}, true);
    else if (call.kind != MemoryKind::Device)
        m_guards.watch(id, allocation.range);
    if (inStream) {
        m_fromPool.insert(allocation.range.begin);
        m_lifetimes.noteAllocation(id, operationAt(*inStream, site));
    }
    return m_allocations[id] = allocation;
}

BufferLifetimes::Operation ProgramMemory::operationAt(const StreamPlace& place, const CallSite& site) const {
    return {place, {site.function, site.position(), place.stream, launchCount()}};
}

wire::Allocation ProgramMemory::free(const wire::Free& call, const CallSite& site) {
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
    std::optional<BufferLifetimes::Operation> unwaited;
    if (!call.waits || isFromPool(call.begin))
        unwaited = operationAt(
            m_order.issueWithoutBytes(call.waits ? std::nullopt : std::optional(call.stream)), site);
    if (m_ofGraphs.contains(place->buffer)) {
        freeGraphMemory(place->buffer, unwaited.value());
        return freed;
    }
    m_usedBytes -= freed.kind == MemoryKind::Device ? freed.range.sizeBytes : 0;
    m_allocations.erase(place->buffer);
    m_fromPool.erase(call.begin);
    if (unwaited && !call.waits)
        m_queues.add(unwaited->place,
                     [this, buffer = place->buffer, unwaited] { release(buffer, unwaited); });
    else
        release(place->buffer, unwaited);
    return freed;
}

void ProgramMemory::release(BufferId buffer, const std::optional<BufferLifetimes::Operation>& unwaited) {
    m_lifetimes.noteFree(buffer, unwaited);
    m_guards.forget(buffer, m_protections);
    m_host.remove(buffer);
    m_recorder.release(buffer);
}

void ProgramMemory::reset() {
    for (const auto& [id, allocation] : std::map(m_allocations))
        if (!m_origins.allocatedAt.contains(id))
            m_host.takeFromDevice(id);
        else if (!isFromPool(allocation.range.begin))
            free({allocation.range.begin, allocation.kind == MemoryKind::Pinned, true}, {});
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

void ProgramMemory::noteMapped(wire::Address begin) {
    if (const auto place = m_recorder.locate(begin))
        addProtections(place->buffer, std::nullopt, m_protections);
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

wire::Fault::Answer ProgramMemory::judgeHostAccess(BufferId buffer, std::uint64_t offsetBytes,
                                                   const wire::Fault& fault, const CallSite& site) {
    const PageGuards::Ruling ruling =
        m_guards.judge(buffer, offsetBytes, fault, m_recorder.trace(), site.stack);
    if (ruling.givesUp)
        noteUnchecked(
            "Host code works beside the device's bytes in managed, pinned or registered memory too "
            "often to be followed, so not all of its accesses before a wait were checked. Give each "
            "part a buffer of its own, or start it at a multiple of 4,096 bytes.");
    if (ruling.isRace) {
        m_transfers.push_back({.position = site.position(),
                               .buffer = buffer,
                               .writes = fault.writes,
                               .offsetBytes = offsetBytes,
                               .rowBytes = 1,
                               .launchesBefore = launchCount(),
                               .place = m_order.issueOnHost(),
                               .isPlain = isPlainAccess(fault, site)});
        m_recorder.noteTransfer(m_transfers.back(), m_order.clockOf(m_transfers.back().place));
    }
    return {true, ruling.page, ruling.alike};
}

wire::Fault::Answer ProgramMemory::resolveFault(const wire::Fault& fault, const CallSite& site) {
    // What the caller has learnt from another thread may open the page.
    m_protections = takeGuardChanges();
    if (const auto followed = locateFollowed(fault.address))
        return follow(*followed, fault, site);
    if (const auto registered = m_guards.findRegistered(fault.address))
        return judgeHostAccess(registered->first, registered->second, fault, site);
    const auto place = m_recorder.locate(fault.address);
    const std::size_t sizeBytes = place ? m_host.bytesOf(place->buffer).size() : 0;
    if (!place || place->offsetBytes >= (sizeBytes + pageBytes() - 1) / pageBytes() * pageBytes())
        return {false};
    const wire::Fault::Answer answer = m_guards.isRegistered(place->buffer)
                                           ? wire::Fault::Answer{true}
                                           : judgeHostAccess(place->buffer, place->offsetBytes, fault, site);
    // Not every system says whether it was a write, but one that is stepped as a read faults again.
    if (answer.afterStep == wire::Guard::Access::All || fault.writes)
        addProtections(place->buffer, m_host.allowWrite(place->buffer, place->offsetBytes), m_protections);
    return answer;
}

void ProgramMemory::noteUnchecked(const std::string& sentence) {
    constexpr std::size_t kMostSentences = 8;
    if (m_unchecked.size() < kMostSentences && std::ranges::count(m_unchecked, sentence) == 0)
        m_unchecked.push_back(sentence);
}

void ProgramMemory::addProtections(BufferId buffer, std::optional<IndexSet::Range> pages,
                                   std::vector<wire::Guard>& guards) const {
    m_host.addProtections(buffer, pages, guards);
    m_guards.addProtections(buffer, guards);
}

std::vector<wire::Guard> ProgramMemory::takeGuardChanges() {
    m_guards.setClosesAll(m_queues.overlapsHost());
    for (const BufferId buffer : m_guards.update())
        addProtections(buffer, std::nullopt, m_protections);
    return std::exchange(m_protections, {});
}

void ProgramMemory::beforeLaunch(std::span<const Bytes> arguments) {
    for (const Bytes& argument : arguments)
        m_host.notePointersIn(argument);
    beforeResumption();
    m_snapshots.takeBefore();
}

void ProgramMemory::beforeResumption() {
    m_guards.endExceptions();
    const auto protect = [this](const std::vector<BufferId>& buffers) {
        std::vector<wire::Guard> guards;
        for (const BufferId buffer : buffers)
            addProtections(buffer, std::nullopt, guards);
        m_link.protect(guards);
    };
    for (const BufferId changed : m_host.pushChanges(protect))
        m_snapshots.noteChange(changed);
}

void ProgramMemory::afterLaunch(std::uint32_t number, const Kernel* kernel) {
    const Trace& trace = m_recorder.trace();
    const Launch& launch = trace.launches[number];
    const LaunchEffects& effects = m_recorder.lastEffects();
    const std::map<BufferId, Footprint>& footprints = effects.footprints;
    if (launch.summary)
        std::erase_if(m_resumptions, [number](const Resumption& each) { return each.launch == number; });
    else if (kernel == nullptr && effects.eventCount > 0)
        m_resumptions.push_back({number, effects.eventsBefore,
                                 static_cast<std::uint32_t>(trace.launches.size()),
                                 static_cast<std::uint32_t>(m_transfers.size())});
    for (const auto& [id, footprint] : footprints) {
        if (launch.place)
            m_lifetimes.noteUse(id, {*launch.place, {"", launch.launchedAt, launch.place->stream, number}});
        const IndexSet changed = footprint.changed();
        if (changed.isEmpty())
            continue;
        if (!m_host.bytesOf(id).empty())
            m_host.pullChanges(id, changed);
        m_snapshots.noteChange(id);
    }
    if (kernel == nullptr)
        return;
    m_snapshots.takeAfter();
    m_guards.closeAfter(trace, launch, *kernel, footprints);
}

void ProgramMemory::moveInto(ProgramRun& run) {
    m_unwritten.moveInto(run);
    // A GPU with a stuck kernel takes no more writes, and the host has not run since they were last made.
    if (m_recorder.options().keepsContents && !m_recorder.device().isLost())
        m_host.pushChanges([](const std::vector<BufferId>&) {});
    m_snapshots.moveInto(run);
    run.transfers = std::move(m_transfers);
    run.resumptions = std::move(m_resumptions);
    run.uncheckedHostCode = std::move(m_unchecked);
    m_lifetimes.moveInto(run);
    m_order.describe(run);
}

} // namespace blockscope::runtime
