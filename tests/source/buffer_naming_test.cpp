#include "gpu/source/buffer_naming.h"

#include <gmock/gmock.h>

#include <functional>

namespace blockscope {
namespace {

/// A program's trace as the runtime leaves it, with one source file.
class BufferNaming : public testing::Test {
protected:
    void setSource(const std::string& text) { m_trace.sources = {{"lab.cu", text, ""}}; }

    /// Line 0 is an empty call stack.
    BufferId allocate(std::vector<std::uint64_t> shape, std::uint32_t line = 0) {
        const BufferId id = add({.name = "alloc" + std::to_string(m_origins.allocatedAt.size()),
                                 .type = CellType::UInt8,
                                 .shape = std::move(shape)});
        m_origins.allocatedAt[id].assign(line == 0 ? 0 : 1, {"lab.cu", line, 0});
        return id;
    }

    BufferId declare(const std::string& name, std::uint64_t words, MemorySpace space = MemorySpace::Shared) {
        return add({.name = name, .space = space, .shape = {words}});
    }

    void pass(BufferId buffer, const std::string& symbol, std::size_t parameter) {
        m_origins.uses.push_back({buffer, symbol, parameter, {"lab.cu", 1, 0}});
    }

    /// A launch in which the thread at (x, y) of the grid loads the words that `words` gives.
    void load(BufferId buffer, const std::string& instruction, Dim3 grid, Dim3 block,
              const std::function<std::vector<std::uint32_t>(std::uint32_t, std::uint32_t)>& words,
              std::uint32_t line = 1) {
        const auto site = static_cast<SiteId>(m_trace.sites.size());
        m_trace.sites.push_back(
            {.sizeBytes = 4, .instruction = instruction, .position = {"lab.cu", line, 0}});
        Launch launch{.config = {grid, block}, .firstEvent = static_cast<EventIndex>(m_trace.events.size())};
        for (std::uint32_t thread = 0; thread < grid.count() * block.count(); ++thread) {
            const Dim3 outer = grid.coordinatesOf(thread / launch.threadsPerBlock());
            const Dim3 inner = block.coordinatesOf(thread % launch.threadsPerBlock());
            for (const std::uint32_t word : words(outer.x * block.x + inner.x, outer.y * block.y + inner.y))
                m_trace.events.push_back({.thread = ThreadId{thread},
                                          .offsetBytes = static_cast<std::int32_t>(4 * word),
                                          .site = site,
                                          .buffer = buffer});
        }
        launch.eventCount = static_cast<std::uint32_t>(m_trace.events.size()) - launch.firstEvent;
        m_trace.launches.push_back(launch);
    }

    /// Each buffer as "name float32 4x8".
    std::vector<std::string> described() {
        Trace trace = m_trace;
        describeBuffers(trace, m_origins);
        std::vector<std::string> lines;
        for (std::size_t i = 0; i < trace.buffers.size(); ++i) {
            const Buffer& buffer = trace.buffers[i];
            EXPECT_EQ(buffer.sizeBytes(), m_trace.buffers[i].sizeBytes()) << buffer.name;
            std::string shape;
            for (const std::uint64_t size : buffer.shape)
                shape += (shape.empty() ? " " : "x") + std::to_string(size);
            lines.push_back(buffer.name + " " + EnumNames<CellType>::kNames.at(indexOf(buffer.type)) + shape);
        }
        return lines;
    }

private:
    BufferId add(Buffer buffer) {
        m_trace.buffers.push_back(std::move(buffer));
        return static_cast<BufferId>(m_trace.buffers.size() - 1);
    }

