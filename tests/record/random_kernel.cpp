#include "tests/record/random_kernel.h"

#include "gpu/support/random.h"

#include <vector>

namespace blockscope {
namespace {

using std::to_string;

class KernelWriter {
public:
    KernelWriter(std::uint64_t seed, LaunchConfig& config) : m_random(seed), m_isCareful(seed % 2 == 0) {
        m_threads = pick<std::uint32_t>({32, 48, 64, 96});
        config = {.grid = {pick<std::uint32_t>({1, 2, 3, 4})}, .block = {m_threads}};
    }

    std::string write() {
        add("__global__ void k(int* a, int* b, int* fresh, int* out) {");
        add("__shared__ __align__(16) int s[512];");
        add("const int t = threadIdx.x, n = blockDim.x, g = blockIdx.x * n + t; int sum = 0;");
        m_fillsShared = m_isCareful || oneIn(2);
        if (m_fillsShared)
            add("for (int i = t; i < 512; i += n) s[i] = i; __syncthreads();");
        for (std::uint64_t left = 2 + m_random.below(6); left > 0; --left)
            m_isCareful ? addExchange() : oneIn(3) ? addSynchronization() : addAccess();
        if (oneIn(3))
            addLock();
        add("out[g] = sum; }");
        return m_text;
    }

private:
    bool oneIn(std::uint64_t chances) { return m_random.below(chances) == 0; }
    template <typename T = std::string>
    T pick(const std::vector<T>& choices) {
        return choices[m_random.below(choices.size())];
    }
    void add(const std::string& line) { m_text += line + "\n"; }

    std::string anyType() { return pick({"char", "short", "int", "int", "int2", "int4"}); }

    static std::string cell(const std::string& type, const std::string& array, const std::string& index) {
        return "((" + type + "*)" + array + ")[" + index + "]";
    }
    std::string load(const std::string& type, const std::string& place) {
        const std::string parts = type == "int2"   ? "v.x + v.y"
                                  : type != "int4" ? "v"
                                                   : pick({"v.x + v.w", "v.x + v.y + v.z + v.w"});
        return "{ const " + type + " v = " + place + "; sum += " + parts + "; }";
    }
    std::string store(const std::string& type, const std::string& place) {
        const std::string value = oneIn(4) ? "7" : "g";
        const std::string parts = type == "int2" ? value + ", 1" : value + ", 1, 2, " + value;
        return place + " = " + (type.back() < 'a' ? "make_" + type + "(" + parts + ")" : value) + ";";
    }

    void addAccess() {
        const std::string array = pick({"a", "a", "s", "s", "fresh"});
        const std::string own = array == "s" ? "t" : "g";
        const std::string index =
            pick({own, own, own, own + " ^ 1", own + " ^ 16", "(t + 32) % n", "t / 2", "3", own + " + 1"});
        const std::string guard =
            pick({"", "", "if (t < 16) ", "if (t == 1) ", "if (blockIdx.x == 0) ", "if (t % 3 == 0) "});
        const std::string type = anyType();
        // Which of two atomics first meets garbage would depend on the schedule.
        if (oneIn(5) && (array == "a" || (array == "s" && m_fillsShared)))
            add(guard + pick({"atomicAdd(&", "atomicAdd(&", "atomicAdd_block(&"}) +
                cell("int", array, index) + ", 1);");
        else if (oneIn(8))
            add(guard + store("int", cell("volatile int", array, index)));
        else
            add(guard +
                (oneIn(2) ? load(type, cell(type, array, index)) : store(type, cell(type, array, index))));
    }

    /// Each block waits for the one before it.
    void addHandOver(bool releases, bool acquires) {
        const std::string flags = "b + " + to_string(8 * ++m_handOvers) + " + blockIdx.x";
        add(std::string(releases ? "__threadfence(); " : "") + "__syncthreads(); if (t == 0) atomicExch(" +
            flags + ", 1);");
        add("if (t == 0 && blockIdx.x > 0) while (atomicOr(" + flags + " - 1, 0) == 0) {}");
        add(std::string(acquires ? "__threadfence(); " : "") + "__syncthreads();");
    }

    [[nodiscard]] std::string warpSync() const {
        return m_threads % 32 == 0 ? "__syncwarp();" : "__syncwarp(t < 32 ? ~0u : 0xffff);";
    }
    static constexpr const char* kHalfWarpSync = "__syncwarp(0xffffu << (t & 16));";
    [[nodiscard]] std::string countedBarrier() const {
        return "asm volatile(\"bar.sync 1, " + to_string((m_threads + 31) / 32 * 32) + ";\" ::: \"memory\");";
    }

    void addSynchronization() {
        if (oneIn(5))
            addHandOver(!oneIn(4), !oneIn(4));
        else
            add(pick({"__syncthreads();", "__syncthreads();", warpSync(), kHalfWarpSync, countedBarrier(),
                      "__threadfence();"}));
    }

    /// Threads pass values to each other, nearly always with the synchronization that this takes.
    void addExchange() {
        const std::string type = anyType();
        const std::uint64_t reach = m_random.below(5);
        const bool isShared = reach < 4 && oneIn(2);
        const std::string array = isShared                  ? "s"
                                  : m_usesFresh || oneIn(2) ? "a + " + to_string(1600 * (m_exchanges++ % 5))
                                                            : "fresh";
        m_usesFresh |= array == "fresh";
        const std::string first = isShared ? "" : "g - t + ";
        const std::string other =
            reach == 4 ? "blockIdx.x > 0 ? g - n : g" : first + (reach < 2 ? "(t ^ 1)" : "(t + 17) % n");
        add(store(type, cell(type, "(" + array + ")", first + "t")));
        if (reach == 4)
            addHandOver(!oneIn(10), true);
        else if (!oneIn(10))
            add(std::vector<std::string>{warpSync(), kHalfWarpSync, countedBarrier(),
                                         "__syncthreads();"}[reach]);
        add(load(type, cell(type, "(" + array + ")", other)));
        add("__syncthreads();");
    }

    /// It comes last, since the order in which threads get it orders what they did before.
    void addLock() {
        const std::string fence = m_isCareful || oneIn(2) ? "__threadfence();" : "";
        add("if (t % 32 == 0) { while (atomicCAS(b, 0, 1) != 0) {} " + fence);
        add("b[1] += 1;");
        add("__threadfence(); atomicExch(b, 0); }");
    }

    Random m_random;
    bool m_isCareful;
    std::uint32_t m_threads = 0;
    bool m_fillsShared = false;
    bool m_usesFresh = false;
    int m_handOvers = 0;
    int m_exchanges = 0;
    std::string m_text;
};

} // namespace

RandomKernel::RandomKernel(std::uint64_t seed) {
    source = KernelWriter(seed, config).write();
}

} // namespace blockscope
