#include "gpu/analysis/checks/faults.h"

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/wording/bounds_wording.h"
#include "gpu/analysis/wording/likely_causes.h"
#include "gpu/analysis/wording/memory_fault_wording.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/analysis/wording/stream_race_wording.h"
#include "gpu/analysis/wording/wait_proposals.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// A trap that Blockscope puts into a kernel where a GPU would fault.
struct CheckedTrap {
    std::string_view instruction;
    const char* title;
    const char* deed;
    const char* advice;
};

constexpr std::array kCheckedTraps{
    CheckedTrap{"trap.stack_overflow", "The stack overflowed",
                "has no room on its stack for the recursive call",
                "Check that the recursion ends. If it does, raise the thread's stack from its default of 1 "
                "KB with cudaDeviceSetLimit(cudaLimitStackSize, ...) before the launch."},
    CheckedTrap{"trap.bad_function_pointer", "A call went through a bad pointer",
                "calls through a pointer that is no device function of that signature",
                "A function pointer, or an object with virtual functions, must be made on the device, not on "
                "the host."},
    CheckedTrap{"trap.bad_free", "A bad pointer was freed",
                "frees a pointer that is no live allocation of a kernel's malloc or new",
                "Free each allocation once, from one thread. Memory from cudaMalloc is for cudaFree."}};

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
    const std::string& instruction = trace.siteOf(trace.events[trap]).instruction;
    const std::string who = capitalized(threadPhrase(trace, trap));
    const std::string line = linePhrase(trace, trace.events[trap]);
    if (const auto known = std::ranges::find(kCheckedTraps, instruction, &CheckedTrap::instruction);
        known != kCheckedTraps.end()) {
        finding.title = known->title;
        finding.message = who + " " + known->deed + " at " + line + ", which ends the launch.";
        finding.advice = known->advice;
        return;
    }
    const std::string& assertion = trace.launches[trace.launchIndexOf(trap)].detail;
    finding.title = assertion.empty() ? "The kernel trapped" : "An assertion failed";
    finding.message = who + (assertion.empty() ? " traps" : " fails assert(" + assertion + ")") + " at " +
                      line + ", which ends the launch.";
    finding.advice =
        assertion.empty()
            ? "Find the condition that leads there. A grid sync traps unless the launch is cooperative."
            : "Find out why the condition does not hold.";
    if (std::string cause = likelyCauseOfTrap(trace, trap); !cause.empty()) {
        finding.title = "A grid sync in a launch that is not cooperative";
        finding.advice = std::move(cause);
    }
}

