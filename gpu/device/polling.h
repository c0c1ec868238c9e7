#pragma once

#include "gpu/device/device.h"

namespace blockscope {

/// By site: it is an atomic or volatile read in a loop, with which a thread may wait for a write to global
/// memory. Empty if the kernel has none.
[[nodiscard]] std::vector<bool> findPolls(const Kernel& kernel);

/// Tells from the end of a launch's log that it waits although it keeps logging, as a block does that meets
/// in a barrier after each poll.
class BusyWaitTest {
public:
    /// `polls` is what `findPolls` gave.
    BusyWaitTest(std::vector<bool> polls, const LaunchConfig& config);

    /// How many of the last events `holds` needs.
    [[nodiscard]] std::uint64_t windowEvents() const { return m_windowEvents; }
    /// True if no thread starts or ends, polls keep reading the same, and no new cell of global memory is
    /// touched. The events are numbered as a device does, and may be torn.
    [[nodiscard]] bool holds(std::span<const Event> window) const;

private:
    [[nodiscard]] bool isPoll(const Event& event) const;

    std::vector<bool> m_polls;
    std::uint64_t m_windowEvents;
};

/// By instruction: it folds, and may come again with no barrier or store between. The others never repeat
/// themselves, and need no registers to remember their last event.
[[nodiscard]] std::vector<bool> findFoldsOnCycles(const Kernel& kernel);

} // namespace blockscope
