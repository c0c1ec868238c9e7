#include "gpu/cuda/bitmap_reader.h"

#include <algorithm>

namespace blockscope::cuda {
namespace {

struct RunStart {
    std::uint64_t word = 0;
    std::uint64_t bits = 0;
};

constexpr std::uint64_t kFewestWordsReadAsRuns = 16384;
constexpr std::uint64_t kMostRunStarts = 16384;
constexpr std::uint32_t kThreadsPerRunBlock = 256;

/// Lists the words from `first` to `end` that differ from the one before. The list's first entry counts them.
constexpr std::string_view kRunStartsKernel = R"(.version 6.3
.target sm_75
.address_size 64
.visible .entry runStarts(.param .u64 bitmap, .param .u64 first, .param .u64 end, .param .u64 list,
                          .param .u64 room) {
    .reg .b64 word, x, y, at, bits, place;
    .reg .b32 a, b;
    .reg .pred p;
    mov.u32 a, %ctaid.x;
    mov.u32 b, %ntid.x;
    mul.wide.u32 x, a, b;
    mov.u32 a, %tid.x;
    cvt.u64.u32 y, a;
    add.u64 x, x, y;
    ld.param.u64 word, [first];
    add.u64 word, word, x;
    ld.param.u64 y, [end];
    setp.ge.u64 p, word, y;
    @p ret;
    ld.param.u64 at, [bitmap];
    mad.lo.u64 at, word, 8, at;
    ld.global.u64 bits, [at];
    not.b64 y, bits;
    setp.ne.u64 p, x, 0;
    @p ld.global.u64 y, [at+-8];
    setp.eq.u64 p, y, bits;
    @p ret;
    ld.param.u64 at, [list];
    atom.global.add.u64 place, [at], 1;
    ld.param.u64 y, [room];
    setp.lt.u64 p, place, y;
    mad.lo.u64 at, place, 16, at;
    @p st.global.v2.u64 [at+16], {word, bits};
    ret;
})";

} // namespace

std::optional<IndexSet> BitmapReader::read(GpuContext& context, Address bitmap, IndexSet::Range words) {
    if (words.end - words.begin < kFewestWordsReadAsRuns)
        return std::nullopt;
    m_starts.reserve((kMostRunStarts + 1) * sizeof(RunStart));
    const Address list = m_starts.begin();
    context.clear(list, sizeof(RunStart));
    const auto blocks = static_cast<std::uint32_t>((words.end - words.begin - 1) / kThreadsPerRunBlock + 1);
    context.run(kRunStartsKernel, "runStarts", {.grid = {blocks}, .block = {kThreadsPerRunBlock}},
                {bitmap, words.begin, words.end, list, kMostRunStarts});
    std::uint64_t count = 0;
    context.read(list, std::as_writable_bytes(std::span(&count, 1)));
    if (count > kMostRunStarts)
        return std::nullopt;
    std::vector<RunStart> starts(count);
    context.read(list + sizeof(RunStart), std::as_writable_bytes(std::span(starts)));
    std::ranges::sort(starts, {}, &RunStart::word);
    IndexSet members;
    for (std::size_t i = 0; i < count; ++i)
        members.append(
            IndexSet::Run{starts[i].word, i + 1 < count ? starts[i + 1].word : words.end, starts[i].bits});
    return members;
}

} // namespace blockscope::cuda
