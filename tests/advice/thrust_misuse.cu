// expect: race
// A scatter with repeated indices, and a copy_if whose output overlaps its input.
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/scatter.h>
struct Any {
    __device__ bool operator()(int) const { return true; }
};
int main() {
    constexpr int n = 6000;
    static int values[n], places[n];
    for (int i = 0; i < n; ++i)
        values[i] = i, places[i] = i % 7;
    int *data, *map, *out;
    cudaMalloc(&data, sizeof values);
    cudaMalloc(&map, sizeof values);
    cudaMalloc(&out, sizeof values);
    cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemcpy(map, places, sizeof values, cudaMemcpyHostToDevice);
    const thrust::device_ptr<int> in(data);
    thrust::scatter(in, in + n, thrust::device_ptr<int>(map), thrust::device_ptr<int>(out));
    thrust::copy_if(in, in + n - 1, in + 1, Any());
}
