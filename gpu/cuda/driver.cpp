#include "gpu/cuda/driver.h"

#include "gpu/support/error.h"

namespace blockscope::cuda {

Driver::Driver(const SharedLibrary& library) {
    if (!library.isOpen())
        throw Error(
            "no NVIDIA driver was found (libcuda.so.1)",
            "Use the simulator with --backend sim, or run on a machine with an NVIDIA GPU and its driver.");
    library.resolve(init, "cuInit");
    library.resolve(getVersion, "cuDriverGetVersion");
    library.resolve(getErrorString, "cuGetErrorString");
    library.resolve(getDeviceName, "cuDeviceGetName");
    library.resolve(getDeviceAttribute, "cuDeviceGetAttribute");
    library.resolve(getTotalMemory, "cuDeviceTotalMem_v2");
    library.resolve(createContext, "cuCtxCreate_v2");
    library.resolve(destroyContext, "cuCtxDestroy_v2");
    library.resolve(retainPrimaryContext, "cuDevicePrimaryCtxRetain");
    library.resolve(setContext, "cuCtxSetCurrent");
    library.resolve(synchronizeContext, "cuCtxSynchronize");
    library.resolve(getLimit, "cuCtxGetLimit");
    library.resolve(setLimit, "cuCtxSetLimit");
    library.resolve(createStream, "cuStreamCreate");
    library.resolve(queryStream, "cuStreamQuery");
    library.resolve(synchronizeStream, "cuStreamSynchronize");
    library.resolve(getMemoryInfo, "cuMemGetInfo_v2");
    library.resolve(getGranularity, "cuMemGetAllocationGranularity");
    library.resolve(reserveAddresses, "cuMemAddressReserve");
    library.resolve(freeAddresses, "cuMemAddressFree");
    library.resolve(createMemory, "cuMemCreate");
    library.resolve(releaseMemory, "cuMemRelease");
    library.resolve(mapMemory, "cuMemMap");
    library.resolve(unmapMemory, "cuMemUnmap");
    library.resolve(setAccess, "cuMemSetAccess");
    library.resolve(copyToDevice, "cuMemcpyHtoDAsync_v2");
    library.resolve(copyToHost, "cuMemcpyDtoHAsync_v2");
    library.resolve(copyOnDevice, "cuMemcpyDtoDAsync_v2");
    library.resolve(fill, "cuMemsetD8Async");
    library.resolve(loadModule, "cuModuleLoadDataEx");
    library.resolve(createLink, "cuLinkCreate_v2");
    library.resolve(addToLink, "cuLinkAddData_v2");
    library.resolve(completeLink, "cuLinkComplete");
    library.resolve(destroyLink, "cuLinkDestroy");
    library.resolve(unloadModule, "cuModuleUnload");
    library.resolve(getFunction, "cuModuleGetFunction");
    library.resolve(getFunctionAttribute, "cuFuncGetAttribute");
    library.resolve(setFunctionAttribute, "cuFuncSetAttribute");
    library.resolve(getBlocksPerSm, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    library.resolve(launch, "cuLaunchKernel");
    library.resolve(launchCooperative, "cuLaunchCooperativeKernel");
}

std::string Driver::describe(Status status) const {
    const char* text = nullptr;
    const bool isKnown = getErrorString(status, &text) == Status::Success && text != nullptr;
    return std::string(isKnown ? text : "unknown error") + " (CUDA error " +
           std::to_string(static_cast<int>(status)) + ")";
}

void Driver::check(Status status, const char* action) const {
    if (status == Status::Success)
        return;
    const char* nextStep = status == Status::OutOfMemory
                               ? "Make the problem smaller, lower --max-events, or free the GPU's memory."
                           : status == Status::UnsupportedPtxVersion
                               ? "The driver is older than the toolkit: update it, or use --backend sim."
                               : "Check the GPU with nvidia-smi, or use the simulator with --backend sim.";
    throw Error(std::string("the GPU could not ") + action + ": " + describe(status), nextStep);
}

const Driver& driver() {
    static const Driver opened{SharedLibrary(std::array<std::string, 1>{"libcuda.so.1"})};
    return opened;
}

std::uint32_t deviceAttribute(DeviceAttribute attribute) {
    int value = 0;
    driver().check(driver().getDeviceAttribute(&value, attribute, 0), "report its limits");
    return static_cast<std::uint32_t>(value);
}

} // namespace blockscope::cuda
