#pragma once

#include "gpu/record/recorder.h"
#include "gpu/scenario/scenario_run.h"

namespace blockscope {

inline constexpr std::int64_t kMostBufferBytes = std::int64_t{1} << 30;

/// `resident_blocks` for each launch.
using Residencies = std::map<const LaunchPlan*, std::uint32_t>;

/// One recorder's life: a set of buffers, and launches on them.
class ScenarioPass {
public:
    /// What `residencies` has already counts, so that passes of different code can agree on sizes.
    ScenarioPass(const ScenarioRun& run, const ParsedPtx& ptx, Residencies& residencies, Device& device,
                 const LaunchOptions& options, const std::stop_token& stop);

    [[nodiscard]] Recorder& recorder() { return m_recorder; }
    [[nodiscard]] const NamedValues& values() const { return m_values; }
    [[nodiscard]] BufferId idOf(const std::string& buffer) const { return m_buffers.at(buffer); }

    /// The buffer at these settings, with no contents yet.
    [[nodiscard]] Buffer describe(const BufferPlan& plan);
    void requireFewLaunches(const std::vector<LaunchPlan>& launches, bool areLogged);
    /// Allocates `buffer`, and gives it its `before` and `expected`.
    void add(Buffer buffer);
    /// The `__device__` variables that launches have changed, by name.
    [[nodiscard]] std::map<std::string, Bytes> changedVariables();
    void setVariables(const std::map<std::string, Bytes>& variables);
    /// One that no kernel uses is not in the code.
    void fillConstants();
    void runUntraced(const std::vector<LaunchPlan>& launches);
    void runLogged(const std::vector<LaunchPlan>& launches);
    /// The reference kernels' own run, with the sizes that `runUntraced` gives them.
    [[nodiscard]] Trace logReference();

private:
    [[nodiscard]] BufferId bufferAt(DevicePointer address) const;
    [[nodiscard]] DevicePointer addressOf(const BufferArgument& given, const NamedValues& values,
                                          const std::string& where);
    [[nodiscard]] DevicePointer addressOf(const Bytes& fields);
    [[nodiscard]] const ptx::Function& kernelOf(const LaunchPlan& plan) const;
    /// All of the call but its grid and its arguments.
    [[nodiscard]] KernelCall blockOf(const LaunchPlan& plan) const;
    /// A GPU counts for itself, and the as-written build is not the code that really runs.
    [[nodiscard]] KernelCall withRegisters(KernelCall call);
    [[nodiscard]] NamedValues withResidency(const LaunchPlan& plan);
    /// `resident_blocks` is that of `sizing`. Stops and returns false when `launch` does.
    bool forEachCall(const LaunchPlan& plan, const LaunchPlan& sizing,
                     const std::function<bool(const KernelCall&)>& launch);

    const ScenarioRun& m_run;
    const ParsedPtx& m_ptx;
    Residencies& m_residencies;
    Recorder m_recorder;
    NamedValues m_values;
    /// By kernel.
    std::map<std::string, std::uint32_t> m_registers;
    std::map<std::string, BufferId> m_buffers;
    std::map<std::pair<BufferId, BufferArgument::View>, DevicePointer> m_views;
    std::map<Bytes, DevicePointer> m_structs;
    std::uint64_t m_describedBytes = 0;
};

} // namespace blockscope
