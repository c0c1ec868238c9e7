#include "gpu/analysis/wording/uninitialized_wording.h"

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/wording/likely_causes.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// `fills` are the transfers that write the buffer, in the order issued.
void explainByFills(const Trace& trace, const std::vector<std::uint32_t>& fills, Finding& finding) {
    const Event& read = trace.events[finding.example[0]];
    const Buffer& buffer = trace.buffer(read.buffer);
    const std::uint32_t launch = trace.launchIndexOf(finding.example[0]);
    const auto earlier = std::ranges::count_if(
        fills, [&](std::uint32_t fill) { return transferOf(trace, fill).launchesBefore <= launch; });
    if (earlier == 0) {
        finding.message += buffer.allocatedAt.line == 0
                               ? ": a new allocation holds whatever was there before."
                               : " since it was allocated at " + linePhrase(trace, buffer.allocatedAt) +
                                     ": a new allocation holds whatever was there before.";
        finding.advice = trace.program
                             ? "Clear the buffer with cudaMemset, or copy data to it, before the launch."
                             : "Clear or fill the buffer before the launch.";
        return;
    }
    finding.exampleTransfers = {fills[earlier - 1]};
    const Transfer& fill = transferOf(trace, fills[earlier - 1]);
    const auto bytes = static_cast<std::int64_t>(fill.rows * fill.rowBytes);
    finding.message += std::string(earlier > 1 ? ": the latest to fill it, " : ": ") +
                       transferPhrase(trace, fill) + (earlier > 1 ? "," : "") + " wrote only " +
                       withThousands(bytes) + " of its " +
                       counted(static_cast<std::int64_t>(buffer.sizeBytes()), "byte") + ".";
    const std::size_t shareOfBuffer = buffer.sizeBytes() % bytes == 0 ? buffer.sizeBytes() / bytes : 0;
    const bool looksLikeACount =
        earlier == 1 && fill.offsetBytes == 0 && shareOfBuffer > 1 &&
        (shareOfBuffer == sizeOf(buffer.type) || shareOfBuffer == trace.siteOf(read).sizeBytes);
    finding.advice = looksLikeACount
                         ? fill.call + " takes a size in bytes: multiply the count by the element's sizeof."
                         : "Fill every cell that the kernel reads, or read only those that were filled.";
    if (std::string cause = likelyCauseOfUnfilledRead(trace, read, fill); !cause.empty())
        finding.advice = std::move(cause);
}

} // namespace

void describeUninitializedReads(const Trace& trace, std::vector<Finding>& findings) {
    std::map<BufferId, std::vector<std::uint32_t>> fills;
    for (std::uint32_t index = 0;
         !findings.empty() && trace.program && index < trace.program->transfers.size(); ++index)
        if (const Transfer& transfer = transferOf(trace, index); transfer.writes && !transfer.isOutOfBounds)
            fills[transfer.buffer].push_back(index);
    for (Finding& finding : findings) {
        const BufferId id = trace.events[finding.example[0]].buffer;
        finding.title = "Uninitialized read of " + trace.buffer(id).name;
        finding.message =
            capitalized(accessPhrase(trace, finding.example[0])) + ", which nothing has written";
        if (trace.buffer(id).space == MemorySpace::Global) {
            explainByFills(trace, fills[id], finding);
        } else {
            finding.message += " in that block: shared memory starts with whatever was there before.";
            finding.advice = "Write every cell before it is read, or read only those that were written.";
        }
    }
}

} // namespace blockscope
