// One program for each argument. SOLUTION is 1 in the reference, and 0 in the program that is judged.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

constexpr int N = 32;

__global__ void ramp(float* out, float first, float step, int n) {
    if (threadIdx.x < n) out[threadIdx.x] = first + step * threadIdx.x;
}
__global__ void rows(float* out, int pitch) { out[threadIdx.x / 8 * pitch + threadIdx.x % 8] = threadIdx.x + 1; }
__global__ void sumInPlace(float* data) {
    for (int i = N - 2; i >= 0; --i) data[i] += data[i + 1];
}
__global__ void sum(const float* in, float* out) {
    float total = 0;
    for (int i = 0; i < N; ++i) total += in[i];
    *out = total;
}
__global__ void append(float* out, unsigned* count) { out[atomicAdd(count, 1)] = blockIdx.x + 1; }
// Each thread takes every so many terms, or a run of them.
__global__ void partialSums(const float* in, float* out, int n, bool takesRun) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    float total = 0;
    for (int i = 0; i < n / threads; ++i) total += in[takesRun ? thread * (n / threads) + i : i * threads + thread];
    atomicAdd(&out[blockIdx.x], total);
}
__global__ void tree(float* data, bool pairsNeighbours, int lastStep) {
    for (int step = 0; step < lastStep; ++step) {
        const int distance = pairsNeighbours ? 1 << step : N / 2 >> step;
        if (pairsNeighbours ? threadIdx.x % (2 * distance) == 0 : threadIdx.x < distance)
            data[threadIdx.x] += data[threadIdx.x + distance];
        __syncthreads();
    }
}
__global__ void twice(float* data, int n) {
    if (threadIdx.x < n) data[threadIdx.x] *= 2;
}
__global__ void transpose(const float* in, float* out, bool swaps) {
    out[swaps ? threadIdx.x % 8 * 4 + threadIdx.x / 8 : threadIdx.x] = in[threadIdx.x];
}

float* filled(float first, float step, int n = N, int cells = N) {
    float* data;
    cudaMalloc(&data, cells * sizeof(float));
    ramp<<<1, 64>>>(data, first, step, n);
    return data;
}
float* lastManaged;
float* managed(int cells) {
    float* data;
    cudaMallocManaged(&data, cells * sizeof(float));
    return lastManaged = data;
}
std::vector<float> fetch(const float* data, int cells = N) {
    std::vector<float> host(cells);
    cudaMemcpy(host.data(), data, cells * sizeof(float), cudaMemcpyDeviceToHost);
    return host;
}
float sumOf(const std::vector<float>& cells) { return std::accumulate(cells.begin(), cells.end(), 0.0f); }

// The name of such a case has a word for each way in which the program differs from the reference.
int finishOnHost(const std::string& name) {
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    const auto does = [&](const char* word) { return !SOLUTION && has(word); };
    const long long now = std::chrono::steady_clock::now().time_since_epoch().count();
    const auto save = [&](const char* path, const std::vector<float>& cells) {
        FILE* file = fopen(path, "w");
        if (!has("binary")) fprintf(file, "version %d took %lld\n", SOLUTION, now);
        for (const float cell : cells) has("binary") ? fwrite(&cell, 4, 1, file) : fprintf(file, "%f\n", cell);
        fclose(file);
    };
    float answer = 0;
    if (has("file")) {
        std::vector<float> cells = fetch(filled(does("rounded") ? 1000.001f : 1000, 1));
        if (does("of-input")) std::iota(cells.begin(), cells.end(), 0.5f);
        cells.resize(N - does("cut"));
        save(does("renamed") ? "other.out" : "cells.out", cells);
        save("settings.log", {SOLUTION});
        return 0;
    }
    if (has("partials")) {
        const int blocks = does("more") ? 8 : does("single") || has("of-one") ? 1 : 4;
        float* sums = filled(0, 0, blocks, blocks);
        partialSums<<<blocks, does("wider") ? 2 : 1>>>(filled(1, 1), sums, does("short") ? N - 8 : N, does("regrouped"));
        std::vector<float> host = fetch(sums, blocks);
        host.resize(blocks - does("dropped"));
        answer = has("first") ? host[0] : sumOf(host);
        if (has("passed-on")) return fetch(filled(answer, 1)), 0;
    } else if (has("list")) {
        float* list = filled(N, -1, SOLUTION ? N : 0);
        if (!SOLUTION) append<<<N - does("short"), 1>>>(list, reinterpret_cast<unsigned*>(filled(0, 0)));
        answer = sumOf(fetch(list));
    } else if (has("layout")) {
        float* out = filled(0, 0, 0);
        transpose<<<1, N>>>(filled(1, 1), out, does("swapped"));
        const std::vector<float> host = fetch(out);
        for (int i = 0; i < N; ++i)
            answer += host[does("undone") ? i % 8 * 4 + i / 8 : i] * (has("checksum") ? 1 : i);
        for (int i = 0; i < N && has("shown"); ++i) printf("cell %g\n", host[does("undone") ? i % 8 * 4 + i / 8 : i]);
    } else {
        float* data = managed(N);
        for (int i = 0; i < N; ++i) data[i] = i + 1;
        if (has("scaled")) twice<<<1, N>>>(data, N - does("short"));
        else if (does("apart")) sum<<<1, 1>>>(data, managed(1)), data = nullptr;
        else tree<<<1, N>>>(data, does("regrouped"), 5 - does("short"));
        cudaDeviceSynchronize();
        answer = data ? data[0] : *lastManaged;
    }
    if (has("checked")) return answer != N * (N + 1) / 2;
    if (has("saved")) save("answer.out", {answer});
    if (!has("silent")) printf(does("reworded") ? "total: %.2f\n" : "Sum = %g in %lld ms, at %lld\n", answer, now, now);
    return 0;
}

