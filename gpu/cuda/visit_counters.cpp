#include "gpu/cuda/visit_counters.h"

#include "gpu/ptx/syntax/printer.h"

#include <algorithm>
#include <bit>

namespace blockscope::cuda {
namespace {

/// Most visits have all lanes, and then take one atomic.
struct StripeEntry {
    std::uint64_t warps = 0;
    std::uint64_t idleLanes = 0;
};

struct PathRecord {
    /// It may run past the room.
    std::uint64_t count = 0;
    std::array<Visit, kMostFollowedVisits> visits;
};

constexpr std::size_t kCacheLineBytes = 128;
constexpr std::size_t kMostStripes = 128;
/// They are read back after each launch.
constexpr std::size_t kMostStripedBytes = 128 << 10;

std::size_t stripeBytesFor(std::size_t basicBlocks) {
    return (basicBlocks * sizeof(StripeEntry) / kCacheLineBytes + 1) * kCacheLineBytes;
}

} // namespace

VisitCounters::VisitCounters(const LaunchRequest& request)
    : m_basicBlocks(request.kernel->basicBlocks().size()),
      m_stripes(std::bit_floor(std::clamp<std::size_t>(
          std::min(kMostStripedBytes / stripeBytesFor(m_basicBlocks), request.config.grid.count()), 1,
          kMostStripes))),
      m_warps((request.config.block.count() + kWarpSize - 1) / kWarpSize * request.config.grid.count()),
      m_pathsBytes(request.options.followsWarps
                       ? std::min<std::uint64_t>(m_warps, WarpSample::kRecords) * sizeof(PathRecord)
                       : 0) {}

std::size_t VisitCounters::sizeBytes() const {
    return m_stripes * stripeBytesFor(m_basicBlocks) + m_pathsBytes;
}

void VisitCounters::place(DevicePointer begin, LogArguments& arguments) const {
    arguments.visits = indexOf(begin);
    arguments.paths = m_pathsBytes == 0 ? 0 : indexOf(begin) + sizeBytes() - m_pathsBytes;
    arguments.stripeMask = m_stripes - 1;
    arguments.unfollowedWarps = WarpSample(m_warps).between;
}

LaunchVisits VisitCounters::read(std::span<const std::byte> memory) const {
    LaunchVisits all{std::vector<Visits>(m_basicBlocks)};
    for (std::size_t stripe = 0; stripe < m_stripes; ++stripe) {
        for (std::size_t block = 0; block < m_basicBlocks; ++block) {
            const auto counter = readAs<StripeEntry>(memory, stripe * stripeBytesFor(m_basicBlocks) +
                                                                 block * sizeof(StripeEntry));
            all.totals[block].warps += counter.warps;
            all.totals[block].lanes += counter.warps * kWarpSize - counter.idleLanes;
        }
    }
    const std::size_t records = m_pathsBytes / sizeof(PathRecord);
    for (std::size_t index = 0; index < records; ++index) {
        const auto record = readAs<PathRecord>(memory.last(m_pathsBytes), index * sizeof(PathRecord));
        if (record.count == 0)
            continue;
        std::vector<Visit>& path = all.paths[WarpSample(m_warps).warpOf(static_cast<std::uint32_t>(index))];
        // A kernel that was stuck may have taken a place and not filled it.
        for (const Visit& visit :
             std::span(record.visits).first(std::min(record.count, record.visits.size())))
            if (visit.lanes != 0 && visit.basicBlock < m_basicBlocks)
                path.push_back(visit);
    }
    return all;
}

// It finds the warp's record by the rule of `WarpSample`.
void VisitCounters::addPrologue(LogWriter& writer, const Kernel& kernel) {
    writer.add(R"(
    .reg .b64 %bs_visits, %bs_path;
    .reg .b32 %bs_place;
    mov.u32 %bs_a, %smid;
    ld.param.u32 %bs_b, [#ARGUMENT.stripeMask];
    and.b32 %bs_a, %bs_a, %bs_b;
    ld.param.u64 %bs_visits, [#ARGUMENT.visits];
    mad.wide.u32 %bs_visits, %bs_a, #0, %bs_visits;
    mov.u32 %bs_a, %ntid.x;
    mov.u32 %bs_b, %ntid.y;
    mul.lo.u32 %bs_a, %bs_a, %bs_b;
    mov.u32 %bs_b, %ntid.z;
    mul.lo.u32 %bs_a, %bs_a, %bs_b;
    div.u32 %bs_b, %bs_thread, %bs_a;
    mul.lo.u32 %bs_c, %bs_b, %bs_a;
    sub.u32 %bs_c, %bs_thread, %bs_c;
    shr.u32 %bs_c, %bs_c, 5;
    add.u32 %bs_a, %bs_a, 31;
    shr.u32 %bs_a, %bs_a, 5;
    mad.lo.u32 %bs_a, %bs_b, %bs_a, %bs_c;
    ld.param.u32 %bs_b, [#ARGUMENT.unfollowedWarps];
    sub.u32 %bs_place, %bs_a, #1;
    setp.ge.u32 %bs_p, %bs_a, #1;
    @%bs_p sub.u32 %bs_a, %bs_a, %bs_b;
    setp.lt.u32 %bs_p, %bs_place, %bs_b;
    add.u32 %bs_b, %bs_b, #3;
    sub.u32 %bs_b, %bs_b, 1;
    div.u32 %bs_b, %bs_b, #3;
    max.u32 %bs_b, %bs_b, 1;
    div.u32 %bs_c, %bs_place, %bs_b;
    @%bs_p add.u32 %bs_a, %bs_c, #5;
    rem.u32 %bs_place, %bs_place, %bs_b;
    mul.lo.u32 %bs_c, %bs_c, #4;
    rem.u32 %bs_c, %bs_c, %bs_b;
    setp.ne.and.u32 %bs_q, %bs_place, %bs_c, %bs_p;
    ld.param.u64 %bs_path, [#ARGUMENT.paths];
    setp.eq.or.u64 %bs_q, %bs_path, 0, %bs_q;
    mad.wide.u32 %bs_path, %bs_a, #2, %bs_path;
    @%bs_q mov.u64 %bs_path, 0;)",
               {std::to_string(stripeBytesFor(kernel.basicBlocks().size())),
                std::to_string(kFollowedWarpsPerEnd), std::to_string(sizeof(PathRecord)),
                std::to_string(kSampledWarps), std::to_string(WarpSample::kScatter),
                std::to_string(2 * kFollowedWarpsPerEnd)});
}

// The first lane does the work. Its addresses get the lanes below it, which are none: where ptxas sees one
// address in all lanes, it adds branches and votes to combine their atomics.
void VisitCounters::addVisit(LogWriter& writer, const Kernel& kernel, std::size_t basicBlock) {
    static_assert(sizeof(StripeEntry) == 16 && offsetof(StripeEntry, idleLanes) == 8 &&
                  offsetof(PathRecord, visits) == 8 && sizeof(Visit) == 8);
    const BasicBlock& block = kernel.basicBlocks()[basicBlock];
    writer.add("activemask.b32 %bs_active;");
    writer.addPiece(basicBlock, [&] {
        if (block.isPredicated)
            writer.add("vote.sync.ballot.b32 %bs_c, #0, %bs_active;",
                       {ptx::print(kernel.flat().code[block.first].guard.value())});
        writer.add(R"(
    mov.u32 %bs_b, %lanemask_lt;
    and.b32 %bs_b, %bs_b, %bs_active;
    setp.eq.u32 %bs_p, %bs_b, 0;
    mad.wide.u32 %bs_y, %bs_b, 8, %bs_visits;
    mad.wide.u32 %bs_y, #0, 16, %bs_y;
    @%bs_p red.global.add.u64 [%bs_y], 1;
    not.b32 %bs_c, #1;
    popc.b32 %bs_c, %bs_c;
    setp.ne.and.u32 %bs_q, %bs_c, 0, %bs_p;
    cvt.u64.u32 %bs_x, %bs_c;
    @%bs_q red.global.add.u64 [%bs_y+8], %bs_x;)",
                   {writer.number(), block.isPredicated ? "%bs_c" : "%bs_active"});
        if (block.isPredicated)
            return;
        writer.add(R"(
    setp.ne.and.u64 %bs_q, %bs_path, 0, %bs_p;
    mad.wide.u32 %bs_y, %bs_b, 8, %bs_path;
    @%bs_q atom.global.add.u32 %bs_b, [%bs_y], 1;
    setp.lt.and.u32 %bs_p, %bs_b, #1, %bs_q;
    mad.wide.u32 %bs_x, %bs_b, 8, %bs_path;
    mov.u32 %bs_c, #0;
    @%bs_p st.global.v2.u32 [%bs_x+8], {%bs_c, %bs_active};
    setp.ge.and.u32 %bs_q, %bs_b, #1, %bs_q;
    @%bs_q mov.u64 %bs_path, 0;)",
                   {writer.number(), std::to_string(kMostFollowedVisits)});
    });
}

} // namespace blockscope::cuda
