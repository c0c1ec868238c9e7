#include "gpu/sim/shadow/summarizer.h"

#include "gpu/device/shadow/shadow_memory.h"
#include "gpu/sim/execution.h"

#include <atomic>

namespace blockscope::sim {
namespace {

/// Fewer lanes are quicker one by one.
constexpr int kFewestLanesCheckedTogether = 4;

/// The thread's x, y and z across the grid.
Dim3 placeInGrid(const LaunchConfig& config, const Warp& warp, unsigned lane) {
    const Dim3 block = config.grid.coordinatesOf(warp.block->index);
    const Dim3 thread = config.block.coordinatesOf(warp.indexInBlock * kWarpSize + lane);
    return {block.x * config.block.x + thread.x, block.y * config.block.y + thread.y, block.z | thread.z};
}

shadow::Thread threadOf(const Warp& warp, unsigned lane) {
    return {warp.firstThread + lane, warp.indexInBlock * kWarpSize + lane, warp.block->slot,
            warp.threadState(lane)};
}

/// Puts lanes of one request that are in the same phases through the shadow words.
class WordCheck {
public:
    WordCheck(shadow::State& state, const Warp& warp, unsigned lane, const shadow::SiteFacts& site,
              const Request& request)
        : m_state(state), m_request(request), m_buffer(indexOf(request.buffer)),
          m_access(shadow::accessOf(state, threadOf(warp, lane), site, m_buffer)),
          m_firstThread(warp.firstThread), m_words(shadow::wordsOf(state, m_buffer, warp.block->slot)),
          m_granuleShift(shadow::stateOf(state, m_buffer).granuleShift), m_usedBytes(site.usedBytesOrPlace),
          m_sizeBytes(site.sizeBytes) {}

    [[nodiscard]] bool findsConflict(LaneMask lanes) {
        check(lanes);
        return m_hasConflict;
    }

private:
    void check(LaneMask lanes) {
        const RequestShape& shape = *m_request.shape;
        if (m_sizeBytes >> m_granuleShift == 0 || (shape.followed != 0 && m_access.tileLanes < kWarpSize))
            return checkEach(lanes, 0, 0, m_usedBytes);
        const std::uint32_t granuleBytes = 1U << m_granuleShift;
        for (std::uint32_t at = 0; at < m_sizeBytes; at += granuleBytes)
            if ((m_usedBytes >> at & ((1U << granuleBytes) - 1)) != 0)
                checkTogether(lanes & shape.firsts, at);
    }

    /// For one of `followed`, the next lane stands for those with the same address.
    [[gnu::noinline, gnu::flatten]] void checkEach(LaneMask lanes, LaneMask followed, std::uint32_t atBytes,
                                                   std::uint32_t usedBytes) {
        shadow::Access access = m_access;
        forEachLane(lanes, [&](unsigned lane) {
            access.thread = m_firstThread + lane;
            m_hasConflict |= shadow::checkAccess(
                m_state, access, access.thread + (followed >> lane & 1), m_buffer, m_words, m_granuleShift,
                m_request.offsetBytes + m_request.shape->distances[lane] + atBytes, usedBytes);
        });
    }

    [[nodiscard]] shadow::Access accessOf(unsigned lane) const {
        shadow::Access access = m_access;
        access.thread = m_firstThread + lane;
        return access;
    }

