#pragma once

#include "gpu/analysis/explain/provenance.h"
#include "widgets/model/analyzed_run.h"

namespace blockscope {

/// The provenance of `run->trace`, made on first use and then shared by all views. The result keeps `run`
/// alive. For worker threads. Throws `Cancelled`.
[[nodiscard]] std::shared_ptr<const Provenance> provenanceOf(const RunPointer& run,
                                                             const std::stop_token& stop = {});

} // namespace blockscope
