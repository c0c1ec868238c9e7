#include "gpu/analysis/phrases.h"

#include <algorithm>
#include <sstream>

namespace blockscope {
namespace {

std::string roleOf(EventKind kind) {
    switch (kind) {
    case EventKind::Load:
        return "read";
    case EventKind::Store:
        return "write";
    case EventKind::Stopped:
        return "waits";
    default:
        return std::string(nameOf(kind));
    }
}

} // namespace

std::string coordinatesPhrase(Dim3 extent, std::uint32_t linear) {
    if (extent.y == 1 && extent.z == 1)
        return std::to_string(linear);
    const Dim3 at = extent.coordinatesOf(linear);
    return "(" + std::to_string(at.x) + ", " + std::to_string(at.y) +
           (extent.z > 1 ? ", " + std::to_string(at.z) : "") + ")";
}

std::string threadPhrase(const Trace& trace, EventIndex event) {
    const Launch& launch = trace.launches[trace.launchIndexOf(event)];
    const ThreadId thread = trace.events[event].thread;
    return "thread " + coordinatesPhrase(launch.config.block, launch.indexInBlock(thread)) + " of " +
           blockPhrase(launch, launch.blockOf(thread));
}

std::string threadPairPhrase(const Trace& trace, EventIndex first, EventIndex second) {
    const Launch& launch = trace.launches[trace.launchIndexOf(first)];
    if (trace.events[second].thread < trace.events[first].thread)
        std::swap(first, second);
    const ThreadId a = trace.events[first].thread;
    const ThreadId b = trace.events[second].thread;
    if (launch.blockOf(a) != launch.blockOf(b))
        return threadPhrase(trace, first) + " and " + threadPhrase(trace, second);
    return "threads " + coordinatesPhrase(launch.config.block, launch.indexInBlock(a)) + " and " +
           coordinatesPhrase(launch.config.block, launch.indexInBlock(b)) + " of " +
           blockPhrase(launch, launch.blockOf(a));
}

std::string blockPhrase(const Launch& launch, BlockId block) {
    return "block " + coordinatesPhrase(launch.config.grid, indexOf(block));
}

std::string cellPhrase(const Trace& trace, const Event& access) {
    if (access.buffer == kNoBuffer) {
        std::ostringstream text;
        text << "address 0x" << std::hex << access.value;
        return text.str();
    }
    const Buffer& buffer = trace.buffer(access.buffer);
    const auto cellBytes = static_cast<std::int64_t>(sizeOf(buffer.type));
    const std::int64_t offset = access.fullOffsetBytes();
    return buffer.name + "[" + std::to_string((offset < 0 ? offset - cellBytes + 1 : offset) / cellBytes) +
           "]";
}

std::string linePhrase(const Trace& trace, const Event& event) {
    const Site& site = trace.siteOf(event);
    if (site.position.line == 0)
        return "PTX line " + std::to_string(site.ptxLine);
    const bool hasOneFile = std::ranges::all_of(trace.sites, [&](const Site& other) {
        return other.position.line == 0 || other.position.file == site.position.file;
    });
    return "line " + std::to_string(site.position.line) + (hasOneFile ? "" : " of " + site.position.file);
}

std::string verbOf(const Event& access) {
    return access.kind == EventKind::Load    ? "reads"
           : access.kind == EventKind::Store ? "writes"
                                             : "atomically updates";
}

std::string accessPhrase(const Trace& trace, EventIndex access) {
    const Event& event = trace.events[access];
    return threadPhrase(trace, access) + " " + verbOf(event) + " " + cellPhrase(trace, event) + " at " +
           linePhrase(trace, event);
}

std::string capitalized(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z')
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    return text;
}

FindingSite findingSiteOf(const Trace& trace, EventIndex event) {
    const SourcePosition& position = trace.siteOf(trace.events[event]).position;
    return {position.file, position.line, roleOf(trace.events[event].kind)};
}

} // namespace blockscope
