#include "gpu/analysis/wording/stream_race_wording.h"

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/operations.h"
#include "gpu/analysis/wording/likely_causes.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

/// One side of a finding's example.
class RacingSide {
public:
    RacingSide(const Trace& trace, AccessRef access) : m_trace(trace), m_access(access) {}

    [[nodiscard]] const Transfer* transfer() const {
        return m_access.isTransfer ? &transferOf(m_trace, m_access.index) : nullptr;
    }
    [[nodiscard]] bool isHostCode() const { return transfer() != nullptr && transfer()->call.empty(); }
    [[nodiscard]] const HostFunctionEnd* hostFunction() const { return hostFunctionAround(m_trace, place()); }
    [[nodiscard]] const StreamPlace& place() const { return placeOf(m_trace, m_access); }
    [[nodiscard]] ByteRange extent() const {
        return m_access.isTransfer ? extentOf(*transfer()) : extentOf(event(), m_trace.siteOf(event()));
    }
    [[nodiscard]] bool isAtomic() const { return !m_access.isTransfer && m_trace.siteOf(event()).isAtomic(); }

    /// Its launch has waited for a flag while other work ran.
    [[nodiscard]] bool hasWaited() const {
        return !m_access.isTransfer && m_trace.program &&
               m_trace.program->wasResumed(m_trace.launchIndexOf(m_access.index));
    }
    /// A `cudaMemcpy` that the host did not wait for.
    [[nodiscard]] bool isStagedCopy() const {
        return transfer() != nullptr && transfer()->writes &&
               (transfer()->call.starts_with("cudaMemcpy") || transfer()->call.starts_with("cublasSet")) &&
               !transfer()->call.ends_with("Async");
    }
    [[nodiscard]] bool isInGraph() const { return graphBranchOf(place().stream).has_value(); }
    [[nodiscard]] bool isLibraryCall() const { return transfer() != nullptr && transfer()->isComputed; }
    [[nodiscard]] bool isVolatile() const {
        return !m_access.isTransfer && m_trace.siteOf(event()).ordering == Ordering::Volatile;
    }

    /// "scale", "cudaMemcpyAsync" or "the host"
    [[nodiscard]] std::string name() const {
        return isHostCode() ? "the host" : m_access.isTransfer ? transfer()->call : kernelPhrase(launch());
    }
    /// "the launch of scale at line 30", "the cudaMemcpyAsync at line 31" or "host code at line 32"
    [[nodiscard]] std::string operation() const {
        return m_access.isTransfer
                   ? transferPhrase(m_trace, *transfer())
                   : "the launch of " + kernelPhrase(launch()) + atLinePhrase(m_trace, launch().launchedAt);
    }
    /// Who does what to `cell`, and where.
    [[nodiscard]] std::string accessText(const std::string& cell) const {
        const std::string stream = isHostCode() ? "" : " on " + streamPhrase(place().stream);
        if (m_access.isTransfer)
            return operation() + stream + (transfer()->writes ? " writes " : " reads ") + cell;
        return threadPhrase(m_trace, m_access.index) + " of " + kernelPhrase(launch()) + " (launched" +
               atLinePhrase(m_trace, launch().launchedAt) + stream + ") " + verbOf(event()) + " " + cell +
               " at " + linePhrase(m_trace, event());
    }

private:
    [[nodiscard]] const Event& event() const { return m_trace.events[m_access.index]; }
    [[nodiscard]] const Launch& launch() const {
        return m_trace.launches[m_trace.launchIndexOf(m_access.index)];
    }

    const Trace& m_trace;
    AccessRef m_access;
};

/// In the order issued.
std::pair<RacingSide, RacingSide> sidesOf(const Trace& trace, const Finding& race) {
    std::vector<AccessRef> accesses;
    accesses.reserve(2);
    for (const EventIndex event : race.example)
        accesses.push_back({event});
    for (const std::uint32_t transfer : race.exampleTransfers)
        accesses.push_back({transfer, true});
    if (placeOf(trace, accesses.at(0)).number > placeOf(trace, accesses.at(1)).number)
        std::swap(accesses[0], accesses[1]);
    return {{trace, accesses[0]}, {trace, accesses[1]}};
}

/// The first byte that both touch, or one near it.
std::size_t firstCommonByte(const RacingSide& a, const RacingSide& b) {
    const std::size_t first = std::max(a.extent().begin, b.extent().begin);
    if (a.transfer() == nullptr || b.transfer() == nullptr)
        return first;
    RangeMap rows;
    forEachRow(*a.transfer(), [&](ByteRange row) { rows.assign(row, 0); });
    std::size_t common = a.extent().end;
    forEachRow(*b.transfer(), [&](ByteRange row) {
        rows.forEachIn(row, [&](ByteRange part, std::uint32_t) { common = std::min(common, part.begin); });
    });
    return common;
}

