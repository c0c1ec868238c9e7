// Usage: caesar SHIFT TOP < text. Prints the text in a Caesar cipher, and its TOP commonest letters.
#include <cstdio>
#include <cstdlib>

__global__ void encipher(char *text, size_t length, int shift, unsigned *histogram) {
    __shared__ unsigned local[26];
    if (threadIdx.x < 26) local[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = threadIdx.x + blockIdx.x * (size_t)blockDim.x; i < length; i += blockDim.x * gridDim.x) {
        char c = text[i], base = c >= 'a' ? 'a' : 'A';
        if (c < base || c >= base + 26) continue;
        atomicAdd(&local[c - base], 1u);
        text[i] = base + ((c - base + shift) % 26 + 26) % 26;
    }
    __syncthreads();
    if (threadIdx.x < 26 && local[threadIdx.x]) atomicAdd(histogram + threadIdx.x, local[threadIdx.x]);
}

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: caesar SHIFT TOP\n"), 64;
    static char text[4096];
    size_t length = fread(text, 1, sizeof text - 1, stdin);
    if (length == 0) return fprintf(stderr, "no input\n"), 65;

    // The histogram is written straight into the host's memory.
    unsigned *histogram, *mapped;
    cudaHostAlloc(&histogram, 26 * sizeof(unsigned), cudaHostAllocMapped);
    cudaHostGetDevicePointer(&mapped, histogram, 0);
    for (int i = 0; i < 26; i++) histogram[i] = 0;
    char *gpu_text;
    cudaMalloc(&gpu_text, length);
    cudaMemcpy(gpu_text, text, length, cudaMemcpyHostToDevice);
    encipher<<<2, 32>>>(gpu_text, length, atoi(argv[1]), mapped);
    cudaMemcpy(text, gpu_text, length, cudaMemcpyDeviceToHost);
    fputs(text, stdout);

    for (int rank = 0; rank < atoi(argv[2]); rank++) {
        int best = 0;
        for (int i = 1; i < 26; i++)
            if (histogram[i] > histogram[best]) best = i;
        printf("%c occurs %u times\n", 'a' + best, histogram[best]);
        histogram[best] = 0;
    }
    cudaFreeHost(histogram);
    cudaFree(gpu_text);
    exit(0);
}
