#pragma once

#include "gpu/device/device.h"

namespace blockscope {

/// Remembers each kernel's last summarized launch for as long as to make it again would change nothing, as in
/// a loop that times a kernel. Results are numbered as the trace is.
class RepeatedLaunches {
public:
    /// What the launch would give, with times from `firstTime`; or empty. If there is one, `request` gets its
    /// plan and seed.
    [[nodiscard]] std::optional<LaunchResult> find(std::size_t firstSite, std::uint64_t firstTime,
                                                   LaunchRequest& request) const;
    /// Call it for each launch that was made, with what the device gave.
    void add(std::size_t firstSite, const LaunchRequest& request, const LaunchResult& result);

    /// Call it for all that may change a buffer, but for a launch that `find` has answered.
    void noteWrite(BufferId buffer);
    void clear() { m_launches.clear(); }

private:
    struct Made {
        LaunchRequest request;
        LaunchResult result;
    };

    /// By the first site of its kernel.
    std::map<std::size_t, Made> m_launches;
};

} // namespace blockscope
