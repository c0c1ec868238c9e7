#include "csr.h"

#include <cuda_runtime.h>

template <typename T>
static T* copyToDevice(const std::vector<T>& host) {
    T* device = nullptr;
    cudaMalloc(&device, host.size() * sizeof(T));
    cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

Csr laplacian(int side) {
    Csr matrix;
    for (int row = 0; row < side * side; ++row) {
        for (int column : {row - side, row - 1, row, row + 1, row + side}) {
            const bool inLine = column / side == row / side || column % side == row % side;
            if (column >= 0 && column < side * side && inLine) {
                matrix.columns.push_back(column);
                matrix.values.push_back(column == row ? 4 : -1);
            }
        }
        matrix.starts.push_back(matrix.columns.size());
    }
    return matrix;
}

DeviceCsr upload(const Csr& matrix) {
    return {matrix.rows(), copyToDevice(matrix.starts), copyToDevice(matrix.columns),
            copyToDevice(matrix.values)};
}
