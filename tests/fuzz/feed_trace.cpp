#include "tests/fuzz/feeds.h"

#include "gpu/formats/zip_archive.h"
#include "gpu/report/report.h"
#include "gpu/trace/trace_file.h"
#include "tests/fuzz/parts.h"

namespace blockscope::fuzz {
namespace {

Bytes archiveOf(std::string_view input) {
    std::vector<ZipEntry> entries;
    if (!input.starts_with("PK"))
        for (const auto& [name, contents] : partsOf(input))
            entries.push_back({name, contents});
    const auto bytes = std::as_bytes(std::span(input));
    return entries.empty() ? Bytes(bytes.begin(), bytes.end()) : writeZip(entries, false);
}

} // namespace

bool feedTrace(std::string_view input) {
    const Bytes archive = archiveOf(input);
    Trace trace;
    try {
        trace = traceFromBytes(archive);
    } catch (const Error&) {
        return false;
    }
    requireProperty(traceFromBytes(traceToBytes(trace)) == trace, "a trace comes back as it was saved");
    const Analysis analysis = analyze(trace);
    requireProperty(!reportText(trace, analysis, Freshness::Recorded).empty() &&
                        !reportJson(trace, analysis).empty(),
                    "a trace that opens has a report");
    return true;
}

} // namespace blockscope::fuzz
