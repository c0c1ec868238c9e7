#include "gpu/cuda/gpu_device.h"

#include "gpu/support/error.h"

namespace blockscope {

std::unique_ptr<Device> openGpu() {
    if (!gpuStatus().device)
        throw Error(gpuStatus().problem, gpuStatus().nextStep);
    throw Error("this build cannot launch on a GPU", "Use --backend sim.");
}

} // namespace blockscope
