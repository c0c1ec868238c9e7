#include "gpu/run/requested_scenario.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <sstream>

namespace blockscope {
namespace {

struct GuessCase {
    const char* name;
    const char* source;
    /// Guesses that it must get, as KEY=VALUE with no spaces in one.
    const char* guesses;
};

constexpr const char* kGuessPrelude = R"(
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define T 8
#define R 2
)";

constexpr std::array kGuessCases{
    GuessCase{"Saxpy",
              "__global__ void k(int n, float a, const float* x, float* y) { if (GID < n) y[GID] = a * "
              "x[GID] + y[GID]; }",
              "n=500 a=1.5 block.x=128 grid.x=ceil_div(n,block.x) x.shape=n y.shape=n y.fill=random"},
    GuessCase{"NoGuardTakesWholeBlocks", "__global__ void k(float* y, int n) { y[GID] = 1; }",
              "n=512 y.shape=n y.fill=zeros"},
    GuessCase{"GridStrideOfVectors",
              "__global__ void k(float* y, int n) { for (int i = GID; i < n / 4; i += gridDim.x * "
              "blockDim.x) reinterpret_cast<float4*>(y)[i].x = 1; }",
              "n=2000 y.shape=n"},
    GuessCase{"ProductWhateverItsNames",
              R"(__global__ void k(const float* p, const float* q, float* s, int u, int v, int w) {
        if (ROW >= u || GID >= w) return;
        float sum = 0;
        for (int i = 0; i < v; ++i) sum += p[ROW * v + i] * q[i * w + GID];
        s[ROW * w + GID] = sum; })",
              "u=28 v=24 w=40 p.shape=u,v q.shape=v,w s.shape=u,w grid.y=ceil_div(u,block.y)"},
    GuessCase{"TilesByMovedPointers",
              R"(__global__ void k(int M, int N, int K, const float* A, const float* B, float* C) {
        __shared__ float a[T * T], b[T * T];
        const int y = threadIdx.x / T, x = threadIdx.x % T;
        A += blockIdx.y * T * K; B += blockIdx.x * T; C += blockIdx.y * T * N + blockIdx.x * T;
        for (int t = 0; t < K; t += T, A += T, B += T * N) { a[y * T + x] = A[y * K + x]; b[y * T + x] = B[y * N + x]; }
        C[y * N + x] = a[0] * b[0]; })",
              "block.x=T*T grid.x=ceil_div(N,T) grid.y=ceil_div(M,T) N=24 M=16 K=24 A.shape=M,K B.shape=K,N "
              "C.shape=M,N"},
    GuessCase{"StructsThroughFunctions", R"(struct Matrix { int width, height, stride; float* cells; };
        __device__ Matrix part(Matrix m, int row, int column) { Matrix p; p.stride = m.stride; p.cells = &m.cells[m.stride * T * row + T * column]; return p; }
        __device__ void set(Matrix m, int row, int column) { m.cells[row * m.stride + column] = 1; }
        __global__ void k(Matrix c) { Matrix own = part(c, blockIdx.y, blockIdx.x); set(own, threadIdx.y, threadIdx.x); })",
              "block.x=T block.y=T c.cells.shape=c.height,c.stride"},
    GuessCase{"TransposeWithFewerRowsOfThreads",
              R"(__global__ void k(float* out, const float* in, int w, int h) {
        __shared__ float tile[32][33];
        int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
        for (int j = 0; j < 32; j += T) if (x < w && y + j < h) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * w + x];
        x = blockIdx.y * 32 + threadIdx.x; y = blockIdx.x * 32 + threadIdx.y;
        for (int j = 0; j < 32; j += T) if (x < h && y + j < w) out[(y + j) * h + x] = tile[threadIdx.x][threadIdx.y + j]; })",
              "block.x=32 block.y=T in.shape=h,w out.shape=w,h"},
    GuessCase{"ABlockForATileAndItsHalo", R"(__constant__ float f[2 * R + 1];
        __global__ void k(const float* in, float* out, int n) {
        __shared__ float tile[T + 2 * R];
        int i = blockIdx.x * T + threadIdx.x - R, t = threadIdx.x - R;
        tile[threadIdx.x] = i >= 0 && i < n ? in[i] : 0;
        if (i < n && t >= 0 && t < T) out[i] = tile[t] * f[0]; })",
              "block.x=T+2*R in.shape=n out.shape=n f.fill=random"},
    GuessCase{"APaddedInput",
              R"(__global__ void k(const float* in, float* out, int pitch, int w, int h, int m) {
        if (GID < w && ROW < h) for (int j = 0; j < m; j++) for (int i = 0; i < m; i++) out[ROW * w + GID] += in[(ROW + j) * pitch + GID + i]; })",
              "m=3 pitch=w+m-1 in.shape=h+m-1,pitch out.shape=h,w"},
    GuessCase{"AStencilInThreeDimensions",
              R"(__global__ void k(const float* in, float* out, int nx, int ny, int nz) {
        int z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * ny + ROW) * nx + GID;
        if (GID > 0 && GID < nx - 1 && ROW < ny - 1 && z < nz - 1) out[i] = in[i + 1] + in[i + nx * ny]; })",
              "nx=20 ny=14 nz=10 block.z=8 out.shape=nz,ny,nx in.shape=nz,ny,nx"},
    GuessCase{"AReductionWrittenOut", R"(template <unsigned Size> __global__ void k(const int* in, int* out) {
        extern __shared__ int part[];
        unsigned i = blockIdx.x * Size * 2 + threadIdx.x;
        part[threadIdx.x] = in[i] + in[i + Size];
        for (unsigned s = Size / 2; s > 0; s >>= 1) if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s];
        if (threadIdx.x == 0) out[blockIdx.x] = part[0]; })",
              "Size=64 block.x=Size shared_bytes=4*Size out.shape=grid.x"},
    GuessCase{"AScanInOneBlock", R"(__global__ void k(int* data, int n) {
        extern __shared__ int part[];
        part[2 * threadIdx.x] = data[2 * threadIdx.x]; part[2 * threadIdx.x + 1] = data[2 * threadIdx.x + 1]; })",
              "n=128 block.x=n/2 grid.x=1 data.shape=n shared_bytes=4*n"},
    GuessCase{"AHistogramOfIndexes",
              "__global__ void k(const int* v, int* counts, int n, int bins) { if (GID < n) "
              "atomicAdd(&counts[v[GID]], 1); }",
              "v.fill=indexes(bins) counts.shape=bins counts.fill=zeros"},
    GuessCase{"AHistogramOfLetters",
              "__global__ void k(const char* text, int* counts, int n) { if (GID < n) atomicAdd(counts + "
              "text[GID] - 'a', 1); }",
              "text.fill=random(97,122) counts.shape=26"},
    GuessCase{"SparseRowsByWarp",
              R"(__global__ void k(int rows, const int* p, const int* c, const float* x, float* y) {
        int row = GID / 32;
        if (row < rows) for (int j = p[row] + (GID & 31); j < p[row + 1]; j += 32) atomicAdd(y + row, x[c[j]]); })",
              "grid.x=ceil_div(32*rows,block.x) p.shape=rows+1 y.shape=rows"},
    GuessCase{"ChannelsAndTheBranchThatCounts", R"(#ifdef WIDE
        typedef short pixel;
        #else
        typedef unsigned char pixel;
        #endif
        __global__ void k(const pixel* rgb, pixel* gray, int w, int h) { if (GID < w && ROW < h) gray[ROW * w + GID] = rgb[(ROW * w + GID) * 3 + 2]; })",
              "rgb.shape=h,3*w gray.shape=h,w"},
    GuessCase{"PointersBehindAliases",
              "template <typename E> using In = const E* __restrict__;\ntypedef int* Out;\n__global__ void "
              "k(In<double> x, Out y, int n) { if (GID < n) y[GID] = x[GID + 1]; }",
              "x.shape=n+1 y.shape=n"},
    GuessCase{"AGuardThatSaysLittle",
              "__global__ void k(int* y, int n) { if (threadIdx.x >= n) return; y[GID] = 0; if (GID < n) "
              "y[GID] = 1; }",
              "n=512 y.shape=n"},
    GuessCase{"BracesAndLongNames",
              "constexpr int W{4};\n__global__ void k(int* y, int n, int cols_first) { int i{GID}; int r(i * "
              "cols_first); if (i < n) for (int c{0}; c < cols_first; ++c) y[r + c] = W; }",
              "W=4 n=500 cols_first=24 y.shape=n,cols_first"},
    GuessCase{"ATemplateThatIsToldTheBlock",
              "template <int blockSize> __global__ void k(int* y) { __shared__ int s[64]; s[threadIdx.x] = "
              "1; if (blockSize >= 64) y[GID] = s[0]; }",
              "blockSize=64 block.x=64"},
    GuessCase{"AMissingTileAndFewOfThem",
              "__global__ void k(float* a, float* c, int n) { __shared__ float s[TW][TW]; for (int t = 0; t "
              "< (n + TW - 1) / TW; "
              "++t) s[threadIdx.y][threadIdx.x] = t * TW + threadIdx.x < n ? a[t * TW + threadIdx.x] : 0; "
              "c[0] = s[0][0]; }",
              "TW=16 n=33 block.y=TW"},
    GuessCase{"AMissingSideAndTile",
              "__global__ void k(real* in, real* out) { int i = blockIdx.x * K + threadIdx.x, j = blockIdx.y "
              "* K + threadIdx.y; "
              "out[i * N + j] = in[j * N + i]; }",
              "K=16 N=48 out.shape=N,N real=float"},
    GuessCase{
        "BinsThatEachThreadClears",
        "__global__ void k(unsigned char* in, int* out) { __shared__ int s[BINS]; if (threadIdx.x < BINS) "
        "s[threadIdx.x] = 0; atomicAdd(&s[in[GID]], 1); out[0] = s[0]; }",
        "BINS=256 block.x=256"},
    GuessCase{"APairOfCoordinates",
              "__global__ void k(int* y, int rows, int cols) { int2 p = make_int2(GID, ROW); if (p.x < cols "
              "&& p.y < rows) "
              "y[p.y * cols + p.x] = 1; }",
              "y.shape=rows,cols"},
    GuessCase{"ATileBehindAPointer", R"(__global__ void k(int* y) { __shared__ int s[512]; int* p = s;
        p[threadIdx.x] = 1; if (threadIdx.x == 511) y[blockIdx.x] = p[0]; })",
              "block.x=512"},
    GuessCase{"AVariableOfOneWarp", "__device__ int d[32];\n__global__ void k() { d[threadIdx.x] = 1; }",
              "block.x=32"},
    GuessCase{
        "CoarsenedTiles",
        R"(__global__ void k(float* c, int n) { __shared__ float s[T][T]; s[threadIdx.y][threadIdx.x] = 1;
        for (int i = 0; i < R; ++i) c[ROW * n + blockIdx.x * blockDim.x * R + threadIdx.x + i * T] = s[0][0]; })",
        "block.x=T n=48 c.shape=n,n"},
    GuessCase{"APlaneForEachThreadInZ", R"(__global__ void k(int* y, int w, int h) {
        if (GID < w && ROW < h) y[threadIdx.z * h * w + ROW * w + GID] = 1; })",
              "block.z=3 y.shape=3,h,w"},
    GuessCase{
        "SharedMemoryFromAClass",
        R"(template <class E> struct Shared { __device__ operator E*() { extern __shared__ int all[]; return (E*)all; } };
        __global__ void k(double* y) { double* s = Shared<double>(); s[threadIdx.x] = 1; y[GID] = s[0]; })",
        "shared_bytes=8*block.x"},
    GuessCase{
        "AMethodAndALambda",
        R"(struct Grid { int w, h; float* cells; __device__ float at(int i) const { return cells[i]; } };
        __global__ void k(Grid g, float* y) { auto index = [&](int row, int x) { return row * g.w + x; };
        if (GID < g.w && ROW < g.h) y[index(ROW, GID)] = g.at(index(ROW, GID)); })",
        "y.shape=g.h,g.w g.cells.shape=g.h,g.w"},
    GuessCase{"APaddedTile",
              "__global__ void k(int* y) { __shared__ int s[T + 4]; s[threadIdx.x] = 1; y[GID] = s[0]; }",
              "block.x=T"},
    GuessCase{"RowsBehindPointers",
              "__global__ void k(int** y, int n, int m) { if (GID < n) for (int j = 0; j < m; ++j) y[GID][j] "
              "= 1; }",
              "y.shape=n,y.width y.width=m"},
    GuessCase{
        "ATemplateOfAStruct",
        R"(template <typename E> struct Vector { E* cells; __device__ void set(int i, E value) { cells[i] = value; } };
        typedef Vector<double> Doubles;
        __global__ void k(Vector<char> a, Doubles b, int n) { if (GID < n) b.set(GID, a.cells[GID + 1]); })",
        "a.cells.shape=n+1 b.cells.shape=n"},
    GuessCase{"AStepThatNamesTheBlock",
              "__global__ void k(int* y, int n) { for (int i = GID; i < n; i += T * gridDim.x) y[i] = 1; }",
              "block.x=T"},
    GuessCase{
        "ASizeBehindAPointer",
        "__global__ void k(int* y, const int* length) { if (threadIdx.x < *length) y[threadIdx.x] = 1; }",
        "length.fill=block.x y.shape=block.x"},
    GuessCase{"ALoopThatBreaks",
              "__global__ void k(float* x, int* y) { int i = 0; for (; i < 20; ++i) if (x[GID] > i) break; "
              "y[i % 16] = 1; }",
              "y.shape=16"},
    GuessCase{"AStencilThatCountsOnPadding",
              "__global__ void k(const int* in, int* out) { for (int j = -R; j <= R; ++j) out[GID] += in[GID "
              "+ j]; }",
              "in.offset=R in.shape=block.x*grid.x+R+in.offset"},
    GuessCase{"AnAssertedSize",
              "__global__ void k(int* y, int n, int m) { assert(m % 100 == 7); if (GID < n) y[GID] = m; }",
              "m=107"},
    GuessCase{"AnArrayOfEnums",
              "enum State { Off, On };\n__global__ void k(State* s, int* y) { y[GID] = s[GID] == On; }",
              "s.fill=random(0,1)"},
    GuessCase{"ABitonicStep", "__global__ void bitonic(int* y, int n) { if (GID < n) y[GID] = 1; }", "n=256"},
    GuessCase{
        "AFlatIndexOfASquare",
        "__global__ void k(int* y, int n) { int row = GID / n, column = GID % n; y[row * n + column] = 1; }",
        "y.shape=n,n"},
    GuessCase{"LinksAreFollowed",
              "__global__ void k(const int* next, int* y, int n) { if (GID >= n) return; int at = GID; "
              "for (int i = 0; i < 3; ++i) at = next[at]; y[GID] = at; }",
              "next.fill=indexes(n) next.shape=n"},
    GuessCase{"AHugeConstantIsLowered",
              "const int N = 100000000;\n__global__ void k(float* y) { if (GID < N) y[GID] = 1; }",
              "N=8192 y.shape=N"},
};

