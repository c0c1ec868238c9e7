#include "gpu/analysis/order/operations.h"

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

StreamClocks clocksOf(const Trace& trace, const std::vector<Operation>& operations) {
    std::vector<std::pair<const StreamPlace*, bool>> places;
    places.reserve(operations.size());
    // The host issues nothing until its own access is over, so nothing has to wait for that, but for
    // work that was issued earlier and held up.
    for (const Operation& operation : operations)
        places.emplace_back(operation.place, !operation.isHostCode() || operation.transfer->isFollowed);
    if (trace.program) {
        for (const Transfer& transfer : trace.program->transfers)
            if (transfer.isOutOfBounds)
                places.emplace_back(&transfer.place, false);
        for (const StreamPlace& join : trace.program->joins)
            places.emplace_back(&join, false);
    }
    std::ranges::stable_sort(places, {}, [](const auto& each) { return each.first->number; });
    StreamClocks clocks;
    for (const auto& [place, isOperation] : places)
        clocks.add(*place, isOperation);
    return clocks;
}

} // namespace

bool anyThreadWaitedBetween(const Trace& trace, const StreamPlace& earlier, const StreamPlace& later) {
    if (!trace.program || earlier.number >= trace.program->firstWaits.size())
        return false;
    const std::uint32_t waited = trace.program->firstWaits[earlier.number];
    return waited != 0 && waited <= later.number;
}

std::vector<Operation> operationsOf(const Trace& trace) {
    std::vector<Operation> operations = inIssueOrder(trace);
    if (std::ranges::count(operations, nullptr, &Operation::place) > 0)
        return operations;
    const auto clocks = std::make_shared<const StreamClocks>(clocksOf(trace, operations));
    // Work that was held up comes after operations with higher numbers.
    std::vector<std::uint32_t> endsBefore{0};
    for (const Operation& operation : operations)
        endsBefore.push_back(std::max(endsBefore.back(), operation.place->number + 1));
    std::uint32_t oldest = kNoneConcurrent;
    for (std::size_t index = operations.size(); index-- > 0;) {
        Operation& operation = operations[index];
        const std::uint32_t number = operation.place->number;
        const bool isUnfollowedHostCode = operation.isHostCode() && !operation.transfer->isFollowed;
        operation.clock = {clocks, &clocks->at(number)};
        operation.hasEarlierConcurrent =
            operation.clock->settled() < number || endsBefore[index] > number + 1;
        operation.hasLaterConcurrent = oldest <= number && !isUnfollowedHostCode;
        if (operation.hasEarlierConcurrent)
            oldest = std::min(oldest, operation.clock->settled());
        operation.startsAfresh = oldest >= endsBefore[index];
    }
    return operations;
}

const HostFunctionEnd* hostFunctionAround(const Trace& trace, const StreamPlace& place) {
    for (const HostFunctionEnd& end : trace.program.value().hostFunctionEnds)
        for (const StreamMark& mark : end.after)
            if (mark.stream == place.stream && end.function.below <= place.number &&
                place.number < mark.below)
                return &end;
    return nullptr;
}

} // namespace blockscope
