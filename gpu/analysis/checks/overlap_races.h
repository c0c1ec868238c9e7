#pragma once

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/order/operations.h"
#include "gpu/analysis/range_map.h"

#include <functional>
#include <stop_token>

namespace blockscope {

/// Two accesses of different operations to the same bytes, which nothing in the log orders.
struct UnorderedPair {
    AccessRef earlier;
    AccessRef later;
    Severity severity = Severity::Error;
    BufferId buffer{};
    ByteRange bytes;
    /// Something that the log lacks may order them.
    bool isUndecided = false;
};

/// A copy is a non-atomic access of unknown value. Host code may be that, volatile or atomic: nothing tells.
[[nodiscard]] Severity severityWithTransfer(const Site& site, const Transfer& transfer);

/// True if some of these operations ran at the same time, or not in the order issued.
[[nodiscard]] bool anyOverlap(const Trace& trace, std::span<const Operation> operations);

/// Goes through operations access by access, in the order in which those happened, and follows their flags
/// and fences. No other operation may be concurrent with one of them. Throws `Cancelled`.
void findUnorderedPairs(const Trace& trace, std::span<const Operation> operations,
                        const std::stop_token& stop, const std::function<void(const UnorderedPair&)>& report);

} // namespace blockscope
