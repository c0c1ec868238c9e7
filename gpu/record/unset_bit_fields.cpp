#include "gpu/record/unset_bit_fields.h"

#include "gpu/record/conditional_uses.h"

#include <algorithm>
#include <array>

namespace blockscope {

void UnsetBitFields::noteStores(BufferId buffer, const Counts& counts, const Footprint* footprint,
                                bool readsUnwritten) {
    std::array<std::uint64_t, 64> timesSet{};
    std::uint64_t mostStores = 0;
    std::uint64_t wordBytes = 1;
    std::uint64_t otherBytes = 0;
    for (const auto& [id, count] : counts) {
        const Site& site = m_trace.sites[indexOf(id)];
        if (!site.writes() || site.fieldBits == 0) {
            otherBytes += site.writes() ? count * site.sizeBytes : 0;
            continue;
        }
        mostStores = std::max(mostStores, count);
        wordBytes = site.sizeBytes;
        for (std::size_t bit = 0; bit < 8 * wordBytes; ++bit)
            timesSet.at(bit) += (site.fieldBits >> bit & 1) == 0 ? count : 0;
    }
    const std::uint64_t changedBytes = footprint != nullptr ? footprint->changed().count()
                                       : otherBytes == 0    ? ~0U
                                                            : 0;
    // Other stores that cover all that was changed have set whole words.
    if (otherBytes > 0 && otherBytes >= changedBytes &&
        (mostStores > 0 || changedBytes == m_trace.buffer(buffer).sizeBytes()))
        return forget(buffer);
    if (mostStores > 0 && readsUnwritten)
        m_buffers.try_emplace(
            buffer, Words{std::min(mostStores, (changedBytes - otherBytes) / wordBytes), ~std::uint64_t{0}});
    if (const auto words = m_buffers.find(buffer); words != m_buffers.end())
        for (std::size_t bit = 0; bit < timesSet.size(); ++bit)
            words->second.unsetBits &= ~(std::uint64_t{timesSet[bit] >= words->second.count} << bit);
}

std::optional<SourcePosition> UnsetBitFields::noteLaunch(const Kernel& kernel, std::size_t firstSite,
                                                         const Launch& launch, std::span<const Event> events,
                                                         const std::map<BufferId, Footprint>& footprints,
                                                         const BufferBytes& initialized) {
    const auto setsField = [](const Site& site) { return site.writes() && site.fieldBits != 0; };
    if (m_buffers.empty() && std::ranges::none_of(kernel.sites(), setsField))
        return std::nullopt;
    std::map<BufferId, Counts> counts;
    for (const SiteUse& use : launch.uses())
        counts[use.buffer][use.site] += use.accesses;
    for (const Event& event : events)
        ++counts[event.touchesMemory() ? event.buffer : kNoBuffer][event.site];
    std::erase_if(counts, [&](const auto& each) {
        return each.first == kNoBuffer || m_trace.buffer(each.first).initialized;
    });
    std::map<SiteId, std::uint64_t> possibleBits;
    for (const ConditionalUse& use : findConditionalUses(kernel, firstSite))
        possibleBits[use.load] |= use.fieldBits;
    std::optional<SourcePosition> unjudged;
    for (const auto& [buffer, ofBuffer] : counts) {
        const auto footprint = footprints.find(buffer);
        const auto known = initialized.find(buffer);
        const bool isShared =
            m_trace.buffer(buffer).space == MemorySpace::Shared || footprint == footprints.end();
        noteStores(buffer, ofBuffer, isShared ? nullptr : &footprint->second,
                   isShared || known == initialized.end() ||
                       !known->second.includes(footprint->second.changed()));
        const auto words = m_buffers.find(buffer);
        if (words == m_buffers.end())
            continue;
        const bool isJudged = words->second.isInWholeLogs &= !launch.summary && !isShared;
        for (const auto& [id, count] : ofBuffer)
            if (const Site& load = m_trace.sites[indexOf(id)];
                !load.writes() &&
                (((isJudged ? 0 : load.fieldBits) | possibleBits[id]) & words->second.unsetBits) != 0)
                unjudged = load.position;
        if (isShared)
            forget(buffer);
    }
    return unjudged;
}

} // namespace blockscope