bool areOfOneGraph(StreamId a, StreamId b) {
    const std::array of{graphBranchOf(a), graphBranchOf(b)};
    return of[0] && of[1] && of[0]->graph == of[1]->graph;
}

/// For two operations, of which at least one is a graph's node.
std::string graphAdvice(StreamId first, StreamId second, const std::string& earlier,
                        const std::string& later) {
    if (!areOfOneGraph(first, second))
        return "Launch the graph on the stream of the other work, or order the two streams with an event.";
    return "Make " + later + " depend on " + earlier +
           ": name it among the node's dependencies or, in a capture, call cudaEventRecord after the one and "
           "cudaStreamWaitEvent before the other.";
}

std::string missingOrderReason(const RacingSide& first, const RacingSide& second) {
    if (first.hasWaited() || second.hasWaited())
        return "they run at the same time, and no flag with a release and an acquire lies between them";
    if (first.isStagedCopy() && !second.isHostCode())
        return first.name() + " may return before its bytes have arrived, and " +
               streamPhrase(second.place().stream) + " does not wait for it";
    if (const HostFunctionEnd* const function = second.hostFunction())
        return "that code is of a host function on " + streamPhrase(function->function.stream) +
               ", which does not wait for " + first.name();
    if (second.isHostCode())
        return "the host has not waited for " + first.name() + ", which may still be running";
    if (areOfOneGraph(first.place().stream, second.place().stream))
        return "no path of the graph's edges leads from one to the other";
    if (first.isInGraph() || second.isInGraph())
        return "no stream, event or synchronize orders the graph's launch with the other";
    if (first.place().stream == StreamId{} || second.place().stream == StreamId{})
        return "a non-blocking or per-thread stream and the default stream do not wait for each other";
    return "they are on different streams, and no event or synchronize lies between them";
}

std::string handshakeAdvice(const RacingSide& first, const RacingSide& second) {
    if (first.isVolatile() && second.isVolatile())
        return "As in C++, volatile is not atomic. Use cuda::atomic_ref for a flag.";
    const bool hasHost = first.isHostCode() || second.isHostCode();
    if (hasHost && (first.isAtomic() || second.isAtomic()))
        return "The host is outside this atomic's scope. Use cuda::thread_scope_system, or the _system form, "
               "as in "
               "atomicAdd_system.";
    return std::string("Let one set a flag after its access, and the other wait for that flag before its "
                       "own. A kernel needs ") +
           (hasHost ? "__threadfence_system()" : "__threadfence()") +
           " before it sets a flag and after it has seen one, or else a release store and an acquire load "
           "of " +
           (hasHost ? "system" : "device") + " scope.";
}

std::string missingOrderAdvice(const RacingSide& first, const RacingSide& second) {
    if (first.hasWaited() || second.hasWaited())
        return handshakeAdvice(first, second);
    if (first.isStagedCopy() && !second.isHostCode())
        return "Call cudaDeviceSynchronize() after " + first.operation() +
               ", or copy with cudaMemcpyAsync on " + streamPhrase(second.place().stream) + ".";
    if (second.hostFunction() != nullptr)
        return "Queue the host function on " + streamPhrase(first.place().stream) + ", after " +
               first.operation() + ". It may not wait by itself, since it may make no CUDA call.";
    if (second.isHostCode() && first.isInGraph())
        return "Call cudaStreamSynchronize() after cudaGraphLaunch, before the host touches the memory: each "
               "launch "
               "of the graph uses it anew.";
    if (second.isHostCode())
        return (first.place().stream == StreamId{} ? "Call cudaDeviceSynchronize() after "
                                                   : "Call cudaStreamSynchronize() after ") +
               first.operation() + ", before the host touches the memory.";
    if (first.isAtomic() && second.isAtomic())
        return "Use atomics of device scope: atomicAdd, not atomicAdd_block. Or put both on the same stream.";
    if (first.isInGraph() || second.isInGraph())
        return graphAdvice(first.place().stream, second.place().stream, first.operation(),
                           second.operation());
    const std::string library = first.isLibraryCall()    ? first.name()
                                : second.isLibraryCall() ? second.name()
                                                         : "";
    return "Put both on the same stream" +
           (library.empty() ? "" : ", which " + library.substr(0, 6) + "SetStream chooses for " + library) +
           ". Or call cudaEventRecord after " + first.operation() + ", and cudaStreamWaitEvent on " +
           streamPhrase(second.place().stream) + " before " + second.operation() +
           ". Or synchronize between the two.";
}

} // namespace

void describeStreamRace(const Trace& trace, Finding& race) {
    const auto [first, second] = sidesOf(trace, race);
    const Buffer& buffer = trace.buffer(race.buffer.value_or(kNoBuffer));
    const std::string cell = cellPhrase(buffer, static_cast<std::int64_t>(firstCommonByte(first, second)));
    race.title = "Race between ";
    if (first.name() != second.name())
        race.title += first.name() + " and ";
    else
        race.title += first.transfer() != nullptr ? "two calls of " : "two launches of ";
    race.title += second.name() + " on " + buffer.name;
    race.message = capitalized(first.accessText(cell)) + " and " + second.accessText("it") +
                   ", but nothing orders the two: " + missingOrderReason(first, second) + "." +
                   mergedLinesSentence(trace, race);
    race.advice = likelyCauseOfStreamRace(trace, first.place(), second.place());
    if (race.advice.empty())
        race.advice = missingOrderAdvice(first, second);
}

