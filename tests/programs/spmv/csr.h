#pragma once

#include <vector>

struct Csr {
    std::vector<int> starts{0};
    std::vector<int> columns;
    std::vector<float> values;

    int rows() const { return static_cast<int>(starts.size()) - 1; }
};

struct DeviceCsr {
    int rows;
    int* starts;
    int* columns;
    float* values;
};

Csr laplacian(int side);
DeviceCsr upload(const Csr& matrix);
