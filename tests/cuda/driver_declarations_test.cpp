// The driver's functions, constants and structs are declared by hand, and the toolkit's headers are the
// truth.

#include "gpu/cuda/driver.h"

#include <gtest/gtest.h>

#if __has_include(<cudaTypedefs.h>)
#include <cudaTypedefs.h>

#include <bit>

namespace blockscope::cuda {
namespace {

template <typename Result, typename... Parameters>
std::vector<std::pair<std::size_t, bool>> shapeOf(Result (* /*function*/)(Parameters...)) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own size is what is compared.
    return {{sizeof(Result), false}, {sizeof(Parameters), std::is_pointer_v<Parameters>}...};
}

// A name's suffix is the version of CUDA from which on the symbol that `Driver` opens has had that signature.
#define BLOCKSCOPE_EXPECT_SHAPE(member, function)                                                            \
    EXPECT_EQ(shapeOf(decltype(Driver::member){}), shapeOf(PFN_##function{})) << #function

TEST(DriverDeclarations, FunctionsTakeWhatTheToolkitSays) {
    BLOCKSCOPE_EXPECT_SHAPE(init, cuInit_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getVersion, cuDriverGetVersion_v2020);
    BLOCKSCOPE_EXPECT_SHAPE(getErrorString, cuGetErrorString_v6000);
    BLOCKSCOPE_EXPECT_SHAPE(getDeviceName, cuDeviceGetName_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getDeviceAttribute, cuDeviceGetAttribute_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getTotalMemory, cuDeviceTotalMem_v3020);
    BLOCKSCOPE_EXPECT_SHAPE(createContext, cuCtxCreate_v3020);
    BLOCKSCOPE_EXPECT_SHAPE(destroyContext, cuCtxDestroy_v4000);
    BLOCKSCOPE_EXPECT_SHAPE(setContext, cuCtxSetCurrent_v4000);
    BLOCKSCOPE_EXPECT_SHAPE(synchronizeContext, cuCtxSynchronize_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getLimit, cuCtxGetLimit_v3010);
    BLOCKSCOPE_EXPECT_SHAPE(setLimit, cuCtxSetLimit_v3010);
    BLOCKSCOPE_EXPECT_SHAPE(createStream, cuStreamCreate_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(queryStream, cuStreamQuery_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(synchronizeStream, cuStreamSynchronize_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getMemoryInfo, cuMemGetInfo_v3020);
    BLOCKSCOPE_EXPECT_SHAPE(getGranularity, cuMemGetAllocationGranularity_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(reserveAddresses, cuMemAddressReserve_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(freeAddresses, cuMemAddressFree_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(createMemory, cuMemCreate_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(releaseMemory, cuMemRelease_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(mapMemory, cuMemMap_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(unmapMemory, cuMemUnmap_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(setAccess, cuMemSetAccess_v10020);
    BLOCKSCOPE_EXPECT_SHAPE(copyToDevice, cuMemcpyHtoDAsync_v3020);
    BLOCKSCOPE_EXPECT_SHAPE(copyToHost, cuMemcpyDtoHAsync_v3020);
    BLOCKSCOPE_EXPECT_SHAPE(fill, cuMemsetD8Async_v3020);
    BLOCKSCOPE_EXPECT_SHAPE(loadModule, cuModuleLoadDataEx_v2010);
    BLOCKSCOPE_EXPECT_SHAPE(createLink, cuLinkCreate_v6050);
    BLOCKSCOPE_EXPECT_SHAPE(addToLink, cuLinkAddData_v6050);
    BLOCKSCOPE_EXPECT_SHAPE(completeLink, cuLinkComplete_v5050);
    BLOCKSCOPE_EXPECT_SHAPE(destroyLink, cuLinkDestroy_v5050);
    BLOCKSCOPE_EXPECT_SHAPE(unloadModule, cuModuleUnload_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getFunction, cuModuleGetFunction_v2000);
    BLOCKSCOPE_EXPECT_SHAPE(getFunctionAttribute, cuFuncGetAttribute_v2020);
    BLOCKSCOPE_EXPECT_SHAPE(setFunctionAttribute, cuFuncSetAttribute_v9000);
    BLOCKSCOPE_EXPECT_SHAPE(getBlocksPerSm, cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050);
    BLOCKSCOPE_EXPECT_SHAPE(launch, cuLaunchKernel_v4000);
    BLOCKSCOPE_EXPECT_SHAPE(launchCooperative, cuLaunchCooperativeKernel_v9000);
}

#undef BLOCKSCOPE_EXPECT_SHAPE

template <typename Ours>
void expectSameNumbers(std::initializer_list<std::pair<Ours, int>> pairs) {
    for (const auto& [ours, theirs] : pairs)
        EXPECT_EQ(static_cast<int>(ours), theirs);
}

TEST(DriverDeclarations, ConstantsAreTheToolkits) {
    expectSameNumbers<Status>({{Status::Success, CUDA_SUCCESS},
                               {Status::NoDevice, CUDA_ERROR_NO_DEVICE},
                               {Status::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
                               {Status::UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
                               {Status::NotReady, CUDA_ERROR_NOT_READY}});
    expectSameNumbers<DeviceAttribute>(
        {{DeviceAttribute::ThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
         {DeviceAttribute::BlockDimX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
         {DeviceAttribute::BlockDimY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
         {DeviceAttribute::BlockDimZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
         {DeviceAttribute::GridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
         {DeviceAttribute::GridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
         {DeviceAttribute::GridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
         {DeviceAttribute::SharedBytesPerBlock, CU_DEVICE_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK},
         {DeviceAttribute::ConstantBytes, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
         {DeviceAttribute::WarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
         {DeviceAttribute::LargestPitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH},
         {DeviceAttribute::RegistersPerBlock, CU_DEVICE_ATTRIBUTE_REGISTERS_PER_BLOCK},
         {DeviceAttribute::ClockKilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
         {DeviceAttribute::TextureAlignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
         {DeviceAttribute::CopiesOverlap, CU_DEVICE_ATTRIBUTE_GPU_OVERLAP},
         {DeviceAttribute::SmCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
         {DeviceAttribute::MapsHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
         {DeviceAttribute::ConcurrentKernels, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS},
         {DeviceAttribute::MemoryClockKilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
         {DeviceAttribute::MemoryBusBits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
         {DeviceAttribute::L2Bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
         {DeviceAttribute::ThreadsPerSm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
         {DeviceAttribute::CopyEngines, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
         {DeviceAttribute::UnifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
         {DeviceAttribute::CapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
         {DeviceAttribute::CapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
         {DeviceAttribute::StreamPriorities, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED},
         {DeviceAttribute::SharedBytesPerSm, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
         {DeviceAttribute::RegistersPerSm, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
         {DeviceAttribute::ManagedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
         {DeviceAttribute::PageableMemoryAccess, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
         {DeviceAttribute::ConcurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
         {DeviceAttribute::CooperativeLaunch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
         {DeviceAttribute::SharedBytesPerBlockOptIn, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
         {DeviceAttribute::HostRegister, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED},
         {DeviceAttribute::HostPageTables, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES},
         {DeviceAttribute::VirtualMemory, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED},
         {DeviceAttribute::BlocksPerSm, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
         {DeviceAttribute::MemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
         {DeviceAttribute::ClusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH}});
    expectSameNumbers<FunctionAttribute>(
        {{FunctionAttribute::StaticSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
         {FunctionAttribute::Registers, CU_FUNC_ATTRIBUTE_NUM_REGS},
         {FunctionAttribute::MostDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES}});
    expectSameNumbers<JitOption>({{JitOption::MostRegisters, CU_JIT_MAX_REGISTERS},
                                  {JitOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER},
                                  {JitOption::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
                                  {JitOption::OptimizationLevel, CU_JIT_OPTIMIZATION_LEVEL}});
    expectSameNumbers<JitInput>({{JitInput::Ptx, CU_JIT_INPUT_PTX}});
    expectSameNumbers<Limit>({{Limit::PrintfBufferBytes, CU_LIMIT_PRINTF_FIFO_SIZE}});
    EXPECT_EQ(kNonBlockingStream, CU_STREAM_NON_BLOCKING);
}

TEST(DriverDeclarations, StructsAskForPlainMemoryOfTheFirstDevice) {
    const auto allocation = std::bit_cast<CUmemAllocationProp>(AllocationProperties{});
    EXPECT_EQ(allocation.type, CU_MEM_ALLOCATION_TYPE_PINNED);
    EXPECT_EQ(allocation.requestedHandleTypes, CU_MEM_HANDLE_TYPE_NONE);
    const auto access = std::bit_cast<CUmemAccessDesc>(AccessDescription{});
    EXPECT_EQ(access.flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    for (const CUmemLocation& location : {allocation.location, access.location}) {
        EXPECT_EQ(location.type, CU_MEM_LOCATION_TYPE_DEVICE);
        EXPECT_EQ(location.id, 0);
    }
}

} // namespace
} // namespace blockscope::cuda
#endif
