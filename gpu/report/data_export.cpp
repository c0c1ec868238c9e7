#include "gpu/report/data_export.h"

#include "gpu/report/csv_writer.h"
#include "gpu/report/perfetto_writer.h"

namespace blockscope {

void exportData(const Trace& trace, const Analysis& analysis, const std::filesystem::path& path,
                const DataExport& how) {
    ExportStream out(path, how, trace.events.size());
    const std::string label = sourceLabel(trace.run, how.freshness);
    if (how.format == DataFormat::Perfetto)
        writePerfetto(trace, analysis, label, out);
    else
        writeCsv(trace, analysis, label, out);
    out.finish();
}

} // namespace blockscope
