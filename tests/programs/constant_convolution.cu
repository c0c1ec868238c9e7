// ECE 408, MP4: a tiled 5x5 blur of an 8-bit image. The mask lives in constant memory.
#include <cstdio>

#define MASK_WIDTH 5
#define RADIUS (MASK_WIDTH / 2)
#define O_TILE 12
#define I_TILE (O_TILE + MASK_WIDTH - 1)

__constant__ int Mc[MASK_WIDTH][MASK_WIDTH];
__constant__ int divisor = 256;
__device__ unsigned int brightPixels;

__global__ void convolution2D(const unsigned char *N, unsigned char *P, int width, int height) {
  __shared__ unsigned char Ns[I_TILE][I_TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row_o = blockIdx.y * O_TILE + ty, col_o = blockIdx.x * O_TILE + tx;
  int row_i = row_o - RADIUS, col_i = col_o - RADIUS;

  if (row_i >= 0 && row_i < height && col_i >= 0 && col_i < width)
    Ns[ty][tx] = N[row_i * width + col_i];
  else
    Ns[ty][tx] = 0;
  __syncthreads();

  if (ty < O_TILE && tx < O_TILE && row_o < height && col_o < width) {
    int sum = 0;
    for (int i = 0; i < MASK_WIDTH; i++)
      for (int j = 0; j < MASK_WIDTH; j++)
        sum += Mc[i][j] * Ns[ty + i][tx + j];
    P[row_o * width + col_o] = min(255, sum / divisor);
    if (sum / divisor > 127)
      atomicInc(&brightPixels, 0xffffffff);
  }
}

int main() {
  const int width = 37, height = 14, binomial[MASK_WIDTH] = {1, 4, 6, 4, 1};
  int mask[MASK_WIDTH][MASK_WIDTH];
  for (int i = 0; i < MASK_WIDTH; i++)
    for (int j = 0; j < MASK_WIDTH; j++)
      mask[i][j] = binomial[i] * binomial[j];
  unsigned char image[height][width];
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      image[y][x] = (x / 6 + y / 5) % 2 ? 255 : 0;

  unsigned char *deviceInput, *deviceOutput;
  cudaMalloc((void **)&deviceInput, sizeof(image));
  cudaMalloc((void **)&deviceOutput, sizeof(image));
  cudaMemcpy(deviceInput, image, sizeof(image), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(Mc, mask, sizeof(mask));

  dim3 DimGrid((width - 1) / O_TILE + 1, (height - 1) / O_TILE + 1, 1);
  dim3 DimBlock(I_TILE, I_TILE, 1);
  convolution2D<<<DimGrid, DimBlock>>>(deviceInput, deviceOutput, width, height);
  cudaDeviceSynchronize();

  unsigned int bright = 0;
  cudaMemcpyFromSymbol(&bright, brightPixels, sizeof(bright));
  cudaMemcpy(image, deviceOutput, sizeof(image), cudaMemcpyDeviceToHost);
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++)
      putchar("_.:-=+*#"[image[y][x] / 32]);
    putchar('\n');
  }
  printf("%u bright pixels\n", bright);
  cudaFree(deviceInput);
  cudaFree(deviceOutput);
  return 0;
}
