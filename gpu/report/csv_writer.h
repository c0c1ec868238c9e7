#pragma once

#include "gpu/report/export_stream.h"

namespace blockscope {

/// A field that a spreadsheet shows and does not evaluate, and that keeps its row on one line.
[[nodiscard]] std::string csvText(std::string_view text);

/// A heading, and a row for each event. `label` is the source label.
void writeCsv(const Trace& trace, const Analysis& analysis, const std::string& label, ExportStream& out);

} // namespace blockscope
