#pragma once

#include "gpu/compile/compiler.h"
#include "gpu/device/device_model.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/record/recorder.h"
#include "gpu/sim/simulator.h"

#include <algorithm>

namespace blockscope {

/// A launch of `k(int* a, int* b)`, on two buffers of zeros.
struct TestKernel {
    /// The body of `k`, which starts at line 2. `t` is the thread's index in a one-dimensional grid.
    std::string body;
    LaunchConfig config{.block = {32}};
    /// What comes before `k`, on line 1.
    std::string declarations;
    std::uint64_t cells = 256;
    LaunchOptions options;

    [[nodiscard]] std::string ptx() const {
        const std::string source =
            declarations +
            " __global__ void k(int* a, int* b) { const int t = blockIdx.x * blockDim.x + threadIdx.x;\n" +
            body + "\n}";
        return compileToPtx({"test.cu", source}, options.build);
    }

    [[nodiscard]] std::shared_ptr<const ptx::Module> compile() const {
        return std::make_shared<const ptx::Module>(ptx::parse(ptx()));
    }

    [[nodiscard]] Trace run(Device& device, std::uint32_t plainRuns = 0,
                            const std::stop_token& stop = {}) const {
        Recorder recorder(device, compile(), options, stop);
        KernelCall call{"k", config};
        for (const char* name : {"a", "b"})
            call.arguments.push_back(
                bytesOf(recorder.addressOf(recorder.allocate({.name = name, .shape = {cells}}))));
        recorder.runLogged(call);
        Trace trace = recorder.finish();
        recorder.repeatPlain(trace, plainRuns);
        return trace;
    }

    [[nodiscard]] Trace simulate(const std::string& model = "classroom") const {
        return run(*makeSimulator(loadDeviceModel(model)));
    }
};

inline std::vector<Event> eventsOfKind(const Trace& trace, EventKind kind) {
    std::vector<Event> events;
    std::ranges::copy_if(trace.events, std::back_inserter(events),
                         [kind](const Event& event) { return event.kind == kind; });
    return events;
}

} // namespace blockscope

#define SKIP_WITHOUT_NVRTC()                                                                                 \
    if (!blockscope::compilerStatus().available)                                                             \
    GTEST_SKIP() << "NVRTC was not found"
