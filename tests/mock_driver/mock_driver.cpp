// A CUDA driver with one GPU that can be opened, and runs nothing but the test kernel. MOCK_DRIVER_FAULT says
// what is wrong with it. Like WSL2's may, it refuses to reserve more than 64 GiB of addresses in all.

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace {

constexpr int kOutOfMemory = 2;
constexpr int kUnavailable = 46;
constexpr int kLaunchFailed = 719;
constexpr std::size_t kMemoryBytes = std::size_t{4} << 30;
constexpr std::size_t kMostReservedBytes = std::size_t{64} << 30;

std::size_t reservedBytes = 0;
std::uint64_t nextFreeAddress = std::uint64_t{1} << 33;
std::uint64_t kernelResult = 0;
/// Held while this process has a context on a GPU in exclusive mode.
int exclusiveLock = -1;

bool hasFault(std::string_view name) {
    const char* fault = std::getenv("MOCK_DRIVER_FAULT");
    return fault != nullptr && name == fault;
}

template <typename Target, typename Value>
int give(Target* target, Value value) {
    *target = value;
    return 0;
}

} // namespace

#define SUCCEEDS(name)                                                                                       \
    int name() {                                                                                             \
        return 0;                                                                                            \
    }

// NOLINTBEGIN(readability-identifier-naming): the driver's names.
extern "C" {

SUCCEEDS(cuInit)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuCtxGetLimit)
SUCCEEDS(cuCtxSetLimit)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuMemCreate)
SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemMap)
SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuMemcpyHtoDAsync_v2)
SUCCEEDS(cuMemcpyDtoDAsync_v2)
SUCCEEDS(cuMemsetD8Async)
SUCCEEDS(cuLinkCreate_v2)
SUCCEEDS(cuLinkAddData_v2)
SUCCEEDS(cuLinkComplete)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuFuncGetAttribute)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuLaunchCooperativeKernel)

int cuModuleLoadDataEx(void** /*module*/, const char* ptx) {
    while (hasFault("slow-compiler") && std::strstr(ptx, "bs_arguments") != nullptr)
        pause();
    return 0;
}

int cuDriverGetVersion(int* version) {
    return give(version, hasFault("old-driver") ? 11040 : 99000);
}

int cuGetErrorString(int status, const char** text) {
    return give(text, status == kUnavailable   ? "CUDA-capable device(s) is/are busy or unavailable"
                      : status == kOutOfMemory ? "out of memory"
                                               : "unspecified launch failure");
}

int cuDeviceGetName(char* name, int sizeBytes) {
    std::strncpy(name, "Mock GPU", sizeBytes);
    return 0;
}

int cuDeviceGetAttribute(int* value, int attribute) {
    // The SMs, and the two digits of the compute capability.
    const std::map<int, int> known{{16, 2}, {75, hasFault("old-gpu") ? 6 : 7}, {76, 5}};
    return give(value, known.contains(attribute) ? known.at(attribute) : 1024);
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks) {
    return give(blocks, 1);
}

int cuDeviceTotalMem_v2(std::size_t* sizeBytes) {
    return give(sizeBytes, kMemoryBytes);
}

int cuDevicePrimaryCtxRetain() {
    return kUnavailable;
}

int cuCtxDestroy_v2() {
    close(std::exchange(exclusiveLock, -1));
    return 0;
}

int cuCtxCreate_v2(void** context) {
    *context = &exclusiveLock;
    if (const char* folder = std::getenv("LD_LIBRARY_PATH"); folder != nullptr && hasFault("exclusive")) {
        exclusiveLock = open(folder, O_RDONLY | O_CLOEXEC);
        return flock(exclusiveLock, LOCK_EX | LOCK_NB) == 0 ? 0 : kUnavailable;
    }
    return hasFault("busy") ? kUnavailable : 0;
}

int cuMemGetInfo_v2(std::size_t* freeBytes, std::size_t* totalBytes) {
    *totalBytes = kMemoryBytes;
    return give(freeBytes, hasFault("full") ? 1 << 20 : kMemoryBytes);
}

int cuMemGetAllocationGranularity(std::size_t* sizeBytes) {
    return give(sizeBytes, 2 << 20);
}

int cuMemAddressReserve(std::uint64_t* begin, std::size_t sizeBytes, std::size_t /*alignment*/,
                        std::uint64_t wanted) {
    if (hasFault("no-addresses") || reservedBytes + sizeBytes > kMostReservedBytes)
        return kOutOfMemory;
    reservedBytes += sizeBytes;
    nextFreeAddress += sizeBytes;
    return give(begin, wanted != 0 && !hasFault("other-addresses") ? wanted : nextFreeAddress - sizeBytes);
}

int cuMemAddressFree(std::uint64_t /*begin*/, std::size_t sizeBytes) {
    reservedBytes -= sizeBytes;
    return 0;
}

int cuLaunchKernel() {
    kernelResult = hasFault("no-result") ? 0 : 32;
    return hasFault("no-launch") ? kLaunchFailed : 0;
}

int cuMemcpyDtoHAsync_v2(void* to, std::uint64_t /*from*/, std::size_t sizeBytes) {
    std::memset(to, 0, sizeBytes);
    if (sizeBytes == sizeof kernelResult)
        std::memcpy(to, &kernelResult, sizeBytes);
    return 0;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
