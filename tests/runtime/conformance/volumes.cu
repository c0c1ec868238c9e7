// Copies and memsets in three dimensions, stream-ordered allocation, callbacks and hints.
#include "show.h"

__global__ void addDepth(cudaPitchedPtr volume) {
    char* const row = static_cast<char*>(volume.ptr) + (blockIdx.x * volume.ysize + threadIdx.y) * volume.pitch;
    reinterpret_cast<int*>(row)[threadIdx.x] += 100 * blockIdx.x;
}

void tell(cudaStream_t, cudaError_t status, void* cell) {
    std::printf("callback: %s %d\n", cudaGetErrorName(status), *static_cast<int*>(cell));
}

int main() {
    int in[2][2][2] = {1, 2, 3, 4, 5, 6, 7, 8}, out[3][3][4] = {};
    const cudaExtent whole = make_cudaExtent(sizeof out[0][0], 3, 3);
    cudaPitchedPtr volume;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    SHOW(cudaMalloc3D(&volume, whole));
    SHOW(cudaMemset3D(volume, 1, whole));
    SHOW(cudaMemset3DAsync(volume, 0, whole, stream));

    cudaMemcpy3DParms copy{};
    copy.srcPtr = make_cudaPitchedPtr(in, sizeof in[0][0], 2, 2);
    copy.dstPtr = volume;
    copy.dstPos = make_cudaPos(sizeof(int), 1, 1);
    copy.extent = make_cudaExtent(sizeof in[0][0], 2, 2);
    copy.kind = cudaMemcpyHostToDevice;
    SHOW(cudaMemcpy3D(&copy));
    addDepth<<<3, dim3(4, 3), 0, stream>>>(volume);
    copy = {};
    copy.srcPtr = volume;
    copy.dstPtr = make_cudaPitchedPtr(out, sizeof out[0][0], 4, 3);
    copy.extent = whole;
    copy.kind = cudaMemcpyDeviceToHost;
    SHOW(cudaMemcpy3DAsync(&copy, stream));
    SHOW(cudaStreamSynchronize(stream));
    for (const auto& slice : out)
        for (const auto& row : slice)
            std::printf("%d %d %d %d\n", row[0], row[1], row[2], row[3]);

    int *scratch, *managed;
    SHOW(cudaMallocManaged(&managed, sizeof(int)));
    SHOW(cudaMemAdvise(managed, sizeof(int), cudaMemAdviseSetReadMostly, cudaMemLocation{cudaMemLocationTypeDevice, 0}));
    SHOW(cudaMemPrefetchAsync(managed, sizeof(int), cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0, stream));
    SHOW(cudaMallocAsync(&scratch, sizeof(int), stream));
    SHOW(cudaMemsetAsync(scratch, 1, sizeof(int), stream));
    SHOW(cudaMemcpyAsync(managed, scratch, sizeof(int), cudaMemcpyDefault, stream));
    SHOW(cudaFreeAsync(scratch, stream));
    cudaStreamAddCallback(stream, tell, managed, 0);
    SHOW(cudaStreamSynchronize(stream));
}
