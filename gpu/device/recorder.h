#pragma once

#include "gpu/device/device.h"
#include "gpu/ptx/module.h"

#include <map>

namespace blockscope {

struct KernelCall {
    /// The name in the source, such as "swapHalves" or "sum<256>", or the mangled one.
    std::string kernel;
    LaunchConfig config;
    /// One entry per parameter, of the parameter's size.
    std::vector<Bytes> arguments;
};

/// Makes one `Trace` out of calls to a device. In order: `allocate`, `write` and `runUntraced` to set up;
/// `runLogged` for each launch; `finish`; then `repeatPlain` if wanted. Any call may throw `Cancelled`.
class Recorder {
public:
    /// Frees whatever `device` holds. The limits in `options` are for all logged launches together.
    Recorder(Device& device, std::shared_ptr<const ptx::Module> module, const LaunchOptions& options,
             std::stop_token stop = {});

    /// Zero-filled global memory. `description` gives the name, type, shape, `initialized` and tolerance.
    BufferId allocate(Buffer description);
    [[nodiscard]] DevicePointer addressOf(BufferId buffer) const;
    void write(BufferId buffer, std::span<const std::byte> contents);
    [[nodiscard]] Bytes read(BufferId buffer);
    void setExpected(BufferId buffer, Bytes expected);

    /// The size of each of the kernel's parameters. Throws `Error` if there is no such kernel.
    [[nodiscard]] std::vector<std::size_t> parameterSizes(const std::string& kernel);
    /// How many blocks of this call the device holds at once. The grid and the arguments do not matter.
    [[nodiscard]] std::uint32_t residentBlocks(const KernelCall& call);

    /// Runs a set-up or reference kernel. Throws `Error` if it is refused, faults or does not end.
    void runUntraced(const KernelCall& call);
    /// Returns false if no further launch can follow: this one hung, trapped or met a limit of the run.
    /// A launch that the device refuses is recorded, and the run goes on, as a CUDA program would.
    bool runLogged(const KernelCall& call);

    /// Reads the final buffers. `subject`, `sources`, `ptx` and `run.date` are left for the caller.
    [[nodiscard]] Trace finish();
    /// Repeats the logged launches of `trace` unlogged, each time from the same inputs, and adds what came
    /// of that to `trace`. Makes no run if the logged one faulted or did not finish.
    void repeatPlain(Trace& trace, std::uint32_t count);

private:
    struct LoadedKernel {
        std::shared_ptr<const Kernel> kernel;
        /// Where its sites start in the trace, once it has been logged.
        std::optional<std::size_t> firstSite;
    };

    LoadedKernel& load(const KernelCall& call);
    std::uint64_t addressOfSymbol(const std::string& name);
    DevicePointer addressOfVariable(const ptx::Variable& variable);
    [[nodiscard]] LaunchRequest requestFor(const KernelCall& call, LaunchMode mode);
    void adoptEvents(std::vector<Event> events, LoadedKernel& loaded, const LaunchConfig& config);
    BufferId sharedBuffer(const Kernel& kernel, std::size_t variable, const LaunchConfig& config);
    [[nodiscard]] std::string assertionOf(const LaunchResult& result);
    void readInputs();
    [[nodiscard]] LaunchEnd runPlain(Trace& trace, std::size_t launch);

    Device& m_device;
    std::shared_ptr<const ptx::Module> m_module;
    LaunchOptions m_options;
    std::stop_token m_stop;
    Trace m_trace;
    /// By allocation number.
    std::vector<BufferId> m_allocations;
    std::size_t m_inputsRead = 0;
    std::map<BufferId, DevicePointer> m_addresses;
    std::map<std::string, DevicePointer> m_variables;
    /// By name, and whether the launch is cooperative.
    std::map<std::pair<std::string, bool>, LoadedKernel> m_kernels;
    std::map<std::pair<std::string, std::size_t>, BufferId> m_sharedBuffers;
    /// By index into the trace's launches; those that were refused are missing.
    std::map<std::size_t, LaunchRequest> m_launched;
    std::chrono::duration<double> m_elapsed{0};
    std::uint64_t m_nextTime = 0;
};

} // namespace blockscope
