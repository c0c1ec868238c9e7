#pragma once

#include "gpu/analysis/analysis.h"

#include <functional>

namespace blockscope {

constexpr std::uint32_t kSectorBytes = 32;
constexpr std::uint32_t kBanks = 32;
constexpr std::uint32_t kBankBytes = 4;

/// The accesses that one warp issued together, as far as they touched one memory space. It points into its
/// trace.
struct WarpRequest {
    std::uint32_t launch = 0;
    /// All of the instruction's events, skipped accesses too, up to but not including `end`.
    EventIndex first = 0;
    EventIndex end = 0;
    MemorySpace space = MemorySpace::Global;
    std::uint32_t accessCount = 0;
    std::array<const Event*, kWarpSize> accessSlots{};

    /// Never empty in a request that the functions below give.
    [[nodiscard]] std::span<const Event* const> accesses() const { return {accessSlots.data(), accessCount}; }
    [[nodiscard]] const Event& front() const { return *accessSlots.front(); }
};

/// Sectors of global memory, or passes over the banks of shared memory.
struct RequestCost {
    std::uint32_t taken = 0;
    /// The fewest sectors that could hold the same bytes, or the passes that it would take with no conflict.
    std::uint32_t ideal = 0;
};

/// When the banks serve one access.
struct BankTurn {
    /// From 0, among all passes of the request.
    std::uint8_t pass = 0;
    /// How many other words of its bank it waits for.
    std::uint8_t waits = 0;
};
/// In the order of `WarpRequest::accesses`.
using BankTurns = std::array<BankTurn, kWarpSize>;

/// Calls `visit` for each request, in log order. Throws `Cancelled`.
void forEachRequest(const Trace& trace, const std::function<void(const WarpRequest&)>& visit,
                    const std::stop_token& stop = {});
/// The request that `event` belongs to; empty if no lane of it touched a buffer of the user's.
[[nodiscard]] std::optional<WarpRequest> requestAround(const Trace& trace, EventIndex event);

/// Also fills `turns`, if it is given and the request is to shared memory.
[[nodiscard]] RequestCost costOf(const Trace& trace, const WarpRequest& request, BankTurns* turns = nullptr);

/// Sectors and bank conflicts of each source line's loads and stores. Atomics are not measured.
[[nodiscard]] std::vector<LineMeasure> measureLines(const Trace& trace);

} // namespace blockscope
