#pragma once

namespace blockscope::sim {

/// The width of the vector instructions to use: the CPU's widest, or `BLOCKSCOPE_VECTOR_BITS` if that is
/// less.
[[nodiscard]] unsigned vectorBits();

template <auto Function>
struct Clones;

template <typename Result, typename... Arguments, Result (*Function)(Arguments...)>
struct Clones<Function> {
    [[gnu::flatten]] static Result baseline(Arguments... arguments) { return Function(arguments...); }
#ifdef __x86_64__
    [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] static Result avx2(Arguments... arguments) {
        return Function(arguments...);
    }
    [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi,bmi2,popcnt")]] static Result
    avx512(Arguments... arguments) {
        return Function(arguments...);
    }
#endif
};

/// `Function`, with all that it calls inline, as compiled for `vectorBits()`. Mark what it seldom calls as
/// `noinline`.
template <auto Function>
[[nodiscard]] auto vectorized() {
#ifdef __x86_64__
    if (const unsigned bits = vectorBits(); bits >= 256)
        return bits >= 512 ? &Clones<Function>::avx512 : &Clones<Function>::avx2;
#endif
    return &Clones<Function>::baseline;
}

} // namespace blockscope::sim
