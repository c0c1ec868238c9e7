// The part of `RacePair` for threads that pass data through a flag or a lock.
#include "gpu/analysis/wording/fix_proposals.h"
#include "gpu/analysis/wording/race_pair.h"

#include <map>
#include <set>

namespace blockscope {

void RacePair::describeInOtherOrder(Finding& race) const {
    race.title = std::string("Race between ") + (isSameBlock() ? "threads" : "blocks") + " on " +
                 m_trace.buffer(m_b.buffer).name;
    const Explanation explanation = explainBrokenHandoff().value_or(Explanation{
        "they do not both hold the lock at that point", "Move both accesses inside the same lock."});
    race.advice = explanation.advice;
    race.proposals = explanation.proposals;
    race.message = capitalized(accessPhrase(m_trace, m_second)) + " and " + accessPhrase(m_trace, m_first) +
                   ". In this run they took a lock in that order, which kept the two apart. In the other "
                   "order nothing does: " +
                   explanation.reason + ".";
}

std::vector<Fix> RacePair::widerScopeFor(std::initializer_list<const Event*> links) const {
    SourceEdit edit;
    std::set<std::string> lines;
    for (const Event* link : links)
        if (siteOf(*link).scope == Scope::Block && lines.insert(lineOf(*link)).second)
            widenScope(edit, m_sources.nestingOf(*link));
    std::vector<Fix> fixes;
    edit.addTo(fixes);
    return fixes;
}

RacePair::Signal RacePair::findSignal() const {
    std::map<std::pair<BufferId, std::int64_t>, const Event*> writes;
    for (const Event* event : m_aroundA.after)
        if (event->touchesMemory() && event->writes() &&
            (isSameBlock() || m_trace.buffer(event->buffer).space == MemorySpace::Global))
            writes.try_emplace({event->buffer, event->offsetBytes}, event);
    writes.erase({m_a.buffer, m_a.offsetBytes});
    // Volatile accesses that race may be flags themselves, so only a lock counts as their signal.
    const bool needsLock = siteOf(m_a).ordering != Ordering::Weak && siteOf(m_b).ordering != Ordering::Weak;
    for (const Event* read : m_aroundB.before)
        if (const auto write = writes.find({read->buffer, read->offsetBytes});
            write != writes.end() && (write->second < read || m_first > m_second) &&
            siteOf(*read).observes() && (!needsLock || read->kind == EventKind::Atomic))
            return {write->second, read};
    return {};
}

std::optional<RacePair::Explanation> RacePair::explainBrokenHandoff() const {
    const bool isOnFlag = siteOf(m_a).isAtomic() || siteOf(m_b).isAtomic();
    const Signal signal = isOnFlag ? Signal{} : findSignal();
    if (signal.write == nullptr)
        return std::nullopt;
    const auto widest = [&](const std::vector<const Event*>& events, auto test) {
        const Event* wide = firstOf(
            events, [&](const Event& event) { return test(event) && siteOf(event).scope != Scope::Block; });
        return wide != nullptr ? wide : firstOf(events, test);
    };
    const Event* release = widest(m_aroundA.after, [&](const Event& event) {
        return (&event == signal.write || (&event < signal.write && event.kind == EventKind::Fence)) &&
               siteOf(event).releases();
    });
    const Event* acquire = widest(m_aroundB.before, [&](const Event& event) {
        return (&event == signal.read || (&event > signal.read && event.kind == EventKind::Fence)) &&
               siteOf(event).acquires();
    });
    return explainSignal(signal, release, acquire);
}

std::optional<RacePair::Explanation> RacePair::explainSignal(Signal signal, const Event* release,
                                                             const Event* acquire) const {
    const std::string flag = "a signal passes through " + cellPhrase(m_trace, *signal.write) + ", with ";
    if (siteOf(*signal.write).ordering == Ordering::Weak)
        return Explanation{flag + "a plain store at " + lineOf(*signal.write) + ", which publishes nothing",
                           "Send it with an atomic, such as atomicExch, after a __threadfence()."};
    if (release == nullptr || acquire == nullptr)
        return explainMissingFence(signal, flag, release == nullptr, acquire == nullptr);
    for (const Event* link : {release, signal.write, signal.read, acquire})
        if (!isSameBlock() && siteOf(*link).scope == Scope::Block)
            return Explanation{flag + "only block scope at " + lineOf(*link) +
                                   ", and they are in different blocks",
                               "Use device scope at " + lineOf(*link) + ".",
                               widerScopeFor({release, signal.write, signal.read, acquire})};
    return std::nullopt;
}

RacePair::Explanation RacePair::explainMissingFence(Signal signal, const std::string& flag, bool lacksRelease,
                                                    bool lacksAcquire) const {
    const std::string side = !lacksAcquire ? "the sending" : !lacksRelease ? "the receiving" : "either";
    Explanation explanation{flag + "no fence on " + side + " side", "Add __threadfence() "};
    SourceEdit edit;
    if (lacksRelease) {
        addReleaseFence(edit, m_nestingA, m_sources.nestingOf(*signal.write));
        explanation.advice +=
            "before the signal is sent at " + lineOf(*signal.write) + (lacksAcquire ? ", and " : "");
    }
    if (lacksAcquire) {
        const std::string place =
            addAcquireFence(edit, m_trace, m_sources.nestingOf(*signal.read), m_nestingB);
        explanation.advice +=
            std::string("after ") + (lacksRelease ? "it" : "the signal") + " is read at " +
            lineOf(*signal.read) +
            (place.empty() || place == "after " + lineOf(*signal.read) ? "" : ", that is " + place);
    }
    explanation.advice += ".";
    edit.addTo(explanation.proposals);
    const std::string& ticket = siteOf(*signal.read).instruction;
    if (!lacksRelease && !isSameBlock() && lineOf(*signal.write) == lineOf(*signal.read) &&
        (ticket.find(".inc") != std::string::npos || ticket.find(".add") != std::string::npos))
        explanation.remark = " This is the well-known last-block pattern. NVIDIA's guide also leaves out the "
                             "reader's fence, but the memory model asks for it.";
    return explanation;
}

} // namespace blockscope
