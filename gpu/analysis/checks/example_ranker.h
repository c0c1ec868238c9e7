#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// Says which racing pair of a launch best stands for its group. Threads that are farther apart come first,
/// since what orders lanes does not order warps or blocks. Then comes a pair in which a value is read, and
/// then one in which a thread overtook the other, which is what makes results wrong.
class ExampleRanker {
public:
    ExampleRanker(const Trace& trace, const Launch& launch) : m_trace(trace), m_launch(launch) {}

    /// Higher is better. `first` is before `second` in the log.
    [[nodiscard]] unsigned rankOf(EventIndex first, EventIndex second);
    /// 0 for lanes of one warp, 1 for warps of one block, and 2 for blocks.
    [[nodiscard]] unsigned distanceOf(EventIndex first, EventIndex second) const;
    /// True if the thread of `first` had come further in its work than that of `second`. If `first` came
    /// first all the same, the two were out of step.
    [[nodiscard]] bool isAhead(EventIndex first, EventIndex second);

private:
    void measureProgress();

    const Trace& m_trace;
    const Launch& m_launch;
    /// By event of the launch: how far its thread had come. Empty until there is a race.
    std::vector<std::uint32_t> m_progress;
};

} // namespace blockscope
