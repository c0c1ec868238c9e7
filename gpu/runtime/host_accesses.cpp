// The part of `ProgramMemory` that follows host code while work on the device overlaps it. Each access to
// managed, pinned or registered memory then faults, is logged as a transfer, and is stepped.

#include "gpu/analysis/checks/host_statements.h"
#include "gpu/runtime/program_memory.h"
#include "gpu/support/error.h"

#include <utility>

namespace blockscope::runtime {
namespace {

/// A fault gives only the first byte of an access, which has at most this many.
constexpr std::uint64_t kWidestAccessBytes = 64;
/// A loop that has gone up a buffer in so many steps gets each further page at once.
constexpr std::uint32_t kStepsBeforeWholePages = 32;

/// True if `access` is the next round of the loop that `run` stands for, which then takes it in.
bool extend(Transfer& run, const Transfer& access) {
    if (!run.isFollowed || run.isEstimated || access.isEstimated || run.buffer != access.buffer ||
        run.writes != access.writes || run.isUpdate != access.isUpdate || run.isPlain != access.isPlain ||
        run.position != access.position)
        return false;
    const std::uint64_t last = run.offsetBytes + (run.rows - 1) * run.pitchBytes;
    if (access.offsetBytes == last)
        return true;
    if (access.offsetBytes < last || (run.rows > 1 && access.offsetBytes - last != run.pitchBytes))
        return false;
    run.pitchBytes = access.offsetBytes - last;
    ++run.rows;
    return true;
}

} // namespace

std::optional<Recorder::Place> ProgramMemory::locateFollowed(wire::Address address) const {
    if (!m_guards.closesAll())
        return std::nullopt;
    if (const auto registered = m_guards.findRegistered(address))
        return Recorder::Place{registered->first, registered->second};
    const auto place = m_recorder.locate(address);
    const std::size_t sizeBytes = place ? m_host.bytesOf(place->buffer).size() : 0;
    const bool isMapped =
        place && place->offsetBytes < (sizeBytes + pageBytes() - 1) / pageBytes() * pageBytes();
    return isMapped && !m_guards.isRegistered(place->buffer) ? place : std::nullopt;
}

bool ProgramMemory::isPoll(const wire::Fault& fault) const {
    return !fault.isSameInstruction && (!fault.writes || fault.isUpdate) &&
           m_addressesRead.contains(fault.address);
}

bool ProgramMemory::isPlainAccess(const wire::Fault& fault, const CallSite& site) {
    if (fault.writes || fault.isUpdate)
        return false;
    const auto [isPlain, isNew] = m_isPlainRead.try_emplace(site.stack);
    if (isNew)
        isPlain->second = roleOfHostAccess(m_recorder.trace(), site.stack, false) == HostAccessRole::Plain;
    return isPlain->second;
}

void ProgramMemory::logSteppedAccess(const wire::Fault* next) {
    if (!m_stepped)
        return;
    auto [address, access] = *std::exchange(m_stepped, std::nullopt);
    // Not every system says whether it was a write, but one that is stepped as a read faults again.
    if (next != nullptr && next->isSameInstruction && next->address == address)
        return;
    if (access.writes) {
        m_queues.noteWrite(access.buffer, {access.offsetBytes, access.offsetBytes + kWidestAccessBytes});
        if (m_queues.isPolled(access.buffer, {access.offsetBytes, access.offsetBytes + 1}))
            m_guards.endExceptions();
    }
    if (!access.writes || access.isUpdate)
        m_addressesRead.insert(address);
    else
        m_addressesRead.clear();
    const bool followsNoResumption =
        m_resumptions.empty() || m_resumptions.back().transfersBefore < m_transfers.size();
    const bool isMerged =
        !m_transfers.empty() && followsNoResumption && m_order.isLast(m_transfers.back().place) &&
        m_order.hasEnded(m_transfers.back().place) &&
        m_transfers.back().launchesBefore == access.launchesBefore && extend(m_transfers.back(), access);
    access.place = isMerged ? m_transfers.back().place : m_order.issueOnHost(true);
    m_recorder.noteTransfer(access, m_order.clockOf(access.place));
    if (!isMerged)
        m_transfers.push_back(std::move(access));
}

wire::Fault::Answer ProgramMemory::follow(const Recorder::Place& place, const wire::Fault& fault,
                                          const CallSite& site) {
    if (!fault.hasTrapFlag)
        throw Error("host code touches memory while a launch or copy is waiting, which only an x86-64 "
                    "processor can follow",
                    "Run it on another machine.");
    const auto [buffer, offsetBytes] = place;
    const std::uint64_t sizeBytes = m_host.bytesOf(buffer).size();
    if (offsetBytes >= sizeBytes)
        return {true, wire::Guard::Access::None};
    Transfer access{.position = site.position(),
                    .buffer = buffer,
                    .writes = fault.writes,
                    .offsetBytes = offsetBytes,
                    .rowBytes = 1,
                    .launchesBefore = launchCount(),
                    .isFollowed = true,
                    .isUpdate = fault.isUpdate,
                    .isPlain = isPlainAccess(fault, site)};
    const std::uint64_t inPage = fault.address % pageBytes();
    const IndexSet::Range page{offsetBytes - inPage, offsetBytes - inPage + pageBytes()};
    Loop& loop = m_loops[{buffer, fault.writes}];
    const bool goesUp = offsetBytes >= loop.next && offsetBytes - loop.next < kWidestAccessBytes;
    loop = {offsetBytes + 1, goesUp ? loop.steps + 1 : 0};
    access.isEstimated = loop.steps >= kStepsBeforeWholePages && inPage < kWidestAccessBytes &&
                         inPage <= offsetBytes && page.end <= sizeBytes && !fault.isSameInstruction &&
                         !m_queues.isPolled(buffer, page);
    if (fault.writes && !m_guards.isRegistered(buffer))
        std::ignore = m_host.allowWrite(buffer, offsetBytes);
    if (access.isEstimated) {
        access.rowBytes = page.end - offsetBytes;
        loop.next = page.end;
        m_guards.addException(buffer, page, fault.writes);
    }
    m_stepped = {fault.address, access};
    return {true, access.isEstimated ? wire::Guard::Access::All : wire::Guard::Access::None};
}

} // namespace blockscope::runtime
