#include "gpu/sim/summarizer.h"

#include "gpu/device/shadow/shadow_check.h"
#include "gpu/device/shadow/shadow_memory.h"
#include "gpu/sim/execution.h"

namespace blockscope::sim {
namespace {

/// The thread's x, y and z across the grid.
Dim3 placeInGrid(const LaunchConfig& config, const Warp& warp, unsigned lane) {
    const Dim3 block = config.grid.coordinatesOf(warp.block->index);
    const Dim3 thread = config.block.coordinatesOf(warp.indexInBlock * kWarpSize + lane);
    return {block.x * config.block.x + thread.x, block.y * config.block.y + thread.y, block.z | thread.z};
}

shadow::Thread threadOf(const Execution& execution, const Warp& warp, unsigned lane) {
    return {execution.firstThreadOf(warp) + lane, warp.indexInBlock * kWarpSize + lane, warp.block->slot,
            warp.threads[lane]};
}

} // namespace

Summarizer::Summarizer(Execution& execution, const shadow::State& state)
    : m_execution(execution), m_state(state), m_last(execution.program.kernel->sites().size()) {
    for (std::size_t site = 0; site < m_last.size(); ++site)
        m_sites.push_back(shadowFactsOf(*execution.program.kernel, static_cast<SiteId>(site)));
}

void Summarizer::startBlock(const Block& block) {
    shadow::startBlock(m_state, block.index, block.sm, m_execution.step);
}

void Summarizer::endBlock(const Block& block) {
    shadow::endBlock(m_state, block.index, m_execution.step);
}

void Summarizer::startWarp(Warp& warp) const {
    const bool maySample = m_state.samples != nullptr && m_state.blockLogs == nullptr;
    warp.logsAny = false;
    forEachLane(warp.live, [&](unsigned lane) {
        const Dim3 at = maySample ? placeInGrid(m_execution.request.config, warp, lane) : Dim3();
        warp.threads[lane] = shadow::startOfThread(m_state, warp.block->index, at.x, at.y, at.z);
        warp.logsAny |= warp.threads[lane].logs != 0;
    });
}

shadow::UseEntry* Summarizer::useOf(SiteId site, BufferId buffer) {
    LastRequest& last = m_last[indexOf(site)];
    if (last.use == nullptr || last.buffer != buffer)
        last = {buffer, shadow::useOf(m_state, indexOf(site), indexOf(buffer))};
    if (last.use == nullptr)
        m_execution.end(LaunchEnd::LogFull);
    return last.use;
}

void Summarizer::count(SiteId site, LaneMask lanes, std::span<const std::uint64_t> offsetsBytes) {
    LastRequest& last = m_last[indexOf(site)];
    const bool isShared = shadow::isShared(indexOf(last.buffer));
    const std::uint32_t sizeBytes = m_sites[indexOf(site)].sizeBytes;
    // To move a request by whole words changes no bank conflict, and by whole sectors no count of them.
    const std::uint64_t base =
        offsetsBytes[0] & ~std::uint64_t{(isShared ? std::max(sizeBytes, kBankBytes) : kSectorBytes) - 1};
    std::uint64_t differences = std::exchange(last.lanes, lanes) ^ lanes;
    for (std::size_t i = 0; i < offsetsBytes.size(); ++i)
        differences |= std::exchange(last.offsetsBytes[i], offsetsBytes[i] - base) ^ (offsetsBytes[i] - base);
    if (differences != 0)
        last.cost =
            isShared ? costInBanks(offsetsBytes, lanes, sizeBytes) : costInSectors(offsetsBytes, sizeBytes);
    shadow::countRequest(m_state, *last.use, 0, offsetsBytes.size(), last.cost.taken, last.cost.ideal);
}

LaneMask Summarizer::noteAccesses(Warp& warp, SiteId siteId, LaneMask lanes, BufferId id,
                                  std::span<const std::uint64_t> offsetsBytes) {
    const shadow::SiteFacts site = m_sites[indexOf(siteId)];
    const std::uint32_t number = indexOf(id);
    shadow::BufferState& buffer = shadow::stateOf(m_state, number);
    shadow::UseEntry* const use = useOf(siteId, id);
    if (use == nullptr || !shadow::isExpected(buffer, site)) {
        m_execution.end(LaunchEnd::LogFull);
        return 0;
    }
    count(siteId, lanes, offsetsBytes);

    // Lanes in a row mostly share their 32 bytes, or even their address, and are then taken together.
    for (std::size_t i = 0; !shadow::isShared(number) && i < offsetsBytes.size();) {
        const std::uint64_t sector = offsetsBytes[i] / kSectorBytes;
        std::uint32_t bytes = 0;
        for (; i < offsetsBytes.size() && offsetsBytes[i] / kSectorBytes == sector; ++i)
            bytes |= std::uint32_t{site.usedBytesOrPlace} << offsetsBytes[i] % kSectorBytes;
        shadow::markFootprint(buffer, *use, site, sector * kSectorBytes, bytes);
    }
    if (buffer.words != nullptr) {
        shadow::Access access =
            shadow::accessOf(m_state, threadOf(m_execution, warp, std::countr_zero(lanes)), site, number);
        std::uint64_t* const words = shadow::wordsOf(m_state, number, warp.block->slot);
        const std::uint32_t firstThread = m_execution.firstThreadOf(warp);
        const std::uint32_t granuleShift = buffer.granuleShift;
        LaneMask left = lanes;
        for (std::size_t i = 0; left != 0;) {
            const std::uint64_t offset = offsetsBytes[i];
            std::uint32_t other = access.thread = firstThread + std::countr_zero(left);
            for (; left != 0 && offsetsBytes[i] == offset; ++i, left &= left - 1)
                other = firstThread + std::countr_zero(left);
            shadow::checkAccess(m_state, access, other, number, words, granuleShift, offset,
                                site.usedBytesOrPlace);
        }
    }

    LaneMask wanted = 0;
    const std::uint64_t* offset = offsetsBytes.data();
    forEachLane(warp.logsAny ? lanes : 0, [&](unsigned lane) {
        shadow::Thread thread = threadOf(m_execution, warp, lane);
        const Dim3 at = (thread.state.logs & shadow::kLogsSamples) != 0
                            ? placeInGrid(m_execution.request.config, warp, lane)
                            : Dim3();
        if (shadow::wantsAccess(m_state, thread, *use, site, number, *offset++,
                                at.y * shadow::kSampledSide + at.x,
                                [&](const Event& event) { m_execution.append(warp, lane, event); }))
            wanted |= 1U << lane;
        warp.threads[lane] = thread.state;
    });
    return wanted;
}

void Summarizer::beginWarpSync(const Warp& warp, LaneMask lanes) {
    m_quietLanes = lanes;
    forEachLane(warp.logsAny ? lanes : 0, [&](unsigned lane) {
        m_quietLanes &= ~(LaneMask{warp.threads[lane].hasLoggedInPhase} << lane);
    });
}

bool Summarizer::noteEvent(Warp& warp, unsigned lane, const Event& event) {
    if (event.wasSkipped()) {
        shadow::UseEntry* const use = useOf(event.site, event.buffer);
        const auto trouble =
            (event.flags & kOutOfBounds) != 0 ? shadow::Trouble::OutOfBounds : shadow::Trouble::Misaligned;
        return use != nullptr &&
               (shadow::noteTrouble(*use, trouble) || (warp.threads[lane].logs & shadow::kLogsAll) != 0);
    }
    const shadow::SiteFacts& site = m_sites[indexOf(event.site)];
    shadow::Thread thread = threadOf(m_execution, warp, lane);
    const auto log = [&](const Event& extra) { m_execution.append(warp, lane, extra); };
    if ((event.flags & kStartsRequest) != 0 && site.kind == EventKind::Barrier && event.value2 == 0)
        shadow::checkArrival(m_state, thread, site, log);
    const bool isWanted =
        shadow::noteEvent(m_state, thread, site, event.value, event.value2, m_quietLanes, log);
    warp.threads[lane] = thread.state;
    return isWanted;
}

} // namespace blockscope::sim
