#pragma once

#include "gpu/report/report.h"

#include <filesystem>
#include <functional>

namespace blockscope {

/// A trace for other programs, as docs/figures.md describes it.
enum class DataFormat : std::uint8_t {
    Perfetto, ///< The Chrome trace event format, which is JSON.
    Csv,      ///< A row for each event.
};

struct DataExport {
    DataFormat format = DataFormat::Csv;
    /// For the source label.
    Freshness freshness = Freshness::Live;
    std::stop_token stop;
    /// Called now and then on the exporting thread, with the share that is done, from 0 to 1. May be empty.
    std::function<void(double)> progress;
};

/// Streams the file, which appears whole or not at all. `analysis` must be of `trace`; only at
/// `Depth::Pictures` does it give Perfetto the waits at barriers. Throws `Error` or `Cancelled`.
void exportData(const Trace& trace, const Analysis& analysis, const std::filesystem::path& path,
                const DataExport& how);

} // namespace blockscope
