// Blocks from a kernel's own malloc and new.
#include <cstdio>

struct Node {
    char kind;
    Node* next;
    unsigned seen : 1, depth : 5;
};
__global__ void right(int* out) {
    Node* list = nullptr;
    for (int i = 0; i < 3; ++i) {
        Node* node = new Node;
        node->kind = i;
        node->next = list;
        node->depth = i;
        list = node;
    }
    int sum = 0;
    while (list != nullptr) {
        const Node node = *list;
        delete list;
        sum += node.kind + node.depth;
        list = node.next;
    }
    char* text = (char*)malloc(13);
    memset(text, 1, 13);
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum + text[12];
    free(text);
}
__global__ void make(int** blocks, int count) {
    int* cells = blocks[threadIdx.x] = (int*)malloc(count * sizeof(int));
    for (int i = 0; i < count - 1; ++i)
        cells[i] = i;
}
__global__ void misuse(int** blocks, int* out, int count) {
    int* cells = blocks[threadIdx.x];
    out[threadIdx.x] = cells[count - 2];
    cells[count] = 1;                     // finds: out-of-bounds
    out[threadIdx.x] += cells[count - 1]; // finds: uninitialized-read
    out[threadIdx.x] += cells[-1];        // finds: out-of-bounds
}
__global__ void release(int** blocks, int count) {
    free(blocks[threadIdx.x]);
    int* next = blocks[32 + threadIdx.x] = (int*)malloc(count * sizeof(int));
    atomicAdd(next, 1); // finds: uninitialized-read
}
__global__ void useFreed(int** blocks, int* out) {
    out[threadIdx.x] = blocks[threadIdx.x][0]; // finds: out-of-bounds
}

int main() {
    int *out, **blocks;
    cudaMalloc(&out, 64 * sizeof(int));
    cudaMalloc(&blocks, 64 * sizeof(int*));
    right<<<2, 32>>>(out);
    int sum = 0;
    cudaMemcpy(&sum, out + 63, sizeof sum, cudaMemcpyDeviceToHost);
    make<<<1, 32>>>(blocks, 5);
    misuse<<<1, 32>>>(blocks, out, 5);
    release<<<1, 32>>>(blocks, 5);
    useFreed<<<1, 32>>>(blocks, out);
    printf("%d %s\n", sum, cudaGetErrorName(cudaDeviceSynchronize()));
}
