#pragma once

#include "tests/harness/temporary_folder.h"

namespace blockscope {

/// A scenario folder that needs no compiler. `scale(out, in, factor)` sets out[t] = in[t] * factor,
/// `ones(out)` sets out[t] = 1, and `count(out)` counts in out[0] for years.
class PtxScenario : public TemporaryFolder {
public:
    static constexpr std::string_view kToml = R"(source = "kernels.ptx"

[[parameter]]
id = "threads"
min = 1
max = 64
default = 4

[[buffer]]
name = "out"
type = "float32"
shape = "threads"
check = true

[[buffer]]
name = "in"
type = "float32"
shape = "threads"

[[setup]]
kernel = "ones"
grid = 1
block = "threads"
args = ["in"]

[[reference]]
kernel = "scale"
grid = 1
block = "threads"
args = ["out", "in", 2.0]

[[variant]]
id = "double"
role = "fix"
launch = [{ kernel = "scale", grid = 1, block = "threads", args = ["out", "in", 2] }]

[[variant]]
id = "endless"
role = "bug"
launch = [{ kernel = "count", grid = 1, block = 1, args = ["out"] }]
)";

    PtxScenario() {
        write("kernels.ptx", kPtx);
        write("scenario.toml", kToml);
    }

    /// Replaces the first `from` in scenario.toml.
    void edit(std::string_view from, std::string_view to) const {
        std::string text = readWholeFile(pathOf("scenario.toml"));
        write("scenario.toml", text.replace(text.find(from), from.size(), to));
    }

private:
    static constexpr std::string_view kPtx = R"(.version 6.3
.target sm_75
.address_size 64
.visible .entry scale(.param .u64 out, .param .u64 in, .param .f32 factor) {
    .reg .b32 %r<2>;
    .reg .b64 %rd<4>;
    .reg .f32 %f<3>;
    ld.param.u64 %rd1, [out];
    ld.param.u64 %rd2, [in];
    ld.param.f32 %f1, [factor];
    mov.u32 %r1, %tid.x;
    mul.wide.u32 %rd3, %r1, 4;
    add.s64 %rd1, %rd1, %rd3;
    add.s64 %rd2, %rd2, %rd3;
    ld.global.f32 %f2, [%rd2];
    mul.f32 %f2, %f2, %f1;
    st.global.f32 [%rd1], %f2;
    ret;
}
.visible .entry ones(.param .u64 out) {
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    ld.param.u64 %rd1, [out];
    mov.u32 %r1, %tid.x;
    mul.wide.u32 %rd2, %r1, 4;
    add.s64 %rd1, %rd1, %rd2;
    st.global.f32 [%rd1], 0f3F800000;
    ret;
}
.visible .entry count(.param .u64 out) {
    .reg .b32 %r<3>;
    .reg .b64 %rd<3>;
    .reg .pred %p<2>;
    ld.param.u64 %rd1, [out];
    mov.u64 %rd2, 1;
AGAIN:
    add.s64 %rd2, %rd2, 1;
    and.b64 %rd0, %rd2, 1023;
    setp.eq.s64 %p0, %rd0, 0;
    cvt.u32.u64 %r1, %rd2;
    @%p0 st.global.u32 [%rd1], %r1;
    setp.ne.s64 %p1, %rd2, 0;
    @%p1 bra AGAIN;
    ret;
}
)";
};

} // namespace blockscope