    /// For lanes with a word each. The rule is applied once for all whose words it cannot tell apart.
    void checkTogether(LaneMask lanes, std::uint32_t atBytes) {
        const RequestShape& shape = *m_request.shape;
        if (std::popcount(lanes) < kFewestLanesCheckedTogether)
            return checkEach(lanes, shape.followed, atBytes, 1);
        std::uint64_t* const first = m_words + ((m_request.offsetBytes + atBytes) >> m_granuleShift);
        const bool isContiguous =
            shape.layout == RequestShape::Layout::Contiguous && m_sizeBytes == 1U << m_granuleShift;
        Lanes words;
        if (isContiguous)
            setLanes(words, kAllLanes, [&](unsigned lane) { return first[lane]; });
        else
            setLanes(words, kAllLanes,
                     [&](unsigned lane) { return first[shape.distances[lane] >> m_granuleShift]; });
        LanesOf<std::uint32_t> distances;
        LanesOf<std::uint32_t> states;
        setLanes(distances, kAllLanes, [&](unsigned lane) {
            return accessOf(lane).distanceTo(static_cast<std::uint32_t>(words[lane]));
        });
        // What another block has left in shared memory does not count.
        const std::uint32_t stale = m_access.isShared ? 3 : 4;
        setLanes(states, kAllLanes, [&](unsigned lane) {
            return static_cast<std::uint32_t>(words[lane] >> 32) &
                   onesIf<std::uint32_t>(distances[lane] != stale);
        });
        LaneMask changed = 0;
        for (LaneMask left = lanes; left != 0;) {
            const unsigned leader = firstLane(left);
            const bool isFollowed = hasLane(shape.followed, leader);
            const LaneMask same =
                left & (isFollowed ? shape.followed : ~shape.followed) &
                lanesWhere([&, state = states[leader], distance = distances[leader]](unsigned lane) {
                    return ((states[lane] ^ state) | (distances[lane] ^ distance)) == 0;
                });
            left &= ~same;
            shadow::Word word = shadow::Word::unpacked(words[leader]);
            const std::uint32_t owner = word.owner;
            bool conflicts = word.note(accessOf(leader));
            if (isFollowed)
                conflicts = word.note(accessOf(leader + 1)) || conflicts;
            if (conflicts)
                noteConflicts(same, atBytes, words[leader]);
            if (const std::uint64_t bits = word.packed(); bits != words[leader]) {
                const auto keeps = onesIf<std::uint32_t>(word.owner == owner);
                setLanes(words, same, [&](unsigned lane) {
                    return bits >> 32 << 32 | (static_cast<std::uint32_t>(words[lane]) & keeps) |
                           ((m_firstThread + lane) & ~keeps);
                });
                changed |= same;
            }
        }
        if (isContiguous && changed == kAllLanes) {
            for (unsigned lane = 0; lane < kWarpSize; ++lane)
                first[lane] = words[lane];
        } else {
            forEachLane(changed,
                        [&](unsigned lane) { first[shape.distances[lane] >> m_granuleShift] = words[lane]; });
        }
    }

    /// They are all of the first lane's kind.
    [[gnu::noinline]] void noteConflicts(LaneMask lanes, std::uint32_t atBytes, std::uint64_t before) {
        const RequestShape& shape = *m_request.shape;
        const auto granuleOf = [&](unsigned lane) {
            return (m_request.offsetBytes + atBytes + shape.distances[lane]) >> m_granuleShift
                                                                                    << m_granuleShift;
        };
        const unsigned first = firstLane(lanes);
        shadow::noteConflict(m_state, accessOf(first + (shape.followed >> first & 1)), m_buffer,
                             granuleOf(first), shadow::Word::unpacked(before));
        forEachLane(lanes & (lanes - 1), [&, bytes = shadow::stateOf(m_state, m_buffer)](unsigned lane) {
            shadow::markConflict(m_state, bytes, granuleOf(lane));
        });
        m_hasConflict = true;
    }