Finding describeLifetimeRace(const Trace& trace, const LifetimeRace& race) {
    const LifetimeRace::Side& call = race.allocationOrFree;
    const std::string& buffer = trace.buffer(race.buffer).name;
    const bool isLaunch = race.use.call.empty();
    const std::string user = isLaunch ? kernelPhrase(trace.launches[race.use.launchesBefore]) : race.use.call;
    const std::string use =
        (isLaunch ? "the launch of " : "the ") + user + atLinePhrase(trace, race.use.position);
    const std::string other = "the " + call.call + atLinePhrase(trace, call.position);
    const bool isInStream = call.call != "cudaFree";
    Finding finding{.kind = FindingKind::Race, .buffer = race.buffer, .count = race.count};
    finding.title = "Race between " + user + " and " + call.call + " on " + buffer;
    finding.message = capitalized(use) + " uses " + buffer + " on " + streamPhrase(race.use.stream) +
                      ", and " + other + (race.isFree ? " frees" : " allocates") +
                      (isInStream ? " it on " + streamPhrase(call.stream) : " it") +
                      ", but nothing orders the two: the memory may " +
                      (race.isFree ? "be given away while it is in use." : "not be there yet.");
    finding.advice = "Put both on the same stream. Or call cudaEventRecord after " +
                     (race.isFree ? use : other) + ", and cudaStreamWaitEvent on " +
                     streamPhrase(race.isFree ? call.stream : race.use.stream) + " before " +
                     (race.isFree ? other : use) + ".";
    if (!isInStream)
        finding.advice = "cudaFree does not wait for work on memory from cudaMallocAsync. Synchronize first, "
                         "or call cudaFreeAsync on " +
                         streamPhrase(race.use.stream) + ".";
    else if (graphBranchOf(race.use.stream) || graphBranchOf(call.stream))
        finding.advice = race.isFree ? graphAdvice(race.use.stream, call.stream, use, other)
                                     : graphAdvice(call.stream, race.use.stream, other, use);
    if (race.isAfterFree) {
        finding.kind = FindingKind::OutOfBounds;
        finding.title = "Use of " + buffer + " after it was freed";
        finding.message = capitalized(use) + " uses " + buffer + ", but " + other + " has freed it.";
        finding.advice =
            "Free a graph's allocation only after its last use, or launch the graph again first.";
    }
    finding.sites = {{race.use.position.file, race.use.position.line, isLaunch ? "launch" : "call"}};
    finding.sites.insert(race.isFree ? finding.sites.end() : finding.sites.begin(),
                         {call.position.file, call.position.line, race.isFree ? "free" : "allocation"});
    if (!trace.launches.empty())
        finding.launches = {
            std::min(race.use.launchesBefore, static_cast<std::uint32_t>(trace.launches.size() - 1))};
    return finding;
}

std::string describeUndecidedPairs(const Trace& trace, std::span<const Finding> pairs) {
    const auto [first, second] = sidesOf(trace, pairs.front());
    if (std::ranges::any_of(pairs.front().exampleTransfers,
                            [&](std::uint32_t each) { return transferOf(trace, each).isEstimated; }))
        return "A long loop of " + second.operation() + " ends in a page of " +
               trace.buffer(pairs.front().buffer.value_or(kNoBuffer)).name + " that " + first.operation() +
               " uses meanwhile, and was not followed to its last byte. Give each part a buffer of its own, "
               "or start it at a multiple of 4,096 bytes.";
    if (anyThreadWaitedBetween(trace, first.place(), second.place()) ||
        (!trace.program.value().firstWaits.empty() && second.transfer() != nullptr &&
         second.transfer()->isFollowed))
        return "Only a wait by another host thread or a host function could order " + first.operation() +
               " and " + second.operation() + ", which both use " +
               trace.buffer(pairs.front().buffer.value_or(kNoBuffer)).name +
               ". Of what orders host threads, joins, mutexes and condition variables are followed, but not "
               "atomics, futures or OpenMP.";
    const auto others = static_cast<std::int64_t>(pairs.size() - 1);
    return "No stream, event or synchronize orders " + first.operation() + " and " + second.operation() +
           ", which both use " + trace.buffer(pairs.front().buffer.value_or(kNoBuffer)).name +
           (others > 0 ? " (like " + counted(others, "other pair") + " of lines)" : "") +
           ". Flags, fences or atomics may make that safe, which the log cannot show, since it lacks some "
           "accesses of a large launch or of host code.";
}

} // namespace blockscope
