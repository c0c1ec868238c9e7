// The part of `RacePair` for threads that compete for a cell.
#include "gpu/analysis/wording/atomic_proposals.h"
#include "gpu/analysis/wording/fix_proposals.h"
#include "gpu/analysis/wording/race_pair.h"

namespace blockscope {

bool RacePair::isUpdate(const Event& access, const Surroundings& around) const {
    const Event* partner = firstOf(access.writes() ? around.before : around.after, [&](const Event& event) {
        return event.thread == access.thread && event.buffer == access.buffer &&
               event.offsetBytes == access.offsetBytes;
    });
    return partner != nullptr && partner->writes() != access.writes() &&
           siteOf(*partner).position.line == siteOf(access).position.line && !siteOf(access).isAtomic() &&
           !siteOf(*partner).isAtomic();
}

bool RacePair::areTurnsOfLoop() const {
    const auto storeOf = [](const Event& access, const Surroundings& around) {
        return access.writes() ? &access : firstOf(around.after, [&](const Event& event) {
            return event.thread == access.thread && event.writes() && event.buffer == access.buffer &&
                   event.offsetBytes == access.offsetBytes;
        });
    };
    const Event* ofA = storeOf(m_a, m_aroundA);
    const Event* ofB = storeOf(m_b, m_aroundB);
    if (!isSameBlock() || ofA == nullptr || ofB == nullptr || ofA->site == ofB->site ||
        lineOf(m_a) != lineOf(m_b) || iterations().isOneIteration)
        return false;
    std::vector<Fix> atomics;
    SourceEdit edit;
    makeAtomic(edit, m_nestingA, isFloat());
    edit.addTo(atomics);
    return atomics.empty();
}

bool RacePair::describeSplitUpdate(Finding& race, bool isBrief) const {
    const bool isFirst = m_a.kind == EventKind::Store;
    const Event& write = isFirst ? m_a : m_b;
    const Event& other = isFirst ? m_b : m_a;
    // The other thread makes the same write, or a read that this one has made since its last barrier.
    const Event* own = firstOf((isFirst ? m_aroundA : m_aroundB).before, [&](const Event& event) {
        return event.thread == write.thread &&
               (event.kind == EventKind::Barrier ||
                (event.reads() && event.buffer == write.buffer && event.offsetBytes == write.offsetBytes &&
                 (other.site == write.site || other.site == event.site)));
    });
    if (write.kind != EventKind::Store || own == nullptr || own->kind == EventKind::Barrier)
        return false;
    const std::optional<Fix> fix = proposeOneAtomic(isFirst ? m_nestingA : m_nestingB, isFloat());
    if (!fix)
        return false;
    race.message = (isBrief ? "Both threads read the cell"
                            : capitalized(threadPairPhrase(m_trace, m_first, m_second)) + " both read " +
                                  cellPhrase(m_trace, write)) +
                   (lineOf(*own) == lineOf(write) ? "" : " at " + lineOf(*own)) + " to update it at " +
                   lineOf(write) + ", but nothing makes them take turns, so one can act on a stale value.";
    race.advice = fix->advice;
    race.proposals = {*fix};
    return true;
}

bool RacePair::describeLostUpdate(Finding& race, bool isBrief) const {
    if (!isUpdate(m_a, m_aroundA) || !isUpdate(m_b, m_aroundB) || areTurnsOfLoop())
        return false;
    const std::string lines = lineOf(m_a) + (lineOf(m_a) == lineOf(m_b) ? "" : " and " + lineOf(m_b));
    race.message = (isBrief ? "Both threads read the cell"
                            : capitalized(threadPairPhrase(m_trace, m_first, m_second)) + " both read " +
                                  cellPhrase(m_trace, m_a)) +
                   " and write it back at " + lines +
                   ", but nothing makes them take turns, so one update can be lost.";
    const bool isOneLine = lineOf(m_a) == lineOf(m_b);
    const Nesting& update = isOneLine && m_b.writes() ? m_nestingB : m_nestingA;
    if (const auto index = isOneLine ? ownCellIndex(update, differingCoordinates()) : std::nullopt) {
        race.advice = "The index " + *index + " at " + lines +
                      " looks meant to give each thread its own cell, yet is the same for these two. Check "
                      "how it is computed, and that threads beyond the edge of the data are left out.";
        return true;
    }
    race.advice = "Update the cell with an atomic, such as atomicAdd, or give each thread its own cell.";
    SourceEdit edit;
    makeAtomic(edit, update, isFloat());
    if (!isOneLine)
        makeAtomic(edit, m_nestingB, isFloat());
    edit.addTo(race.proposals);
    if (race.proposals.empty() && (siteOf(m_a).onlyWritesBack || siteOf(m_b).onlyWritesBack))
        race.advice =
            "To set a bit-field rewrites its whole word. Give each thread's field a type of its own, "
            "such as a char, or let one thread set them all.";
    return true;
}

std::vector<std::string> RacePair::differingCoordinates() const {
    std::vector<std::string> names;
    const auto compare = [&](const std::string& name, Dim3 extent, std::uint32_t first,
                             std::uint32_t second) {
        for (const auto& [axis, of] : {std::pair{".x", &Dim3::x}, {".y", &Dim3::y}, {".z", &Dim3::z}})
            if (extent.coordinatesOf(first).*of != extent.coordinatesOf(second).*of)
                names.push_back(name + axis);
    };
    compare("threadIdx", m_launch.config.block, m_launch.indexInBlock(m_a.thread),
            m_launch.indexInBlock(m_b.thread));
    compare("blockIdx", m_launch.config.grid, indexOf(m_launch.blockOf(m_a.thread)),
            indexOf(m_launch.blockOf(m_b.thread)));
    return names;
}

const Event* RacePair::atomicAfter(const Event& load) const {
    const bool isFirst = &load == &m_a;
    const auto updatesThere = [&](const Event& event) {
        return event.kind == EventKind::Atomic && event.buffer == load.buffer &&
               event.offsetBytes == load.offsetBytes;
    };
    const Event* next = firstOf((isFirst ? m_aroundA : m_aroundB).after, [&](const Event& event) {
        return event.thread == load.thread && (updatesThere(event) || event.kind == EventKind::Barrier);
    });
    if (next != nullptr && updatesThere(*next))
        return next;
    // This thread may have found nothing to change, where the other, after the same load, did.
    const Event& other = isFirst ? m_b : m_a;
    const Event* guess = firstOf((isFirst ? m_aroundB : m_aroundA).before, [&](const Event& event) {
        return event.thread == other.thread && event.site == load.site;
    });
    return updatesThere(other) && guess != nullptr ? &other : nullptr;
}

std::optional<RacePair::Explanation> RacePair::explainStaleRead() const {
    const bool isFirst = !siteOf(m_a).isAtomic();
    const Event& load = isFirst ? m_a : m_b;
    const Event* atomic =
        load.writes() || !siteOf(isFirst ? m_b : m_a).isAtomic() ? nullptr : atomicAfter(load);
    if (atomic == nullptr)
        return std::nullopt;
    const std::string reason = "only one of them is atomic, so the read at " + lineOf(load) + " may be stale";
    const auto is = [&](const char* operation) {
        return siteOf(*atomic).instruction.find(operation) != std::string::npos;
    };
    const std::string readAtomically = " atomically too, as a relaxed cuda::atomic_ref load does.";
    if (is(".cas") && siteOf(*atomic).resultIsUsed)
        return Explanation{
            reason,
            "A stale guess does the compare-and-swap no harm, but this value decides more than that. To "
            "remove the race, read the guess" +
                readAtomically};
    if (is(".cas"))
        return Explanation{reason, "The compare-and-swap at " + lineOf(*atomic) +
                                       " then changes nothing, and its result is ignored. Repeat it until it "
                                       "returns the value that was expected."};
    if (is(".min") || is(".max"))
        return Explanation{reason, "A stale value does no harm if it only decides whether to try the atomic. "
                                   "To remove the race, drop the test, or read the cell" +
                                       readAtomically};
    return Explanation{reason, "Use the value that the atomic at " + lineOf(*atomic) +
                                   " returns: another thread can update the cell between the read and it."};
}

} // namespace blockscope
