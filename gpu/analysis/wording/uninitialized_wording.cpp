#include "gpu/analysis/wording/uninitialized_wording.h"

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/wording/likely_causes.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

std::string unwrittenPhrase(const Trace& trace, EventIndex index, std::optional<int> firstUnwritten) {
    const Event& read = trace.events[index];
    const Site& site = trace.siteOf(read);
    const Buffer& buffer = trace.buffer(read.buffer);
    const std::string access = " with an access of " + counted(site.sizeBytes, "byte");
    // A sparse log does not show which of the bytes an earlier launch wrote.
    const std::uint32_t launch = trace.launchIndexOf(index);
    if (buffer.space == MemorySpace::Global && launch > 0 && trace.launches[launch - 1].summary &&
        std::cmp_greater(std::popcount(site.computedBytes), sizeOf(buffer.type)))
        return access + ", some or all of which nothing has written";
    if (!firstUnwritten)
        return ", which nothing has written";
    const std::int64_t offset = read.offsetBytes + *firstUnwritten;
    const auto inCell = static_cast<std::size_t>(offset) % sizeOf(buffer.type);
    const bool isWholeCell = inCell == 0 && site.sizeBytes > sizeOf(buffer.type);
    return access + ", but nothing has written " +
           (isWholeCell ? "" : "byte " + std::to_string(inCell) + " of ") + cellPhrase(buffer, offset);
}

/// Returns false unless the last fill to reach the read copied unwritten bytes there.
bool explainByCopy(const Trace& trace, std::span<const std::uint32_t> fills, Finding& finding) {
    const Event& read = trace.events[finding.example[0]];
    const ByteRange bytes = extentOf(read, trace.siteOf(read));
    const auto last = std::find_if(fills.rbegin(), fills.rend(), [&](std::uint32_t fill) {
        return extentOf(transferOf(trace, fill)).overlaps(bytes);
    });
    if (last == fills.rend() ||
        !setOfRuns(transferOf(trace, *last).unwritten).intersects({bytes.begin, bytes.end}))
        return false;
    finding.exampleTransfers = {*last};
    // A copy's two sides share a place.
    const bool hasSource = *last > 0 && transferOf(trace, *last - 1).place == transferOf(trace, *last).place;
    if (!hasSource && transferOf(trace, *last).call.starts_with("cudaMemcpy")) {
        finding.message += ": " + transferPhrase(trace, transferOf(trace, *last)) +
                           " only brought host memory that nothing had written either.";
        finding.advice =
            "Fill the host's array before the copy, or clear the buffer with cudaMemset: malloc, new and "
            "the stack do not give zeros.";
        return true;
    }
    if (!hasSource) {
        finding.message +=
            " since " + transferPhrase(trace, transferOf(trace, *last)) + " allocated it again.";
        finding.advice = "Write it after each allocation: what it held before is gone.";
        return true;
    }
    const std::string& source = trace.buffer(transferOf(trace, *last - 1).buffer).name;
    finding.message += ": " + transferPhrase(trace, transferOf(trace, *last)) + " only brought bytes of " +
                       source + " that nothing had written either.";
    finding.advice =
        "Clear or fill all of " + source + " before it is copied, or read only the part that was filled.";
    return true;
}

/// Returns false unless an earlier launch copied unwritten bytes to where the read is.
bool explainByKernelCopy(const Trace& trace, Finding& finding) {
    const Event& read = trace.events[finding.example[0]];
    const ByteRange bytes = extentOf(read, trace.siteOf(read));
    const auto reachesRead = [&](const UnwrittenCopy& copy) {
        return copy.buffer == read.buffer && setOfRuns(copy.bytes).intersects({bytes.begin, bytes.end});
    };
    for (std::uint32_t number = trace.launchIndexOf(finding.example[0]); number-- > 0;) {
        const Launch& launch = trace.launches[number];
        if (std::ranges::none_of(launch.unwritten, reachesRead))
            continue;
        finding.message += ": " + kernelPhrase(launch) + ", launched" +
                           atLinePhrase(trace, launch.launchedAt) +
                           ", only copied bytes there that nothing had written either.";
        finding.advice = "Clear or fill all that " + kernelPhrase(launch) +
                         " copies, or read only the part that was filled.";
        return true;
    }
    return false;
}

/// `fills` are the transfers that write the buffer, in the order issued.
void explainByFills(const Trace& trace, const std::vector<std::uint32_t>& fills, Finding& finding) {
    const Event& read = trace.events[finding.example[0]];
    const Buffer& buffer = trace.buffer(read.buffer);
    const std::uint32_t launch = trace.launchIndexOf(finding.example[0]);
    const auto earlier = std::ranges::count_if(
        fills, [&](std::uint32_t fill) { return transferOf(trace, fill).launchesBefore <= launch; });
    if (explainByCopy(trace, std::span(fills).first(earlier), finding) || explainByKernelCopy(trace, finding))
        return;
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

void describeUninitializedReads(const Trace& trace, const std::unordered_map<EventIndex, int>& firstUnwritten,
                                std::vector<Finding>& findings) {
    std::map<BufferId, std::vector<std::uint32_t>> fills;
    for (std::uint32_t index = 0;
         !findings.empty() && trace.program && index < trace.program->transfers.size(); ++index)
        if (const Transfer& transfer = transferOf(trace, index); transfer.writes && !transfer.isOutOfBounds)
            fills[transfer.buffer].push_back(index);
    for (Finding& finding : findings) {
        const BufferId id = trace.events[finding.example[0]].buffer;
        finding.title = "Uninitialized read of " + trace.buffer(id).name;
        const auto part = firstUnwritten.find(finding.example[0]);
        if (part != firstUnwritten.end() && part->second == kUnsetBitField) {
            finding.message = capitalized(accessPhrase(trace, finding.example[0])) +
                              ", and takes a bit-field that nothing has set: to set the others leaves its "
                              "bits as they were.";
            finding.advice = "Set every bit-field, or clear the buffer first.";
            continue;
        }
        finding.message =
            capitalized(accessPhrase(trace, finding.example[0])) +
            unwrittenPhrase(trace, finding.example[0],
                            part == firstUnwritten.end() ? std::nullopt : std::optional(part->second));
        if (trace.buffer(id).space == MemorySpace::Global) {
            explainByFills(trace, fills[id], finding);
        } else {
            finding.message += " in that block: shared memory starts with whatever was there before.";
            finding.advice = "Write every cell before it is read, or read only those that were written.";
        }
    }
}

} // namespace blockscope
