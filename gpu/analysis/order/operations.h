#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// A launch, or a transfer that moved something.
struct Operation {
    /// Null for a launch.
    const Transfer* transfer = nullptr;
    /// Into `Trace::launches` or `ProgramRun::transfers`.
    std::uint32_t index = 0;
    /// Null in a scenario. Never null if it has a concurrent operation.
    const StreamPlace* place = nullptr;
    /// A concurrent operation is an operation that nothing orders with this one.
    bool hasEarlierConcurrent = false;
    /// May be set without need, between two others that are concurrent operations.
    bool hasLaterConcurrent = false;
    /// Neither it nor any later operation is the concurrent operation of an earlier one.
    bool startsAfresh = true;

    [[nodiscard]] bool isHostCode() const { return transfer != nullptr && transfer->call.empty(); }
};

/// In the order issued.
[[nodiscard]] std::vector<Operation> operationsOf(const Trace& trace);

/// `StreamPlace::follows`, for a whole stream at a time.
class StreamClock {
public:
    StreamClock() = default;
    explicit StreamClock(const StreamPlace& place);

    /// The operations of `stream` with a lower number end before this one starts; the others are its
    /// concurrent operations.
    [[nodiscard]] std::uint32_t of(StreamId stream) const;

private:
    std::uint32_t m_settled = 0;
    /// By stream, then number.
    std::vector<std::pair<StreamId, std::uint32_t>> m_marks;
};

} // namespace blockscope
