// Recursion on the device: N queens by backtracking, and two functions that call each other.
#include <stdio.h>

const int N = 6;

__device__ int place(int row, int *columns) {
    if (row == N) return 1;
    int found = 0;
    for (int c = 0; c < N; c++) {
        bool safe = true;
        for (int r = 0; r < row; r++)
            if (columns[r] == c || abs(columns[r] - c) == row - r) safe = false;
        if (safe) {
            columns[row] = c;
            found += place(row + 1, columns);
        }
    }
    return found;
}

__global__ void queens(int *solutions) {
    int columns[N];
    columns[0] = threadIdx.x;
    solutions[threadIdx.x] = place(1, columns);
}

// Hofstadter's female and male sequences.
__host__ __device__ int male(int n);
__host__ __device__ int female(int n) { return n == 0 ? 1 : n - male(female(n - 1)); }
__host__ __device__ int male(int n) { return n == 0 ? 0 : n - female(male(n - 1)); }

__global__ void hofstadter(int2 *out) { out[threadIdx.x] = make_int2(female(threadIdx.x), male(threadIdx.x)); }

int main() {
    cudaDeviceSetLimit(cudaLimitStackSize, 4096);

    int solutions[N], *solutions_d;
    cudaMalloc(&solutions_d, sizeof(solutions));
    queens<<<1, N>>>(solutions_d);
    cudaMemcpy(solutions, solutions_d, sizeof(solutions), cudaMemcpyDeviceToHost);
    for (int c = 0; c < N; c++) printf("first queen in column %d: %d\n", c, solutions[c]);

    int2 pairs[8], *pairs_d;
    cudaMalloc(&pairs_d, sizeof(pairs));
    hofstadter<<<1, 8>>>(pairs_d);
    cudaMemcpy(pairs, pairs_d, sizeof(pairs), cudaMemcpyDeviceToHost);
    for (int n = 0; n < 8; n++)
        printf("F(%d)=%d M(%d)=%d %s\n", n, pairs[n].x, n, pairs[n].y,
               pairs[n].x == female(n) && pairs[n].y == male(n) ? "ok" : "differs from the host");
    return 0;
}
