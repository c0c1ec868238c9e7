/* Lab 6: breadth-first search with a frontier queue. The graph is an edge list in a text file. */
#include <stdio.h>
#include <stdlib.h>
#include <cuda_runtime.h>

#define CHECK(call)                                                                         \
    do {                                                                                    \
        cudaError_t e = (call);                                                             \
        if (e != cudaSuccess) {                                                             \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(e));      \
            exit(EXIT_FAILURE);                                                             \
        }                                                                                   \
    } while (0)

__global__ void expand(const int *row_start, const int *neighbours, int *level, const int *frontier,
                       int frontier_size, int *next, int *next_size, int depth)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= frontier_size)
        return;
    int u = frontier[i];
    for (int e = row_start[u]; e < row_start[u + 1]; e++) {
        int v = neighbours[e];
        if (atomicCAS(&level[v], -1, depth) == -1)
            next[atomicAdd(next_size, 1)] = v;
    }
}

int main(int argc, char **argv)
{
    FILE *f = argc > 1 ? fopen(argv[1], "r") : NULL;
    int n, m;
    if (!f || fscanf(f, "%d %d", &n, &m) != 2) {
        fprintf(stderr, "usage: bfs GRAPH\n");
        return 1;
    }
    int *from = (int *)malloc(m * sizeof(int)), *to = (int *)malloc(m * sizeof(int));
    int *row = (int *)calloc(n + 1, sizeof(int)), *used = (int *)calloc(n, sizeof(int));
    int *adj = (int *)malloc(2 * m * sizeof(int)), *level = (int *)malloc(n * sizeof(int));
    for (int e = 0; e < m; e++) {
        if (fscanf(f, "%d %d", &from[e], &to[e]) != 2)
            return 1;
        row[from[e] + 1]++;
        row[to[e] + 1]++;
    }
    fclose(f);
    for (int v = 0; v < n; v++)
        row[v + 1] += row[v];
    for (int e = 0; e < m; e++) {
        adj[row[from[e]] + used[from[e]]++] = to[e];
        adj[row[to[e]] + used[to[e]]++] = from[e];
    }

    int *d_row, *d_adj, *d_level, *d_queue[2], *d_size;
    CHECK(cudaMalloc((void **)&d_row, (n + 1) * sizeof(int)));
    CHECK(cudaMalloc((void **)&d_adj, 2 * m * sizeof(int)));
    CHECK(cudaMalloc((void **)&d_level, n * sizeof(int)));
    CHECK(cudaMalloc((void **)&d_size, sizeof(int)));
    for (int q = 0; q < 2; q++)
        CHECK(cudaMalloc((void **)&d_queue[q], n * sizeof(int)));
    CHECK(cudaMemcpy(d_row, row, (n + 1) * sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_adj, adj, 2 * m * sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaMemset(d_level, 0xff, n * sizeof(int)));
    CHECK(cudaMemset(d_level, 0, sizeof(int)));
    CHECK(cudaMemset(d_queue[0], 0, sizeof(int)));

    for (int depth = 1, size = 1; size > 0; depth++) {
        printf("level %d: %d vertices\n", depth - 1, size);
        CHECK(cudaMemset(d_size, 0, sizeof(int)));
        expand<<<(size + 7) / 8, 8>>>(d_row, d_adj, d_level, d_queue[(depth + 1) % 2], size,
                                      d_queue[depth % 2], d_size, depth);
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(&size, d_size, sizeof(int), cudaMemcpyDeviceToHost));
    }
    CHECK(cudaMemcpy(level, d_level, n * sizeof(int), cudaMemcpyDeviceToHost));
    for (int v = 0; v < n; v++)
        printf("%2d%c", level[v], v % 16 == 15 ? '\n' : ' ');
    CHECK(cudaDeviceReset());
    return 0;
}
