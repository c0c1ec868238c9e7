#include "gpu/report/data_export.h"

#include "gpu/report/csv_writer.h"
#include "gpu/report/perfetto_writer.h"

#include <algorithm>

namespace blockscope {

void exportData(const Trace& trace, const Analysis& analysis, const std::filesystem::path& path,
                const DataExport& how) {
    ExportStream out(path, how, trace.events.size());
    std::string label = sourceLabel(trace.run, how.freshness);
    if (trace.hasSummary())
        label += " · summarized: only some of its accesses are here";
    // A detail with events of its own is not in the log, and so is not written.
    if (std::ranges::any_of(trace.details, [](const Detail& detail) {
            return detail.events.empty() && !detail.isSameExecution;
        }))
        label += " · partly from another execution";
    if (how.format == DataFormat::Perfetto)
        writePerfetto(trace, analysis, label, out);
    else
        writeCsv(trace, analysis, label, out);
    out.finish();
}

} // namespace blockscope
