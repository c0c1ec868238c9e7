#pragma once

#include "gpu/report/export_stream.h"

namespace blockscope {

/// One JSON object in the Chrome trace event format. `label` is the source label.
void writePerfetto(const Trace& trace, const Analysis& analysis, const std::string& label, ExportStream& out);

} // namespace blockscope
