#pragma once

#include "gpu/platform/shared_library.h"

#include <array>
#include <cstdint>

namespace blockscope::cuda {

// The part of the driver API that is used, declared here so that no CUDA header is needed to build.

enum class Status : int {
    Success = 0,
    NoDevice = 100,
    OutOfMemory = 2,
    UnsupportedPtxVersion = 222,
    NotReady = 600
};
using Address = std::uint64_t;
using Allocation = std::uint64_t;
using Context = struct OpaqueContext*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using LinkHandle = struct OpaqueLink*;
using Stream = struct OpaqueStream*;

enum class DeviceAttribute : int {
    ThreadsPerBlock = 1,
    BlockDimX = 2,
    BlockDimY = 3,
    BlockDimZ = 4,
    GridDimX = 5,
    GridDimY = 6,
    GridDimZ = 7,
    SharedBytesPerBlock = 8,
    ConstantBytes = 9,
    WarpSize = 10,
    LargestPitch = 11,
    RegistersPerBlock = 12,
    ClockKilohertz = 13,
    TextureAlignment = 14,
    CopiesOverlap = 15,
    SmCount = 16,
    MapsHostMemory = 19,
    LargestTexture1D = 21,
    LargestTexture2DWidth = 22,
    LargestTexture2DHeight = 23,
    LargestTexture3DWidth = 24,
    LargestTexture3DHeight = 25,
    LargestTexture3DDepth = 26,
    ConcurrentKernels = 31,
    MemoryClockKilohertz = 36,
    MemoryBusBits = 37,
    L2Bytes = 38,
    ThreadsPerSm = 39,
    CopyEngines = 40,
    UnifiedAddressing = 41,
    TexturePitchAlignment = 51,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    StreamPriorities = 78,
    GlobalL1Cache = 79,
    LocalL1Cache = 80,
    SharedBytesPerSm = 81,
    RegistersPerSm = 82,
    ManagedMemory = 83,
    PageableMemoryAccess = 88,
    ConcurrentManagedAccess = 89,
    ComputePreemption = 90,
    HostPointerForRegisteredMemory = 91,
    CooperativeLaunch = 95,
    SharedBytesPerBlockOptIn = 97,
    HostRegister = 99,
    HostPageTables = 100,
    VirtualMemory = 102,
    BlocksPerSm = 106,
    ReservedSharedBytes = 111,
    MemoryPools = 115,
    ClusterLaunch = 120,
};
enum class FunctionAttribute : int { StaticSharedBytes = 1, Registers = 4, MostDynamicSharedBytes = 8 };
enum class JitOption : int { MostRegisters = 0, ErrorLog = 5, ErrorLogBytes = 6, OptimizationLevel = 7 };
enum class JitInput : int { Ptx = 1 };
enum class Limit : int { PrintfBufferBytes = 1 };
constexpr unsigned kNonBlockingStream = 1;

/// CUmemAllocationProp for plain memory on device 0.
struct AllocationProperties {
    int type = 1;
    int handleTypes = 0;
    int locationType = 1;
    int device = 0;
    void* win32Data = nullptr;
    std::array<std::uint8_t, 8> flags{};
};
/// CUmemAccessDesc that lets device 0 read and write.
struct AccessDescription {
    int locationType = 1;
    int device = 0;
    int flags = 3;
};

struct Driver {
    explicit Driver(const SharedLibrary& library);

    /// Throws `Error`, naming what was being done, unless `status` is success.
    void check(Status status, const char* action) const;
    [[nodiscard]] std::string describe(Status status) const;

    Status (*init)(unsigned) = nullptr;
    Status (*getVersion)(int*) = nullptr;
    Status (*getErrorString)(Status, const char**) = nullptr;
    Status (*getDeviceName)(char*, int, int) = nullptr;
    Status (*getDeviceAttribute)(int*, DeviceAttribute, int) = nullptr;
    Status (*getTotalMemory)(std::size_t*, int) = nullptr;
    Status (*createContext)(Context*, unsigned, int) = nullptr;
    Status (*destroyContext)(Context) = nullptr;
    Status (*retainPrimaryContext)(Context*, int) = nullptr;
    Status (*setContext)(Context) = nullptr;
    Status (*synchronizeContext)() = nullptr;
    Status (*getLimit)(std::size_t*, Limit) = nullptr;
    Status (*setLimit)(Limit, std::size_t) = nullptr;
    Status (*createStream)(Stream*, unsigned) = nullptr;
    Status (*queryStream)(Stream) = nullptr;
    Status (*synchronizeStream)(Stream) = nullptr;
    Status (*getMemoryInfo)(std::size_t*, std::size_t*) = nullptr;
    Status (*getGranularity)(std::size_t*, const AllocationProperties*, int) = nullptr;
    Status (*reserveAddresses)(Address*, std::size_t, std::size_t, Address, std::uint64_t) = nullptr;
    Status (*freeAddresses)(Address, std::size_t) = nullptr;
    Status (*createMemory)(Allocation*, std::size_t, const AllocationProperties*, std::uint64_t) = nullptr;
    Status (*releaseMemory)(Allocation) = nullptr;
    Status (*mapMemory)(Address, std::size_t, std::size_t, Allocation, std::uint64_t) = nullptr;
    Status (*unmapMemory)(Address, std::size_t) = nullptr;
    Status (*setAccess)(Address, std::size_t, const AccessDescription*, std::size_t) = nullptr;
    Status (*copyToDevice)(Address, const void*, std::size_t, Stream) = nullptr;
    Status (*copyToHost)(void*, Address, std::size_t, Stream) = nullptr;
    Status (*copyOnDevice)(Address, Address, std::size_t, Stream) = nullptr;
    Status (*fill)(Address, unsigned char, std::size_t, Stream) = nullptr;
    Status (*loadModule)(ModuleHandle*, const void*, unsigned, JitOption*, void**) = nullptr;
    Status (*createLink)(unsigned, JitOption*, void**, LinkHandle*) = nullptr;
    Status (*addToLink)(LinkHandle, JitInput, void*, std::size_t, const char*, unsigned, JitOption*,
                        void**) = nullptr;
    Status (*completeLink)(LinkHandle, void**, std::size_t*) = nullptr;
    Status (*destroyLink)(LinkHandle) = nullptr;
    Status (*unloadModule)(ModuleHandle) = nullptr;
    Status (*getFunction)(FunctionHandle*, ModuleHandle, const char*) = nullptr;
    Status (*getFunctionAttribute)(int*, FunctionAttribute, FunctionHandle) = nullptr;
    Status (*setFunctionAttribute)(FunctionHandle, FunctionAttribute, int) = nullptr;
    Status (*getBlocksPerSm)(int*, FunctionHandle, int, std::size_t) = nullptr;
    Status (*launch)(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                     Stream, void**, void**) = nullptr;
    Status (*launchCooperative)(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                unsigned, Stream, void**) = nullptr;
};

/// Opens libcuda on first use. Throws `Error` if there is none.
[[nodiscard]] const Driver& driver();

[[nodiscard]] std::uint32_t deviceAttribute(DeviceAttribute attribute);

} // namespace blockscope::cuda
