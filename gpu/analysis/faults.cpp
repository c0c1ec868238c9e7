#include "gpu/analysis/faults.h"

#include "gpu/analysis/finding_groups.h"
#include "gpu/analysis/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

void describeOutOfBounds(const Trace& trace, Finding& finding) {
    const Event& access = trace.events[finding.example[0]];
    const std::string what = capitalized(accessPhrase(trace, finding.example[0]));
    finding.title = "Out-of-bounds " + finding.sites[0].role;
    if (!finding.buffer) {
        finding.message = what + ", which is in no buffer, so the access was skipped.";
        finding.advice = "Check that the pointer is a device pointer, and that it was set.";
        return;
    }
    const Buffer& buffer = trace.buffer(*finding.buffer);
    const std::int64_t offset = access.fullOffsetBytes();
    const bool startsInside = offset >= 0 && static_cast<std::size_t>(offset) < buffer.sizeBytes();
    finding.title += " on " + buffer.name;
    finding.message =
        what + (startsInside ? " with an access of " + counted(trace.siteOf(access).sizeBytes, "byte") : "") +
        ", but " + buffer.name + " has " + counted(static_cast<std::int64_t>(buffer.cellCount()), "cell") +
        ", so the access was skipped.";
    finding.advice = offset > std::numeric_limits<std::int32_t>::max()
                         ? "An unsigned index, such as threadIdx.x - 1, has probably gone below 0 and "
                           "wrapped round. Guard it."
                         : "Check the index that is really used against the size, or make the buffer larger.";
}

void describeMisaligned(const Trace& trace, Finding& finding) {
    const Event& access = trace.events[finding.example[0]];
    const std::string size = std::to_string(trace.siteOf(access).sizeBytes);
    finding.title = "Misaligned " + finding.sites[0].role +
                    (finding.buffer ? " on " + trace.buffer(*finding.buffer).name : "");
    finding.message = capitalized(accessPhrase(trace, finding.example[0])) + " as " + size +
                      " bytes at once, at an address that is no multiple of " + size +
                      ", so the access was skipped.";
    finding.advice = "Start at a multiple of " + size + " bytes, or use a narrower type.";
}

void describeTrap(const Trace& trace, Finding& finding) {
    const EventIndex trap = finding.example[0];
    const std::string& assertion = trace.launches[trace.launchIndexOf(trap)].detail;
    finding.title = assertion.empty() ? "The kernel trapped" : "An assertion failed";
    finding.message = capitalized(threadPhrase(trace, trap)) +
                      (assertion.empty() ? " traps" : " fails assert(" + assertion + ")") + " at " +
                      linePhrase(trace, trace.events[trap]) + ", which ends the launch.";
    finding.advice =
        assertion.empty()
            ? "Find the condition that leads there. A grid sync traps unless the launch is cooperative."
            : "Find out why the condition does not hold.";
}

void describeOverflow(const Trace& trace, Finding& finding, const Launch& launch) {
    const std::span<const Event> events = trace.eventsOf(launch);
    const std::uint64_t lost = launch.lostPrints > 0 ? launch.lostPrints : launch.lostPlainPrints;
    finding.count = lost > 0 ? lost : launch.excessPrints;
    finding.severity = lost > 0 ? Severity::Error : Severity::Warning;
    finding.title = lost > 0 ? "printf output was lost" : "printf output may be lost";
    finding.message = launch.kernel + " calls printf " +
                      counted(std::ranges::count(events, EventKind::Print, &Event::kind), "time") +
                      ", which overflows the printf buffer";
    if (lost == 0)
        finding.message += ". This time the driver emptied it soon enough, but nothing promises that.";
    else
        finding.message +=
            ": the text of " + withThousands(static_cast<std::int64_t>(lost)) + " of them was lost" +
            (launch.lostPrints > 0
                 ? "."
                 : " in a plain run. The logged run was slow enough for the driver to keep up.");
    finding.advice = "Copy the data out and print it on the host, or raise cudaLimitPrintfFifoSize.";
    if (const auto print = std::ranges::find(events, EventKind::Print, &Event::kind); print != events.end()) {
        finding.example = {static_cast<EventIndex>(&*print - trace.events.data())};
        finding.sites = {findingSiteOf(trace, finding.example[0])};
    }
}

