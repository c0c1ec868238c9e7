// A kernel follows a pointer to registered memory that it reads from the kind of memory that the argument names.
#include <cstdio>
#include <cstdlib>
#include <string>

struct View {
    int *begin, *end, *last;
};
__device__ View inVariable;

__global__ void twice(View* view) {
    view = view != nullptr ? view : &inVariable;
    for (int* cell = view->begin; cell != view->end; ++cell)
        *(view->last = cell) *= 2;
}

int main(int, char** argv) {
    const std::string memory = argv[1];
    int* const cells = static_cast<int*>(std::aligned_alloc(4096, 4096));
    for (int i = 0; i < 1024; ++i)
        cells[i] = i;
    cudaHostRegister(cells, 4096, cudaHostRegisterMapped);
    View view{cells + 1000, cells + 1024}, *onDevice = nullptr;
    if (memory == "device") {
        cudaMalloc(&onDevice, sizeof view);
        cudaMemcpy(onDevice, &view, sizeof view, cudaMemcpyDefault);
    } else if (memory == "managed") {
        cudaMallocManaged(&onDevice, sizeof view);
        *onDevice = view;
    } else {
        cudaMemcpyToSymbol(inVariable, &view, sizeof view);
    }
    twice<<<1, 1>>>(onDevice);
    if (onDevice != nullptr)
        cudaMemcpy(&view, onDevice, sizeof view, cudaMemcpyDefault);
    else
        cudaMemcpyFromSymbol(&view, inVariable, sizeof view);
    std::printf("%d %td\n", cells[1000], view.last - cells);
}
