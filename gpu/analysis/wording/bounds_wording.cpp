#include "gpu/analysis/wording/bounds_wording.h"

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/wording/likely_causes.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

/// No process has memory below this address.
constexpr std::uint64_t kLowestMappedAddress = 1 << 16;

std::string bytesPhrase(std::uint64_t bytes) {
    // A negative int that became a size_t reads best as what it was.
    return counted(static_cast<std::int64_t>(bytes), "byte");
}

void describeWildAccess(const Trace& trace, Finding& finding) {
    const bool isNull = trace.events[finding.example[0]].value < kLowestMappedAddress;
    finding.message = capitalized(accessPhrase(trace, finding.example[0])) + ", which is in no buffer" +
                      (trace.program && !isNull ? " of the device" : "") + ", so the access was skipped.";
    if (!trace.program)
        finding.advice = "Check that the pointer is a device pointer, and that it was set.";
    else if (isNull)
        finding.advice = "The pointer is probably null. Check that cudaMalloc set this very variable, and "
                         "that it succeeded.";
    else
        finding.advice =
            "The kernel was probably given a host pointer, perhaps inside a struct or an array of pointers. "
            "Give it memory from cudaMalloc, cudaMallocManaged or cudaMallocHost. For a __device__ variable, "
            "get the address with cudaGetSymbolAddress.";
}

void describeBadAccess(const Trace& trace, Finding& finding) {
    const Event& access = trace.events[finding.example[0]];
    const Buffer& buffer = trace.buffer(access.buffer);
    const std::string what = capitalized(accessPhrase(trace, finding.example[0]));
    const std::uint32_t launch = trace.launchIndexOf(finding.example[0]);
    if (buffer.freedAfterLaunches.value_or(~0U) <= launch) {
        finding.title = "Use of " + buffer.name + " after it was freed";
        finding.message = what + ", but " + buffer.name + " was freed before " +
                          kernelPhrase(trace.launches[launch]) + " was launched" +
                          atLinePhrase(trace, trace.launches[launch].launchedAt) +
                          ", so the access was skipped.";
        finding.advice = "Free the buffer only after the last launch that uses it.";
        return;
    }
    const std::int64_t offset = access.offsetBytes;
    const bool startsInside = offset >= 0 && static_cast<std::size_t>(offset) < buffer.sizeBytes();
    finding.message =
        what + (startsInside ? " with an access of " + counted(trace.siteOf(access).sizeBytes, "byte") : "") +
        ", but " + buffer.name + " has " + counted(static_cast<std::int64_t>(buffer.cellCount()), "cell") +
        ", so the access was skipped.";
    finding.advice = offset > std::numeric_limits<std::int32_t>::max()
                         ? "An unsigned index, such as threadIdx.x - 1, has probably gone below 0 and "
                           "wrapped round. Guard it."
                     : offset < 0
                         ? "The index is negative. Guard the first cells if it looks back, and compute it in "
                           "size_t if a product may overflow an int."
                         : "Check the index that is really used against the size, or make the buffer larger.";
    if (std::string cause = likelyCauseOfBadAccess(trace, finding.example[0]); !cause.empty())
        finding.advice = std::move(cause);
}

void describeBadTransfer(const Trace& trace, Finding& finding) {
    const Transfer& transfer = transferOf(trace, finding.exampleTransfers[0]);
    const Buffer& buffer = trace.buffer(transfer.buffer);
    const std::string rows = transfer.rows == 1 ? bytesPhrase(transfer.rowBytes)
                                                : counted(static_cast<std::int64_t>(transfer.rows),
                                                          transfer.isComputed ? "column" : "row") +
                                                      " of " + bytesPhrase(transfer.rowBytes) + ", " +
                                                      bytesPhrase(transfer.pitchBytes) + " apart,";
    const std::string start =
        transfer.offsetBytes == 0
            ? ""
            : " from byte " + withThousands(static_cast<std::int64_t>(transfer.offsetBytes)) + " on";
    finding.message = capitalized(transferPhrase(trace, transfer)) + " asks to " + finding.sites[0].role +
                      " " + rows + " of " + buffer.name + start + ", but " + buffer.name;
    const std::size_t sizeBytes = buffer.sizeBytes();
    const bool wouldFit = std::max({transfer.offsetBytes, transfer.rowBytes, transfer.rows}) <= sizeBytes &&
                          (transfer.rows <= 1 || transfer.pitchBytes <= sizeBytes) &&
                          extentOf(transfer).end <= sizeBytes;
    if (wouldFit && buffer.freedAfterLaunches) {
        finding.title = "Use of " + buffer.name + " after it was freed";
        finding.message += " had been freed";
        finding.advice = "Free the buffer only after the last call that uses it.";
    } else {
        finding.message += " has " + bytesPhrase(sizeBytes);
        finding.advice = "Compare the size with the allocation's" + atLinePhrase(trace, buffer.allocatedAt) +
                         ": both are in bytes. Check what each CUDA call returns.";
        if (transfer.isComputed)
            finding.advice = "Compare the sizes with the allocation's" +
                             atLinePhrase(trace, buffer.allocatedAt) +
                             ". The library counts elements, not bytes" +
                             (transfer.rows > 1 ? ", and stores a matrix column by column: it takes the "
                                                  "leading dimension times the number of columns."
                                                : ".");
        if (std::string cause = likelyCauseOfBadTransfer(trace, transfer); !cause.empty())
            finding.advice = std::move(cause);
    }
    finding.message += transfer.isComputed ? ", so the call was skipped. On a GPU it returns success."
                                           : ", so the call failed and moved nothing.";
}

} // namespace

void describeOutOfBounds(const Trace& trace, Finding& finding) {
    finding.title = "Out-of-bounds " + finding.sites[0].role;
    if (!finding.buffer)
        return describeWildAccess(trace, finding);
    finding.title += " on " + trace.buffer(*finding.buffer).name;
    if (finding.example.empty())
        describeBadTransfer(trace, finding);
    else
        describeBadAccess(trace, finding);
}

} // namespace blockscope
