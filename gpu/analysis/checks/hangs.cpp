#include "gpu/analysis/checks/hangs.h"

#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <map>
#include <set>

namespace blockscope {
namespace {

constexpr std::size_t kMostWaitsNamed = 3;

/// The last things that a thread which never ended did.
struct LastSteps {
    EventIndex step = kNoEvent;
    EventIndex stop = kNoEvent;
    EventIndex read = kNoEvent;
    /// The log has all that the thread did.
    bool isLogged = false;

    [[nodiscard]] bool spins() const { return stop != kNoEvent; }
    [[nodiscard]] EventIndex place() const { return spins() ? stop : step; }
};

/// The threads that wait at one place.
struct Wait {
    LastSteps example;
    std::int64_t threads = 0;
};

std::map<ThreadId, LastSteps> findUnfinished(const Trace& trace, const Launch& launch) {
    std::map<ThreadId, LastSteps> threads;
    for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
        const Event& event = trace.events[index];
        if (event.kind == EventKind::ThreadEnd) {
            threads.erase(event.thread);
            continue;
        }
        const auto known = threads.find(event.thread);
        const bool isLogged =
            event.kind == EventKind::ThreadStart || (known != threads.end() && known->second.isLogged);
        if (event.kind != EventKind::Stopped && (!isLogged || !isInOrder(trace, launch, event)))
            continue;
        LastSteps& last = threads[event.thread];
        last.isLogged = isLogged;
        (event.kind == EventKind::Stopped ? last.stop : last.step) = index;
        if (event.kind != EventKind::Stopped && event.kind != EventKind::Fence)
            last.read = event.reads() ? index : kNoEvent;
    }
    return threads;
}

/// Spins come first: those who wait at a barrier usually wait for the spinners.
std::vector<Wait> groupWaits(const Trace& trace, const std::map<ThreadId, LastSteps>& threads) {
    std::map<std::pair<bool, SourcePosition>, Wait> waits;
    for (const auto& [thread, last] : threads) {
        const Event& place = trace.events[last.place()];
        if (place.kind == EventKind::Stopped || place.kind == EventKind::Barrier ||
            place.kind == EventKind::WarpSync) {
            Wait& wait =
                waits
                    .try_emplace({place.kind != EventKind::Stopped, trace.siteOf(place).position}, Wait{last})
                    .first->second;
            wait = {wait.example.isLogged || !last.isLogged ? wait.example : last, wait.threads + 1};
        }
    }
    std::vector<Wait> ordered;
    ordered.reserve(waits.size());
    for (const auto& [place, wait] : waits)
        ordered.push_back(wait);
    return ordered;
}

/// True if the cell that `read` saw holds something else at the end: the loop did not read it again.
bool missedAChange(const Trace& trace, const Launch& launch, const Event& read) {
    if (!read.touchesMemory() || read.kind != EventKind::Load || hasUnloggedBlocks(trace, launch) ||
        trace.siteOf(read).ordering != Ordering::Weak)
        return false;
    const bool isShared = trace.buffer(read.buffer).space == MemorySpace::Shared;
    const std::span<const Event> events = trace.eventsOf(launch);
    const auto lastWrite = std::find_if(events.rbegin(), events.rend(), [&](const Event& event) {
        return event.writes() && event.touchesMemory() &&
               trace.siteOf(event).sizeBytes == trace.siteOf(read).sizeBytes && event.buffer == read.buffer &&
               event.offsetBytes == read.offsetBytes &&
               (!isShared || launch.blockOf(event.thread) == launch.blockOf(read.thread));
    });
    return lastWrite != events.rend() && lastWrite->written()[0] != read.value;
}

std::string waitPhrase(const Trace& trace, const Launch& launch, const Wait& wait) {
    const LastSteps& last = wait.example;
    const EventIndex place = last.place();
    const std::string line = linePhrase(trace, trace.events[place]);
    const std::string who = threadPhrase(trace, place) +
                            (wait.threads > 1 ? " (like " + counted(wait.threads - 1, "other") + ")" : "");
    if (!last.spins())
        return who + " waits in the " +
               (trace.events[place].kind == EventKind::Barrier ? "barrier" : "__syncwarp()") + " at " + line;
    if (!last.isLogged)
        return who + " repeats the loop at " + line;
    if (last.read == kNoEvent)
        return who + " repeats the loop at " + line + ", which reads no memory";
    const Event& read = trace.events[last.read];
    if (launch.summary || hasUnloggedBlocks(trace, launch))
        return who + " spins at " + line + " on " + cellPhrase(trace, read);
    return who + " spins at " + line + " on " + cellPhrase(trace, read) +
           (missedAChange(trace, launch, read) ? ", which has changed without its plain load seeing that"
                                               : ", which no running thread will change");
}

/// "block 8" or "blocks 8 to 11"; empty if all started. Of unlogged blocks nothing is known.
std::string absentBlocksPhrase(const Trace& trace, const Launch& launch) {
    std::set<std::uint32_t> started;
    for (const Event& event : trace.eventsOf(launch))
        if (event.kind == EventKind::ThreadStart)
            started.insert(indexOf(launch.blockOf(event.thread)));
    if (launch.summary && launch.summary->blocks.empty())
        return "";
    for (std::uint32_t block = 0; launch.summary && block < launch.summary->blocks.size(); ++block)
        if (launch.summary->blocks[block].state != BlockLife::State::NeverStarted)
            started.insert(block);
    const BlockRange logged =
        (launch.summary ? std::nullopt : trace.run.loggedBlocks).value_or(BlockRange{0, ~0U});
    const std::uint64_t end = std::min(launch.config.grid.count(), std::uint64_t{logged.last} + 1);
    const std::uint64_t absent = end - std::min<std::uint64_t>(end, logged.first + started.size());
    std::uint32_t first = logged.first;
    while (started.contains(first))
        ++first;
    if (absent <= 1)
        return absent == 0 ? "" : blockPhrase(launch, BlockId{first});
    const auto next = started.upper_bound(first);
    if (next == started.end() || *next >= first + absent)
        return "blocks " + std::to_string(first) + " to " + std::to_string(first + absent - 1);
    return counted(static_cast<std::int64_t>(absent), "block") + ", from " +
           blockPhrase(launch, BlockId{first}) + " on,";
}

std::string hangAdvice(const Trace& trace, const Launch& launch, const std::vector<Wait>& waits,
                       bool blocksAreAbsent, bool lanesAreStarved) {
    const auto missedItsChange = [&](const Wait& wait) {
        return wait.example.spins() && wait.example.read != kNoEvent &&
               missedAChange(trace, launch, trace.events[wait.example.read]);
    };
    const auto readsNothing = [&](const Wait& wait) {
        return wait.example.spins() && wait.example.read == kNoEvent && wait.example.isLogged;
    };
    if (std::ranges::any_of(waits, missedItsChange))
        return "The compiler may move a plain load out of a loop. Read the flag with an atomic acquire load.";
    if (std::ranges::any_of(waits, readsNothing))
        return "If the loop waits for a plain variable, the compiler has moved its load: use an atomic "
               "acquire "
               "load. Otherwise check the loop's condition.";
    if (waits.empty() || lanesAreStarved)
        return "Do not let the lanes of one warp wait for each other in a loop. Use different warps, or a "
               "barrier.";
    if (!waits.front().example.spins())
        return "Make sure that every thread which the barrier counts reaches it.";
    return blocksAreAbsent ? "A block must not wait for one that may not be running. Use two launches, or a "
                             "cooperative launch that fits."
                           : "Make sure that some thread does what the loop waits for, on that very cell.";
}

/// `Launch::detail` says why the host can do nothing for a launch that was suspended.
std::string hostAdvice(const Trace& trace, const Launch& launch, const Event& poll) {
    if (launch.detail.empty() || trace.buffer(poll.buffer).space != MemorySpace::Global)
        return "";
    return " Nothing else can run either. " + launch.detail +
           " A write by the host must come before that, and one by a kernel or a copy needs a stream that "
           "does not wait for " +
           (launch.place ? streamPhrase(launch.place->stream) : "this one") + ".";
}

} // namespace

