#include "gpu/runtime/kernel_faults.h"

#include <algorithm>

namespace blockscope::runtime {
namespace {

/// A GPU maps memory in pieces of this size, and faults only outside them.
constexpr std::int64_t kMappedPieceBytes = 2 << 20;
/// More than any GPU gives a block.
constexpr std::int64_t kSharedWindowBytes = 256 << 10;

bool leavesMappedMemory(const Trace& trace, const Event& access) {
    if (access.buffer == kNoBuffer)
        return true;
    const Buffer& buffer = trace.buffer(access.buffer);
    const std::int64_t reach = buffer.space == MemorySpace::Shared ? kSharedWindowBytes : kMappedPieceBytes;
    return access.offsetBytes < -reach ||
           access.offsetBytes >= static_cast<std::int64_t>(buffer.sizeBytes()) + reach;
}

bool isFailedAssertion(const Event& event) {
    return event.kind == EventKind::Trap && event.value != 0;
}

std::string bracketed(Dim3 at) {
    return "[" + std::to_string(at.x) + "," + std::to_string(at.y) + "," + std::to_string(at.z) + "]";
}

} // namespace

wire::Status stickyErrorOf(const Trace& trace, const Launch& launch) {
    for (const Event& event : trace.eventsOf(launch)) {
        if ((event.flags & kMisaligned) != 0)
            return wire::Status::MisalignedAddress;
        if ((event.flags & kOutOfBounds) != 0 && leavesMappedMemory(trace, event))
            return wire::Status::IllegalAddress;
        if (isFailedAssertion(event))
            return wire::Status::Assert;
    }
    return launch.end == LaunchEnd::Trapped ? wire::Status::LaunchFailure : wire::Status::Success;
}

std::string assertionMessages(const Trace& trace, const Launch& launch) {
    std::string text;
    // The trace has the text of the first assertion only.
    const std::span<const Event> events =
        launch.end == LaunchEnd::Trapped ? trace.eventsOf(launch) : std::span<const Event>();
    const auto first = std::ranges::find_if(events, isFailedAssertion);
    for (const Event& event : std::span(first, events.end())) {
        if (!isFailedAssertion(event) || event.value != first->value)
            continue;
        const SourcePosition& position = trace.siteOf(event).position;
        text +=
            position.file + ":" + std::to_string(position.line) + ": " + launch.kernel +
            ": block: " + bracketed(launch.config.grid.coordinatesOf(indexOf(launch.blockOf(event.thread)))) +
            ", thread: " + bracketed(launch.config.block.coordinatesOf(launch.indexInBlock(event.thread))) +
            " Assertion `" + launch.detail + "` failed.\n";
    }
    return text;
}

} // namespace blockscope::runtime
