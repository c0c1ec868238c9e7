#include "app/cli/data_files.h"

#include "gpu/report/data_export.h"

#include <CLI/CLI.hpp>

namespace blockscope {

void DataFiles::addOptionsTo(CLI::App& command) {
    command.add_option("--perfetto", perfetto, "Also write the trace for Perfetto, as Chrome JSON")
        ->type_name("FILE.json");
    command.add_option("--csv", csv, "Also write the trace as CSV, a row for each event")
        ->type_name("FILE.csv");
}

void DataFiles::write(const Trace& trace, const Analysis& analysis, Freshness freshness) const {
    if (!perfetto.empty())
        exportData(trace, analysis, perfetto, {DataFormat::Perfetto, freshness});
    if (!csv.empty())
        exportData(trace, analysis, csv, {DataFormat::Csv, freshness});
}

} // namespace blockscope
