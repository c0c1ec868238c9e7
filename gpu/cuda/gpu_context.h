#pragma once

#include "gpu/cuda/driver.h"
#include "gpu/trace/trace.h"

#include <map>
#include <memory>

namespace blockscope::cuda {

/// A CUDA context with its compiled kernels. Kernels run on one stream and copies on another, so that the
/// host can read and write memory while a kernel is stuck.
class GpuContext {
public:
    /// The printf buffer's size cannot change once a kernel has printed; empty takes the driver's default.
    explicit GpuContext(std::optional<std::uint64_t> printfBufferBytes);

    /// Call it before any other use on a thread.
    void makeCurrent() const;
    [[nodiscard]] std::uint64_t printfBufferBytes() const;

    /// Compiles `ptx` unless that was done before. The as-written build is not optimized here either. Given
    /// the `registersOfEach`, its functions are compiled one by one and linked, which is far quicker if they
    /// are long.
    [[nodiscard]] FunctionHandle function(const std::string& ptx, const std::string& name, Build build,
                                          std::optional<std::uint32_t> registersOfEach = {});
    /// Frees the compiled kernels if there are many. No handle may be in use.
    void trimKernels();
    [[nodiscard]] std::uint32_t blocksPerSm(FunctionHandle function, const LaunchConfig& config) const;

    /// Starts a kernel and does not wait for it.
    [[nodiscard]] Status start(FunctionHandle function, const LaunchConfig& config,
                               std::vector<Bytes> arguments) const;
    /// Runs a short kernel of Blockscope's own to its end.
    void run(std::string_view ptx, const std::string& name, const LaunchConfig& config,
             std::initializer_list<std::uint64_t> arguments);
    /// `NotReady` while the kernel runs, and its fault if it had one.
    [[nodiscard]] Status poll() const;

    // These take effect in order, and before the next kernel starts. Only the first two wait for that.
    void write(Address to, std::span<const std::byte> from) const;
    void read(Address from, std::span<std::byte> to) const;
    void copy(Address to, Address from, std::size_t sizeBytes) const;
    void clear(Address begin, std::size_t sizeBytes) const;
    /// Waits for them. Call it before their memory is unmapped, or used in another context.
    [[nodiscard]] Status finishCopies() const;

private:
    struct Destroy {
        void operator()(Context context) const { driver().destroyContext(context); }
        void operator()(ModuleHandle module) const { driver().unloadModule(module); }
    };

    /// Destroying it destroys the streams.
    std::unique_ptr<OpaqueContext, Destroy> m_context;
    Stream m_kernels = nullptr;
    Stream m_copies = nullptr;
    std::map<std::pair<Build, std::string>, std::unique_ptr<OpaqueModule, Destroy>> m_modules;
};

/// The smallest step of `%globaltimer`, in nanoseconds. `scratch` is 8 bytes of device memory.
[[nodiscard]] std::uint32_t measureTimerTick(GpuContext& context, Address scratch);

} // namespace blockscope::cuda
