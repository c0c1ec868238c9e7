#pragma once

#include "widgets/model/step.h"

namespace blockscope {

/// What a step goes to.
enum class Stride : std::uint8_t {
    Access,
    /// The last arrival at a barrier, or the end of a launch.
    Barrier,
    /// The end of a launch.
    Launch,
};

/// "The run has ended."
[[nodiscard]] QString endSentence(const Trace& trace);

/// The steps of a run, in the order of time. In the simulator a step is a warp's request, or one thread's
/// access in a tiny run. On a GPU it is all requests within one timer tick, since nothing tells them apart.
/// An empty moment is the end of the run, which comes after the last step.
class StepIndex {
public:
    struct Request {
        std::uint64_t time = 0;
        EventRun lanes;
    };

    /// Throws `Cancelled`.
    explicit StepIndex(RunPointer run, const std::stop_token& stop = {});

    [[nodiscard]] const RunPointer& run() const { return m_run; }
    [[nodiscard]] std::size_t count() const { return m_accesses.size(); }
    /// The accesses from `first` to `last`, both included, by time.
    [[nodiscard]] std::span<const Request> requestsBetween(std::uint64_t first, std::uint64_t last) const;
    /// 0 is the start, `count() + 1` the end, and anything else the moment after that many steps.
    [[nodiscard]] std::size_t positionOf(const std::optional<Moment>& moment) const;
    [[nodiscard]] std::optional<Moment> momentAt(std::size_t position) const;
    /// Everything up to and including `time`. It names the latest access.
    [[nodiscard]] Moment momentAtTime(std::uint64_t time) const;

    /// The nearest step that `focus` has a part in; failing that, the end or the start.
    [[nodiscard]] std::optional<Moment> next(const std::optional<Moment>& from, Stride stride,
                                             const Focus& focus) const;
    [[nodiscard]] Moment previous(const std::optional<Moment>& from, Stride stride, const Focus& focus) const;

    /// What has just happened.
    [[nodiscard]] QString sentenceAt(const std::optional<Moment>& moment, const Focus& focus) const;

private:
    /// Requests in groups, each of which is one step.
    struct Steps {
        std::vector<Request> requests;
        /// By step, where its requests end.
        std::vector<std::uint32_t> ends;
        /// By step.
        std::vector<Moment> moments;

        [[nodiscard]] std::size_t size() const { return ends.size(); }
        [[nodiscard]] std::span<const Request> requestsOf(std::size_t step) const;
        [[nodiscard]] std::size_t doneAt(const std::optional<Moment>& moment) const;
    };

    [[nodiscard]] Steps group(std::vector<Request> requests) const;
    [[nodiscard]] std::vector<Request> lastArrivals(const std::vector<Request>& arrivals) const;
    /// Empty if `focus` has no part in the step.
    [[nodiscard]] std::optional<Moment> momentFor(Stride stride, std::size_t step, const Focus& focus) const;
    [[nodiscard]] QString launchEndSentence(std::uint32_t launch) const;

    RunPointer m_run;
    Steps m_accesses;
    Steps m_barriers;
    /// By launch. One that logged nothing ends when the one before it does.
    std::vector<Moment> m_launchEnds;
};

} // namespace blockscope
