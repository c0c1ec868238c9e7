#include "widgets/analyzed_run.h"

#include "gpu/analysis/footprint.h"
#include "gpu/support/error.h"

namespace blockscope {

const CellMap* AnalyzedRun::cellsOf(const BufferCopy& copy) const {
    const auto found = analysis.cells.find(copy);
    return found == analysis.cells.end() ? nullptr : &found->second;
}

std::span<const std::byte> AnalyzedRun::valuesOf(const BufferCopy& copy) const {
    const Buffer& buffer = trace.buffer(copy.buffer);
    if (buffer.space == MemorySpace::Global)
        return buffer.after;
    const CellMap* map = cellsOf(copy);
    return map ? std::span(map->values) : std::span<const std::byte>();
}

bool AnalyzedRun::knowsValue(const Buffer& buffer, const CellFacts& facts) const {
    if (buffer.space == MemorySpace::Shared)
        return facts.valueKnown;
    return !buffer.after.empty() && (buffer.initialized || buffer.isChecked() || facts.candidates > 0);
}

std::vector<BufferCopy> AnalyzedRun::copiesOf(BufferId buffer) const {
    std::vector<BufferCopy> copies;
    for (auto entry = analysis.cells.lower_bound({buffer});
         entry != analysis.cells.end() && entry->first.buffer == buffer; ++entry)
        copies.push_back(entry->first);
    return copies;
}

std::optional<BufferCopy> AnalyzedRun::copyOf(EventIndex event) const {
    const Event& access = trace.events[event];
    if (!access.isAccess() || access.buffer == kNoBuffer)
        return std::nullopt;
    const std::uint32_t launch = trace.launchIndexOf(event);
    return blockscope::copyOf(trace, access, launch, trace.launches[launch].blockOf(access.thread));
}

RunPointer analyzeRun(Trace trace, Origin origin, const std::stop_token& stop) {
    Analysis analysis = analyze(trace, stop);
    // A run that was cut short has no result, so none of its cells may be drawn as wrong.
    if (analysis.result == Result::Unchecked)
        for (Buffer& buffer : trace.buffers)
            buffer.expected.clear();
    return std::make_shared<const AnalyzedRun>(AnalyzedRun{std::move(trace), std::move(analysis), origin});
}

void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace blockscope
