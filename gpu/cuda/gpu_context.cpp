#include "gpu/cuda/gpu_context.h"

#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope::cuda {
namespace {

constexpr std::size_t kMostCachedKernels = 256;

/// Reads the timer 20,000 times and keeps the smallest change.
constexpr std::string_view kTickKernel = R"(.version 6.3
.target sm_75
.address_size 64
.visible .entry tick(.param .u64 out) {
    .reg .b64 last, now, step, least, to;
    .reg .b32 round;
    .reg .pred p;
    mov.u64 least, 1000000;
    mov.u32 round, 0;
    mov.u64 last, %globaltimer;
again:
    mov.u64 now, %globaltimer;
    sub.u64 step, now, last;
    mov.u64 last, now;
    setp.ne.u64 p, step, 0;
    @p min.u64 least, least, step;
    add.u32 round, round, 1;
    setp.lt.u32 p, round, 20000;
    @p bra again;
    ld.param.u64 to, [out];
    st.u64 [to], least;
    ret;
})";

Status linkAndLoad(ModuleHandle& loaded, std::string ptx, std::span<JitOption> options, void** values) {
    const Driver& api = driver();
    LinkHandle link = nullptr;
    api.check(api.createLink(options.size(), options.data(), values, &link), "start its linker");
    const std::unique_ptr<OpaqueLink, Status (*)(LinkHandle)> owner(link, api.destroyLink);
    void* image = nullptr;
    std::size_t sizeBytes = 0;
    Status status =
        api.addToLink(link, JitInput::Ptx, ptx.data(), ptx.size() + 1, "kernel", 0, nullptr, nullptr);
    if (status == Status::Success)
        status = api.completeLink(link, &image, &sizeBytes);
    return status == Status::Success ? api.loadModule(&loaded, image, 0, nullptr, nullptr) : status;
}

} // namespace

GpuContext::GpuContext(std::optional<std::uint64_t> printfBufferBytes) {
    const Driver& api = driver();
    Context context = nullptr;
    api.check(api.createContext(&context, 0, 0), "make a context");
    m_context.reset(context);
    if (printfBufferBytes)
        api.check(api.setLimit(Limit::PrintfBufferBytes, *printfBufferBytes), "size its printf buffer");
    api.check(api.createStream(&m_kernels, kNonBlockingStream), "make a stream");
    api.check(api.createStream(&m_copies, kNonBlockingStream), "make a stream");
}

void GpuContext::makeCurrent() const {
    driver().check(driver().setContext(m_context.get()), "use its context");
}

std::uint64_t GpuContext::printfBufferBytes() const {
    std::size_t sizeBytes = 0;
    driver().check(driver().getLimit(&sizeBytes, Limit::PrintfBufferBytes), "report its printf buffer");
    return sizeBytes;
}

FunctionHandle GpuContext::function(const std::string& ptx, const std::string& name, Build build,
                                    std::optional<std::uint32_t> registersOfEach) {
    const Driver& api = driver();
    auto& module = m_modules[{build, ptx}];
    if (!module) {
        std::array<char, 2048> log{};
        std::array options{JitOption::ErrorLog, JitOption::ErrorLogBytes, JitOption::OptimizationLevel,
                           JitOption::MostRegisters};
        ModuleHandle loaded = nullptr;
        const auto loadAt = [&](std::uintptr_t level) {
            std::array<void*, 4> values{log.data(), std::bit_cast<void*>(log.size() - 1),
                                        std::bit_cast<void*>(level),
                                        std::bit_cast<void*>(std::uintptr_t{registersOfEach.value_or(0)})};
            return registersOfEach ? linkAndLoad(loaded, ptx, options, values.data())
                                   : api.loadModule(&loaded, ptx.c_str(), options.size() - 1, options.data(),
                                                    values.data());
        };
        Status status = loadAt(build == Build::AsWritten ? 0 : 4);
        // The optimizer can run out of predicates in an instrumented kernel.
        if (status != Status::Success &&
            std::string_view(log.data()).find("Register allocation failed") != std::string_view::npos)
            status = loadAt(0);
        if (status != Status::Success && status != Status::UnsupportedPtxVersion && log.front() != '\0')
            throw Error("the driver could not compile the kernel: " + std::string(log.data()),
                        "Check that ptxas accepts the PTX, or use --backend sim.");
        api.check(status, "load the kernel");
        module.reset(loaded);
    }
    FunctionHandle function = nullptr;
    api.check(api.getFunction(&function, module.get(), name.c_str()), "find the kernel");
    // Whether a launch may use this much is decided before it gets here, the same for both back ends.
    int staticBytes = 0;
    api.check(api.getFunctionAttribute(&staticBytes, FunctionAttribute::StaticSharedBytes, function),
              "describe the kernel");
    const int mostBytes =
        static_cast<int>(deviceAttribute(DeviceAttribute::SharedBytesPerBlockOptIn)) - staticBytes;
    api.check(api.setFunctionAttribute(function, FunctionAttribute::MostDynamicSharedBytes, mostBytes),
              "allow shared memory");
    return function;
}

