// Launch limits, kernel attributes, streams, events and the device's limits.
#include "show.h"

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void withShared(int* out) {
    __shared__ int cells[100];
    cells[threadIdx.x] = 1;
    __syncthreads();
    *out = cells[0];
}

void note(void* text) { std::puts(static_cast<const char*>(text)); }

int main() {
    int value = 0, *out;
    SHOW(cudaSetDevice(0));
    SHOW(cudaSetDevice(99));
    SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
    SHOW_VALUE(value);
    SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
    SHOW(cudaGetLastError());
    cudaMalloc(&out, 4);
    SHOW_LAUNCH(nothing<<<1, 1025>>>());
    SHOW_LAUNCH(nothing<<<0, 1>>>());
    SHOW_LAUNCH(nothing<<<1, 0>>>());
    SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
    SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
    SHOW_LAUNCH(nothing<<<-1, 256>>>());
    SHOW_LAUNCH(bounded<<<1, 128>>>());
    SHOW_LAUNCH(nothing<<<1, 1, 60000>>>());
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    cudaGetLastError();
    SHOW_LAUNCH(nothing<<<1, 1, 60000>>>());
    SHOW_LAUNCH(nothing<<<1, 1, 60004>>>());
    SHOW(cudaLaunchCooperativeKernel((void*)nothing, 100000, 1024, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void*)nothing, 2, 32, nullptr));
    SHOW(cudaLaunchKernel((void*)note, 1, 1, nullptr));
    SHOW(cudaDeviceSynchronize());

    cudaFuncAttributes attributes;
    SHOW(cudaFuncGetAttributes(&attributes, withShared));
    std::printf("%zu %d %d\n", attributes.sharedSizeBytes, attributes.maxThreadsPerBlock, attributes.maxDynamicSharedSizeBytes);
    SHOW(cudaFuncGetAttributes(&attributes, bounded));
    SHOW_VALUE(attributes.maxThreadsPerBlock);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, withShared, 256, 0));
    SHOW_VALUE(value);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, withShared, 2048, 0));
    SHOW_VALUE(value);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, withShared, 0, 0));
    int blocks = 0;
    SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &value, withShared));
    SHOW_VALUE(value);

    cudaStream_t stream;
    cudaEvent_t start, end, untimed;
    unsigned flags = 0;
    float ms = -1;
    SHOW(cudaStreamCreateWithFlags(&stream, 64));
    SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1));
    SHOW(cudaStreamGetFlags(stream, &flags));
    SHOW(cudaStreamGetPriority(stream, &value));
    std::printf("%u %d\n", flags, value);
    SHOW(cudaEventCreate(&start));
    SHOW(cudaEventCreate(&end));
    SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&ms, start, end));
    SHOW(cudaEventRecord(start, stream));
    withShared<<<1, 1, 0, stream>>>(out);
    SHOW(cudaEventRecord(end, stream));
    SHOW(cudaEventRecord(untimed, stream));
    SHOW(cudaStreamWaitEvent(cudaStreamPerThread, untimed));
    SHOW(cudaStreamSynchronize(cudaStreamPerThread));
    SHOW(cudaEventElapsedTime(&ms, start, end));
    SHOW_VALUE(ms > 0);
    SHOW(cudaEventElapsedTime(&ms, start, untimed));
    cudaLaunchHostFunc(stream, note, (void*)"the host function ran");
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaStreamQuery(stream));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventDestroy(start));
    SHOW(cudaStreamDestroy(stream));
    SHOW(cudaStreamDestroy(nullptr));

    size_t limit = 0;
    SHOW(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    SHOW_VALUE(limit);
    SHOW(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
    SHOW_VALUE(limit);
    SHOW(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
    SHOW(cudaDeviceGetLimit(&limit, cudaLimitPrintfFifoSize));
    SHOW_VALUE(limit);
    SHOW(cudaDeviceGetLimit(&limit, (cudaLimit)99));
    SHOW(cudaDeviceReset());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&out, 4));
    cudaGetLastError();
    SHOW_LAUNCH(nothing<<<1, 1, 0, cudaStreamPerThread>>>());
}
