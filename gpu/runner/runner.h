#pragma once

#include "gpu/runner/run_request.h"
#include "gpu/scenario/scenario_run.h"

#include <list>

namespace blockscope {

constexpr std::uint32_t kDefaultPlainRuns = 20;

/// Turns requests into traces. Keep one: it holds the devices and the parsed PTX between runs.
class Runner {
public:
    /// Throws `Error` or `Cancelled`.
    [[nodiscard]] Trace run(const RunRequest& request, const std::stop_token& stop = {});

    /// Offers this process's standard input to programs. Each run reads the same bytes from their start.
    void shareStandardInput() { m_sharesInput = true; }

    /// True once the GPU needs a new process; see `Device::isLost`.
    [[nodiscard]] bool isDeviceLost() const { return m_gpu && m_gpu->isLost(); }

private:
    Device& open(const DeviceInfo& info);
    const ParsedPtx& parsed(const Scenario& scenario, Build build);

    std::unique_ptr<Device> m_gpu;
    /// Of the model that was used last.
    std::unique_ptr<Device> m_simulator;
    /// The most recently used first.
    std::list<ParsedPtx> m_modules;
    bool m_sharesInput = false;
};

/// The device that `request` runs on, on this machine. Throws `Error`.
[[nodiscard]] DeviceInfo deviceFor(const RunRequest& request);

} // namespace blockscope