void addLaunchFaults(const Trace& trace, const Launch& launch, std::vector<Finding>& findings) {
    const auto add = [&](Finding finding) {
        const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
            return other.kind == finding.kind && other.sites == finding.sites;
        });
        if (same == findings.end())
            findings.push_back(std::move(finding));
        else
            same->count += finding.count;
    };
    const std::vector<FindingSite> kernel{{launch.file, launch.line, "launch"}};
    if (launch.end == LaunchEnd::Refused)
        add({.kind = FindingKind::LaunchError,
             .count = 1,
             .title = "The launch failed",
             .message = launch.kernel + " never ran: " + launch.detail + ".",
             .advice =
                 "Stay within that limit, and call cudaGetLastError() after each launch: it fails silently.",
             .sites = kernel});
    if (launch.end == LaunchEnd::Trapped &&
        std::ranges::count(trace.eventsOf(launch), EventKind::Trap, &Event::kind) == 0)
        add({.kind = FindingKind::Trap,
             .count = 1,
             .title = "The kernel faulted",
             .message = launch.kernel + " was ended by a fault: " + launch.detail + ".",
             .advice = "Check the indices into the thread's own arrays.",
             .sites = kernel});
    if (launch.lostPrints > 0 || launch.excessPrints > 0) {
        Finding overflow{.kind = FindingKind::PrintfOverflow, .sites = kernel};
        describeOverflow(trace, overflow, launch);
        add(std::move(overflow));
    }
}

} // namespace

std::vector<Finding> findFaults(const Trace& trace) {
    FindingGroups outOfBounds(trace, FindingKind::OutOfBounds);
    FindingGroups misaligned(trace, FindingKind::Misaligned);
    FindingGroups traps(trace, FindingKind::Trap);
    for (EventIndex index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.wasSkipped())
            ((event.flags & kOutOfBounds) != 0 ? outOfBounds : misaligned).add(index);
        else if (event.kind == EventKind::Trap)
            traps.add(index);
    }
    std::vector<Finding> findings;
    for (const auto& [groups, describe] : {std::pair{&outOfBounds, &describeOutOfBounds},
                                           {&misaligned, &describeMisaligned},
                                           {&traps, &describeTrap}}) {
        for (Finding& finding : groups->take()) {
            describe(trace, finding);
            findings.push_back(std::move(finding));
        }
    }
    for (const Launch& launch : trace.launches)
        addLaunchFaults(trace, launch, findings);
    return findings;
}

std::vector<std::string> findIncompleteReasons(const Trace& trace) {
    std::vector<std::string> reasons;
    for (const Launch& launch : trace.launches) {
        if (launch.end == LaunchEnd::TimedOut)
            reasons.push_back(launch.kernel + " was stopped at the time limit" +
                              (launch.detail.empty() ? "" : ": " + launch.detail) +
                              ". Raise --timeout, or make the problem smaller.");
        else if (launch.end == LaunchEnd::Unsupported)
            reasons.push_back(launch.kernel + " was stopped: " + launch.detail +
                              ". Run this kernel on a GPU instead.");
        else if (launch.end == LaunchEnd::LogFull || launch.droppedEvents > 0)
            reasons.push_back(
                "The log was full after " + counted(static_cast<std::int64_t>(trace.events.size()), "event") +
                ", and " + launch.kernel +
                "'s later events were dropped. Raise --max-events, or make the problem smaller.");
    }
    if (trace.plainRuns.timedOut)
        reasons.emplace_back("A plain run did not end within the time limit, although the logged run did.");
    return reasons;
}

} // namespace blockscope