class KernelGuesses : public testing::TestWithParam<GuessCase> {};

TEST_P(KernelGuesses, FollowFromIndexesAndGuards) {
    const auto scenario =
        scenarioOf({.target = "k.cu", .edits = {{"k.cu", kGuessPrelude + std::string(GetParam().source)}}});
    std::vector<std::string> guesses;
    for (const Parameter& parameter : scenario->variants[0].parameters)
        guesses.push_back(parameter.id + "=" + parameter.simulatorDefault.text());
    for (const Guess& guess : scenario->variants[0].guesses)
        guesses.push_back(guess.key + "=" + guess.value);
    std::string all;
    for (std::string& guess : guesses) {
        std::erase(guess, ' ');
        all += " " + guess + " ";
    }
    std::istringstream wanted(GetParam().guesses);
    for (std::string guess; wanted >> guess;)
        EXPECT_THAT(all, testing::HasSubstr(" " + guess + " "));
}

INSTANTIATE_TEST_SUITE_P(Textbook, KernelGuesses, testing::ValuesIn(kGuessCases),
                         [](const auto& each) { return each.param.name; });

TEST(KernelInference, DeclaresNothingForACompleteFile) {
    const std::string text =
        "#define TWICE(X) (2 * (X))\n#if DEBUG > 0\n#endif\nenum { Low, High };\n"
        "template <int N> __global__ void k(int* a) { volatile int Row = 0, Col; a[Row] = TWICE(N) + "
        "High + INT_MAX + warpSize; }";
    EXPECT_THAT(scenarioOf({.target = "k.cu", .edits = {{"k.cu", text}}})->headers, testing::IsEmpty());
}

TEST(KernelInference, GivesAScenarioOrAnErrorForEveryCutOfAKernel) {
    int scenarios = 0;
    for (const GuessCase& each : kGuessCases) {
        const std::string whole = kGuessPrelude + std::string(each.source);
        for (std::size_t cut = std::strlen(kGuessPrelude); cut + 1 < whole.size(); cut += 37) {
            // Brackets stay, so that there is still a kernel to read.
            std::string text = whole;
            std::replace_if(
                text.begin() + cut, text.begin() + std::min(cut + 5, text.size()),
                [](char letter) { return !std::strchr("(){}", letter); }, ' ');
            try {
                scenarios += scenarioOf({.target = "k.cu", .edits = {{"k.cu", text}}})->isInferred ? 1 : 0;
            } catch (const Error& error) {
                EXPECT_THAT(error.what(), testing::StartsWith("k.cu"));
            }
        }
    }
    EXPECT_GT(scenarios, 50);
}

} // namespace
} // namespace blockscope