void describeOverflow(const Trace& trace, Finding& finding, const Launch& launch) {
    const std::span<const Event> events = trace.eventsOf(launch);
    const std::uint64_t lost = launch.lostPrints > 0 ? launch.lostPrints : launch.lostPlainPrints;
    finding.count = lost > 0 ? lost : launch.excessPrints;
    finding.severity = lost > 0 ? Severity::Error : Severity::Warning;
    finding.title = lost > 0 ? "printf output was lost" : "printf output may be lost";
    const std::string often =
        hasUnloggedBlocks(trace, launch)
            ? "many times"
            : counted(static_cast<std::int64_t>(countPrints(trace.sites, launch, events)), "time");
    finding.message = kernelPhrase(launch) + " calls printf " + often + ", which overflows the printf buffer";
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

/// A summarized launch logs only the first bad accesses of each site to each buffer.
void addOmitted(const Trace& trace, const Launch& launch, const SiteUse& use, std::uint8_t flag,
                std::uint64_t count, FindingGroups& groups) {
    const std::span<const Event> events = count > 0 ? trace.eventsOf(launch) : std::span<const Event>();
    const auto example = std::ranges::find_if(events, [&](const Event& event) {
        return event.site == use.site && event.buffer == use.buffer && (event.flags & flag) != 0;
    });
    if (example != events.end())
        groups.addCases({static_cast<EventIndex>(&*example - trace.events.data())}, {}, count);
}

/// A summarized launch logs only the first faults of each site. The others count as the last of those.
void addMemoryFaults(const Trace& trace, const std::vector<EventIndex>& faults,
                     std::vector<Finding>& findings) {
    std::map<std::pair<MemoryFault, std::string_view>, FindingGroups> groups;
    const auto addCases = [&](EventIndex index, std::uint64_t count) {
        const MemoryFault fault = memoryFaultOf(trace, trace.events[index]).value();
        groups.try_emplace({fault, trace.siteOf(trace.events[index]).variable}, trace, findingKindOf(fault))
            .first->second.addCases({index}, {}, count);
    };
    std::map<std::pair<std::uint32_t, SiteId>, std::pair<EventIndex, std::uint64_t>> logged;
    SourceStatements sources(trace);
    for (const EventIndex index : faults) {
        if (isCastOverStruct(sources, trace.siteOf(trace.events[index])))
            continue;
        addCases(index, 1);
        auto& [last, count] = logged[{trace.launchIndexOf(index), trace.events[index].site}];
        last = index;
        ++count;
    }
    for (const auto& [place, known] : logged)
        for (const SiteUse& use : trace.launches[place.first].uses())
            if (use.site == place.second && use.accesses > known.second)
                addCases(known.first, use.accesses - known.second);
    for (auto& [key, group] : groups) {
        for (Finding& finding : group.take()) {
            describeMemoryFault(trace, key.first, finding);
            findings.push_back(std::move(finding));
        }
    }
}

Finding describeRefusal(const Launch& launch) {
    Finding refusal{
        .kind = FindingKind::LaunchError,
        .count = 1,
        .title = "The launch failed",
        .message = kernelPhrase(launch) + " never ran: " + launch.detail + ".",
        .advice =
            "Stay within that limit, and call cudaGetLastError() after each launch: it fails silently."};
    if (launch.detail.find(" registers") != std::string::npos)
        refusal.advice = "Use smaller blocks, or give the kernel __launch_bounds__(" +
                         std::to_string(launch.config.block.count()) +
                         ") so that it uses fewer registers. "
                         "Call cudaGetLastError() after each launch: it fails silently.";
    if (launch.launchedAt.line != 0)
        refusal.sites = {{launch.launchedAt.file, launch.launchedAt.line, "launch"}};
    if (refusal.sites.empty() || launch.line != 0)
        refusal.sites.push_back({launch.file, launch.line, refusal.sites.empty() ? "launch" : "kernel"});
    return refusal;
}

Finding describeFailedCall(const Trace& trace, const FailedCall& call) {
    const std::size_t semicolon = call.reason.find("; ");
    Finding failure{
        .kind = FindingKind::InvalidCall,
        .count = call.count,
        .title = call.function + " failed",
        .message = call.function + atLinePhrase(trace, call.position) + " failed with " + call.error + ": " +
                   call.reason.substr(0, semicolon) + ".",
        .advice =
            (semicolon == std::string::npos ? "" : capitalized(call.reason.substr(semicolon + 2)) + ". ") +
            "Check what each CUDA call returns: one that fails does nothing, and prints nothing."};
    if (call.error.empty()) {
        failure.title = "Wrong arguments to " + call.function;
        failure.message =
            call.function + atLinePhrase(trace, call.position) + " " + call.reason.substr(0, semicolon) + ".";
        failure.advice =
            semicolon == std::string::npos ? "" : capitalized(call.reason.substr(semicolon + 2)) + ".";
    }
    if (call.position.line != 0)
        failure.sites = {{call.position.file, call.position.line, "call"}};
    // The launch that follows is the first that may suffer from it.
    if (!trace.launches.empty())
        failure.launches = {
            std::min(call.launchesBefore, static_cast<std::uint32_t>(trace.launches.size() - 1))};
    return failure;
}

void addLaunchFaults(const Trace& trace, std::uint32_t launchIndex, std::vector<Finding>& findings) {
    const Launch& launch = trace.launches[launchIndex];
    const auto add = [&](Finding finding) {
        finding.launches = {launchIndex};
        const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
            return other.kind == finding.kind && other.sites == finding.sites;
        });
        if (same == findings.end())
            return findings.push_back(std::move(finding));
        same->count += finding.count;
        same->launches.push_back(launchIndex);
    };
    const std::vector<FindingSite> kernel{{launch.file, launch.line, "launch"}};
    if (launch.end == LaunchEnd::Refused)
        add(describeRefusal(launch));
    if (launch.end == LaunchEnd::Trapped &&
        std::ranges::count(trace.eventsOf(launch), EventKind::Trap, &Event::kind) == 0)
        add({.kind = FindingKind::Trap,
             .count = 1,
             .title = "The kernel faulted",
             .message = kernelPhrase(launch) + " was ended by a fault: " + launch.detail + ".",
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
    std::vector<EventIndex> memoryFaults;
    for (EventIndex index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.wasSkipped())
            ((event.flags & kOutOfBounds) != 0 ? outOfBounds : misaligned).add({index});
        else if (event.kind == EventKind::Trap)
            traps.add({index});
        else if (event.kind == EventKind::Fault && memoryFaultOf(trace, event))
            memoryFaults.push_back(index);
    }
    for (const Launch& launch : trace.launches)
        for (const SiteUse& use : launch.uses()) {
            addOmitted(trace, launch, use, kOutOfBounds, use.omittedOutOfBounds, outOfBounds);
            addOmitted(trace, launch, use, kMisaligned, use.omittedMisaligned, misaligned);
        }
    for (std::uint32_t index = 0; trace.program && index < trace.program->transfers.size(); ++index)
        if (trace.program->transfers[index].isOutOfBounds)
            outOfBounds.add({index, true});
    std::vector<Finding> findings;
    if (trace.program) {
        for (const FailedCall& call : trace.program->failedCalls)
            findings.push_back(describeFailedCall(trace, call));
        for (const LifetimeRace& race : trace.program->lifetimeRaces)
            proposeWaitForLifetime(trace, findings.emplace_back(describeLifetimeRace(trace, race)));
    }
    addMemoryFaults(trace, memoryFaults, findings);
    for (const auto& [groups, describe] : {std::pair{&outOfBounds, &describeOutOfBounds},
                                           {&misaligned, &describeMisaligned},
                                           {&traps, &describeTrap}}) {
        for (Finding& finding : groups->take()) {
            describe(trace, finding);
            findings.push_back(std::move(finding));
        }
    }
    for (std::uint32_t launch = 0; launch < trace.launches.size(); ++launch)
        addLaunchFaults(trace, launch, findings);
    return findings;
}

} // namespace blockscope