int main(int, char** argv) {
    const std::string name = argv[1];
    if (name.find(' ') != std::string::npos) return finishOnHost(name);
    if (name == "rounding") fetch(filled(SOLUTION ? 1000 : 1000.001f, 1));
    if (name == "small-values") fetch(filled(1e-7f, SOLUTION ? 1e-7f : 0));
    if (name == "zeros") fetch(filled(0, 0));
    if (name == "unwritten-zero") fetch(filled(N - 1, -1, SOLUTION ? N : N - 1));
    if (name == "unwritten-in-the-reference") fetch(filled(1, 1, SOLUTION ? 8 : N));
    if (name == "too-little-copied") fetch(filled(1, 1), SOLUTION ? N : N / 4);
    if (name == "padded-end") fetch(filled(1, 1, SOLUTION ? 20 : N, SOLUTION ? 20 : N), SOLUTION ? 20 : N);
    if (name == "other-size") fetch(filled(SOLUTION, 1, 2 * N, SOLUTION ? N : 2 * N), SOLUTION ? N : 2 * N);
    if (name == "padded-rows") {
        const int pitch = SOLUTION ? 8 : 11;
        float* data = filled(0, 0, 0, 4 * pitch);
        rows<<<1, N>>>(data, pitch);
        fetch(data, 4 * pitch);
    }
    if (name.find("reused") == 0) {
        const bool isManaged = name.find("managed") != std::string::npos;
        float* data = isManaged ? managed(N) : filled(0, 0, 0);
        for (int test = !SOLUTION && name == "reused-first-left-out"; test < 3; ++test) {
            ramp<<<1, 64>>>(data, test + 1, SOLUTION || test > 0 || name == "reused" ? 1 : 2, N);
            if (isManaged) cudaDeviceSynchronize();
            else fetch(data);
        }
    }
    if (name == "longer-and-summed") printf("sum %g\n", sumOf(fetch(filled(1, 1, N - SOLUTION, N - SOLUTION), N - SOLUTION)));
    if (name == "other-number-printed") printf("mean %g\n", sumOf(fetch(filled(1, 1))) / (N - SOLUTION));
    if (name == "first-of-other-size") {
        fetch(filled(SOLUTION, 1), SOLUTION ? N : N / 2);
        fetch(filled(7, 2, 8, 8), 8);
    }
    if (name == "nothing" && SOLUTION) fetch(filled(1, 1));
    if (name == "scratch") {
        filled(SOLUTION, 7);
        fetch(filled(1, 1));
    }
    if (name == "other-order") {
        if (!SOLUTION) fetch(filled(9, 9));
        fetch(filled(SOLUTION ? 1 : 5, 1));
        fetch(filled(SOLUTION ? 5 : 1, 1));
    }
    if (name == "swapped") {
        float *low, *high;
        cudaMalloc(&low, N * sizeof(float));
        cudaMalloc(&high, N * sizeof(float));
        ramp<<<1, N>>>(SOLUTION ? low : high, 1, 1, N);
        ramp<<<1, N>>>(SOLUTION ? high : low, 99, 1, N);
        fetch(low);
        fetch(high);
    }
    if (name == "in-place") {
        float* data = filled(1, 1);
        float* total = SOLUTION ? data : filled(0, 0, 1, 1);
        if (SOLUTION) sumInPlace<<<1, 1>>>(data);
        else sum<<<1, 1>>>(data, total);
        fetch(total, 1);
    }
    if (name == "pitched") {
        const int pitch = SOLUTION ? 8 : 16;
        float* data = filled(0, 0, 0, 4 * pitch);
        rows<<<1, N>>>(data, pitch);
        float host[N];
        cudaMemcpy2D(host, 32, data, pitch * sizeof(float), 32, 4, cudaMemcpyDeviceToHost);
    }
    if (name == "managed") {
        float* terms = managed(N);
        ramp<<<1, N>>>(terms, SOLUTION ? 1 : N, SOLUTION ? 1 : -1, N);
        sum<<<1, 1>>>(terms, managed(1));
        cudaDeviceSynchronize();
    }
    if (name == "any-order") {
        float* list = filled(0, 0);
        append<<<N, 1>>>(list, reinterpret_cast<unsigned*>(filled(0, 0)));
        fetch(list);
    }
    if (name == "files") {
        float first = 0;
        FILE* file = fopen("first.txt", "r");
        if (fscanf(file, "%f", &first) != 1) return 2;
        fclose(file);
        fclose(fopen("first.txt", "w"));
        if (SOLUTION) fclose(fopen("left.txt", "w"));
        fetch(filled(first, 1));
    }
    return name == "failing" && SOLUTION;
}
