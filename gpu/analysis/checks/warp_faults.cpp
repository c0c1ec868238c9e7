#include "gpu/analysis/checks/warp_faults.h"

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/trace/move_wording.h"
#include "gpu/trace/warp_faults.h"

#include <algorithm>
#include <bit>
#include <sstream>

namespace blockscope {
namespace {

bool isWarpFault(const Trace& trace, const Event& event, std::string_view instruction) {
    return event.kind == EventKind::Fault && trace.siteOf(event).instruction == instruction;
}

std::string maskPhrase(std::uint64_t mask) {
    std::ostringstream text;
    text << "0x" << std::hex << static_cast<std::uint32_t>(mask);
    return text.str();
}

/// "lane 3", "lanes 16 to 31" or "lane 1 and 15 others"
std::string lanesPhrase(std::uint32_t lanes) {
    const int first = std::countr_zero(lanes);
    const int count = std::popcount(lanes);
    if (count > 1 && std::countr_one(lanes >> first) == count)
        return "lanes " + std::to_string(first) + " to " + std::to_string(first + count - 1);
    return "lane " + std::to_string(first) + (count > 1 ? " and " + std::to_string(count - 1) + " more" : "");
}

class WarpFault {
public:
    WarpFault(const Trace& trace, Finding& finding)
        : m_trace(trace), m_finding(finding), m_event(trace.events[finding.example.front()]),
          m_launch(trace.launches[trace.launchIndexOf(finding.example.front())]),
          m_who(capitalized(threadPhrase(trace, finding.example.front()))),
          m_existing(
              lanesOfWarp(m_launch.threadsPerBlock(), m_launch.indexInBlock(m_event.thread) / kWarpSize)) {}

    void describeOutsideMask() const {
        m_finding.title = "A lane is outside its own mask";
        m_finding.sites.front().role = "call";
        m_finding.message = m_who + " is lane " +
                            std::to_string(m_launch.indexInBlock(m_event.thread) % kWarpSize) +
                            " of its warp, and makes the warp's call at " + linePhrase(m_trace, m_event) +
                            " with the mask " + maskPhrase(m_event.value) +
                            ", which leaves it out. What the call then does is undefined, so it was skipped.";
        m_finding.advice =
            "Name every calling lane in the mask, or keep the other lanes out of the call with an if.";
    }

    void describeMissingLanes() const {
        const std::uint32_t missing = m_event.value2 & m_existing;
        m_finding.title = "Lanes of a mask never come";
        m_finding.sites.front().role = "waits";
        m_finding.message =
            m_who + " waits at " + linePhrase(m_trace, m_event) + " for the lanes of the mask " +
            maskPhrase(m_event.value) + ", but " + (missing == 0 ? "some" : lanesPhrase(missing)) +
            " of its warp wait" + (std::has_single_bit(missing) ? "s" : "") +
            " at a barrier, in another kind of call or with another mask. The launch cannot go on.";
        m_finding.advice =
            "Let every lane of the mask make the call, or name only those that do: take the mask from "
            "__ballot_sync(0xffffffff, condition) before the branch.";
    }

    void describeAbsentLane() const {
        const AbsentLane origin(m_event.value);
        const SourcePosition& shuffle = siteOfCall(origin.call).position;
        const bool exists = (m_existing >> origin.source & 1) != 0;
        m_finding.title = "A value from an absent lane is used";
        m_finding.sites.front().role = "use";
        m_finding.sites.insert(m_finding.sites.begin(), {shuffle.file, shuffle.line, "shuffle"});
        m_finding.message =
            "In the shuffle at " + linePhrase(m_trace, shuffle) + ", lane " + std::to_string(origin.reader) +
            " reads from lane " + std::to_string(origin.source) +
            (exists ? ", which has ended or is not in the mask"
                    : ", which does not exist: that warp has only " +
                          std::to_string(std::popcount(m_existing)) + " threads") +
            ". The value is undefined. " + m_who + " depends on it at " + linePhrase(m_trace, m_event) + ".";
        m_finding.advice =
            std::string(exists ? "Keep all lanes in the shuffle"
                               : "Launch a multiple of 32 threads in each block") +
            ", with a neutral value such as 0 in the spare ones. Or use the result only where the lane "
            "that it comes from takes part.";
    }

private:
    /// A kernel's sites follow each other, from that of its start.
    [[nodiscard]] const Site& siteOfCall(std::uint64_t call) const {
        std::size_t site = indexOf(m_event.site);
        while (site > 0 && m_trace.sites[site].kind != EventKind::ThreadStart)
            --site;
        for (; site < m_trace.sites.size(); ++site)
            if (m_trace.sites[site].instruction == kAwaitsLanes && --call == 0)
                return m_trace.sites[site];
        return m_trace.siteOf(m_event);
    }

    const Trace& m_trace;
    Finding& m_finding;
    const Event& m_event;
    const Launch& m_launch;
    std::string m_who;
    /// The lanes that its warp has.
    std::uint32_t m_existing;
};

} // namespace

std::vector<Finding> findWarpFaults(const Trace& trace) {
    std::vector<Finding> findings;
    for (const auto& [instruction, describe] : {std::pair{kOutsideMask, &WarpFault::describeOutsideMask},
                                                {kUsesAbsentLane, &WarpFault::describeAbsentLane},
                                                {kAwaitsLanes, &WarpFault::describeMissingLanes}}) {
        if (std::ranges::count(trace.sites, instruction, &Site::instruction) == 0)
            continue;
        FindingGroups groups(trace, FindingKind::WarpSync);
        for (EventIndex index = 0; index < trace.events.size(); ++index)
            if (isWarpFault(trace, trace.events[index], instruction))
                groups.add({index});
        for (Finding& finding : groups.take()) {
            (WarpFault(trace, finding).*describe)();
            finding.mayHaveMoreCases = trace.launches[finding.launches.back()].summary.has_value();
            findings.push_back(std::move(finding));
        }
    }
    return findings;
}

bool waitsForLanes(const Trace& trace, const Launch& launch) {
    return std::ranges::any_of(trace.eventsOf(launch),
                               [&](const Event& event) { return isWarpFault(trace, event, kAwaitsLanes); });
}

} // namespace blockscope
