#include "gpu/analysis/order/operations.h"

#include <map>
#include <set>

namespace blockscope {
namespace {

constexpr std::uint32_t kNoneConcurrent = std::numeric_limits<std::uint32_t>::max();

std::vector<Operation> inIssueOrder(const Trace& trace) {
    std::vector<Operation> operations;
    std::uint32_t launches = 0;
    const auto addLaunchesBelow = [&](std::size_t end) {
        for (; launches < end; ++launches) {
            const std::optional<StreamPlace>& place = trace.launches[launches].place;
            operations.push_back({.index = launches, .place = place ? &*place : nullptr});
        }
    };
    for (std::uint32_t index = 0; trace.program && index < trace.program->transfers.size(); ++index) {
        const Transfer& transfer = trace.program->transfers[index];
        addLaunchesBelow(transfer.launchesBefore);
        if (!transfer.isOutOfBounds)
            operations.push_back({&transfer, index, &transfer.place});
    }
    addLaunchesBelow(trace.launches.size());
    return operations;
}

/// The numbers that each stream has issued so far.
class IssuedNumbers {
public:
    void add(const StreamPlace& place) {
        std::vector<std::uint32_t>& numbers = m_numbers[place.stream];
        if (!numbers.empty())
            m_newest.erase({numbers.back(), place.stream});
        numbers.push_back(place.number);
        m_newest.emplace(place.number, place.stream);
    }

    [[nodiscard]] std::uint32_t oldestConcurrentWith(const StreamPlace& place) const {
        const StreamClock clock(place);
        std::uint32_t oldest = kNoneConcurrent;
        for (auto at = m_newest.lower_bound({place.settled, StreamId{}});
             at != m_newest.end() && oldest > place.settled; ++at) {
            const std::vector<std::uint32_t>& numbers = m_numbers.at(at->second);
            const auto concurrent = std::ranges::lower_bound(numbers, clock.of(at->second));
            if (concurrent != numbers.end() && *concurrent < place.number)
                oldest = std::min(oldest, *concurrent);
        }
        return oldest;
    }

private:
    std::map<StreamId, std::vector<std::uint32_t>> m_numbers;
    /// Streams by their last number, so that those which have long been idle cost nothing.
    std::set<std::pair<std::uint32_t, StreamId>> m_newest;
};

} // namespace

StreamClock::StreamClock(const StreamPlace& place) : m_settled(place.settled) {
    for (const StreamMark& mark : place.after)
        m_marks.emplace_back(mark.stream, mark.below);
    std::ranges::sort(m_marks);
}

std::uint32_t StreamClock::of(StreamId stream) const {
    const auto next = std::ranges::upper_bound(m_marks, std::pair(stream, kNoneConcurrent));
    const bool hasMark = next != m_marks.begin() && std::prev(next)->first == stream;
    return hasMark ? std::max(m_settled, std::prev(next)->second) : m_settled;
}

std::vector<Operation> operationsOf(const Trace& trace) {
    std::vector<Operation> operations = inIssueOrder(trace);
    if (std::ranges::count(operations, nullptr, &Operation::place) > 0)
        return operations;
    std::vector<std::uint32_t> oldestConcurrent;
    IssuedNumbers issued;
    for (const Operation& operation : operations) {
        oldestConcurrent.push_back(issued.oldestConcurrentWith(*operation.place));
        // The host issues nothing until its own access is over.
        if (!operation.isHostCode())
            issued.add(*operation.place);
    }
    std::uint32_t oldest = kNoneConcurrent;
    for (std::size_t index = operations.size(); index-- > 0;) {
        Operation& operation = operations[index];
        operation.hasEarlierConcurrent = oldestConcurrent[index] != kNoneConcurrent;
        operation.hasLaterConcurrent = oldest <= operation.place->number && !operation.isHostCode();
        oldest = std::min(oldest, oldestConcurrent[index]);
        operation.startsAfresh =
            oldest == kNoneConcurrent || index == 0 || oldest > operations[index - 1].place->number;
    }
    return operations;
}

} // namespace blockscope
