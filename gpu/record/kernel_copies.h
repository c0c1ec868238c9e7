#pragma once

#include "gpu/device/kernel.h"
#include "gpu/device/shadow/shadow_plan.h"
#include "gpu/record/conditional_uses.h"
#include "gpu/trace/trace.h"

#include <set>

namespace blockscope {

/// Follows bytes that nothing has written through a launch that loads them and stores them elsewhere.
class KernelCopies {
public:
    /// `initialized` is what was written before the launch, by buffer that starts as garbage.
    KernelCopies(const Trace& trace, const Kernel& kernel, std::size_t firstSite,
                 const BufferBytes& initialized)
        : m_trace(trace), m_kernel(kernel), m_firstSite(firstSite), m_initialized(initialized) {}

    /// False if a launch with these footprints, and this whole log or none, has nothing to follow. Call it
    /// first.
    [[nodiscard]] bool mayCopyUnwritten(const std::map<BufferId, Footprint>& footprints,
                                        std::span<const Event> events, const Launch& launch);
    /// In place of `follow`: a load of the user's whose unwritten part could then pass for written.
    [[nodiscard]] std::optional<SourcePosition> findPartialCopy(std::span<const Event> events,
                                                                const Launch& launch) const;
    /// Fills in `followedLoads`, `unwritten` and `unfollowedCopy` from all accesses of the launch, in the
    /// order of its log.
    void follow(std::span<const Event> events, const LaunchVisits& visits, Launch& launch);

private:
    /// Where an unwritten byte was first loaded from global memory.
    struct Source {
        SiteId load{};
        std::uint8_t byte = 0;
    };
    /// Of an access or of 16 bytes of memory. Bit masks tell which bytes the array speaks of.
    struct Contents {
        std::uint32_t stored = 0;
        std::uint32_t unwritten = 0;
        std::array<Source, 16> sources{};
        /// Of a load: no logged store has taken it yet.
        bool awaitsStore = true;
    };
    struct CopiedLoad {
        SiteId load{};
        unsigned firstByte = 0;
        /// The source names one field of a struct, so this is no padding.
        bool isOfField = false;
    };
    /// A buffer, the block if it is shared, and an offset in units of 16 bytes.
    using Place = std::tuple<BufferId, BlockId, std::uint64_t>;

    void findCopies();
    [[nodiscard]] Place placeOf(const Event& access, std::uint64_t byte, const Launch& launch) const;
    [[nodiscard]] Contents contentsOf(const Event& read, const Launch& launch);
    /// A load that no logged store took may have gone to local memory, where it is not followed.
    void giveUpOn(const Contents& loaded);
    void noteRead(const Event& read, const Launch& launch);
    void noteProof(const Event& access);
    void noteComputed(const Contents& loaded, std::uint32_t bytes);
    void countUses(const LaunchVisits& visits, Launch& launch);
    [[nodiscard]] bool isFollowed(SiteId load) const;
    void noteWrite(const Event& write, const Launch& launch);
    [[nodiscard]] bool isSurelyMistaken(BufferId source, const Site& load) const;

    const Trace& m_trace;
    const Kernel& m_kernel;
    std::size_t m_firstSite;
    const BufferBytes& m_initialized;
    /// The buffers of which the launch read unwritten bytes.
    std::set<BufferId> m_sources;
    /// By store: the load whose value it writes.
    std::map<SiteId, CopiedLoad> m_loadOfStore;
    /// By load that has such a store: true if nothing else takes its value.
    std::map<SiteId, bool> m_isOnlyCopied;

    std::vector<ConditionalUse> m_conditionalUses;

    std::map<Place, Contents> m_memory;
    /// What each thread's latest load at a site gave, if that was partly unwritten.
    std::map<std::pair<ThreadId, SiteId>, Contents> m_loaded;
    std::map<SiteId, FollowedLoad> m_followed;
    /// By conditional use: how often its bytes were loaded written, and a load at which they were not.
    std::map<const ConditionalUse*, std::uint64_t> m_writtenLoads;
    std::map<const ConditionalUse*, Contents> m_unwrittenLoads;
};

} // namespace blockscope
