#include "app/session/run/opened_trace.h"

#include "gpu/serve/protocol.h"
#include "gpu/support/error.h"
#include "gpu/trace/trace_file.h"

namespace blockscope {
namespace {

RunPointer comparedRunIn(const ViewEntries& entries, const std::stop_token& stop) try {
    return analyzeRun(traceFromBytes(std::as_bytes(std::span(entries.compared))), Origin::File, stop);
} catch (const Error&) {
    return nullptr;
}

std::optional<TrialSeries> outcomesIn(const ViewEntries& entries) try {
    const std::optional<TrialRecord> record = protocol::decodeTrialRecord(entries.outcomes);
    return record ? std::optional(TrialSeries::of(*record)) : std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

OpenedTrace OpenedTrace::load(const std::string& path, const std::stop_token& stop) {
    TraceWithView file = loadTraceWithView(path);
    return {analyzeRun(std::move(file.trace), Origin::File, stop), std::move(file.entries.view),
            comparedRunIn(file.entries, stop), outcomesIn(file.entries)};
}

} // namespace blockscope
