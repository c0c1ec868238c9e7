#include "gpu/device/polling.h"

#include "gpu/device/kernel.h"
#include "gpu/ptx/passes/control_flow.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace blockscope {
namespace {

constexpr std::uint64_t kWindowEventsPerThread = 24;
constexpr std::uint64_t kShortestWindowEvents = 1024;
constexpr std::uint64_t kLongestWindowEvents = 1 << 18;
constexpr std::ptrdiff_t kLeastRepeatedPolls = 3;

bool touchesGlobalMemory(const Event& event) {
    return event.touchesMemory() && indexOf(event.buffer) < kFirstSharedBuffer;
}

} // namespace

std::vector<bool> findPolls(const Kernel& kernel) {
    std::vector<bool> polls;
    for (std::size_t i = 0; kernel.observesWrites() && i < kernel.flat().code.size(); ++i) {
        const InstructionFacts& facts = kernel.factsOf(i);
        if (!facts.folds || facts.sharedVariable || !facts.site || !kernel.site(*facts.site).observes() ||
            ptx::spaceOf(kernel.flat().code[i]) == ptx::Space::Shared)
            continue;
        polls.resize(kernel.sites().size());
        polls[indexOf(*facts.site)] = true;
    }
    return polls;
}

std::vector<bool> findFoldsOnCycles(const Kernel& kernel) {
    const std::vector<ptx::Instruction>& code = kernel.flat().code;
    const ptx::ControlFlow flow(kernel.flat());
    std::vector<bool> isOnCycle(code.size(), true);
    std::vector<std::size_t> open(code.size());
    std::iota(open.begin(), open.end(), 0);
    const auto isAlwaysNew = [&](std::size_t i) {
        const std::optional<SiteId>& site = kernel.factsOf(i).site;
        const EventKind kind = site ? kernel.site(*site).kind : EventKind::Load;
        return !code[i].guard && (kind == EventKind::Barrier || kind == EventKind::WarpSync ||
                                  (kind == EventKind::Store && ptx::spaceOf(code[i]) != ptx::Space::Generic));
    };
    const auto leadsOn = [&](const ptx::ControlFlow::Indices& next) {
        return std::ranges::any_of(next, [&](std::size_t i) { return isOnCycle[i]; });
    };
    while (!open.empty()) {
        const std::size_t i = open.back();
        open.pop_back();
        if (!isOnCycle[i] ||
            (!isAlwaysNew(i) && leadsOn(flow.successors[i]) && leadsOn(flow.predecessors[i])))
            continue;
        isOnCycle[i] = false;
        open.insert(open.end(), flow.successors[i].begin(), flow.successors[i].end());
        open.insert(open.end(), flow.predecessors[i].begin(), flow.predecessors[i].end());
    }
    for (std::size_t i = 0; i < code.size(); ++i)
        isOnCycle[i] = isOnCycle[i] && kernel.factsOf(i).folds;
    return isOnCycle;
}

BusyWaitTest::BusyWaitTest(std::vector<bool> polls, const LaunchConfig& config)
    : m_polls(std::move(polls)),
      m_windowEvents(std::clamp(kWindowEventsPerThread * config.grid.count() * config.block.count(),
                                kShortestWindowEvents, kLongestWindowEvents)) {}

bool BusyWaitTest::isPoll(const Event& event) const {
    return touchesGlobalMemory(event) && indexOf(event.site) < m_polls.size() && m_polls[indexOf(event.site)];
}

bool BusyWaitTest::holds(std::span<const Event> window) const {
    using Cell = std::pair<BufferId, std::int64_t>;
    std::map<Cell, std::uint64_t> polled;
    const Event* lastPoll = nullptr;
    for (const Event& event : window) {
        if (event.kind == EventKind::ThreadStart || event.kind == EventKind::ThreadEnd)
            return false;
        if (!isPoll(event))
            continue;
        if (polled.try_emplace({event.buffer, event.offsetBytes}, event.value).first->second != event.value)
            return false;
        lastPoll = &event;
    }
    if (lastPoll == nullptr || std::ranges::count_if(window, [&](const Event& event) {
                                   return event.thread == lastPoll->thread && event.site == lastPoll->site &&
                                          event.offsetBytes == lastPoll->offsetBytes;
                               }) < kLeastRepeatedPolls)
        return false;
    std::set<Cell> touched;
    for (std::size_t i = 0; i < window.size(); ++i)
        if (touchesGlobalMemory(window[i]) &&
            touched.emplace(window[i].buffer, window[i].offsetBytes).second && i >= window.size() / 2)
            return false;
    return true;
}

} // namespace blockscope
