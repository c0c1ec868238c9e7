#include "tests/fuzz/feeds.h"

#include "gpu/analysis/analysis.h"
#include "gpu/device/device_model.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/ptx/syntax/printer.h"
#include "gpu/record/recorder.h"
#include "gpu/sim/simulator.h"
#include "gpu/trace/trace_validation.h"

#include <algorithm>

namespace blockscope::fuzz {
namespace {

/// Larger variables are within the product's limits, but would take all of the fuzzer's time and memory.
bool hasSmallVariables(const ptx::Module& module) {
    const auto isSmall = [](const ptx::Variable& variable) { return variable.sizeBytes() <= 64 << 10; };
    const auto declaresSmall = [&](const ptx::Statement& statement) {
        const auto* variable = std::get_if<ptx::Variable>(&statement);
        return variable == nullptr || isSmall(*variable);
    };
    return std::ranges::all_of(module.variables, isSmall) &&
           std::ranges::all_of(module.functions, [&](const ptx::Function& function) {
               return std::ranges::all_of(function.parameters, isSmall) &&
                      std::ranges::all_of(function.body, declaresSmall);
           });
}

/// Two blocks of a warp and a bit. A parameter of 8 bytes gets a buffer, and any other a small number.
Trace simulateBriefly(const std::shared_ptr<const ptx::Module>& module, const ptx::Function& kernel,
                      std::uint64_t seed) {
    const auto device = makeSimulator(builtInDeviceModels().front());
    Recorder recorder(*device, module,
                      {.build = static_cast<Build>(seed % EnumNames<Build>::kNames.size()),
                       .seed = seed,
                       .schedule = static_cast<Schedule>(seed % EnumNames<Schedule>::kNames.size()),
                       .maxEvents = 1000,
                       .timeout = std::chrono::milliseconds(20)});
    KernelCall call{kernel.name, {.grid = {2}, .block = {34}, .dynamicSharedBytes = 100}};
    for (const ptx::Variable& parameter : kernel.parameters) {
        Bytes& argument = call.arguments.emplace_back(bytesOf(2));
        if (parameter.sizeBytes() == sizeof(DevicePointer))
            argument =
                bytesOf(recorder.addressOf(recorder.allocate({.name = parameter.name, .shape = {67}})));
        argument.resize(parameter.sizeBytes());
    }
    recorder.runLogged(call);
    return recorder.finish();
}

} // namespace

bool feedPtx(std::string_view input) {
    constexpr std::size_t kMostKernels = 3;
    std::vector<Trace> traces;
    try {
        const auto module = std::make_shared<const ptx::Module>(ptx::parse(input));
        requireProperty(!ptx::print(*module).empty(), "a module can be printed");
        for (const ptx::Function& function : module->functions)
            if (function.isKernel && traces.size() < kMostKernels && hasSmallVariables(*module))
                traces.push_back(simulateBriefly(module, function, input.size()));
    } catch (const Error&) {
        return false;
    }
    for (Trace& trace : traces) {
        validateTrace(trace, "the simulator's trace");
        trace.ptx = input;
        static_cast<void>(analyze(trace));
    }
    return true;
}

} // namespace blockscope::fuzz
