// expect: race
// Only the loads of `raise` and `claim` decide whether their swap is made.
__device__ double add(double* cell, double value) {
    unsigned long long* bits = (unsigned long long*)cell;
    unsigned long long old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __double_as_longlong(value + __longlong_as_double(assumed)));
    } while (assumed != old);
    return __longlong_as_double(old);
}
__device__ void keepLarger(float* cell, float value) {
    int seen;
    do
        seen = *(volatile int*)cell;
    while (atomicCAS((int*)cell, seen, __float_as_int(fmaxf(value, __int_as_float(seen)))) != seen);
}
__device__ void raise(int* cell, int value) {
    int old = *cell;
    while (old < value)
        old = atomicCAS(cell, old, value);
}
__device__ void claim(int* cell, int* log) {
    int old = *cell, assumed;
    *log = old;
    do {
        assumed = old;
        old = atomicCAS(cell, assumed, assumed + 1);
    } while (assumed != old);
}
__device__ double total, earlier[128];
__device__ float largest;
__device__ int raised, claimed, logs[128];
__global__ void update() {
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    earlier[id] = add(&total, id);
    keepLarger(&largest, id);
    raise(&raised, id);
    claim(&claimed, logs + id);
}
int main() {
    update<<<2, 64>>>();
    return cudaDeviceSynchronize();
}
