#pragma once

#include "gpu/device/request_cost.h"
#include "gpu/device/shadow/shadow_state.h"
#include "gpu/sim/warp.h"

namespace blockscope::sim {

struct Execution;

/// Puts the events of a summarized launch through the shadow check, and says which of them to log.
class Summarizer {
public:
    Summarizer(Execution& execution, const shadow::State& state);

    [[nodiscard]] const shadow::State& state() const { return m_state; }

    void startBlock(const Block& block);
    void endBlock(const Block& block);
    void startWarp(Warp& warp) const;

    /// For a request that is about to make sound accesses to one buffer, at one of `offsetsBytes` for each of
    /// `lanes`. Returns the lanes to log. It may end the launch, and the accesses must then not be made.
    LaneMask noteAccesses(Warp& warp, SiteId siteId, LaneMask lanes, BufferId id,
                          std::span<const std::uint64_t> offsetsBytes);
    /// Call it before the events of a request.
    void beginWarpSync(const Warp& warp, LaneMask lanes);
    /// For a skipped access, or an event that is no access. Returns true if it is to be logged.
    bool noteEvent(Warp& warp, unsigned lane, const Event& event);

private:
    /// The last request of a site. The next one mostly has the same shape, and so the same cost.
    struct LastRequest {
        BufferId buffer = kNoBuffer;
        shadow::UseEntry* use = nullptr;
        LaneMask lanes = 0;
        /// From the start of the first lane's row of banks.
        std::array<std::uint64_t, kWarpSize> offsetsBytes{};
        RequestCost cost;
    };

    [[nodiscard]] shadow::UseEntry* useOf(SiteId site, BufferId buffer);
    void count(SiteId site, LaneMask lanes, std::span<const std::uint64_t> offsetsBytes);

    Execution& m_execution;
    shadow::State m_state;
    /// Both by site.
    std::vector<shadow::SiteFacts> m_sites;
    std::vector<LastRequest> m_last;
    LaneMask m_quietLanes = 0;
};

} // namespace blockscope::sim
