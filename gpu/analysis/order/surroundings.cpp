#include "gpu/analysis/order/surroundings.h"
#include "gpu/analysis/order/partial_log.h"

namespace blockscope {
namespace {

/// Up to so many accesses of a block see all of it. More share as much work among them.
constexpr std::size_t kAccessesThatSeeAll = 64;
constexpr std::size_t kLeastEventsSeen = 1024;

/// The events of `own` and those of `others` that pass `test`, nearest first: at most `reach` of each.
template <typename Own, typename Others, typename Test, typename IsNearer>
std::vector<const Event*> nearestOf(Own own, Others others, std::size_t reach, Test test, IsNearer isNearer) {
    const auto count = [reach](auto range) {
        return std::min<std::ptrdiff_t>(range.second - range.first, static_cast<std::ptrdiff_t>(reach));
    };
    std::vector<const Event*> events;
    events.reserve(count(own) + count(others));
    events.assign(own.first, own.first + count(own));
    std::for_each_n(others.first, count(others), [&](const auto& entry) {
        if (test(entry))
            events.push_back(entry.event);
    });
    std::inplace_merge(events.begin(), events.begin() + count(own), events.end(), isNearer);
    return events;
}

} // namespace

SurroundingsIndex::SurroundingsIndex(const Trace& trace, const Launch& launch,
                                     std::span<const EventIndex> accesses)
    : m_launch(launch) {
    const std::uint32_t threadsPerBlock = launch.threadsPerBlock();
    for (const EventIndex access : accesses) {
        const ThreadId thread = trace.events[access].thread;
        Block& block = m_blocks[launch.blockOf(thread)];
        ++block.accesses;
        block.threads.resize(threadsPerBlock);
        block.threads[launch.indexInBlock(thread)].isAskedFor = true;
    }
    // The block of the event before, and its first thread.
    Block* block = nullptr;
    std::uint64_t first = std::numeric_limits<std::uint32_t>::max() + std::uint64_t{1};
    for (const Event& event : trace.eventsOf(launch)) {
        if (indexOf(event.thread) - first >= threadsPerBlock) {
            first = indexOf(event.thread) - launch.indexInBlock(event.thread);
            const auto found = m_blocks.find(launch.blockOf(event.thread));
            block = found == m_blocks.end() ? nullptr : &found->second;
        }
        if (block == nullptr || (launch.summary && !isInOrder(trace, launch, event)))
            continue;
        Thread& thread = block->threads[indexOf(event.thread) - first];
        block->entries.push_back({&event, launch.summary ? event.phase : thread.phase});
        if (thread.isAskedFor)
            thread.events.push_back(&event);
        thread.phase += event.kind == EventKind::Barrier && event.value2 == 0 ? 1 : 0;
    }
}

Surroundings SurroundingsIndex::around(const Event& access) const {
    const Block& block = m_blocks.at(m_launch.blockOf(access.thread));
    const std::vector<Entry>& all = block.entries;
    const std::vector<const Event*>& own = block.threads.at(m_launch.indexInBlock(access.thread)).events;
    const auto inAll = std::ranges::lower_bound(all, &access, {}, &Entry::event);
    const auto inOwn = std::ranges::lower_bound(own, &access);
    const std::size_t reach = std::max(kLeastEventsSeen, all.size() * kAccessesThatSeeAll / block.accesses);
    const auto isInOtherPhase = [&](const Entry& entry) {
        return entry.phase != inAll->phase && entry.event->thread != access.thread;
    };
    return {nearestOf(std::pair(std::reverse_iterator(inOwn), own.rend()),
                      std::pair(std::reverse_iterator(inAll), all.rend()), reach, isInOtherPhase,
                      std::greater()),
            nearestOf(std::pair(inOwn + 1, own.end()), std::pair(inAll + 1, all.end()), reach, isInOtherPhase,
                      std::less())};
}

} // namespace blockscope
