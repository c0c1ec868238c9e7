#include "gpu/runtime/unwritten_copies.h"

#include "gpu/analysis/checks/host_statements.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

namespace blockscope::runtime {
namespace {

/// Of all copies together. Beyond it their destinations count as written.
constexpr std::uint64_t kMostKeptRuns = 1'000'000;
constexpr std::size_t kMostCopyRemarks = 5;

/// Where the copy puts `bytes`, which lie in the rows of `source`.
IndexSet movedBytes(const IndexSet& bytes, const Transfer& source, const Transfer& target) {
    IndexSet moved;
    bytes.forEachRange([&](IndexSet::Range range) {
        const std::uint64_t distance = range.begin - source.offsetBytes;
        std::uint64_t packed = distance / source.pitchBytes * source.rowBytes + distance % source.pitchBytes;
        for (const std::uint64_t end = packed + range.end - range.begin; packed < end;) {
            const std::uint64_t count = std::min(end - packed, target.rowBytes - packed % target.rowBytes);
            const std::uint64_t begin =
                target.offsetBytes + packed / target.rowBytes * target.pitchBytes + packed % target.rowBytes;
            moved.append(IndexSet::Range{begin, begin + count});
            packed += count;
        }
    });
    return moved;
}

} // namespace

void UnwrittenCopies::follow(const Transfer& source, std::optional<Transfer>& target) {
    const Trace& trace = m_recorder.trace();
    const bool staysOnDevice = target && !trace.buffer(target->buffer).initialized;
    if (staysOnDevice ? m_keptRuns > kMostKeptRuns
                      : m_remarks.contains(source.position) || m_remarks.size() == kMostCopyRemarks)
        return;
    const IndexSet unwritten = m_recorder.unwrittenBytesOf(source);
    if (unwritten.isEmpty())
        return;
    if (staysOnDevice) {
        target->unwritten = movedBytes(unwritten, source, *target).runs();
        m_keptRuns += target->unwritten.size();
        return;
    }
    m_remarks[source.position] = capitalized(transferPhrase(trace, source)) + " copies " +
                                 counted(static_cast<std::int64_t>(unwritten.count()), "byte") +
                                 " that nothing has written, from byte " +
                                 withThousands(static_cast<std::int64_t>(unwritten.extent().begin)) +
                                 " of its source on. That does no harm unless they are used.";
}

void UnwrittenCopies::followFromHost(Transfer& target) {
    const Trace& trace = m_recorder.trace();
    if (trace.buffer(target.buffer).initialized || m_keptRuns > kMostKeptRuns)
        return;
    const auto [isUnset, isNew] = m_hasUnsetSource.try_emplace(target.position);
    if (isNew)
        isUnset->second = copiesUnsetHostMemory(trace, target.position);
    if (isUnset->second)
        target.unwritten = rowsOf(target).runs();
    m_keptRuns += target.unwritten.size();
}

void UnwrittenCopies::moveInto(ProgramRun& run) const {
    for (const auto& [position, remark] : m_remarks)
        run.remarks.push_back(remark);
}

} // namespace blockscope::runtime
