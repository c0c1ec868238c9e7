#include "gpu/run/backend_choice.h"

#include "gpu/device/device_model.h"
#include "gpu/run/recordings.h"
#include "gpu/support/error.h"

namespace blockscope {

bool mayUseGpu(const RunRequest& request) {
    return request.backend != Backend::Simulator && !request.deviceModel && !request.schedule &&
           !request.moves && !request.recording;
}

DeviceInfo chooseDevice(const RunRequest& request, const GpuStatus& gpu) {
    if (request.recording) {
        const RunInfo& run = requireRecording(request).run;
        return {.backend = run.backend, .id = run.device, .title = run.deviceTitle, .smCount = run.smCount};
    }
    if (mayUseGpu(request) && gpu.device)
        return *gpu.device;
    if (request.backend != Backend::Gpu)
        return request.deviceModel ? loadDeviceModel(*request.deviceModel) : builtInDeviceModels().front();
    if (!mayUseGpu(request))
        throw Error(std::string(request.deviceModel ? "--device-model"
                                : request.schedule  ? "--schedule"
                                                    : "--moves") +
                        " is for the simulator, and cannot go with --backend gpu",
                    "Leave one of the two out.");
    throw Error("cannot run on a GPU: " + gpu.problem, gpu.nextStep);
}

} // namespace blockscope
