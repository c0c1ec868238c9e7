#include "gpu/sim/vectorized.h"

#include <algorithm>
#include <cstdlib>

namespace blockscope::sim {

unsigned vectorBits() {
    unsigned bits = 128;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        bits = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                       __builtin_cpu_supports("avx512dq")
                   ? 512
                   : 256;
#endif
    const char* const most = std::getenv("BLOCKSCOPE_VECTOR_BITS");
    return most != nullptr ? std::min<unsigned>(bits, std::strtoul(most, nullptr, 10)) : bits;
}

} // namespace blockscope::sim
