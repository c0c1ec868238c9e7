#pragma once

#include "gpu/analysis/cost/measures.h"
#include "gpu/analysis/explain/moment.h"
#include "widgets/model/focus.h"

// Which of a run's warp requests to show.

namespace blockscope {

/// A request with its cost. It points into its run.
struct CostedRequest {
    WarpRequest request;
    RequestCost cost;

    /// Sectors or passes beyond the ideal; 0 for an atomic, which is not measured.
    [[nodiscard]] std::uint32_t waste() const;
};

/// The requests of one source line that do one thing to one buffer.
struct AccessingLine {
    /// The column is 0.
    SourcePosition position;
    std::uint64_t requests = 0;
    CostedRequest worst;
};

struct WarpSurvey {
    RunPointer run;
    /// By file and line.
    std::vector<AccessingLine> lines;
    /// The worst request of the run beside this one, if there is such a run.
    RunPointer peer;
    std::optional<CostedRequest> peersWorst;

    /// The more wasteful is worse. Of two equals, it is the one that does what the peer's worst does, so that
    /// a fix shows the access that it fixes; then the fuller, then that of the first warp, whatever the
    /// schedule.
    [[nodiscard]] bool isWorse(const CostedRequest& one, const CostedRequest& other) const;
};

/// What a request must have a part in.
struct RequestFilter {
    Focus focus;
    std::optional<BufferCopy> copy;
    /// Of `copy`.
    std::size_t cell = 0;

    [[nodiscard]] bool touchesCell(const Trace& trace, std::uint32_t launch, const Event& access) const;

    bool operator==(const RequestFilter&) const = default;
};

struct ChosenRequest {
    CostedRequest costed;
    /// The part of the filter that could be met, and how many requests meet it.
    RequestFilter met;
    std::uint64_t among = 0;
};

/// `peer` may be null. Throws `Cancelled`.
[[nodiscard]] WarpSurvey surveyRequests(const RunPointer& run, const RunPointer& peer,
                                        const std::stop_token& stop);

/// The worst request that meets `filter`; failing that its focus, its cell, or nothing. Empty if the run has
/// no request. Throws `Cancelled`.
[[nodiscard]] std::optional<ChosenRequest> worstRequest(const WarpSurvey& survey, const RequestFilter& filter,
                                                        const std::stop_token& stop);

/// The request after or before `from` in the log that matches `focus`, going round at the ends.
[[nodiscard]] std::optional<WarpRequest> neighboringRequest(const Trace& trace, const WarpRequest& from,
                                                            const Focus& focus, bool forwards);

/// The moment at which `request` has just been made.
[[nodiscard]] Moment momentAfter(const Trace& trace, const WarpRequest& request);

} // namespace blockscope