    shadow::State& m_state;
    const Request& m_request;
    std::uint32_t m_buffer;
    shadow::Access m_access;
    std::uint32_t m_firstThread;
    std::uint64_t* m_words;
    std::uint32_t m_granuleShift;
    std::uint32_t m_usedBytes;
    std::uint32_t m_sizeBytes;
    bool m_hasConflict = false;
};

} // namespace

Summarizer::Summarizer(Execution& execution, const shadow::State& state)
    : m_execution(execution), m_state(state), m_checkFootprints(vectorized<checkFootprints>()),
      m_checkWords(vectorized<checkWords>()), m_noteAlike(vectorized<noteAlike>()) {
    for (std::size_t site = 0; site < execution.program.kernel->sites().size(); ++site)
        m_sites.push_back({shadowFactsOf(*execution.program.kernel, static_cast<SiteId>(site))});
}

void Summarizer::startBlock(Block& block) {
    if (m_execution.isParallel()) {
        std::uint32_t variableBytes = 0;
        for (const SharedPlace& place : m_execution.sharedPlaces)
            variableBytes += place.sizeBytes;
        (m_footprints ? *m_footprints : m_footprints.emplace()).startBlock(block, variableBytes);
    }
    if (m_state.samples == nullptr && m_state.blockLogs == nullptr)
        return;
    const auto startOf = [&](const Warp& warp, unsigned lane) {
        const Dim3 at =
            m_state.blockLogs == nullptr ? placeInGrid(m_execution.request.config, warp, lane) : Dim3();
        return std::bit_cast<std::uint64_t>(shadow::startOfThread(m_state, block.index, at.x, at.y, at.z));
    };
    // If any thread of a block logs, its first does.
    if (startOf(block.warps.front(), 0) == 0)
        return;
    for (Warp& warp : block.warps) {
        forEachLane(warp.live, [&](unsigned lane) { warp.threadStates[lane] = startOf(warp, lane); });
        warp.logsEvents = lanesHolding(warp.threadStates, kAllLanes, 0) != kAllLanes;
    }
}

shadow::UseEntry* Summarizer::useOf(SiteId site, BufferId buffer) {
    shadow::UseEntry* const use = shadow::useOf(m_state, indexOf(site), indexOf(buffer));
    if (use == nullptr)
        m_execution.end(LaunchEnd::LogFull);
    return use;
}

bool Summarizer::turnTo(SiteState& site, BufferId buffer) {
    shadow::BufferState& bytes = shadow::stateOf(m_state, indexOf(buffer));
    shadow::UseEntry* const use = useOf(SiteId{site.facts.site}, buffer);
    if (use == nullptr || !shadow::isExpected(bytes, site.facts)) {
        m_execution.end(LaunchEnd::LogFull);
        return false;
    }
    const ShadowPlan& plan = m_execution.request.shadow;
    Check check = bytes.words == nullptr ? Check::None : Check::Words;
    if (shadow::isShared(indexOf(buffer)))
        check = m_footprints && plan.strategy == Strategy::Footprints ? Check::SharedFootprints : check;
    else if (check == Check::Words && sizeOf(buffer) >= plan.leastBytesWithoutWords)
        check = Check::GlobalFootprints;
    site = {site.facts, buffer, &bytes, use, &shadow::countsOf(m_state, *use, 0), check};
    return true;
}

std::uint64_t Summarizer::sizeOf(BufferId buffer) const {
    return m_execution.memory.space.allocations()[indexOf(buffer)].sizeBytes;
}

void Summarizer::checkFootprints(Summarizer& self, const SiteState& site, const AlikeRequests& requests) {
    FootprintCheck& footprints = self.m_footprints.value();
    const shadow::SiteFacts facts = site.facts;
    bool holds = facts.useInBlock != shadow::Use::Atomic;
    if (site.check == Check::SharedFootprints) {
        holds &= facts.kind == EventKind::Store || footprints.areInitialized(requests);
        for (std::size_t i = 0; holds && i < requests.warps.size(); ++i) {
            if (facts.kind == EventKind::Store)
                footprints.noteSharedStore(*requests.warps[i].warp, requests[i]);
            holds = footprints.admitsShared(*requests.warps[i].warp, facts, requests[i]);
        }
        if (!holds)
            self.m_execution.escalateTo(Strategy::ShadowWords);
        return;
    }
    const std::uint64_t sizeBytes = self.sizeOf(site.buffer);
    for (std::size_t i = 0; holds && i < requests.warps.size(); ++i)
        holds = footprints.admitsGlobal(*requests.warps[i].warp, facts, requests[i], *site.bytes, sizeBytes);
    if (!holds) {
        self.m_execution.result.shadow.needsWords = true;
        self.m_execution.end(LaunchEnd::LogFull);
    }
}

void Summarizer::checkWords(Summarizer& self, const SiteState& site, const AlikeRequests& requests) {
    for (std::size_t i = 0; i < requests.warps.size(); ++i)
        self.checkRequestByWords(*requests.warps[i].warp, site, requests[i]);
}

void Summarizer::checkRequestByWords(const Warp& warp, const SiteState& site, const Request& request) {
    const bool isShared = shadow::isShared(indexOf(request.buffer));
    if (isShared && m_footprints && site.facts.kind == EventKind::Store)
        m_footprints->noteSharedStore(warp, request);
    bool conflicts = false;
    // Tiles of one warp may have passed different numbers of `__syncwarp`s.
    for (LaneMask left = request.lanes; left != 0;) {
        const unsigned first = firstLane(left);
        LaneMask same = left;
        for (unsigned lane = 0; m_state.tileLanes < kWarpSize && lane < kWarpSize; lane += m_state.tileLanes)
            if (const LaneMask tile = left & shadow::tileOf(lane, m_state.tileLanes);
                tile != 0 && warp.threadState(firstLane(tile)).warpPhase != warp.threadState(first).warpPhase)
                same &= ~tile;
        conflicts |= WordCheck(m_state, warp, first, site.facts, request).findsConflict(same);
        left &= ~same;
    }
    // Only then does a conflict come out as it would under the schedule of the whole grid.
    const bool isScheduled = !m_execution.isParallel() || (isShared && m_execution.followsSchedule);
    if (conflicts && !isScheduled)
        m_execution.escalateTo(isShared ? Strategy::ScheduledBlocks : Strategy::ScheduledGrid);
}

/// The host threads share the counts.
[[gnu::noinline]] void Summarizer::countReads(const SiteState& site, const Request& request) {
    forEachLane(request.lanes, [&](unsigned lane) {
        shadow::forEachCell(
            request.offsetBytes + request.shape->distances[lane], site.facts.usedBytesOrPlace,
            site.bytes->cellShift, [&](std::uint64_t cell) {
                std::atomic_ref(site.bytes->readCounts[cell]).fetch_add(1, std::memory_order_relaxed);
            });
    });
}

bool Summarizer::mayLog(const Warp& warp, const Op& op, const Request& request) const {
    if (m_state.blockLogs == nullptr || (m_state.blockLogs[warp.block->index] & shadow::kLogsAll) != 0 ||
        m_sites[indexOf(op.access.site)].facts.synchronizes)
        return true;
    const std::uint32_t* const watched = shadow::stateOf(m_state, indexOf(request.buffer)).watched;
    if (watched == nullptr)
        return false;
    const std::uint64_t first = (request.offsetBytes + request.shape->lowest) / kSectorBytes;
    const std::uint64_t last =
        (request.offsetBytes + request.shape->highest + op.access.neededBytes - 1) / kSectorBytes;
    return last - first > 4 * kWarpSize || std::any_of(watched + first, watched + last + 1, std::identity());
}

LaneMask Summarizer::chooseLogged(Warp& warp, const Op& op, const Request& request) {
    const SiteState& site = m_sites[indexOf(op.access.site)];
    LaneMask wanted = 0;
    forEachLane(request.lanes, [&](unsigned lane) {
        shadow::Thread thread = threadOf(warp, lane);
        const Dim3 at = (thread.state.logs & shadow::kLogsSamples) != 0
                            ? placeInGrid(m_execution.request.config, warp, lane)
                            : Dim3();
        if (shadow::wantsAccess(m_state, thread, *site.use, site.facts, indexOf(request.buffer),
                                request.offsetBytes + request.shape->distances[lane],
                                at.y * shadow::kSampledSide + at.x,
                                [&](const Event& event) { m_execution.append(warp, lane, event); })) {
            wanted |= 1U << lane;
            warp.threadStates[lane] = warp.bitsOf(thread.state);
        }
    });
    return wanted;
}

void Summarizer::beginWarpSync(const Warp& warp, LaneMask lanes) {
    m_quietLanes =
        lanes & lanesWhere([&](unsigned lane) { return warp.threadState(lane).hasLoggedInPhase == 0; });
}

bool Summarizer::noteEvent(Warp& warp, unsigned lane, const Event& event) {
    if (event.wasSkipped()) {
        shadow::UseEntry* const use = useOf(event.site, event.buffer);
        const auto trouble =
            (event.flags & kOutOfBounds) != 0 ? shadow::Trouble::OutOfBounds : shadow::Trouble::Misaligned;
        return use != nullptr &&
               (shadow::noteTrouble(*use, trouble) || (warp.threadState(lane).logs & shadow::kLogsAll) != 0);
    }
    const shadow::SiteFacts& site = m_sites[indexOf(event.site)].facts;
    shadow::Thread thread = threadOf(warp, lane);
    const auto log = [&](const Event& extra) { m_execution.append(warp, lane, extra); };
    const bool isWanted =
        shadow::noteEvent(m_state, thread, site, event.value, event.value2, m_quietLanes, log);
    warp.threadStates[lane] = warp.bitsOf(thread.state);
    return isWanted;
}

LaneMask Summarizer::noteUnlogged(Warp& warp, LaneMask lanes, SiteId site, std::uint64_t value,
                                  std::uint64_t value2) {
    const shadow::SiteFacts& facts = m_sites[indexOf(site)].facts;
    if (facts.kind == EventKind::Fence && m_state.signatures != nullptr)
        sign(warp, facts, lanes, 0, {});
    const bool isOfBlock = facts.kind == EventKind::Barrier && value2 == 0;
    if (isOfBlock && facts.usedBytesOrPlace != 0)
        shadow::checkArrival(m_state, threadOf(warp, firstLane(lanes)), facts,
                             [&](const Event& event) { m_execution.append(warp, firstLane(lanes), event); });
    if (!warp.logsEvents && isOfBlock && lanes == warp.live)
        ++warp.commonPhases;
    else if (warp.logsEvents || facts.kind <= EventKind::WarpSync)
        return m_noteAlike(*this, warp, lanes,
                           {.value = value, .value2 = value2, .site = site, .kind = facts.kind});
    return 0;
}

/// Lanes that start from the same state, in one tile, end in the same.
LaneMask Summarizer::noteAlike(Summarizer& self, Warp& warp, LaneMask lanes, const Event& event) {
    LaneMask logging = 0;
    while (lanes != 0) {
        const unsigned first = firstLane(lanes);
        const LaneMask tile =
            event.kind == EventKind::WarpSync ? shadow::tileOf(first, self.m_state.tileLanes) : kAllLanes;
        const LaneMask same = lanesHolding(warp.threadStates, lanes & tile, warp.threadStates[first]);
        shadow::Thread thread = threadOf(warp, first);
        if (shadow::noteEvent(self.m_state, thread, self.m_sites[indexOf(event.site)].facts, event.value,
                              event.value2, self.m_quietLanes, [](const Event&) {}))
            logging |= same;
        else
            fillLanes(warp.threadStates, same, warp.bitsOf(thread.state));
        lanes &= ~same;
    }
    return logging;
}

} // namespace blockscope::sim
