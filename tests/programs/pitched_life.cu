// Conway's Life on a torus, in pitched memory. Only a window of the board is copied back.
#include <cstdio>
#include <cstring>

typedef unsigned short cell_t;
#define W 21
#define H 13
#define ROW(base, pitch, y) ((cell_t *)((char *)(base) + (y) * (pitch)))

__global__ void generation(cell_t *src, size_t srcPitch, cell_t *dst, size_t dstPitch)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < W && y < H) {
        int alive = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                if (dx || dy)
                    alive += ROW(src, srcPitch, (y + dy + H) % H)[(x + dx + W) % W];
        ROW(dst, dstPitch, y)[x] = alive == 3 || (alive == 2 && ROW(src, srcPitch, y)[x]);
    }
}

int main()
{
    cell_t *board[2];
    size_t pitch[2];
    for (int b = 0; b < 2; b++)
        cudaMallocPitch((void **)&board[b], &pitch[b], W * sizeof(cell_t), H);
    cudaMemset2D(board[0], pitch[0], 0, W * sizeof(cell_t), H);

    const cell_t glider[3][3] = {{0, 1, 0}, {0, 0, 1}, {1, 1, 1}};
    cudaMemcpy2D(ROW(board[0], pitch[0], 2) + 3, pitch[0], glider, sizeof glider[0], sizeof glider[0], 3,
                 cudaMemcpyHostToDevice);
    cudaMemcpy2D(ROW(board[0], pitch[0], 1) + 11, pitch[0], ROW(board[0], pitch[0], 2) + 3, pitch[0],
                 sizeof glider[0], 3, cudaMemcpyDeviceToDevice);

    for (int g = 0; g < 10; g++)
        generation<<<dim3(2, 2), dim3(16, 8)>>>(board[g & 1], pitch[g & 1], board[~g & 1], pitch[~g & 1]);

    cell_t window[8][16];
    memset(window, 0, sizeof window);
    cudaError_t status = cudaMemcpy2D(window, sizeof window[0], ROW(board[0], pitch[0], 2) + 2, pitch[0],
                                      sizeof window[0], 8, cudaMemcpyDeviceToHost);
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 16; x++)
            printf("%c", window[y][x] ? 'O' : '.');
        printf("\n");
    }
    printf("%s; pitch is %s\n", cudaGetErrorName(status), pitch[0] >= W * sizeof(cell_t) ? "wide enough" : "short");
    cudaFree(board[0]);
    cudaFree(board[1]);
    return 0;
}