void GpuContext::trimKernels() {
    if (m_modules.size() > kMostCachedKernels)
        m_modules.clear();
}

std::uint32_t GpuContext::blocksPerSm(FunctionHandle function, const LaunchConfig& config) const {
    int blocks = 0;
    driver().check(driver().getBlocksPerSm(&blocks, function, static_cast<int>(config.block.count()),
                                           config.dynamicSharedBytes),
                   "work out occupancy");
    return static_cast<std::uint32_t>(blocks);
}

Status GpuContext::start(FunctionHandle function, const LaunchConfig& config,
                         std::vector<Bytes> arguments) const {
    if (const Status status = finishCopies(); status != Status::Success)
        return status;
    std::vector<void*> pointers(arguments.size());
    std::ranges::transform(arguments, pointers.begin(), [](Bytes& argument) { return argument.data(); });
    const Dim3 grid = config.grid;
    const Dim3 block = config.block;
    if (config.cooperative)
        return driver().launchCooperative(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                          config.dynamicSharedBytes, m_kernels, pointers.data());
    return driver().launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                           config.dynamicSharedBytes, m_kernels, pointers.data(), nullptr);
}

void GpuContext::run(std::string_view ptx, const std::string& name, const LaunchConfig& config,
                     std::initializer_list<std::uint64_t> arguments) {
    std::vector<Bytes> bytes;
    for (const std::uint64_t argument : arguments)
        bytes.push_back(bytesOf(argument));
    driver().check(start(function(std::string(ptx), name, Build::Optimized), config, std::move(bytes)),
                   "launch a kernel");
    driver().check(driver().synchronizeStream(m_kernels), "run a kernel");
}

Status GpuContext::poll() const {
    return driver().queryStream(m_kernels);
}

void GpuContext::write(Address to, std::span<const std::byte> from) const {
    driver().check(driver().copyToDevice(to, from.data(), from.size(), m_copies), "take a copy");
    // NVIDIA's libraries work on another stream.
    driver().check(finishCopies(), "take a copy");
}

void GpuContext::read(Address from, std::span<std::byte> to) const {
    driver().check(driver().copyToHost(to.data(), from, to.size(), m_copies), "hand over a copy");
    driver().check(finishCopies(), "hand over a copy");
}

void GpuContext::copy(Address to, Address from, std::size_t sizeBytes) const {
    driver().check(driver().copyOnDevice(to, from, sizeBytes, m_copies), "copy memory");
}

void GpuContext::clear(Address begin, std::size_t sizeBytes) const {
    driver().check(driver().fill(begin, 0, sizeBytes, m_copies), "clear memory");
}

Status GpuContext::finishCopies() const {
    return driver().synchronizeStream(m_copies);
}

std::uint32_t measureTimerTick(GpuContext& context, Address scratch) {
    context.run(kTickKernel, "tick", {}, {scratch});
    Bytes tick(sizeof(std::uint64_t));
    context.read(scratch, tick);
    return readAs<std::uint32_t>(tick);
}

} // namespace blockscope::cuda
