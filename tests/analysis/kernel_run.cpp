#include "tests/analysis/kernel_run.h"

#include "gpu/compile/compiler.h"
#include "gpu/device/device_model.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/record/recorder.h"
#include "gpu/sim/simulator.h"

#include <set>

namespace blockscope::proof {

Trace traceOf(const KernelRun& run) {
    const std::string source = std::string("#define FIXED ") + (run.isFixed ? "1" : "0") + R"(
#define ACQUIRE(p) __nv_atomic_load_n(p, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE)
#define RELEASE(p, v) __nv_atomic_store_n(p, v, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE)
extern "C" __global__ void kernel(int* data, int* flag, int* fresh) {
[[maybe_unused]] const int t = threadIdx.x, b = blockIdx.x;
#line 1
)" + run.body + "\n}\n";
    const std::string ptx = compileToPtx({"kernel.cu", source}, run.options.build);
    const std::unique_ptr<Device> device = makeSimulator(loadDeviceModel(run.deviceModel));
    Recorder recorder(*device, std::make_shared<ptx::Module>(ptx::parse(ptx)), run.options);
    KernelCall call{.kernel = "kernel", .config = run.config};
    for (const std::string name : {"data", "flag", "fresh"})
        call.arguments.push_back(bytesOf(recorder.addressOf(
            recorder.allocate({.name = name, .shape = {run.cells}, .initialized = name != "fresh"}))));
    recorder.runLogged(call);
    Trace trace = recorder.finish();
    trace.ptx = ptx;
    return trace;
}

std::vector<std::string> summaryOf(const Trace& trace, const Analysis& analysis) {
    std::vector<std::string> summary;
    for (const Finding& finding : analysis.findings) {
        std::ostringstream text;
        text << nameOf(finding.kind) << ' ' << nameOf(finding.severity);
        if (finding.buffer)
            text << ' ' << trace.buffer(*finding.buffer).name;
        std::set<std::uint32_t> lines;
        for (const FindingSite& site : finding.sites)
            if (site.role != "launch")
                lines.insert(site.line);
        for (const std::uint32_t line : lines)
            text << (line == *lines.begin() ? ' ' : ',') << line;
        summary.push_back(text.str());
    }
    std::ranges::sort(summary);
    return summary;
}

void CompiledKernelTest::SetUp() {
    if (!compilerStatus().available)
        GTEST_SKIP() << "There is no NVRTC.";
}

} // namespace blockscope::proof
