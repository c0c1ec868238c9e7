// Bytes that nothing has written, in wider reads and behind copies.
#include <cstdio>

__global__ void fillFloats(float* cells, int count) {
    if (threadIdx.x < count)
        cells[threadIdx.x] = 1;
}
__global__ void sumByFours(const float4* cells, float* out) {
    const float4 four = cells[threadIdx.x]; // finds: uninitialized-read
    out[threadIdx.x] = four.x + four.y + four.z + four.w;
}
__global__ void sumByFoursWithTail(const float4* cells, float* out, int count) {
    const float4 four = cells[threadIdx.x];
    float sum = four.x + four.y + four.z;
    if (4 * threadIdx.x + 3 < count)
        sum += four.w;
    out[threadIdx.x] = sum;
}
__global__ void fillColors(unsigned char* pixels) {
    for (int channel = 0; channel < 3; ++channel)
        pixels[4 * threadIdx.x + channel] = channel;
}
__global__ void readPixels(const unsigned* pixels, unsigned* out) {
    out[threadIdx.x] = (pixels[threadIdx.x] >> 8 & 0xff) + 1;
    out[threadIdx.x + 8] = pixels[7 - threadIdx.x] % 7; // finds: uninitialized-read
}
__global__ void countWide(unsigned long long* counter) {
    atomicAdd(counter, 1); // finds: uninitialized-read
}
__global__ void halvesInShared(int* out) {
    __shared__ int words[8];
    ((short*)words)[2 * threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = words[7 - threadIdx.x] + 1; // finds: uninitialized-read
}

struct Record {
    char kind;
    double value;
    int later;
};
__global__ void fillRecords(Record* records) {
    records[threadIdx.x].kind = 1;
    records[threadIdx.x].value = 2;
}
__global__ void completeRecords(const Record* records, Record* copies, float* out) {
    Record own = records[threadIdx.x];
    own.later = 3;
    out[threadIdx.x] = own.kind + own.value + own.later;
    copies[threadIdx.x] = own;
}
__global__ void moveRecords(const Record* records, Record* copies) {
    copies[threadIdx.x] = records[threadIdx.x];
}
__global__ void useWrittenFields(const Record* records, float* out) {
    out[threadIdx.x] = records[threadIdx.x].kind + records[threadIdx.x].value;
}
__global__ void useUnsetField(const Record* records, float* out) {
    const Record own = records[threadIdx.x]; // finds: uninitialized-read (as-written)
    out[threadIdx.x] = own.value * own.later;
}
__global__ void useFilledPart(const float* cells, float* out) {
    out[threadIdx.x] = cells[threadIdx.x] * 2;
}
__global__ void useAfterCopy(const float* cells, float* out) {
    out[threadIdx.x] = cells[threadIdx.x] * 2; // finds: uninitialized-read
}
__global__ void copyAll(const float* cells, float* copies) {
    __shared__ float tile[32];
    tile[threadIdx.x] = cells[threadIdx.x];
    __syncthreads();
    copies[threadIdx.x] = tile[threadIdx.x];
}
__global__ void useAfterKernelCopy(const float* cells, float* out) {
    out[threadIdx.x] = cells[threadIdx.x] * 2; // finds: uninitialized-read
}
__global__ void useFieldAfterKernelCopy(const Record* records, float* out) {
    out[threadIdx.x] = records[threadIdx.x].later + 1; // finds: uninitialized-read
}
__global__ void useFieldOfTile(const Record* records, float* out) {
    __shared__ Record tile[8];
    tile[threadIdx.x] = records[threadIdx.x]; // finds: uninitialized-read
    __syncthreads();
    out[threadIdx.x] = tile[7 - threadIdx.x].later + 1;
}
__global__ void copyNeverFilled(const float* cells, float* copies) {
    copies[threadIdx.x] = cells[threadIdx.x]; // finds: uninitialized-read
}
__global__ void shiftIfAsked(const Record* records, float* out, bool isAsked) {
    const Record own = records[threadIdx.x]; // finds: uninitialized-read (as-written)
    out[threadIdx.x] = own.value;
    if (isAsked)
        out[threadIdx.x + 8] = own.later >> 4 & 3;
}
__global__ void maskIfAsked(const unsigned* pixels, unsigned* out, bool isAsked) {
    const unsigned pixel = pixels[threadIdx.x];
    out[threadIdx.x] = pixel & 0xff;
    if (isAsked)
        out[threadIdx.x + 8] = pixel >> 24;
}
__global__ void splitFours(const float4* cells, float* firsts, float* lasts) {
    const float4 four = cells[threadIdx.x];
    firsts[threadIdx.x] = four.x;
    if (threadIdx.x > 2)
        lasts[threadIdx.x] = four.w;
}
__global__ void useSplitPart(const float* cells, float* out) {
    out[threadIdx.x] = cells[7] * 2; // finds: uninitialized-read (as-written)
}
__global__ void useHostGarbage(const float* cells, float* out) {
    out[threadIdx.x] = cells[threadIdx.x] * 2; // finds: uninitialized-read
}

template <typename T>
T* fresh(int count) {
    T* cells;
    cudaMalloc(&cells, count * sizeof(T));
    return cells;
}

int main() {
    float* out = fresh<float>(32);
    float* cells = fresh<float>(32);
    fillFloats<<<1, 32>>>(cells, 31);
    sumByFours<<<1, 8>>>((float4*)cells, out);
    sumByFoursWithTail<<<1, 8>>>((float4*)cells, out, 31);
    unsigned* pixels = fresh<unsigned>(8);
    fillColors<<<1, 8>>>((unsigned char*)pixels);
    readPixels<<<1, 8>>>(pixels, (unsigned*)out);
    unsigned long long* counter = fresh<unsigned long long>(1);
    cudaMemset(counter, 0, sizeof(int));
    countWide<<<1, 8>>>(counter);
    halvesInShared<<<1, 8>>>((int*)out);

    Record *records = fresh<Record>(8), *copies = fresh<Record>(8);
    fillRecords<<<1, 8>>>(records);
    completeRecords<<<1, 8>>>(records, copies, out);
    moveRecords<<<1, 8>>>(records, copies);
    useWrittenFields<<<1, 8>>>(copies, out);
    useFieldAfterKernelCopy<<<1, 8>>>(copies, out);
    useFieldOfTile<<<1, 8>>>(records, out);
    cudaMemcpy(copies, records, 8 * sizeof(Record), cudaMemcpyDeviceToDevice);
    useWrittenFields<<<1, 8>>>(copies, out);
    useUnsetField<<<1, 8>>>(copies, out);

    float *second = fresh<float>(40), *third = fresh<float>(40);
    cudaMemset(third, 0, 40 * sizeof(float));
    cudaMemcpy(second + 3, cells, 32 * sizeof(float), cudaMemcpyDeviceToDevice);
    cudaMemcpy(third, second + 3, 32 * sizeof(float), cudaMemcpyDeviceToDevice);
    useFilledPart<<<1, 31>>>(third, out);
    useAfterCopy<<<1, 32>>>(third, out);
    float host[32];
    cudaMemcpy(host, third, sizeof host, cudaMemcpyDeviceToHost);
    cudaMemcpy(third, host, sizeof host, cudaMemcpyHostToDevice);
    useFilledPart<<<1, 32>>>(third, out);
    copyAll<<<1, 32>>>(cells, third);
    useFilledPart<<<1, 31>>>(third, out);
    useAfterKernelCopy<<<1, 32>>>(third, out);
    copyNeverFilled<<<1, 8>>>(fresh<float>(8), second);
    shiftIfAsked<<<1, 8>>>(records, out, true);
    maskIfAsked<<<1, 8>>>(pixels, (unsigned*)out, false);
    splitFours<<<1, 8>>>((float4*)cells, out, third);
    useSplitPart<<<1, 1>>>(third, out);
    float* neverSet = new float[8];
    cudaMemcpy(second, neverSet, 8 * sizeof(float), cudaMemcpyHostToDevice);
    useHostGarbage<<<1, 8>>>(second, out);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