Finding describeHang(const Trace& trace, std::uint32_t launchIndex) {
    const Launch& launch = trace.launches[launchIndex];
    const auto unfinished = findUnfinished(trace, launch);
    const std::vector<Wait> waits = groupWaits(trace, unfinished);
    Finding hang{.kind = FindingKind::Hang, .count = unfinished.size(), .title = "The kernel hangs"};
    hang.launches = {launchIndex};
    std::string clauses;
    const auto add = [&](const std::string& clause) { clauses += (clauses.empty() ? "" : "; ") + clause; };
    auto idleThreads = static_cast<std::int64_t>(unfinished.size());
    for (const Wait& wait : waits) {
        idleThreads -= wait.threads;
        if (hang.sites.size() == kMostWaitsNamed)
            continue;
        add(waitPhrase(trace, launch, wait));
        hang.sites.push_back(findingSiteOf(trace, wait.example.place()));
    }
    if (idleThreads > 0)
        add(counted(idleThreads, "thread") + " cannot go on until the other lanes of the warp do");
    const std::string absent = absentBlocksPhrase(trace, launch);
    if (!absent.empty())
        add(absent + " never became resident, because the device holds only " +
            withThousands(launch.residentBlocks) + " at once");
    // No thread of a summarized launch may be in its log.
    if (clauses.empty())
        clauses = "no thread of " + kernelPhrase(launch) + " can go on";
    if (hang.sites.empty())
        hang.sites.push_back(launch.line == 0
                                 ? FindingSite{launch.launchedAt.file, launch.launchedAt.line, "launch"}
                                 : FindingSite{launch.file, launch.line, "kernel"});
    hang.count = std::max<std::uint64_t>(hang.count, 1);
    hang.message = capitalized(clauses) + ".";
    hang.advice = hangAdvice(trace, launch, waits, !absent.empty(), idleThreads > 0 && absent.empty());
    if (waits.empty())
        return hang;
    const LastSteps& first = waits.front().example;
    const bool polls = first.spins() && first.read != kNoEvent;
    hang.example = {polls ? first.read : first.place()};
    if (const BufferId polled = trace.events[hang.example[0]].buffer; polls && polled != kNoBuffer) {
        hang.buffer = polled;
        hang.title = "Hang: waiting on " + trace.buffer(polled).name;
        hang.advice += absent.empty() ? hostAdvice(trace, launch, trace.events[hang.example[0]]) : "";
    }
    return hang;
}

} // namespace blockscope