    Trace m_trace;
    BufferOrigins m_origins;
};

using testing::ElementsAre;
using Words = std::vector<std::uint32_t>;

TEST_F(BufferNaming, TheHostsNameGoesBeforeTheParametersAndTheKernelsTypeBeforeTheHosts) {
    setSource("template <class T> __global__ void k(const T* __restrict__ in, int n, T* out) {}\n"
              "int main() { char* d; cudaMalloc(&d, 64); }");
    pass(allocate({64}, 2), "_Z1kIdEvPKT_iPS0_", 0);
    pass(allocate({64}), "_Z1kIdEvPKT_iPS0_", 2);
    allocate({64});
    EXPECT_THAT(described(), ElementsAre("d float64 8", "out float64 8", "alloc2 uint8 64"));
}

TEST_F(BufferNaming, VectorsStructsAndArraysAreRows) {
    setSource("struct Body { float x, y, mass; __device__ float f() const { int i; return x; } };\n"
              "__global__ void k(float4* v, Body* b, int (*rows)[16], __half* h) {}\n"
              "extern \"C\" __global__ void plain(unsigned short s[], uchar4* pixels) {}");
    for (std::size_t parameter = 0; parameter < 4; ++parameter)
        pass(allocate({192}), "_Z1kP6float4P4BodyPA16_iP6__half", parameter);
    pass(allocate({192}), "plain", 0);
    pass(allocate({192}), "plain", 1);
    EXPECT_THAT(described(), ElementsAre("v float32 12x4", "b float32 16x3", "rows int32 3x16",
                                         "h float16 96", "s uint16 96", "pixels uint8 48x4"));
}

TEST_F(BufferNaming, AStructsRowIncludesItsPadding) {
    setSource("struct Mixed { char tag; float2 at; int n; };\nstruct __align__(16) Wide { float x, y, z; };\n"
              "void f() { Mixed* m; Wide* w; cudaMalloc(&m, 96); cudaMalloc(&w, 96); }");
    load(allocate({96}, 3), "ld.global.u32", {}, {4}, [](auto x, auto) { return Words{6 * x + 4}; });
    allocate({96}, 3);
    EXPECT_THAT(described(), ElementsAre("m int32 4x6", "w float32 6x4"));
}

TEST_F(BufferNaming, ASizeThatDoesNotFitTheTypeStaysBytes) {
    setSource("float* d;\nvoid f() { cudaMalloc(&d, n); }");
    allocate({10}, 2);
    allocate({2, 512}, 2);
    allocate({0}, 2);
    EXPECT_THAT(described(), ElementsAre("d uint8 10", "d#2 float32 2x128", "d#3 float32 0"));
}

TEST_F(BufferNaming, AVariableThatOneBuildLacksDoesNotRenameAnAllocation) {
    setSource("namespace a { __device__ int d[2]; }\nvoid f() { int* d; cudaMalloc(&d, 4); }");
    declare("d", 2, MemorySpace::Global);
    allocate({4}, 2);
    EXPECT_THAT(described(), ElementsAre("d#2 int32 2", "d int32 1"));
}

TEST_F(BufferNaming, DeclaredArraysKeepTheirDimensions) {
    setSource(
        "#define T 16\n#ifndef SET\n#define SET 32\n#endif\nconstexpr int kHalo = 1 + 1;\n"
        "__constant__ float mask[3][3] = {{1, 2, 3}};\n__device__ __managed__ unsigned long long total;\n"
        "template <int W> __global__ void k() {\n"
        "  __shared__ float a[T][T + 1], b[T + kHalo][T];\n"
        "  __shared__ double c[W][W + 1];\n"
        "  volatile __shared__ __align__(16) short d[SET][SET];\n"
        "  __shared__ float2 e[2][1 << 2];\n"
        "  __shared__ int unsettled[X][Y];\n}");
    declare("mask", 9, MemorySpace::Global);
    declare("total", 2, MemorySpace::Global);
    declare("a", 16 * 17);
    declare("b", 18 * 16);
    declare("c", 8 * 9 * 2);
    declare("d", 8 * 8 / 2);
    declare("e", 16);
    declare("unsettled", 12);
    EXPECT_THAT(described(),
                ElementsAre("mask float32 3x3", "total uint64 1", "a float32 16x17", "b float32 18x16",
                            "c float64 8x9", "d int16 8x8", "e float32 2x8", "unsettled int32 12"));
}

TEST_F(BufferNaming, ArraysOfOneNameAreToldApartByWhoTouchesThem) {
    setSource("__global__ void a() { __shared__ float tile[2][8]; }\n"
              "__global__ void b() { __shared__ unsigned tile[4][4]; }\n");
    for (const std::uint32_t line : {2, 1})
        load(
            declare("tile", 16), "ld.shared.u32", {}, {4}, [](auto x, auto) { return Words{x}; }, line);
    declare("tile", 16);
    EXPECT_THAT(described(), ElementsAre("tile uint32 4x4", "tile float32 2x8", "tile int32 16"));
}

TEST_F(BufferNaming, AccessesGiveTheTypeThatTheSourceDoesNot) {
    setSource(
        "template <class T> __global__ void k() { extern __shared__ char raw[]; __shared__ T s[2][4]; }");
    for (const BufferId buffer : {allocate({32}), declare("raw", 8), declare("s", 8)})
        load(buffer, "ld.v2.f32", {}, {4}, [](auto x, auto) { return Words{x}; });
    EXPECT_THAT(described(), ElementsAre("alloc0 float32 8", "raw float32 8", "s float32 2x4"));
}

TEST_F(BufferNaming, A2DLaunchShowsTheRows) {
    const auto show = [this](Dim3 grid, Dim3 block, const auto& words) {
        load(allocate({std::uint64_t{4} * 24 * 16}), "ld.global.f32", grid, block, words);
    };
    show({3, 2}, {8, 8}, [](auto x, auto y) { return Words{y * 24 + x}; });
    show({3, 2}, {8, 8}, [](auto x, auto y) { return Words{x * 16 + y}; });
    show({1, 16}, {24}, [](auto x, auto y) { return Words{y * 24 + x}; });
    show({3, 2}, {8, 8}, [](auto x, auto y) { return Words{(y == 0 ? 0 : y - 1) * 24 + x}; });
    show({3, 2}, {8, 8}, [](auto x, auto) { return Words{x, 24 + x, 48 + x, 72 + x}; });
    EXPECT_THAT(described(),
                ElementsAre("alloc0 float32 16x24", "alloc1 float32 24x16", "alloc2 float32 16x24",
                            "alloc3 float32 16x24", "alloc4 float32 16x24"));
}

TEST_F(BufferNaming, RowsAreNotInvented) {
    const auto show = [this](Dim3 grid, Dim3 block, const auto& words) {
        load(allocate({std::uint64_t{4} * 384}), "ld.global.f32", grid, block, words);
    };
    show({6}, {8, 8}, [](auto x, auto y) { return Words{x / 8 * 64 + y * 8 + x % 8}; });
    show({3, 2}, {8, 8}, [](auto x, auto y) { return Words{(x * 37 + y * y * 101) % 384}; });
    show({2, 2}, {8, 8}, [](auto x, auto y) { return Words{y * 23 + x}; });
    show({3}, {8}, [](auto x, auto) { return Words{x * 16}; });
    EXPECT_THAT(described(), testing::Each(testing::EndsWith(" float32 384")));
}

} // namespace
} // namespace blockscope
